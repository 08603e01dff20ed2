/* What the files that check the output share. */
#pragma once

#include "check/check.h"

struct checker {
    const struct program *prog;
    struct program written;          /* Only its file, and the unwind tables read from that. */
    u64 *is_placed;                  /* By block. */
    const struct function *function; /* For the message. */
};

[[noreturn]] void fault(const struct checker *c, u64 address, const char *what);

/* What the loader puts at an address, in a segment that has these PF_ flags. */
u8 *loaded_bytes(const struct checker *c, u64 address, u64 size, u32 flags);
u64 loaded_uint(const struct checker *c, u64 address, u64 size);

/* Where a target is meant to be. It must not have been removed. */
u64 intended_address(const struct checker *c, target to, u64 from);

void check_segments(const struct checker *c);
void check_code(struct checker *c);
void check_data(const struct checker *c);
void check_unwinding(struct checker *c);

/* decoder.c: whether Capstone finds in an instruction what we read from its field. True if it cannot tell. */
bool decoder_agrees(const struct program *prog, const struct form *form, const struct spot *spot);
