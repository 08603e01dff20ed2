/* What a body does to the stack pointer. Where a call pushes its return address, every body runs lower than its sites,
 * and one that is to push for them must first move that address out of the way:
 *
 *     f:  push %r14                    f:  call body       body:  pop  %r11
 *         push %rbx                        ...                    push %r14
 *         mov  %rdi, %rbx                                         push %rbx
 *         ...                                                     mov  %rdi, %rbx
 *                                                                 push %r11
 *                                                                 ret
 *
 * It returns to the address that the call pushed, so a shadow stack and the CPU's prediction both stay right. */
#include "ir/unwind.h"
#include "passes/outline/outline.h"

int stack_shift(const struct arch *arch, enum body_kind kind)
{
    if (kind == BODY_PROLOGUE || kind == BODY_TAIL)
        return 0;
    return arch->call_depth + (kind == BODY_FRAMED ? arch->link_frame_size : 0);
}

u32 rebased_form(struct program *prog, u32 form, int shift)
{
    bool is_same = !shift || !has_reg(prog->forms.at[form].reads, prog->arch->stack_pointer);
    return is_same ? form : prog->arch->rebase_stack(prog, form, shift);
}

bool fits_prologue(const struct arch *arch, const struct form *form)
{
    return form->kind == INSN_PLAIN && !(form->flags & FORM_SYSCALL) &&
           (!has_reg(form->writes, arch->stack_pointer) || (form->base == arch->stack_pointer && form->step < 0));
}

static bool counts_from_stack(const struct program *prog, const struct row *row)
{
    return row->cfa_column == prog->arch->entry_row->cfa_column;
}

bool has_depth(const struct program *prog, u32 id, i64 depth)
{
    const struct row *row = id ? row_of(prog, id) : nullptr;
    if (!row || row->cfa_expression || row->args_size || row->traits)
        return false;
    for (u32 i = 0; i < row->rule_count; i++)
        if (row->rules[i].kind != RULE_OFFSET)
            return false;
    return !counts_from_stack(prog, row) || row->cfa_offset == prog->arch->entry_row->cfa_offset + depth;
}

/* The body's CFA is its caller's stack pointer at the call, where the caller has saved nothing yet. */
static u32 derived_row(struct program *prog, u32 site_row, int step, struct rule return_rule)
{
    struct row row;
    copy_row(&row, row_of(prog, site_row));
    row.cfa_offset -= prog->arch->call_depth + (counts_from_stack(prog, &row) ? step : 0);
    for (u32 i = 0; i < row.rule_count; i++)
        row.rules[i].value += prog->arch->call_depth;
    set_rule(&row, return_rule.column, return_rule.kind, return_rule.value);
    return intern_row(prog, &row);
}

struct function *make_prologue(const struct text *text, const struct choice *choice)
{
    struct program *prog = text->round->prog;
    const struct position *site = &text->positions[choice->sites.at->start];
    unsigned holder = first_reg(prog->arch->temporaries);
    struct emitter code = { prog, .model = { .row = text->round->entry_row, .origin = site->insn->origin } };
    prog->arch->save_link(&code, holder);

    struct rule held = rule_of(row_of(prog, code.model.row), prog->arch->entry_row->return_column);
    u32 frame_size = 0;
    for (u32 i = 0; i < choice->length; i++) {
        const struct insn *insn = site[i].insn;
        int step = form_of(prog, insn)->base == prog->arch->stack_pointer ? form_of(prog, insn)->step : 0;
        code.model = (struct insn){ .row = derived_row(prog, insn->row, 0, held), .origin = insn->origin };
        emit(&code, insn->form, insn->target);
        code.model.row = derived_row(prog, insn->row, step, held);
        frame_size -= step;
    }
    prog->arch->restore_link(&code, holder);
    emit(&code, text->round->ret, 0);
    struct function *body = function_from(&code, text->first->section, FUNCTION_OUTLINED);
    body->frame_size = frame_size;
    free(code.insns.at);
    return body;
}
