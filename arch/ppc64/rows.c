/* Clang's unwind rows are true only at calls: they describe the whole frame as soon as the prologue starts, and until
 * the function returns. Passes put calls and jumps in between, and judge by the rows whether there is a frame. */
#include "ir/unwind.h"
#include "ppc64/words.h"

static bool makes_frame(const struct form *form)
{
    return form->base == PPC_SP && form->step < 0 && (form->flags & FORM_STORES);
}

static bool counts_from_stack(const struct row *row, i64 depth)
{
    return !row->cfa_expression && row->cfa_column == PPC_SP && row->cfa_offset == depth;
}

struct prologue {
    struct program *prog;
    const struct insn *first, *push, *end;
    i64 size;
};

/* The first store to an offset from the CFA, or null. */
static const struct insn *store_to(const struct prologue *p, i64 offset)
{
    for (const struct insn *insn = p->first; insn < p->end; insn++) {
        const struct form *form = form_of(p->prog, insn);
        if (form->flags == FORM_STORES && form->base == PPC_SP &&
            form->offset - (insn > p->push ? p->size : 0) == offset)
            return insn;
    }
    return nullptr;
}

static bool has_copied_link(const struct prologue *p, const struct insn *before, unsigned reg)
{
    for (const struct insn *insn = p->first; insn < before; insn++)
        if (word_in(form_of(p->prog, insn)->bytes) == x_form(MFLR, reg, 0, 0))
            return true;
    return false;
}

static void correct_early_row(const struct prologue *p, struct insn *insn)
{
    const struct row *old = row_of(p->prog, insn->row);
    if (!counts_from_stack(old, p->size))
        return;
    struct row row;
    copy_row(&row, old);
    row.cfa_offset = insn > p->push ? p->size : 0;
    for (const struct rule *rule = old->rules; rule < old->rules + old->rule_count; rule++) {
        const struct insn *store = rule->kind == RULE_OFFSET ? store_to(p, rule->value) : nullptr;
        if (!store || store < insn)
            continue;
        unsigned stored = rt_of(word_in(form_of(p->prog, store)->bytes));
        bool is_copied = rule->column == LINK_COLUMN && has_copied_link(p, insn, stored);
        set_rule(&row, rule->column, is_copied ? RULE_REGISTER : RULE_SAME, stored);
    }
    insn->row = intern_row(p->prog, &row);
}

static void correct_prologue(struct program *prog, const struct block *block, const struct insn *push)
{
    enum { LONGEST = 64 };
    struct prologue p = { prog, push, push, push, -form_of(prog, push)->step };
    if (!counts_from_stack(row_of(prog, block->insns->row), 0))
        return;
    while (p.first > block->insns && push - p.first < LONGEST && !is_call(form_of(prog, p.first - 1)))
        p.first--;
    while (p.end <= last_insn(block) && p.end - push < LONGEST && !is_call(form_of(prog, p.end)))
        p.end++;
    for (struct insn *insn = block->insns + (p.first - block->insns); insn < p.end && insn->row; insn++)
        correct_early_row(&p, insn);
}

/* What the frame held stays valid below the stack pointer. */
static void correct_epilogue(struct program *prog, const struct block *block, struct insn *pop)
{
    u32 stale = pop->row;
    struct row row;
    copy_row(&row, row_of(prog, stale));
    if (row.cfa_expression || row.cfa_offset != form_of(prog, pop)->offset)
        return;
    row.cfa_column = PPC_SP;
    row.cfa_offset = 0;
    for (struct insn *insn = pop + 1; insn <= last_insn(block) && insn->row == stale; insn++)
        insn->row = intern_row(prog, &row);
}

void ppc64_correct_rows(struct program *prog, struct block *block)
{
    for_each_insn(insn, block) {
        const struct form *form = form_of(prog, insn);
        if (!insn->row || !block->insns->row)
            return;
        if (makes_frame(form))
            correct_prologue(prog, block, insn);
        else if ((form->flags & FORM_ADDS) && form->dest == PPC_SP && form->base == PPC_SP && form->offset > 0)
            correct_epilogue(prog, block, insn);
    }
}
