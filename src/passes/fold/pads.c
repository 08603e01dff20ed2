/* A compiler gives each call its own landing pad, and then finds that most only jump to code that they share. We point
 * the exception table at that code, and let pads that do the same be one. Neighbours in the table then often merge. */
#include "analysis/graph.h"
#include "analysis/reachable.h"
#include "ir/unwind.h"
#include "passes/fold/fold.h"
#include "passes/tidy.h"
#include "support/bitset.h"

enum { MOST_HOPS = 16, LONGEST_SHARED_PAD = 16 };

struct threader {
    struct pass_run *run;
    u32 *replacements; /* By block; 0 for a pad that stays. */
    struct interner contents;
    u32_vec firsts, words;
};

bool ends_in_jump(const struct program *prog, const struct block *block)
{
    return is_plain_jump(prog, last_insn(block)) && gist_of(prog, last_insn(block)).is_terminator;
}

struct block *goes_on_to(const struct program *prog, const struct block *block)
{
    return ends_in_jump(prog, block) ? branch_target(prog, last_insn(block)) : fall_through(prog, block);
}

static struct block *skip_jumps(const struct program *prog, struct block *pad)
{
    for (int hops = 0; hops < MOST_HOPS && pad->count == ends_in_jump(prog, pad); hops++) {
        struct block *next = goes_on_to(prog, pad);
        if (!next || next->function != pad->function || next == pad->function->first)
            break;
        pad = next;
    }
    return pad;
}

/* The first pad of the function that does the same and then goes to the same place. */
static u32 first_like(struct threader *t, const struct block *pad)
{
    const struct program *prog = t->run->prog;
    const struct block *next = goes_on_to(prog, pad);
    if (pad->count > LONGEST_SHARED_PAD)
        return pad->id;
    t->words.count = 0;
    push(&t->words, pad->function->id);
    push(&t->words, next ? next->id : 0);
    for (const struct insn *insn = pad->insns; insn < pad->insns + pad->count - ends_in_jump(prog, pad); insn++) {
        const struct region *region = &prog->regions.at[may_throw(prog, form_of(prog, insn)) ? insn->region : 0];
        u32 words[] = { insn->form, insn->target, insn->row, region->pad, region->action, region->is_listed };
        for (size_t i = 0; i < COUNT_OF(words); i++)
            push(&t->words, words[i]);
    }
    u32 id = intern(&t->contents, t->words.at, t->words.count * sizeof(u32));
    if (id > t->firsts.count)
        push(&t->firsts, pad->id);
    return t->firsts.at[id - 1];
}

/* Pads that end in a jump come last, so that one that falls into the shared code is the one that stays. */
static bool choose_replacements(struct threader *t)
{
    struct program *prog = t->run->prog;
    block_vec pads = {};
    bool has_changed = false;
    for_each_function(function, prog)
        for_each_block(block, function)
            if (block->is_pad && !function->rigid)
                push(&pads, block);
    for (int jumps = 0; jumps < 2; jumps++)
        for_each(pad, &pads) {
            struct block *to = skip_jumps(prog, *pad);
            if (ends_in_jump(prog, to) != jumps)
                continue;
            u32 first = first_like(t, to);
            if (first != (*pad)->id && may_change(t->run, "landing pad")) {
                t->replacements[(*pad)->id] = first;
                has_changed = true;
            }
        }
    free(pads.at);
    return has_changed;
}

/* Other dead code is for `prune`. */
static void remove_old_pads(struct program *prog, const u32 *replacements)
{
    u64 *replaced = new_bitset(prog->blocks.count);
    for (u32 id = 1; id < prog->blocks.count; id++)
        if (replacements[id])
            set_bit(replaced, id);
    remove_if_unused(prog, replaced);
    free(replaced);
}

void thread_landing_pads(struct pass_run *run)
{
    struct program *prog = run->prog;
    struct threader t = { run, .replacements = allocate(prog->blocks.count, sizeof(u32)) };
    if (choose_replacements(&t)) {
        for_each(region, &prog->regions) {
            struct block *pad = target_block(prog, region->pad);
            if (pad && t.replacements[pad->id]) {
                pad->is_pad = false;
                region->pad = t.replacements[pad->id];
            }
        }
        for_each(region, &prog->regions)
            if (target_block(prog, region->pad))
                target_block(prog, region->pad)->is_pad = true;
        remove_old_pads(prog, t.replacements);
    }
    free(t.replacements);
    free_interner(&t.contents);
    free(t.firsts.at);
    free(t.words.at);
}
