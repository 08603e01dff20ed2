/* Replaces standard prologues and epilogues with calls and jumps to shared routines. Routines that end alike share
 * their ends: each is a path to the root of one trie. */
#include "ir/unwind.h"
#include "passes/frames/frames.h"

struct step {
    u32 form, row, next;
    u32 section;
};

struct use {
    u32 count, block;
};

struct wishes {
    u32 once, twice;
};

struct trie {
    struct pass_run *run;
    struct interner steps;
    vec(struct use) uses; /* By id. */
    struct emitter code;
    struct function **last_in_section;
};

static const struct step *step_of(const struct trie *trie, u32 id)
{
    return interned(&trie->steps, id)->key;
}

/* Returns the first step of what was emitted, and counts a use of each. */
static u32 add_path(struct trie *trie, const struct standard_part *part, u32 weight)
{
    u32 id = 0;
    while (trie->code.insns.count) {
        struct insn insn = pop(&trie->code.insns);
        id = intern(&trie->steps, &(struct step){ insn.form, insn.row, id, part->block->function->section->index },
                    sizeof(struct step));
        extend(&trie->uses, id + 1);
        trie->uses.at[id].count += weight;
    }
    return id;
}

/* Makes the steps that are not yet made, at the end of the section. */
static target routine_at(struct trie *trie, u32 id, const struct standard_part *part)
{
    struct program *prog = trie->run->prog;
    struct function *user = part->block->function, *routine = nullptr;
    struct block *block = nullptr;
    u32 at = id;
    for (; at && !trie->uses.at[at].block; at = step_of(trie, at)->next) {
        routine = routine ? routine : new_function(prog, user->section, FUNCTION_OUTLINED);
        block = new_block(prog, routine, block);
        block->address = routine->end = trie->last_in_section[user->section->index]->end;
        block->origin = part->block->origin;
        trie->uses.at[at].block = block->id;
        trie->code.model =
            (struct insn){ .row = step_of(trie, at)->row, .origin = part->block->insns[part->first].origin };
        emit(&trie->code, step_of(trie, at)->form, 0);
        u32 next = step_of(trie, at)->next;
        trie->code.model.row = next ? step_of(trie, next)->row : 0;
        if (next && trie->uses.at[next].block)
            emit(&trie->code, prog->arch->make(prog, INSN_JUMP), trie->uses.at[next].block);
        splice(block, 0, 0, &trie->code);
    }
    if (routine)
        insert_function(trie->last_in_section[user->section->index], routine);
    prog->blocks.at[trie->uses.at[id].block]->heat += part->block->heat;
    return trie->uses.at[id].block;
}

static void replace(struct trie *trie, const struct standard_part *part, u32 first, u32 count, enum insn_kind kind,
                    u32 id)
{
    struct program *prog = trie->run->prog;
    target routine = routine_at(trie, id, part);
    trie->code.model = part->block->insns[first];
    emit(&trie->code, prog->arch->make(prog, kind), routine);
    splice(part->block, first, count, &trie->code);
}

static u32 insn_size(const struct trie *trie, const struct standard_part *part)
{
    return form_of(trie->run->prog, &part->block->insns[part->first])->size;
}

/* The routine's own frame is empty, and it saves into its caller's, whose row says that nothing is saved yet. */
static u32 routine_row(struct program *prog, const struct shape *shape, unsigned base, bool has_saved)
{
    struct shape seen = { .count = 0 };
    for (u32 i = slots_together(prog, shape, 0); i < shape->count && has_saved; i++)
        seen.slots[seen.count++] = (struct slot){ shape->slots[i].depth - lowest_depth(shape), shape->slots[i].reg };
    return shape_row(prog, &seen, seen.count, base, 0, entry_row(prog));
}

static void emit_saving(struct emitter *out, const struct shape *shape, i32 locals, u32 copied)
{
    struct program *prog = out->prog;
    const struct arch *arch = prog->arch;
    unsigned sp = arch->stack_pointer, base = shape->has_pointer ? arch->semantics->frame_pointer : sp;
    out->model.row = entry_row(prog);
    if (shape->has_pointer)
        emit_add(out, base, sp, 0);
    out->model.row = routine_row(prog, shape, base, false);
    if (locals)
        emit_add(out, sp, sp, -locals);
    for (u32 first = slots_together(prog, shape, 0); first < shape->count; first += slots_together(prog, shape, first))
        emit_slots(out, shape, first, base, true);
    out->model.row = routine_row(prog, shape, base, copied);
    for (; copied; copied &= copied - 1)
        emit(out,
             arch->semantics->move(prog, home_of_argument(arch, __builtin_ctz(copied)),
                                   arch->semantics->arguments[__builtin_ctz(copied)]),
             0);
    emit(out, arch->make(prog, INSN_RETURN), 0);
}

static u32 saving_path(struct trie *trie, const struct standard_part *part, i32 locals, u32 copied, u32 weight)
{
    emit_saving(&trie->code, &part->shape, locals, copied);
    return add_path(trie, part, weight);
}

