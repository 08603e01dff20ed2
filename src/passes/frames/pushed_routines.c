/* Replaces rows of pushes with calls. The call takes the first register's slot for its return address, so the routine
 * ends by moving that to the bottom. It needs no free register, and returns to the address that the call pushed.
 *
 *     f:  push %rbp                    f:  call save       save:  push %r14
 *         push %r14                        ...                    push %rbx
 *         push %rbx                                               push 16(%rsp)
 *         mov  %rdi, %rbx                                         mov  %rbp, 24(%rsp)
 *         mov  %rsi, %rbp                                         mov  %rdi, %rbx
 *         ...                                                     mov  %rsi, %rbp
 *                                                                 ret
 */
#include "ir/unwind.h"
#include "passes/frames/frames.h"

enum { ROW_SIZE = 3, RULE_SIZE = 2, ADDED_INSNS = 3, LARGEST_ROOM = 2048 };

struct routine {
    u32 once, copies; /* It copies the arguments that more than one caller wants. */
    float gain;
    struct block *block;
};

struct sharer {
    struct pass_run *run;
    struct program *prog;
    struct interner keys;
    vec(struct routine) routines;
    struct emitter code;
    u32 call;
    struct function **last_in_section;
};

static const struct routine_key *key_of(const struct sharer *s, u32 id)
{
    return interned(&s->keys, id)->key;
}

static u32 routine_for(struct sharer *s, const struct pushed_part *part, bool takes_room)
{
    struct routine_key key = part->key;
    key.room = takes_room ? key.room : 0;
    u32 id = intern(&s->keys, &key, sizeof key);
    extend(&s->routines, id + 1);
    return id;
}

/* The CFA is the caller's stack pointer at the call, where the caller has saved nothing yet. */
static u32 routine_row(struct program *prog, const struct routine_key *key, i32 depth, bool has_saved)
{
    if (!key->row)
        return 0;
    struct row row;
    copy_row(&row, row_of(prog, key->row));
    row.cfa_offset = depth;
    for (u32 i = 0; i < key->count && has_saved; i++)
        set_rule(&row, column_of(prog->arch, key->regs[i]), RULE_OFFSET, -(i64)(i + 1) * SLOT_SIZE);
    set_rule(&row, row.return_column, RULE_OFFSET, has_saved ? -depth : -SLOT_SIZE);
    return intern_row(prog, &row);
}

static void emit_routine(struct emitter *out, const struct routine_key *key, u32 copies)
{
    struct program *prog = out->prog;
    const struct arch *arch = prog->arch;
    struct slot_access store = { .count = 1, arch->stack_pointer, .is_store = true, .step = -SLOT_SIZE };
    i32 depth = SLOT_SIZE;
    out->model.row = key->row;
    for (u32 i = 1; i <= key->count + 1U; i++) {
        store.regs[0] = key->regs[i % key->count];
        u32 form = i < key->count    ? arch->frames->access_slots(prog, store)
                   : i == key->count ? key->room
                                     : arch->frames->push_slot(prog, depth - SLOT_SIZE);
        if (form)
            emit(out, form, 0);
        out->model.row = routine_row(prog, key, depth -= prog->forms.at[form].step, false);
    }
    store = (struct slot_access){ { key->regs[0] }, 1, arch->stack_pointer, true, .offset = depth - SLOT_SIZE };
    emit(out, arch->frames->access_slots(prog, store), 0);
    out->model.row = routine_row(prog, key, depth, true);
    if (key->has_pointer)
        emit_add(out, arch->semantics->frame_pointer, arch->stack_pointer, depth - SLOT_SIZE);
    for (; copies; copies &= copies - 1)
        emit(out,
             arch->semantics->move(prog, key->homes[__builtin_ctz(copies)],
                                   arch->semantics->arguments[__builtin_ctz(copies)]),
             0);
    emit(out, arch->make(prog, INSN_RETURN), 0);
}

static bool pays(struct sharer *s, u32 id)
{
    const struct routine_key *key = key_of(s, id);
    const struct routine *routine = &s->routines.at[id];
    if (routine->gain <= 0)
        return false;
    emit_routine(&s->code, key, routine->copies);
    u64 rows_size = key->row ? (key->count + 3) * (ROW_SIZE + RULE_SIZE) : 0, size = emitted_size(&s->code);
    s->code.insns.count = 0;
    return routine->gain > (float)(size + rows_size);
}

