/* Places functions and blocks inside a section. */
#include "analysis/graph.h"
#include "arch.h"
#include "layout/plan.h"
#include "support/bitset.h"

/* Alignments are kept modulo a power of two, so the present address is as good a model as the input's. */
u64 start_of(const struct program *prog, const struct block *block, u64 cursor)
{
    if (block->function->rigid && block != block->function->first)
        return cursor;
    if (block->alignment)
        return align_like(cursor, block->address, (u64)1 << block->alignment);
    return block->is_data ? cursor : align_up(cursor, prog->arch->insn_alignment);
}

static u64 place_function(const struct program *prog, struct function *function, u64 cursor)
{
    for_each_block(block, function) {
        block->address = start_of(prog, block, cursor);
        cursor = block->address + block_size(prog, block);
    }
    return function->end = cursor;
}

u64 place_code(struct plan *plan, const struct section *section)
{
    struct program *prog = plan->prog;
    u64 cursor = section->address;
    struct function *function = plan->unplaced;
    for (; function && function->section == section; function = function->next) {
        /* A cure adds code only after the function, so it moves nothing that was already checked. */
        do
            place_function(prog, function, cursor);
        while (plan->avoids_errata && prog->arch->avoid_errata && prog->arch->avoid_errata(prog, function));
        cursor = function->end;
    }
    plan->unplaced = function;
    return cursor - section->address;
}

/* Functions that fall into one another. */
struct chain {
    struct function *first, *last;
};

enum { MOST_WAITING = 48 };

struct orderer {
    struct program *prog;
    struct function *last; /* Of those already in order. */
    u64 cursor;
    struct chain waiting[MOST_WAITING];
    u32 waiting_count;
};

static u64 padding_before(const struct orderer *o, struct chain chain)
{
    return start_of(o->prog, chain.first->first, o->cursor) - o->cursor;
}

static void append(struct orderer *o, struct chain chain)
{
    o->last->next = chain.first;
    for (; o->last != chain.last; o->last = o->last->next)
        o->cursor = place_function(o->prog, o->last->next, o->cursor);
}

/* The one that needs least padding here, and of those the hardest to place. */
static u32 best_waiting(const struct orderer *o)
{
    u32 best = 0;
    for (u32 i = 1; i < o->waiting_count; i++) {
        u64 padding = padding_before(o, o->waiting[i]), least = padding_before(o, o->waiting[best]);
        if (padding < least ||
            (padding == least && o->waiting[i].first->first->alignment > o->waiting[best].first->first->alignment))
            best = i;
    }
    return best;
}

/* Places those that fit here for free, and others until no more than `most` wait. */
static void drain(struct orderer *o, u32 most)
{
    while (o->waiting_count) {
        u32 best = best_waiting(o);
        struct chain chain = o->waiting[best];
        if (padding_before(o, chain) && o->waiting_count <= most)
            return;
        memmove(&o->waiting[best], &o->waiting[best + 1], (--o->waiting_count - best) * sizeof chain);
        append(o, chain);
    }
}

/* A bitset of the functions from which a short jump, or to which one, passes through the next. */
static u64 *find_short_links(const struct program *prog)
{
    u64 *links = new_bitset(prog->function_count);
    for_each_function(function, prog)
        for (const struct block *block = function->first; block && prog->arch->resize_jump; block = block->next) {
            const struct insn *jump = last_insn(block);
            const struct block *to = jump ? branch_target(prog, jump) : nullptr;
            if (!to || to->function == function || to->function->section != function->section ||
                field_of(prog->arch, form_of(prog, jump)->field)->reach >= prog->arch->branch_reach)
                continue;
            const struct function *from = to->address < block->address ? to->function : function;
            const struct function *last = from == function ? to->function : function;
            for (; from && from != last && from->end <= last->end; from = from->next)
                set_bit(links, from->id);
        }
    return links;
}

static struct chain chain_from(struct function *first, const u64 *short_links)
{
    struct chain chain = { first, first };
    while (is_tied_to_next(chain.last) ||
           (test_bit(short_links, chain.last->id) && !chain.last->next->first->alignment))
        chain.last = chain.last->next;
    return chain;
}

/* A function that keeps its alignment waits, a short while, for a place where that costs no padding. The first of a
 * section stays first, since the section's address may be all that names it. */
void order_functions(struct program *prog)
{
    u64 *short_links = find_short_links(prog);
    for (struct function *next = prog->functions; next;) {
        struct orderer o = { prog, .last = chain_from(next, short_links).last };
        o.cursor = o.last->end;
        for (next = o.last->next; next && next->section == o.last->section;) {
            struct chain chain = chain_from(next, short_links);
            next = chain.last->next;

            /* Neighbours that share an FDE stay neighbours. */
            if (!is_generated(o.last) || !is_generated(chain.first))
                drain(&o, MOST_WAITING - 1);
            if (padding_before(&o, chain) && o.waiting_count < MOST_WAITING)
                o.waiting[o.waiting_count++] = chain;
            else
                append(&o, chain);
        }
        drain(&o, 0);
        o.last->next = next;
    }
    free(short_links);
}
