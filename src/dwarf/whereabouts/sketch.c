/* Lists a function's instructions and edges. */
#include "dwarf/whereabouts/parts.h"
#include "ir/unwind.h"
#include "support/bitset.h"

/* The state at a point is found by going forwards from the start of its node. */
enum { LONGEST_NODE = 32 };

static const struct function *last_part(const struct function *function)
{
    while (function->next && function->next->kind == FUNCTION_BODY)
        function = function->next;
    return function;
}

struct block *next_in_whole(const struct block *block)
{
    return block->next || last_part(block->function) == block->function ? block->next : block->function->next->first;
}

static bool in_same_whole(const struct block *a, const struct block *b)
{
    return last_part(a->function) == last_part(b->function);
}

static void note_calls(struct sketches *s, const struct program *prog, const struct block *block)
{
    for_each_insn(insn, block)
        if (is_call(form_of(prog, insn)) && branch_target(prog, insn))
            set_bit(s->is_called, insn->target);
    find_successors(prog, block, &s->exits);
    for_each(exit, &s->exits)
        if (!in_same_whole(block, *exit))
            set_bit(s->is_called, (*exit)->id);
}

struct sketches *new_sketches(const struct program *prog)
{
    struct sketches *s = allocate(1, sizeof *s);
    s->nodes = allocate(prog->blocks.count, sizeof *s->nodes);
    s->is_called = new_bitset(prog->blocks.count);
    extend(&s->starts, prog->function_count);
    extend(&s->ends, prog->function_count);
    for_each_function(function, prog)
        for_each_block(block, function)
            note_calls(s, prog, block);
    return s;
}

static void add_edge(struct sketches *s, const struct block *from, const struct block *to)
{
    if (to && in_same_whole(from, to))
        push(&s->marks, (struct mark){ MARK_EDGE, s->nodes[to->id] });
}

static void add_block(struct sketches *s, const struct program *prog, const struct block *block)
{
    push(&s->marks, (struct mark){ MARK_NODE, 0 });
    if (!s->nodes[block->id] || block->escapes || test_bit(s->is_called, block->id))
        push(&s->marks, (struct mark){ MARK_ENTRY, block->id });
    for (u32 i = 0; i < block->count; i++) {
        const struct insn *insn = &block->insns[i];
        if (i && i % LONGEST_NODE == 0) {
            push(&s->marks, (struct mark){ MARK_EDGE, s->nodes[block->id] + i / LONGEST_NODE });
            push(&s->marks, (struct mark){ MARK_NODE, 0 });
        }
        push(&s->marks, (struct mark){ insn->form, insn->origin });
        if (insn->region && may_throw(prog, form_of(prog, insn)))
            add_edge(s, block, landing_pad(prog, insn));
    }
    find_exits(prog, block, &s->exits);
    for_each(exit, &s->exits)
        add_edge(s, block, *exit);
}

void add_sketch(struct sketches *s, const struct program *prog, const struct function *function)
{
    u32 count = 0;
    for (const struct block *block = function->first; block; block = next_in_whole(block)) {
        s->nodes[block->id] = count;
        count += 1 + (MAX(block->count, 1) - 1) / LONGEST_NODE;
    }
    s->starts.at[function->id] = s->marks.count;
    for (const struct block *block = function->first; block; block = next_in_whole(block))
        add_block(s, prog, block);
    s->ends.at[function->id] = s->marks.count;
}

struct sketches *sketch_input(const struct program *prog)
{
    struct sketches *s = new_sketches(prog);
    for_each_function(function, prog)
        if (!function->rigid)
            add_sketch(s, prog, function);
    return s;
}

void free_sketches(struct sketches *s)
{
    free(s->marks.at);
    free(s->starts.at);
    free(s->ends.at);
    free(s->nodes);
    free(s->is_called);
    free(s->exits.at);
    free(s);
}
