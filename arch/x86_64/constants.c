/* Small constants. `push $7; pop %rsi` is the shortest code, but where the CFA counts from %rsp it needs two changes of
 * unwind row, which cost more than it saves; and no body can hold it. So constants are plain moves while the passes
 * run, and get their shortest form, rows included, at the end. */
#include "analysis/liveness.h"
#include "analysis/red_zone.h"
#include "ir/unwind.h"
#include "passes/pass.h"
#include "x86_64/encode.h"

enum { PUSH_IMM8 = 0x6a, MOV_IMM32 = 0xb8 };

static bool is_pushed_constant(const struct program *prog, const struct insn *insn)
{
    const struct form *push = form_of(prog, insn), *pop = form_of(prog, insn + 1);
    return push->size == 2 && push->bytes[0] == PUSH_IMM8 && pop->step == 8 && (pop->flags & FORM_LOADS) &&
           pop->dest != NO_REG && pop->kind == INSN_PLAIN;
}

void x86_unpush_constants(struct pass_run *run, struct block *block)
{
    struct program *prog = run->prog;
    u32 kept = 0;
    for (u32 i = 0; i < block->count; i++) {
        struct insn insn = block->insns[i];
        if (i + 1 < block->count && is_pushed_constant(prog, &block->insns[i]) && may_change(run, "constant")) {
            i64 value = sign_extend(form_of(prog, &insn)->bytes[1], 8);
            ZydisEncoderOperand to = register_operand(form_of(prog, &block->insns[++i])->dest, value < 0 ? 64 : 32);
            insn.form = x86_build(prog, ZYDIS_MNEMONIC_MOV, to, immediate_operand(value));
        }
        block->insns[kept++] = insn;
    }
    block->count = kept;
}

/* Whether the form only sets `dest`, and perhaps the flags, to a number. */
static bool sets_number(const struct form *form, i64 *value)
{
    const u8 *opcode = form->bytes + (form->bytes[0] >> 4 == 4);
    if (form->kind != INSN_PLAIN || form->field || form->dest == NO_REG || any_reg(form->reads) || form->flags)
        return false;
    *value = 0;
    if ((*opcode & ~7) == MOV_IMM32 && form->size <= 6)
        *value = (i64)load_uint(opcode + 1, 4, false);
    else if (*opcode == 0xc7 && form->size == 7 && form->bytes[0] & 8)
        *value = sign_extend(load_uint(opcode + 2, 4, false), 32);
    else
        return *opcode == 0x31 || *opcode == 0x33; /* xor */
    return true;
}

/* What the instructions so far in a block have left in the registers. */
struct numbers {
    u32 known;
    i64 values[X86_R15 + 1];
};

struct spelling {
    u32 forms[2], size;
};

static void consider(struct program *prog, struct spelling *best, u32 first, u32 second)
{
    u32 size = prog->forms.at[first].size + prog->forms.at[second].size;
    if (first && size < best->size)
        *best = (struct spelling){ { first, second }, size };
}

static struct spelling shortest_spelling(struct program *prog, const struct insn *insn, i64 value,
                                         const struct numbers *numbers, bool keeps_flags, bool may_push)
{
    unsigned to = form_of(prog, insn)->dest, width = value < 0 ? 64 : 32;
    struct spelling best = { .size = form_of(prog, insn)->size };
    ZydisEncoderOperand whole = register_operand(to, width);
    for (unsigned from = 0; from <= X86_R15; from++) {
        if (!(numbers->known >> from & 1) || !fits_signed(value - numbers->values[from], 8))
            continue;
        i64 difference = value - numbers->values[from];
        consider(prog, &best,
                 difference ? x86_build(prog, ZYDIS_MNEMONIC_LEA, whole, memory_operand(from, difference))
                            : x86_build(prog, ZYDIS_MNEMONIC_MOV, whole, register_operand(from, width)),
                 0);
    }
    if (may_push && fits_signed(value, 8))
        consider(prog, &best, intern_form(prog, (u8[]){ PUSH_IMM8, value }, 2, FIELD_NONE),
                 x86_build(prog, ZYDIS_MNEMONIC_POP, register_operand(to, 64), NO_OPERAND));
    if (!keeps_flags && value > 0 && value <= UINT8_MAX && to <= X86_RDI)
        consider(prog, &best, x86_build(prog, ZYDIS_MNEMONIC_XOR, whole, whole),
                 value == 1 ? x86_build(prog, ZYDIS_MNEMONIC_INC, whole, NO_OPERAND)
                            : x86_build(prog, ZYDIS_MNEMONIC_MOV, register_operand(to, 8),
                                        immediate_operand(sign_extend(value, 8))));
    return best;
}

/* A constant is shorter as a distance from a zero, so a zero that comes just after one goes first. */
static void put_zero_first(const struct program *prog, struct insn *insn)
{
    const struct form *first = form_of(prog, insn), *second = form_of(prog, insn + 1);
    i64 value, zero;
    if (sets_number(first, &value) && sets_number(second, &zero) && value && fits_signed(value, 8) && !zero &&
        first->dest != second->dest && insn->row == insn[1].row) {
        struct insn later = insn[0];
        insn[0] = insn[1];
        insn[1] = later;
    }
}

static bool flags_are_live(const struct liveness *liveness, const struct program *prog, const struct block *block,
                           u32 index)
{
    u32 end = index + 1;
    while (end < block->count && (form_of(prog, &block->insns[end])->writes[0] & X86_FLAGS) != X86_FLAGS)
        end++;
    regset live = end < block->count ? live_before(liveness, &block->insns[end], ALL_REGS) : live_out(liveness, block);
    while (--end > index)
        live = live_before(liveness, &block->insns[end], live);
    return live[0] & X86_FLAGS;
}

void x86_respell_constants(struct pass_run *run, const struct liveness *liveness, const u64 *red_zone,
                           struct block *block)
{
    enum { LONGEST_BLOCK = 512 }; /* Keeps a giant block from taking quadratic time. */
    struct program *prog = run->prog;
    struct numbers numbers = {};
    struct emitter out = { .prog = prog };
    for (u32 i = 0; i < block->count && block->count <= LONGEST_BLOCK; i++) {
        if (i + 1 < block->count && run->changes_left)
            put_zero_first(prog, &block->insns[i]);
        const struct insn insn = block->insns[i];
        const struct form form = *form_of(prog, &insn);
        i64 value;
        if (!sets_number(&form, &value)) {
            numbers.known &= is_call(&form) ? 0 : ~form.writes[0];
            continue;
        }
        bool has_free_rows = !insn.row || row_of(prog, insn.row)->cfa_column != X86_COLUMN_RSP;
        bool may_push = has_free_rows && !insn.region && may_push_at(prog, red_zone, block, &insn);
        struct spelling best = {};
        if (form.size > 4)
            best = shortest_spelling(prog, &insn, value, &numbers, flags_are_live(liveness, prog, block, i), may_push);
        if (best.forms[0] && may_change(run, "constant")) {
            out.model = insn;
            for (int n = 0; n < 2 && best.forms[n]; n++)
                emit(&out, best.forms[n], 0);
            splice(block, i, 1, &out);
            i += best.forms[1] != 0;
        }
        numbers.known |= 1U << form.dest;
        numbers.values[form.dest] = value;
    }
    free(out.insns.at);
}
