/* Turns branches round so that more blocks fall into a successor, and fewer end in a jump.
 *
 *     1:  cbz  x0, 3f              1:  cbnz x0, 2f
 *     2:  ...                          bl   fill
 *         ret                      2:  ...
 *     3:  bl   fill                    ret
 *         b    2b
 *
 * Who falls into whom is a matching, which augmenting paths enlarge: a block that jumps takes its target from the one
 * that falls into it now, if that can fall its other way. So a block that fell still falls, and no jump is added. */
#include "analysis/graph.h"
#include "analysis/reachable.h"
#include "passes/relax/relax.h"
#include "semantics.h"
#include "support/bitset.h"

enum { LONGEST_PATH = 6, MOST_BLOCKS = 2048, NONE = 0 };

/* A block, or a branch with the lone jump that follows it. Numbered from 1, in the old order. */
struct link {
    struct block *first, *last;
    u32 ways[2]; /* Those that could come next. The first is where it goes if it does not branch. */
    u32 before, after;
};

struct context {
    u64 *labels, *subdivided;
    u32 *link_of; /* By block. */
};

struct matcher {
    const struct context *all;
    struct program *prog;
    vec(struct link) links;
};

static bool is_lone_jump(const struct matcher *m, const struct block *block)
{
    return block && block->count == 1 && !test_bit(m->all->labels, block->id) && is_plain_jump(m->prog, block->insns) &&
           gist_of(m->prog, block->insns).is_terminator;
}

static bool ends_in_branch(const struct program *prog, const struct block *block)
{
    return is_plain_jump(prog, last_insn(block)) && !gist_of(prog, last_insn(block)).is_terminator;
}

/* The entry stays first. */
static u32 link_at(const struct matcher *m, const struct function *function, const struct block *block)
{
    return block && block->function == function && block != function->first ? m->all->link_of[block->id] : NONE;
}

/* A load-linked sequence is sure to make progress only while it lies in one piece. */
static bool can_move(const struct program *prog, const struct block *block)
{
    for_each_insn(insn, block)
        if (gist_of(prog, insn).flags & FORM_RESERVES)
            return false;
    return !block->is_data && (!block->alignment || block == block->function->first);
}

static bool list_links(struct matcher *m, const struct function *function)
{
    struct program *prog = m->prog;
    m->links.count = 0;
    push(&m->links, (struct link){});
    for_each_block(block, function) {
        if (!can_move(prog, block) || m->links.count == MOST_BLOCKS)
            return false;
        m->all->link_of[block->id] = m->links.count;
        struct block *last = ends_in_branch(prog, block) && is_lone_jump(m, block->next) ? block->next : block;
        push(&m->links, (struct link){ block, .last = last });
        block = last;
    }
    for (u32 id = 1; id < m->links.count; id++) {
        struct link *link = &m->links.at[id];
        const struct insn *end = last_insn(link->last), *branch = last_insn(link->first);
        if (fall_through(prog, link->last)) {
            link->after = link->ways[0] = id + 1;
            link[1].before = id;
        } else if (is_plain_jump(prog, end) && !link->last->is_dead_end) {
            link->ways[0] = link_at(m, function, branch_target(prog, end));
        }
        if (ends_in_branch(prog, link->first) && !link->first->is_dead_end &&
            prog->arch->semantics->invert(prog, branch->form))
            link->ways[1] = link_at(m, function, branch_target(prog, branch));
    }
    return true;
}

static bool leads_to(const struct link *links, u32 from, u32 to)
{
    while (from && from != to)
        from = links[from].after;
    return from;
}

/* Gives a link that has no successor one, other than `lost`. */
/* NOLINTNEXTLINE(misc-no-recursion): at most LONGEST_PATH deep. */
static bool augment(struct link *links, u32 id, u32 lost, int depth)
{
    for (int i = 0; i < 2 && depth < LONGEST_PATH; i++) {
        u32 way = links[id].ways[i], rival = links[way].before;
        if (!way || way == lost || (rival && !links[rival].ways[1]))
            continue;
        links[rival].after = NONE;
        if (!leads_to(links, way, id)) {
            links[id].after = way;
            links[way].before = id;
            if (!rival || augment(links, rival, way, depth + 1))
                return true;
            links[id].after = NONE;
            links[way].before = rival;
        }
        links[rival].after = rival ? way : NONE;
    }
    return false;
}

/* shorten_branches() deletes the jumps that now lead to the next block. */
static void relink(struct matcher *m)
{
    const struct link *links = m->links.at;
    struct block **next = &links[1].first->function->first;
    for (u32 head = 1; head < m->links.count; head++)
        for (u32 id = links[head].before ? NONE : head; id; id = links[id].after) {
            const struct link *link = &links[id];
            if (link->first == link->last && link->after != link->ways[0] && ends_in_branch(m->prog, link->first)) {
                struct insn *branch = last_insn(link->first);
                branch->form = m->prog->arch->semantics->invert(m->prog, branch->form);
                branch->target = links[link->ways[0]].first->id;
            }
            *next = link->first;
            next = &link->last->next;
        }
    *next = nullptr;
}

static void match_slice(struct pass_run *run, void *context, const struct slice *slice)
{
    struct matcher m = { context, .prog = run->prog };
    for_each_function_in(function, slice) {
        if (function->rigid || function->falls_through || test_bit(m.all->subdivided, function->id) ||
            !may_lose_jump(m.prog, function) || !list_links(&m, function))
            continue;
        bool has_grown = false;
        for (u32 id = 1; id < m.links.count; id++)
            has_grown |= !m.links.at[id].after && augment(m.links.at, id, NONE, 0);
        if (has_grown && may_change(run, "turned"))
            relink(&m);
    }
    free(m.links.at);
}

void turn_branches(struct pass_run *run)
{
    struct context all = { find_labels(run->prog), find_subdivided(run->prog),
                           allocate(run->prog->blocks.count, sizeof(u32)) };
    change_slices(run, match_slice, &all);
    free(all.labels);
    free(all.subdivided);
    free(all.link_of);
}
