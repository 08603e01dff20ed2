/* Changes the program by the solution. Code that is never reached is left to `prune`. */
#include "ir/strike.h"
#include "layout/layout.h"
#include "passes/propagate/propagate.h"

static bool is_reached(const struct propagation *p, u32 block)
{
    return !test_bit(p->unreached, block);
}

static struct insn *insn_of(const struct propagation *p, const struct chance *chance)
{
    return &p->prog->blocks.at[chance->block]->insns[chance->index];
}

static bool is_no_longer(const struct program *prog, u32 form, const struct insn *insn)
{
    return form && prog->forms.at[form].size <= form_of(prog, insn)->size;
}

/* An indirect call may put back a base register, which a direct one does not. The callee must then leave that right: by
 * setting it first thing for its own use, or by neither writing it nor running any other code. */
static bool leaves_right(const struct program *prog, const struct block *callee, regset restored)
{
    const struct form *first = callee->count ? form_of(prog, callee->insns) : nullptr;
    if (!any_reg(restored) || (first && (first->flags & FORM_PINNED) && same_regs(first->writes, restored)))
        return true;
    for_each_block(block, callee->function)
        for_each_insn(insn, block) {
            const struct form *form = form_of(prog, insn);
            const struct block *to = branch_target(prog, insn);
            if (is_call(form) || form->kind == INSN_JUMP_INDIRECT || any_reg(form->writes & restored) ||
                (to && to->function != callee->function))
                return false;
        }
    return !callee->function->falls_through;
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
        if (!is_near(prog, prog->blocks.at[chance->block], callee->id, __builtin_ctzll(prog->branch_reach)))
            continue;
        struct insn *insn = insn_of(p, chance);
        u32 direct = prog->arch->make(prog, is_call(form_of(prog, insn)) ? INSN_CALL : INSN_JUMP);
        bool may_grow = !p->run->smallest && !prog->blocks.at[chance->block]->function->has_tables;
        regset restored = form_of(prog, insn)->writes & ~prog->forms.at[direct].writes;
        if ((may_grow || is_no_longer(prog, direct, insn)) && leaves_right(prog, callee, restored) &&
            may_change(p->run, "direct_calls")) {
            insn->form = direct;
            insn->target = callee->id;
        }
    }
}

/* These three return whether the instruction is to go. */
static bool fold_branch(struct propagation *p, const struct chance *chance)
{
    struct program *prog = p->prog;
    bool is_taken = is_executable(&p->solver, chance->key);
    if (is_taken == is_executable(&p->solver, chance->key + 1) || !may_change(p->run, "branches"))
        return false;
    if (is_taken)
        insn_of(p, chance)->form = prog->arch->make(prog, form_of(prog, insn_of(p, chance))->kind);
    return !is_taken;
}

static bool drop_redundant(struct propagation *p, const struct chance *chance)
{
    return !is_wipe(p, insn_of(p, chance)) && may_change(p->run, "redundant");
}

static bool improve_result(struct propagation *p, const struct chance *chance)
{
    struct program *prog = p->prog;
    struct value value = value_of(&p->solver, chance->key);
    if (value.kind >= VALUE_CLIENT && same_value(value, value_of(&p->solver, chance->previous)))
        return drop_redundant(p, chance);
    if (value.kind != VALUE_NUMBER || chance->kind != CHANCE_RESULT || is_wipe(p, insn_of(p, chance)))
        return false;

    struct insn *insn = insn_of(p, chance);
    const char *kind = form_of(prog, insn)->flags & FORM_LOADS ? "constant_loads" : "constants";
    u32 constant = prog->arch->semantics->constant(prog, form_of(prog, insn)->dest, value.data);
    if (is_no_longer(prog, constant, insn) && may_change(p->run, kind)) {
        insn->form = constant;
        insn->target = 0;
    }
    return false;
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

static bool take_chance(struct propagation *p, const struct chance *chance)
{
    switch (chance->kind) {
    case CHANCE_REPEAT:
        return drop_redundant(p, chance);
    case CHANCE_CONSTANT:
    case CHANCE_RESULT:
        return improve_result(p, chance);
    case CHANCE_BRANCH:
        return fold_branch(p, chance);
    default:
        return false;
    }
}

void use_constants(struct propagation *p)
{
    const struct program *prog = p->prog;
    u64 *has_struck = new_bitset(prog->blocks.count), *is_done = new_bitset(prog->function_count);
    for_each(chance, &p->chances)
        if (is_reached(p, chance->block) && take_chance(p, chance)) {
            strike_out(insn_of(p, chance));
            set_bit(has_struck, chance->block);
        }
    for_each_bit(id, has_struck, prog->blocks.count)
        remove_struck(prog->blocks.at[id]);
    for_each_bit(id, p->unreached, prog->blocks.count)
        if (claim_bit(is_done, prog->blocks.at[id]->function->id))
            delete_unreachable(p, prog->blocks.at[id]->function);
    free(has_struck);
    free(is_done);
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
        u64 size = emitted_size(out);
        if (!has_reg(arguments, reg) || setups < 2 || !emit_value(out, reg, value_of(&p->solver, entry->key + index)))
            continue;
        float saving = (float)((setups - 1) * (emitted_size(out) - size));
        bool pays = setups == entry->calls || saving > (float)(out->insns.count - count) * block->heat;
        if (!pays || !may_change(p->run, "arguments"))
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