static u32 path_length(const struct trie *trie, u32 id)
{
    u32 length = 0;
    for (; id; id = step_of(trie, id)->next)
        length++;
    return length;
}

/* Instructions that the prologue loses, apart from the one that makes room for locals. */
static i32 gain_of(const struct standard_part *part, u32 copied)
{
    return (i32)part->count - (part->locals > 0) + __builtin_popcount(part->copied & copied) - 1;
}

static bool is_worth_calling(const struct trie *trie, const struct standard_part *part, u32 copied, bool takes_locals)
{
    u32 added = 2 + takes_locals + __builtin_popcount(copied & ~part->copied);
    return (float)((gain_of(part, copied) + takes_locals) * (i32)insn_size(trie, part)) >
           part->block->heat * (float)added;
}

/* A routine copies each argument that more than one of its callers wants. */
static void choose_copies(struct trie *trie, standard_vec *prologues)
{
    vec(struct wishes) wishes = {};
    for_each(part, prologues) {
        part->routine = saving_path(trie, part, 0, 0, 0);
        extend(&wishes, part->routine + 1);
        wishes.at[part->routine].twice |= wishes.at[part->routine].once & part->copied;
        wishes.at[part->routine].once |= part->copied;
    }
    for_each(part, prologues)
        part->routine_copies = part->may_copy ? wishes.at[part->routine].twice : 0;
    free(wishes.at);
}

static void call_routine(struct trie *trie, const struct standard_part *part, u32 id, bool takes_locals)
{
    struct program *prog = trie->run->prog;
    struct block *block = part->block;
    u32 count = part->count - (part->locals && !takes_locals);
    if (count < part->count) {
        const struct shape *shape = &part->shape;
        unsigned base = shape->has_pointer ? prog->arch->semantics->frame_pointer : prog->arch->stack_pointer;
        struct insn *room = &block->insns[part->first + count];
        room->row = shape_row(prog, shape, shape->count, base, lowest_depth(shape), room->row);
    }
    for (u32 copied = part->copied, index = part->first + part->count; copied; copied &= copied - 1, index++)
        if (part->routine_copies >> __builtin_ctz(copied) & 1)
            move_insn(block, index, part->first + count++);
    replace(trie, part, part->first, count, INSN_CALL, id);
}

static void share_prologues(struct trie *trie, standard_vec *prologues)
{
    enum { VARIANT_COST = 4 }; /* Three instructions lead into the common part, and need unwind rows. */
    choose_copies(trie, prologues);
    vec(i64) gains = {};
    for_each(part, prologues) {
        bool may_take_locals =
            part->locals && part->shape.has_pointer && is_worth_calling(trie, part, part->routine_copies, true);
        part->routine = saving_path(trie, part, 0, part->routine_copies, 0);
        part->variant = may_take_locals ? saving_path(trie, part, part->locals, part->routine_copies, 1) : 0;
        extend(&gains, trie->uses.count);
        if (is_worth_calling(trie, part, part->routine_copies, false))
            gains.at[part->routine] += gain_of(part, part->routine_copies);
    }
    for_each(part, prologues) {
        bool pays = gains.at[part->routine] > path_length(trie, part->routine) + 2;
        bool takes_locals = part->variant && trie->uses.at[part->variant].count > VARIANT_COST &&
                            (pays || gain_of(part, part->routine_copies) <= 0);
        if ((takes_locals || (pays && is_worth_calling(trie, part, part->routine_copies, false))) &&
            may_change(trie->run, "prologues"))
            call_routine(trie, part, takes_locals ? part->variant : part->routine, takes_locals);
    }
    free(gains.at);
}

static void share_epilogues(struct trie *trie, standard_vec *epilogues)
{
    struct program *prog = trie->run->prog;
    for_each(part, epilogues) {
        trie->code.model = part->block->insns[part->first];
        emit_restores(&trie->code, &part->shape, part->locals, true);
        emit(&trie->code, prog->arch->make(prog, INSN_RETURN), 0);
        part->routine = add_path(trie, part, (float)(part->count * insn_size(trie, part)) > part->block->heat);
    }
    for_each(part, epilogues) {
        u32 id = part->routine, own = 0;
        for (; id && trie->uses.at[id].count < 2; own++)
            id = step_of(trie, id)->next;
        if (id && (float)((part->count - own) * insn_size(trie, part)) > part->block->heat &&
            may_change(trie->run, "epilogues"))
            replace(trie, part, part->first + own, part->count + 1 - own, INSN_JUMP, id);
    }
}

void share_parts(struct pass_run *run, standard_vec *prologues, standard_vec *epilogues)
{
    struct trie trie = { run, .code.prog = run->prog, .last_in_section = find_last_functions(run->prog) };

    /* An epilogue may be in its prologue's block, and would move. */
    share_epilogues(&trie, epilogues);
    share_prologues(&trie, prologues);
    free_interner(&trie.steps);
    free(trie.uses.at);
    free(trie.code.insns.at);
    free(trie.last_in_section);
}
