# Prints a C program of random functions, for `awk -v seed=N -v count=N`. They have early returns, nested and
# irreducible loops, repeated ends and constant arguments. Each calls only earlier ones, and `fuel` bounds the loops.
function pick(list, all) { return all[1 + int(rand() * split(list, all, " "))] }
function variable() { return pick("a b c d e") }
function atom() { return rand() < 0.6 ? variable() : pick("0 1 3 7 300 0x12345 0xdeadbeefu g[1] g[a&7] k[2] k[b&3]") }
function value() { return rand() < 0.3 ? atom() : "(" atom() " " pick("+ - * ^ & |") " " atom() ")" }
function test() { return rand() < 0.3 ? "!" variable() : "(" variable() pick(" &1 &6 %5") ") " pick("< > == !=") " " atom() }
function call(self, callee) {
    callee = int(rand() * self)
    return "f" callee "(" value() ", " (callee % 2 ? 3 : value()) ", " (callee % 3 ? value() : 0) ")"
}
function simple(self, r) {
    r = rand()
    if (r < 0.2) return "g[" int(rand() * 8) "] += " value() ";"
    if (r < 0.35 && self && has_calls) return variable() " ^= " call(self) ";"
    return variable() " " pick("= += ^=") " " value() ";"
}
function statement(self, depth, r, end, i) {
    r = depth > 2 ? 1 : rand()
    end = simple(self) simple(self)
    i = "i" depth
    if (r < 0.15) return "if (" test() ") {" statements(self, depth + 1) end "} else {" statements(self, depth + 1) end "}"
    if (r < 0.3) return "for (unsigned " i " = 0; " i " < (" variable() " & 3) + 1 && fuel-- > 0; " i "++) {" statements(self, depth + 1) "}"
    if (r < 0.38) return "if (" test() ") return " (self % 4 ? value() : 5) ";"
    if (r < 0.44) return "if (" test() " && fuel-- > 0) goto " pick("top middle") ";"
    if (r < 0.5) return "switch (" variable() " & 7) { case 0: " simple(self) end " break; case 1: " end " break; case 2: case 5: " \
        simple(self) " case 3: " simple(self) end " break; case 4: " statement(self, depth + 1) "}"
    return simple(self)
}
function statements(self, depth, text, n) {
    for (n = 1 + int(rand() * 3); n > 0; n--) text = text "\n" statement(self, depth)
    return text
}
BEGIN {
    srand(seed)
    print "#include \"case.h\"\nvolatile unsigned g[8];\nstatic int fuel;\nconst unsigned k[4] = { 9, 70000, 0, 41 };"
    for (f = 0; f < count; f++) {
        has_calls = f % 3
        print "OPAQUE unsigned f" f "(unsigned a, unsigned b, unsigned c) { unsigned d = " (f % 2 ? "g[2]" : "a + b") ", e = 1;"
        for (n = int(rand() * 3); n > 0; n--) print "if (" test() ") return " (f % 4 ? atom() : 5) ";"
        print "if (fuel < 0) return 5;\nfuel--;\ntop:" statements(f, 0) "\nmiddle:" statements(f, 0)
        print "return " (f % 4 ? "a + b + c + d + e" : 5) "; }"
    }
    # Unused, to make room for the passes that add code.
    print "#define STIR(n) g[n] ^= g[0] + n;\n#define STIR8(n) REP8(STIR) REP8(STIR)"
    print "void spare(void) { STIR8(0) STIR8(1) STIR8(2) STIR8(3) STIR8(4) STIR8(5) }"
    print "int main(void) { for (unsigned x = 0; x < 40; x++) {"
    for (f = 0; f < count; f++)
        print "fuel = 50; printf(\"%x \", f" f "(x, " (f % 2 ? 3 : "x / 3") ", " (f % 3 ? "g[x & 7]" : 0) "));"
    print "for (int i = 0; i < 8; i++) printf(\"%x\\n\", g[i]); } }"
}
