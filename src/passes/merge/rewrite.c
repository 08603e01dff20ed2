/* Turns a family into stubs, wrappers and one body. */
#include "arch.h"
#include "ir/rename.h"
#include "ir/unwind.h"
#include "passes/merge/merge.h"

bool emit_value(struct emitter *out, const struct hole *hole, unsigned reg)
{
    struct program *prog = out->prog;
    const struct insn *first = &hole->block->insns[hole->index];
    if (is_call(form_of(prog, first)))
        return prog->arch->semantics->address(out, reg, first->target);
    struct renaming renaming = no_renaming();
    renaming.to[form_of(prog, first)->dest] = reg;
    for (const struct insn *insn = first; insn < first + hole->length; insn++) {
        u32 form = rename_registers(prog, insn->form, &renaming);
        if (!form)
            return false;
        emit(out, form, insn->target);
    }
    return true;
}

static void fill_holes(struct program *prog, const struct family *family)
{
    struct emitter out = { .prog = prog };
    for (u32 i = family->hole_count; i--;) {
        const struct hole *hole = &family->members.at->holes[i];
        if (!family->parameter_of[i])
            continue;
        unsigned held = family->parameters[family->parameter_of[i] - 1].held;
        out.model = hole->block->insns[hole->index];
        unsigned dest = form_of(prog, &out.model)->dest;
        if (is_call(form_of(prog, &out.model)))
            emit(&out, prog->arch->call_through(prog, held), 0);
        else if (dest != held)
            emit(&out, prog->arch->semantics->move(prog, dest, held), 0);
        splice(hole->block, hole->index, hole->length, &out);
    }
    free(out.insns.at);
}

/* Moves the function's instructions to a new one, which stands for several and so comes from nowhere. */
static struct function *split_off_body(struct program *prog, struct function *function)
{
    struct function *body = new_function(prog, function->section, FUNCTION_OUTLINED);
    struct block *entry = inner_entry(prog, function);
    body->first = split_block(prog, entry, 0);
    body->end = function->end;
    body->is_merged = true;
    entry->next = nullptr;
    for_each_block(block, body) {
        block->function = body;
        for_each_insn(insn, block) {
            insn->origin = 0;
            if (insn->target == entry->id && form_of(prog, insn)->kind == INSN_JUMP)
                insn->target = body->first->id;
        }
    }
    insert_function(function, body);
    return body;
}

void emit_wrapper(struct emitter *out, struct parameter parameter, target callee)
{
    struct program *prog = out->prog;
    const struct arch *arch = prog->arch;
    arch->open_frame(out, parameter.held);
    emit(out, arch->semantics->move(prog, parameter.held, parameter.passed), 0);
    emit(out, arch->make(prog, INSN_CALL), callee);
    arch->close_frame(out, parameter.held);
    emit(out, arch->make(prog, INSN_RETURN), 0);
}

static struct function *wrap(struct program *prog, struct function *after, const struct function *callee,
                             struct parameter parameter, u32 row)
{
    struct emitter out = { prog, .model = { .row = row } };
    emit_wrapper(&out, parameter, callee->first->id);
    struct function *wrapper = function_from(&out, after->section, FUNCTION_OUTLINED);
    wrapper->first->address = wrapper->end = after->first->address;
    wrapper->first->heat = callee->first->heat;
    insert_function(after, wrapper);
    free(out.insns.at);
    return wrapper;
}

/* All but the jump, whose target is not known yet. */
static struct emitter begin_stub(struct program *prog, const struct family *family, const struct member *member)
{
    struct emitter stub = { prog, .model = *inner_entry(prog, member->function)->insns };
    stub.model.region = 0;
    if (form_of(prog, &stub.model)->flags & FORM_PINNED)
        emit(&stub, stub.model.form, 0);
    for (const struct parameter *p = family->parameters; p < family->parameters + family->parameter_count; p++) {
        const struct hole *hole = &member->holes[p->first_hole];
        const struct insn *insn = &hole->block->insns[hole->index];
        emit_value(&stub, hole, p->passed);
        if (is_call(form_of(prog, insn)))
            target_block(prog, insn->target)->escapes = true;
    }
    return stub;
}

static void end_stub(struct emitter *stub, struct function *function, const struct function *callee)
{
    struct block *entry = inner_entry(stub->prog, function);
    emit(stub, stub->prog->arch->make(stub->prog, INSN_JUMP), callee->first->id);
    entry->count = 0;
    splice(entry, 0, 0, stub);
    entry->is_dead_end = false;
    entry->next = nullptr;
    free(stub->insns.at);
}

static void take_heat(struct block *body, const struct block *member)
{
    for (; body && member; body = body->next, member = member->next)
        body->heat += member->heat;
}

void merge_family(struct program *prog, const struct family *family)
{
    struct function *leader = family->members.at->function;
    struct emitter first = begin_stub(prog, family, family->members.at);
    fill_holes(prog, family);
    struct function *callee = split_off_body(prog, leader);
    for_each(member, &family->members) {
        callee->may_need_alignment |= member->function->may_need_alignment;
        callee->is_part |= member->function->is_part;
    }
    for (u32 i = 1; i < family->members.count; i++)
        take_heat(callee->first, inner_entry(prog, family->members.at[i].function));
    for (const struct parameter *p = family->parameters; p < family->parameters + family->parameter_count; p++)
        if (p->held != p->passed)
            callee = wrap(prog, leader, callee, *p, first.model.row);
    end_stub(&first, leader, callee);
    for (u32 i = 1; i < family->members.count; i++) {
        struct emitter stub = begin_stub(prog, family, &family->members.at[i]);
        end_stub(&stub, family->members.at[i].function, callee);
    }
}
