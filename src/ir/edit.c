/* The few ways in which passes and layout change the program. */
#include "ir/history.h"

#include <pthread.h>

void emit(struct emitter *out, u32 form, target to)
{
    struct insn insn = out->model;
    insn.form = form;
    insn.target = to;
    push(&out->insns, insn);
}

u64 emitted_size(const struct emitter *out)
{
    return size_of_insns(out->prog, out->insns.at, out->insns.count);
}

static struct insn *new_insns(struct program *prog, u32 count)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    struct insn *insns = arena_allocate(&prog->arena, count * sizeof *insns);
    pthread_mutex_unlock(&lock);
    return insns;
}

void splice(struct block *block, u32 index, u32 count, struct emitter *replacement)
{
    u32 added = replacement->insns.count, after = block->count - index - count;
    struct insn *insns = block->insns;
    if (replacement->prog->history)
        note_replaced(replacement, block, insns + index, count);
    if (added > count) {
        insns = new_insns(replacement->prog, index + added + after);
        memcpy(insns, block->insns, index * sizeof *insns);
    }
    memmove(insns + index + added, block->insns + index + count, after * sizeof *insns);
    if (added)
        memcpy(insns + index, replacement->insns.at, added * sizeof *insns);
    block->insns = insns;
    block->count = index + added + after;
    replacement->insns.count = 0;
}

void move_insn(struct block *block, u32 from, u32 to)
{
    struct insn insn = block->insns[from];
    insn.region = block->insns[to].region;
    memmove(&block->insns[to + 1], &block->insns[to], (from - to) * sizeof insn);
    block->insns[to] = insn;
}

struct block *split_block(struct program *prog, struct block *block, u32 index)
{
    struct block *rest = new_block(prog, block->function, block);
    rest->insns = block->insns + index;
    rest->count = block->count - index;
    rest->origin = rest->count ? rest->insns->origin : block->origin;
    rest->heat = block->heat;
    rest->is_dead_end = block->is_dead_end;
    block->count = index;
    block->is_dead_end = false;
    rest->address = block->address + block_size(prog, block);
    return rest;
}

struct block *block_starting_at(struct program *prog, struct block *block, const struct insn *insn)
{
    while (insn < block->insns || insn >= block->insns + block->count)
        block = block->next;
    return insn == block->insns ? block : split_block(prog, block, insn - block->insns);
}

struct function *function_from(struct emitter *code, struct section *section, enum function_kind kind)
{
    struct function *function = new_function(code->prog, section, kind);
    struct block *block = new_block(code->prog, function, nullptr);
    block->origin = code->insns.at->origin;
    splice(block, 0, 0, code);
    return function;
}

void insert_function(struct function *previous, struct function *function)
{
    while (is_tied_to_next(previous))
        previous = previous->next;
    function->next = previous->next;
    previous->next = function;
}
