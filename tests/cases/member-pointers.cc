// flags: -fno-inline
/* A pointer to a member function marks "virtual" in the address's low bit (not on AArch64), and code may tag
   pointers to functions that it declared aligned. Both break if address-taken functions are packed tightly. */
#include "case.h"

struct Mixer {
    uint32_t seed = 5;
#define METHOD(n)                        \
    uint32_t plain##n(uint32_t x) {      \
        MIX(x);                          \
        MIX(x);                          \
        return x + seed + (1u << 4 * n); \
    }
    REP8(METHOD)

    virtual uint32_t dispatched(uint32_t x) { return x + seed; }
};

#define MEMBER(n) &Mixer::plain##n,
static uint32_t (Mixer::*volatile methods[])(uint32_t) = { REP8(MEMBER) & Mixer::dispatched };

typedef uint32_t (*fn)(uint32_t);
#define ALIGNED(n)                                                        \
    __attribute__((aligned(64))) static uint32_t aligned##n(uint32_t x) { \
        MIX(x);                                                           \
        return x + n;                                                     \
    }
REP8(ALIGNED)
#define POINTER(n) aligned##n,
static fn volatile taggable[] = { REP8(POINTER) };

int main() {
    Mixer mixer;
    for (int n = 0; n < 8; n++) {
        CHECK((mixer.*methods[n])(n) == ref(ref(n)) + 5 + (1u << 4 * n));
#if !defined(_CALL_ELF) || _CALL_ELF != 1 /* An ELFv1 function pointer names a descriptor. */
        CHECK((uintptr_t)taggable[n] % 64 == 0);
#endif
        CHECK(taggable[n](n) == ref(n) + n);
    }
    CHECK((mixer.*methods[8])(1) == 6);
    printf("member-pointers %08x\n", (mixer.*methods[3])(3));
    return 0;
}
