// flags: -Wl,--fix-cortex-a53-843419
/* An adrp in the last two words of a page makes the linker patch the code behind the relocations'
   back: the near form may become adr, the far form gets its load moved to a stub.
   Also pc-relative loads from pools that several functions share. */
#include "case.h"

__attribute__((used)) uint32_t near_cell[2] __attribute__((visibility("hidden"))) = { 0, 17 };
__attribute__((used)) uint32_t far_cell[1 << 20] __attribute__((visibility("hidden")));
/* clang-format off */
#define ERRATUM(name, gap, sym) \
  ".balign 4096\n.skip 4096 - 36 - " #gap "\n" \
  "fn " #name "\n mix\n adrp x3, " sym "\n ldr x4, [sp]\n ldr w5, [x3, :lo12:" sym "]\n" \
  " add w0, w0, w5\n mix\n ret\n endfn " #name "\n"
#define SHARED(n) \
  "fn shared" #n "\n mix\n ldr q0, .Lvec\n ldrsw x2, .Lword\n prfm pldl1keep, .Lvec\n mov w3, v0.s[" #n "]\n" \
  " add w0, w0, w2\n add w0, w0, w3\n mix\n ret\n endfn shared" #n "\n"
__asm__(".pushsection .text.errata, \"ax\"\n" ".include \"aarch64.inc\"\n"
        ERRATUM(near8, 8, "near_cell + 4") ERRATUM(near4, 4, "near_cell + 4")
        ERRATUM(far8, 8, "far_cell + 0x3ffffc") ERRATUM(far4, 4, "far_cell + 0x3ffffc")
        SHARED(0) SHARED(1) ".balign 16\n.Lvec: .word 11, 22, 33, 44\n.Lword: .word -5\n" SHARED(2) SHARED(3)
        ".popsection\n");
/* clang-format on */
typedef uint32_t fn(uint32_t);
fn near8, near4, far8, far4, shared0, shared1, shared2, shared3;
#define DEF(n)                                       \
    static OPAQUE uint32_t compiled##n(uint32_t x) { \
        MIX(x);                                      \
        return x + n;                                \
    }
REP8(DEF)

int main(void) {
    uint32_t x = 8;
    far_cell[(1 << 20) - 1] = 29;
#define RUN(n)                                                         \
    {                                                                  \
        uint32_t r = ref(x);                                           \
        CHECK(near8(x) == ref(r + 17) && near4(x) == ref(r + 17));     \
        CHECK(far8(x) == ref(r + 29) && far4(x) == ref(r + 29));       \
        CHECK(shared0(x) == ref(r + 6) && shared1(x) == ref(r + 17));  \
        CHECK(shared2(x) == ref(r + 28) && shared3(x) == ref(r + 39)); \
        CHECK((x = compiled##n(x)) == r + n);                          \
    }
    REP8(RUN)
    printf("aarch64-errata-literals %08x\n", x);
    return 0;
}
