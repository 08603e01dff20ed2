#!/bin/sh
# A callee that we cannot see may change a variable that lives in a preserved register.
. "${0%/*}/../common.sh"

case $TARGET in
aarch64) register=x25 ;;
x86_64) register=r14 ;;
*) register=r27 ;;
esac
build before -O1 -DREGISTER="\"$register\"" -ffixed-$register <<'END'
register u64 state __asm__(REGISTER);
static OPAQUE void advance(void) { state += 3; }
void (*volatile handler)(void) = advance;
static OPAQUE void dispatch(void) { handler(); }

static OPAQUE uint32_t again(uint32_t x) { state = 5; handler(); state = 5; handler(); return state + x; }
static OPAQUE uint32_t tested(uint32_t x) { state = 0; dispatch(); return state ? callee(x) + 1 : x; }
static OPAQUE uint32_t looped(uint32_t x) { do { state = 7; dispatch(); } while (x++ & 3); return state + x; }
#define DEFINE(n) SUBJECT(n) {                                          \
    u64 saved = state;                                                  \
    x = n % 3 == 0 ? again(x) : n % 3 == 1 ? tested(x) : looped(x);     \
    state = saved;                                                      \
    return x; }
REP8(DEFINE)
SPARE_BYTES
END
survives before --passes=prune,propagate,licm
