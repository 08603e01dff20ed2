/* Changes the program by the solution. Code that is never reached is left to `prune`. */
#include "ir/strike.h"
#include "passes/propagate/propagate.h"

static bool is_reached(const struct propagation *p, u32 block)
{
    return is_executable(&p->solver, p->block_keys[block]);
}

static bool is_no_longer(const struct program *prog, u32 form, const struct insn *insn)
{
    return form && prog->forms.at[form].size <= form_of(prog, insn)->size;
}

void use_called_values(struct propagation *p)
{
    struct program *prog = p->prog;
    for_each(chance, &p->chances) {
        if (chance->kind != CHANCE_CALL || !is_reached(p, chance->block))
            continue;
        const struct block *callee = target_block(prog, value_target(value_of(&p->solver, chance->key)));
        if (!callee || !callee->escapes || callee->is_data || callee->function->kind == FUNCTION_PLT)
            continue;
        u32 direct = prog->arch->make(prog, is_call(form_of(prog, chance->insn)) ? INSN_CALL : INSN_JUMP);
        bool may_grow = !p->run->smallest && !prog->blocks.at[chance->block]->function->has_tables;
        if ((may_grow || is_no_longer(prog, direct, chance->insn)) && may_change(p->run, "direct_calls")) {
            chance->insn->form = direct;
            chance->insn->target = callee->id;
        }
    }
}

static void fold_branch(struct propagation *p, const struct chance *chance)
{
    struct program *prog = p->prog;
    bool is_taken = is_executable(&p->solver, chance->key);
    if (is_taken == is_executable(&p->solver, chance->key + 1) || !may_change(p->run, "branches"))
        return;
    if (is_taken)
        chance->insn->form = prog->arch->make(prog, form_of(prog, chance->insn)->kind);
    else
        strike_out(chance->insn);
}

static void improve_result(struct propagation *p, const struct chance *chance)
{
    struct program *prog = p->prog;
    struct insn *insn = chance->insn;
    struct value value = value_of(&p->solver, chance->key);
    if (value.kind < VALUE_CLIENT || is_wipe(p, insn))
        return;
    if (same_value(value, value_of(&p->solver, chance->previous))) {
        if (may_change(p->run, "redundant"))
            strike_out(insn);
        return;
    }

    const struct form *form = form_of(prog, insn);
    bool loads = form->flags & FORM_LOADS;
    if (value.kind != VALUE_NUMBER || !(loads || any_reg(form->reads)))
        return;
    u32 constant = prog->arch->semantics->constant(prog, form->dest, value.data);
    if (is_no_longer(prog, constant, insn) && may_change(p->run, loads ? "constant_loads" : "constants")) {
        insn->form = constant;
        insn->target = 0;
    }
}

static void delete_unreachable(struct propagation *p, struct function *function)
{
    bool is_used = false;
    for_each_block(block, function) {
        if (!is_reached(p, block->id)) {
            if (is_used && block->count && !block->is_data && may_change(p->run, "unreachable_blocks"))
                clear_block(block);
        } else if (!block->is_data && !block->is_pad) {
            is_used = true;
        }
    }
}

void use_constants(struct propagation *p)
{
    for_each(chance, &p->chances) {
        if (!is_reached(p, chance->block))
            continue;
        if (chance->kind == CHANCE_BRANCH)
            fold_branch(p, chance);
        else if (chance->kind == CHANCE_RESULT)
            improve_result(p, chance);
        else if (chance->kind == CHANCE_REPEAT && !is_wipe(p, chance->insn) && may_change(p->run, "redundant"))
            strike_out(chance->insn);
    }
    for_each_function(function, p->prog) {
        if (function->rigid)
            continue;
        delete_unreachable(p, function);
        for_each_block(block, function)
            remove_struck(block);
    }
}

static bool emit_value(struct emitter *out, unsigned reg, struct value value)
{
    const struct semantics *semantics = out->prog->arch->semantics;
    u32 constant = value.kind == VALUE_NUMBER ? semantics->constant(out->prog, reg, value.data) : 0;
    if (constant)
        emit(out, constant, 0);

    /* One that is in no section, as that of an undefined weak symbol, does not move with the program. */
    const struct place *place = target_place(out->prog, value_target(value));
    bool is_ours = place ? place->block || place->section : value_target(value);
    return constant || (is_ours && semantics->address && semantics->address(out, reg, value_target(value)));
}

/* The callee sets the register itself, which leaves the callers' instructions dead. */
static void set_arguments(struct propagation *p, const struct entry *entry, struct emitter *out)
{
    struct block *block = entry->block;
    u32 start = 0, index = 0;
    regset arguments = entry->arguments;
    for (; start < block->count && form_of(p->prog, &block->insns[start])->flags & FORM_PINNED; start++)
        arguments &= ~(form_of(p->prog, &block->insns[start])->reads | form_of(p->prog, &block->insns[start])->writes);
    if (start == block->count)
        return;

    out->model = block->insns[start];
    for_each_reg(reg, entry->arguments) {
        u32 setups = p->setups.at[entry->setups + index++], count = out->insns.count;
        bool pays = has_reg(arguments, reg) && setups >= 2 && (p->run->smallest || setups == entry->calls);
        if (pays && emit_value(out, reg, value_of(&p->solver, entry->key + index)) && !may_change(p->run, "arguments"))
            out->insns.count = count;
    }
    splice(block, start, 0, out);
}

void use_constant_arguments(struct propagation *p)
{
    struct emitter out = { .prog = p->prog };
    for_each(entry, &p->entries) {
        const struct block *block = entry->block;
        if (block && is_reached(p, block->id) && !entry->is_in_loop &&
            (block == block->function->first || !block->function->has_tables))
            set_arguments(p, entry, &out);
    }
    free(out.insns.at);
}
