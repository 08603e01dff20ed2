/* What the files of the AArch64 back end share. */
#pragma once

#include "aarch64/decode.h"
#include "arch.h"

extern const struct arch aarch64;
extern const struct frame_hooks aarch64_frames;

enum {
    A64_BRANCH26 = FIELD_ARCH, /* b, bl */
    A64_BRANCH19,              /* b.cond, cbz, ldr (literal) */
    A64_BRANCH14,              /* tbz */
    A64_ADR,
    A64_PAGE, /* adrp */
    A64_LO12, /* add; then loads and stores, which scale the offset by 2, 4, 8 or 16. */
    A64_LO12_2,
    A64_LO12_4,
    A64_LO12_8,
    A64_LO12_16,
    A64_GOT_OFFSET, /* ldr, from the GOT's page */
    A64_SLICE_0,    /* movz and movk */
    A64_SLICE_1,
    A64_SLICE_2,
    A64_SLICE_3,
    A64_FIELD_COUNT,
};

constexpr u32 A64_NOP = 0xd503201f;

/* Newer than some versions of <elf.h>. */
enum { R_PLT32 = 314, R_GOTPCREL32 = 315 };

/* Instructions are little-endian even where data is not. */
static inline u32 a64_word(const u8 *bytes)
{
    return load_uint(bytes, 4, false);
}

static inline u32 a64_form(struct program *prog, u32 word, unsigned field)
{
    u8 bytes[4];
    store_uint(bytes, 4, false, word);
    return intern_form(prog, bytes, 4, field);
}

static inline unsigned a64_rd(u32 word)
{
    return bits(word, 4, 0);
}

static inline unsigned a64_rn(u32 word)
{
    return bits(word, 9, 5);
}

static inline unsigned a64_rm(u32 word)
{
    return bits(word, 20, 16);
}

static inline bool is_adr(u32 word)
{
    return (word & 0x9f000000) == 0x10000000;
}

static inline bool is_adrp(u32 word)
{
    return (word & 0x9f000000) == 0x90000000;
}

static inline bool is_b(u32 word)
{
    return (word & 0xfc000000) == 0x14000000;
}

/* add xd, xn, #imm12, or the same on words. */
static inline bool is_add_immediate(u32 word)
{
    return (word & 0x7fc00000) == 0x11000000;
}

/* A load or store at [xn, #imm12 * width]. */
static inline bool is_scaled_access(u32 word)
{
    return (word & 0x3b000000) == 0x39000000;
}

/* fields.c */
extern const struct field aarch64_fields[A64_FIELD_COUNT];
i64 aarch64_read_field(unsigned field, const struct spot *spot);
bool aarch64_write_field(unsigned field, const struct spot *spot, i64 value);
size_t aarch64_measure(const u8 *code, size_t available, u8 *field);

/* The field in which an add, load or store takes the low part of an address, or FIELD_NONE. */
unsigned aarch64_low_field(u32 word);

/* relocs.c, stubs.c and switch.c */
struct new_reloc aarch64_reloc_for(const struct form *form, u32 old_type);
struct reloc_use aarch64_classify_reloc(const struct reloc_site *site);
void aarch64_prepare(struct program *prog);
void aarch64_find_stub_references(struct lifter *l, const struct section *section);
bool aarch64_match_switch(struct lifter *l, u32 jump, struct switch_shape *shape);

/* build.c */
u32 aarch64_make(struct program *prog, enum insn_kind kind);
u32 aarch64_call_as_jump(struct program *prog, u32 call);
u32 aarch64_rebase_stack(struct program *prog, u32 id, int bytes);
bool aarch64_save_link(struct emitter *out, unsigned where);
void aarch64_restore_link(struct emitter *out, unsigned where);
void aarch64_open_frame(struct emitter *out, unsigned saved);
void aarch64_close_frame(struct emitter *out, unsigned saved);
u32 aarch64_call_through(struct program *prog, unsigned reg);
bool aarch64_widen(struct emitter *out, const struct insn *insn, target next);

/* errata.c and relax.c */
bool aarch64_meets_erratum(const struct spot *spot, u64 available);
bool aarch64_avoid_errata(struct program *prog, struct function *function);
bool aarch64_must_separate(const struct form *first, const struct form *second);
target aarch64_veneer_target(const struct program *prog, const struct block *block);
void aarch64_relax(struct pass_run *run);
