/* Assembly that breaks compiler habits. Each shape exists four times and contains the same
   sequence as the C code. Leaving a function untouched is a valid way to pass. */
#include "case.h"

/* clang-format off */
#define SHAPES(n) \
  /* falls through padding into the next symbol */ \
  "fn falls" #n "\n mix\n endfn falls" #n "\n nop\n nop\n" \
  "fn lands" #n "\n mix\n.Lmid" #n ": mix\n add w0, w0, " #n "\n ret\n endfn lands" #n "\n" \
  /* conditional branch into the middle of another function */ \
  "fn enters" #n "\n mix\n tbz w0, 0, .Lmid" #n "\n b lands" #n "\n endfn enters" #n "\n" \
  /* a second symbol inside a function, and a symbol without a size */ \
  "fn outer" #n "\n mix\n fn inner" #n "\n mix\n add w0, w0, " #n "\n ret\n endfn inner" #n "\n endfn outer" #n "\n" \
  "fn unsized" #n "\n mix\n add w0, w0, " #n "\n ret\n" \
  /* literal pool inside the function; two words look like ret and bl, one is a distance */ \
  "fn pool" #n "\n mix\n ldr x2, 1f\n ldr x3, 2f\n b 3f\n.balign 8\n1: .word 0xd65f03c0, 0x94000001 + " #n "\n" \
  "2: .xword 4f - 1b\n3: add w0, w0, w2\n lsr x2, x2, 32\n add w0, w0, w2\n mix\n" \
  " adr x2, 1b\n ldr w2, [x2, x3]\n add w0, w0, w2\n ret\n4: .word 1000\n endfn pool" #n "\n" \
  /* jump computed from instruction counts: each mix is 36 bytes */ \
  "fn stride" #n "\n adr x2, 1f\n mov w3, 36\n umaddl x2, w1, w3, x2\n br x2\n" \
  "1: mix\n mix\n mix\n add w0, w0, " #n "\n ret\n endfn stride" #n "\n" \
  /* return address kept in x15, as in glibc's rawmemchr */ \
  "fn via_x15" #n "\n.cfi_startproc\n.cfi_return_column x15\n mov x15, x30\n mix\n bl unsized" #n "\n" \
  " mix\n ret x15\n.cfi_endproc\n endfn via_x15" #n "\n" \
  /* x16, x17, x30 and the flags all hold data across the repeated sequence */ \
  "fn busy" #n "\n mov x9, x30\n mov w16, 100\n mov w17, 20\n mov w30, " #n "\n cmp w0, 50\n mix\n" \
  " add w0, w0, w16\n add w0, w0, w17\n add w0, w0, w30\n cinc w0, w0, lo\n mov x30, x9\n ret\n endfn busy" #n "\n" \
  /* bl used to read the program counter */ \
  "fn getpc" #n "\n mov x9, x30\n mix\n bl 1f\n.word 7 + " #n "\n1: ldr w2, [x30]\n add w0, w0, w2\n ret x9\n endfn getpc" #n "\n"
__asm__(".pushsection .text\n.balign 8\n" ".include \"aarch64.inc\"\n" SHAPES(0) SHAPES(1) SHAPES(2) SHAPES(3) ".popsection\n");
/* clang-format on */

typedef uint32_t fn(uint32_t);
#define DECL(n)                                                                                               \
    fn falls##n, lands##n, enters##n, outer##n, inner##n, unsized##n, pool##n, via_x15##n, busy##n, getpc##n; \
    uint32_t stride##n(uint32_t, uint32_t);                                                                   \
    static OPAQUE uint32_t compiled##n(uint32_t x) {                                                          \
        MIX(x);                                                                                               \
        return x + n;                                                                                         \
    }

DECL(0)
DECL(1)
DECL(2)
DECL(3)

int main(void) {
    uint32_t sum = 0;
    for (uint32_t x = 45; x < 55; x++) {
        uint32_t r[4] = { x, ref(x), ref(ref(x)), ref(ref(ref(x))) };
#define RUN(n)                                                                              \
    CHECK(compiled##n(x) == r[1] + n);                                                      \
    CHECK(falls##n(x) == r[3] + n && lands##n(x) == r[2] + n);                              \
    CHECK(enters##n(x) == r[2 + (r[1] & 1)] + n);                                           \
    CHECK(outer##n(x) == r[2] + n && inner##n(x) == r[1] + n && unsized##n(x) == r[1] + n); \
    CHECK(pool##n(x) == ref(r[1] + 0xd65f03c0 + 0x94000001 + n) + 1000);                    \
    CHECK(stride##n(x, x % 4) == r[3 - x % 4] + n);                                         \
    CHECK(via_x15##n(x) == ref(r[2] + n));                                                  \
    CHECK(busy##n(x) == r[1] + 120 + n + (x < 50));                                         \
    CHECK(getpc##n(x) == r[1] + 7 + n);
        RUN(0) RUN(1) RUN(2) RUN(3) sum += r[3];
    }
    printf("aarch64-handwritten %08x\n", sum);
    return 0;
}
