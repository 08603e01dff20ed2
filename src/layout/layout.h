/* Gives everything its address in the output, and fills in the bytes. */
#pragma once

#include "ir/ir.h"

/* Afterwards each loaded section has its final address, offset, size and contents. Returns why the input must be
 * written as it is, or null. */
const char *lay_out(struct program *prog);

/* Part of lay_out(). Refuses the file if not. */
void require_absolute_symbols_true(const struct program *prog);

/* For back ends: replaces an instruction with a jump to a copy of it, so nothing else in its function moves. */
void move_out_of_line(struct program *prog, struct block *block, u32 index);

/* Whether a field that holds distances below 2^reach will hold the one from a block to a target, if code only
 * shrinks; the one from anywhere in the block's section; and any distance at all. Passes may ask. */
bool is_near(const struct program *prog, const struct block *from, target to, unsigned reach);
bool is_near_section(const struct program *prog, const struct block *from, target to, unsigned reach);
bool is_all_near(const struct program *prog, unsigned reach);

/* Makes each jump as short as its distance allows, and gives each block the address that follows from that. Does
 * nothing on a CPU with one length of jump. */
void size_jumps(struct program *prog);

/* Both are 0 for a jump that has one length. */
struct jump_forms {
    u32 near, far;
};

/* By form, for the jumps that there are now and their other lengths. Threads may use it, unlike the back end's hook. */
struct jump_forms *find_jump_forms(struct program *prog);

/* Whether such a jump, if it ends at `end`, reaches `to`. */
bool jump_reaches(const struct program *prog, u32 form, u64 end, u64 to);

/* Whether the instruction holds a distance inside its own section, which no linker changes. */
bool is_within_section(const struct program *prog, const struct block *block, const struct insn *insn);
