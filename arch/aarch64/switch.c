/* Recognises the jump of a switch. The instructions may come in any order, and far apart.
 *
 *     GCC                              Clang
 *     ldrb w1, [table, w0, uxtw]       adr  x2, base
 *     adr  x2, base                    ldrb w1, [table, x0]
 *     add  x1, x2, w1, sxtb #2         add  x2, x2, x1, lsl #2
 *     br   x1                          br   x2
 */
#include "aarch64/aarch64.h"
#include "aarch64/values.h"
#include "lift/lifter.h"

enum { CONDITION_LO = 3, CONDITION_LS = 9, LONGEST_GUARD = 64 };

static u32 word_at_insn(const struct lifter *l, u32 insn)
{
    return insn == NO_INSN || form_at(l, insn)->size != 4 ? 0 : a64_word(bytes_at(l, insn));
}

/* The address that an `adr`, or the add that completes an `adrp`, makes. */
static target address_made_by(const struct lifter *l, u32 insn)
{
    u32 word = word_at_insn(l, insn);
    return is_adr(word) || is_add_immediate(word) ? l->insns.at[insn].target : 0;
}

static unsigned moved_register(u32 word)
{
    return (word & 0x7fe0ffe0) == 0x2a0003e0 ? a64_rm(word) : NO_REG;
}

static bool is_mask(u32 word)
{
    return (word & 0x7f800000) == 0x12000000; /* and xd, xn, #mask */
}

/* What is known of the index while we look back for its bound. */
struct guard {
    unsigned index, compared; /* The registers that hold it, or something no smaller, and what was compared. */
    int condition;
    u64 compared_below, most_cases;
};

static void step_back(struct guard *g, const struct form *form, u32 word)
{
    if ((word & 0x7fc0001f) == 0x7100001f && g->condition >= 0) { /* cmp xn, #imm */
        g->compared = a64_rn(word);
        g->compared_below = bits(word, 21, 10) + (g->condition == CONDITION_LS);
    }
    if (has_reg(form->writes, A64_FLAGS))
        g->condition = -1;
    if (has_reg(form->writes, g->compared))
        g->compared = moved_register(word);
    if (has_reg(form->writes, g->index) && is_mask(word))
        g->most_cases = MIN(g->most_cases, (u64)(u32)aarch64_bit_pattern(bits(word, 22, 10)) + 1);
    if (has_reg(form->writes, g->index))
        g->index = is_mask(word) ? a64_rn(word) : moved_register(word);
    if (g->index == g->compared && g->index != NO_REG)
        g->most_cases = MIN(g->most_cases, g->compared_below);
}

/* Looks back for a mask, or for `cmp index, #n` and an unsigned branch on it. */
static u64 most_cases(const struct lifter *l, u32 insn, unsigned index)
{
    struct guard g = { index, NO_REG, .condition = -1, .most_cases = UINT64_MAX };
    for (int length = 0; length < LONGEST_GUARD && g.index != NO_REG && g.index != g.compared; length++) {
        u32 before = sole_predecessor(l, insn), word = word_at_insn(l, before);
        if (before == NO_INSN || is_call(form_at(l, before)))
            break;
        if ((word & 0xff000010) == 0x54000000) { /* b.cond */
            int holds = (int)bits(word, 3, 0) ^ (target_insn(l, l->insns.at[before].target) != insn);
            if (holds == CONDITION_LS || holds == CONDITION_LO)
                g.condition = holds;
        }
        step_back(&g, form_at(l, before), word);
        insn = before;
    }
    return g.most_cases;
}

static bool match_load(struct lifter *l, u32 load, struct switch_shape *shape)
{
    u32 word = word_at_insn(l, load);
    unsigned size = bits(word, 31, 30), opcode = bits(word, 23, 22);
    if ((word & 0x3f204c00) != 0x38204800 || size == 3 || opcode == 0 || opcode == 3 || (size && !bits(word, 12, 12)))
        return false;
    shape->width = 1 << size;
    shape->is_signed = opcode == 2;
    shape->table = address_made_by(l, trace_definition(l, load, a64_rn(word)));
    shape->most_cases = most_cases(l, load, a64_rm(word));
    return shape->table;
}

bool aarch64_match_switch(struct lifter *l, u32 jump, struct switch_shape *shape)
{
    u32 add = trace_definition(l, jump, form_at(l, jump)->base), word = word_at_insn(l, add);
    bool is_shifted = (word & 0xffe00000) == 0x8b000000, is_extended = (word & 0xffe00000) == 0x8b200000;
    if (!is_shifted && !is_extended)
        return false;
    *shape = (struct switch_shape){ .base_insn = trace_definition(l, add, a64_rn(word)) };
    shape->base = address_made_by(l, shape->base_insn);
    shape->shift = is_shifted ? bits(word, 15, 10) : bits(word, 12, 10);
    if (!shape->base || shape->shift > 2 || !match_load(l, trace_definition(l, add, a64_rm(word)), shape))
        return false;
    if (is_extended)
        shape->is_signed = bits(word, 15, 15);
    return is_shifted || 1 << bits(word, 14, 13) == shape->width;
}