/* The code may not grow to spare the unwind tables. */
static float gain_of(const struct sharer *s, const struct pushed_part *part, u32 id)
{
    const struct routine_key *key = key_of(s, id);
    const struct insn *insn = &part->block->insns[part->first];
    u32 copies = s->routines.at[id].copies, taken = part->count + (key->room != 0);
    i32 size = -s->prog->forms.at[s->call].size;
    for (u32 i = 0; i < taken; i++)
        size += form_of(s->prog, &insn[i])->size;
    insn += part->count + (part->key.room != 0);
    for (u32 copied = part->copied; copied; copied &= copied - 1, insn++)
        size += copies >> __builtin_ctz(copied) & 1 ? form_of(s->prog, insn)->size : 0;
    u32 rows_size = !key->row ? 0 : (key->has_pointer ? 2 : taken - 1) * ROW_SIZE;
    float added = (float)(ADDED_INSNS + __builtin_popcount(copies & ~part->copied));
    return size < 0 ? 0 : MAX((float)(size + (i32)rows_size) - added * part->block->heat, 0);
}

static void call_routine(struct sharer *s, const struct pushed_part *part)
{
    struct program *prog = s->prog;
    struct routine *routine = &s->routines.at[part->routine];
    const struct routine_key *key = key_of(s, part->routine);
    struct block *block = part->block;
    s->code.model = (struct insn){ .origin = block->insns[part->first].origin };
    if (!routine->block) {
        struct function *last = s->last_in_section[key->section];
        emit_routine(&s->code, key, routine->copies);
        struct function *function = function_from(&s->code, last->section, FUNCTION_OUTLINED);
        function->frame_size = key->count * SLOT_SIZE - prog->forms.at[key->room].step;
        function->first->address = function->end = last->end;
        insert_function(last, function);
        routine->block = function->first;
    }
    routine->block->heat += block->heat;

    u32 count = part->count + (key->room != 0), index = part->first + part->count + (part->key.room != 0);
    for (u32 copied = part->copied; copied; copied &= copied - 1, index++)
        if (routine->copies >> __builtin_ctz(copied) & 1)
            move_insn(block, index, part->first + count++);
    s->code.model = block->insns[part->first];
    emit(&s->code, s->call, routine->block->id);
    splice(block, part->first, count, &s->code);
}

static void wish(struct routine *routine, const struct pushed_part *part)
{
    routine->copies |= part->key.may_copy ? routine->once & part->copied : part->copied;
    routine->once |= part->copied;
}

static bool may_take_room(const struct sharer *s, const struct pushed_part *part)
{
    return part->key.room && s->prog->forms.at[part->key.room].step >= -LARGEST_ROOM;
}

/* First come the routines that make room for locals too. Each is credited only with what a plainer one could not save.
 */
static void run_round(struct sharer *s, pushed_vec *parts, bool takes_room)
{
    for_each(routine, &s->routines)
        routine->gain = 0;
    for_each(part, parts) {
        u32 plain = routine_for(s, part, false);
        part->routine = takes_room && may_take_room(s, part) ? routine_for(s, part, true) : plain;
        float gain = gain_of(s, part, part->routine);
        s->routines.at[part->routine].gain += takes_room ? MAX(gain - gain_of(s, part, plain), 0) : gain;
    }
    for (u32 id = 1; id < s->routines.count; id++)
        s->routines.at[id].gain = pays(s, id);
    u32 kept = 0;
    for_each(part, parts)
        if (s->routines.at[part->routine].gain > 0 && gain_of(s, part, part->routine) > 0 &&
            may_change(s->run, "prologues"))
            call_routine(s, part);
        else
            parts->at[kept++] = *part;
    parts->count = kept;
}

void share_pushed_parts(struct pass_run *run, pushed_vec *parts)
{
    struct program *prog = run->prog;
    struct sharer s = { run, prog, .code.prog = prog, .call = prog->arch->make(prog, INSN_CALL),
                        .last_in_section = find_last_functions(prog) };
    for_each(part, parts)
        for (int takes_room = 0; takes_room <= may_take_room(&s, part); takes_room++) {
            u32 id = routine_for(&s, part, takes_room);
            wish(&s.routines.at[id], part);
        }
    run_round(&s, parts, true);
    run_round(&s, parts, false);
    free_interner(&s.keys);
    free(s.routines.at);
    free(s.code.insns.at);
    free(s.last_in_section);
}
