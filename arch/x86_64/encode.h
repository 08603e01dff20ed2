/* Making x86-64 instructions. */
#pragma once

#include "arch.h"
#include "x86_64/decode.h"

/* encode.c */

/* Decodes a form with a number in its field that no shorter field can hold, so that the field survives encoding. */
bool x86_open(const struct form *form, struct decoded *out);
bool x86_request(const struct decoded *d, ZydisEncoderRequest *request);

/* The shortest encoding, or 0 if there is none that has the field. */
u32 x86_encode(struct program *prog, const ZydisEncoderRequest *request, unsigned field);

/* The same for a plain instruction. Operands that it lacks are NO_OPERAND. */
u32 x86_build(struct program *prog, ZydisMnemonic name, ZydisEncoderOperand to, ZydisEncoderOperand from);

#define NO_OPERAND ((ZydisEncoderOperand){ .type = ZYDIS_OPERAND_TYPE_UNUSED })

enum { X86_PLACEHOLDER = 0x71727374 };

static inline ZydisEncoderOperand register_operand(unsigned reg, unsigned width)
{
    return (ZydisEncoderOperand){ .type = ZYDIS_OPERAND_TYPE_REGISTER, .reg.value = x86_part(reg, width) };
}

static inline ZydisEncoderOperand immediate_operand(i64 value)
{
    return (ZydisEncoderOperand){ .type = ZYDIS_OPERAND_TYPE_IMMEDIATE, .imm.s = value };
}

static inline ZydisEncoderOperand memory_operand(unsigned base, i64 offset)
{
    return (ZydisEncoderOperand){ .type = ZYDIS_OPERAND_TYPE_MEMORY,
                                  .mem = { .base = x86_part(base, 64), .displacement = offset, .size = 8 } };
}

/* branches.c */

u32 x86_make(struct program *prog, enum insn_kind kind);
u32 x86_call_as_jump(struct program *prog, u32 call);
u32 x86_resize_jump(struct program *prog, u32 form, bool is_short);
bool x86_widen(struct emitter *out, const struct insn *insn, target next);

/* stack.c */

u32 x86_rebase_stack(struct program *prog, u32 form, int bytes);
bool x86_save_link(struct emitter *out, unsigned where);
void x86_restore_link(struct emitter *out, unsigned where);
void x86_open_frame(struct emitter *out, unsigned saved);
void x86_close_frame(struct emitter *out, unsigned saved);
u32 x86_call_through(struct program *prog, unsigned reg);

/* shorten.c */

enum shortening {
    SHORTEN_FREELY,
    SHORTEN_SLOWER, /* Also where it costs a little time. */
    SHORTEN_LAST,   /* Also where it hides from other passes what the code does. */
};

/* What may be assumed at an instruction. */
struct leeway {
    u64 live;   /* After it. */
    u8 allowed; /* enum shortening */
    bool may_push;
    bool is_target_low; /* It stays below 2 GiB when the program is loaded. */
};

/* A shorter form that does the same, or 0. */
u32 x86_shorten(struct program *prog, u32 id, struct leeway leeway);

/* constants.c */

struct liveness;
void x86_unpush_constants(struct pass_run *run, struct block *block);
void x86_respell_constants(struct pass_run *run, const struct liveness *liveness, const u64 *red_zone,
                           struct block *block);

/* frames.c */

extern const struct frame_hooks x86_frames;

/* relax.c */

void x86_relax(struct pass_run *run);
