/* Sinks what is common to the ends of a block's predecessors.
 *
 *     1:  ldr  x8, [x19]         1:  ldr  x8, [x19]
 *         add  x8, x8, #1            b    4f
 *         str  x8, [x20]         2:  ldr  x8, [x21, #8]
 *         b    3f                4:  add  x8, x8, #1
 *     2:  ldr  x8, [x21, #8]         str  x8, [x20]
 *         add  x8, x8, #1        3:  ...
 *         str  x8, [x20]
 *     3:  ...
 *
 * Among the predecessors that end alike, one leads and keeps its instructions, and the others jump into it. The point
 * where several arrive is a new join, at which they may agree with one another for longer than with the leader. The
 * returns and tail calls of a function are treated as the predecessors of one more join, and last those of the whole
 * program. At -Oz, short arms of branches also move up (speculate.c). */
#include "analysis/graph.h"
#include "ir/slices.h"
#include "passes/pass.h"
#include "passes/sink/scan.h"
#include "passes/sink/speculate.h"
#include "passes/tidy.h"

enum { MAX_LEADERS = 4 }; /* An end gives up after this many that do not suit it. */

struct join {
    struct block *block;  /* Null if the ends leave the function. */
    struct block *before; /* Some block ahead of it in memory, if code may be put just before it. */
    regset live;
    u32 first, count; /* Its ends. */
    u32 leaders;
};

struct follower {
    struct end end;
    struct cut cut;
};

typedef vec(struct end) end_vec;

struct sinker {
    struct pass_run *run;
    struct program *prog;
    struct scanner scanner;
    u32 jump, jump_size;

    u32 *previous; /* By block. */
    end_vec *by_slice;

    struct function *function;
    end_vec ends;
    vec(struct join) joins;
    vec(struct follower) followers;
    struct emitter out;
};

static int compare_ends(const void *left, const void *right)
{
    const struct end *a = left, *b = right;
    return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->block->id, b->block->id);
}

static int compare_cuts(const void *left, const void *right)
{
    const struct follower *a = left, *b = right;
    return a->cut.rows != b->cut.rows ? COMPARE(a->cut.rows, b->cut.rows) : compare_ends(&a->end, &b->end);
}

static bool has_jump(const struct end *end)
{
    return end->count < end->block->count;
}

static bool pays(const struct sinker *s, const struct join *join, const struct follower *follower, bool adds_jump)
{
    const struct cut *cut = &follower->cut;
    i64 saving = cut->saving - (join->block ? 0 : s->jump_size), steps = count_regs(cut->needs.differing) + adds_jump;
    return (float)saving > (float)steps * follower->end.block->heat;
}

/* Replaces the instructions from `index` on with those emitted and a jump. */
static void leave_for(struct sinker *s, struct block *block, u32 index, const struct block *to)
{
    emit(&s->out, s->jump, to->id);
    splice(block, index, block->count - index, &s->out);
    block->is_dead_end = false;
}

static bool has_room_before(const struct sinker *s, struct join *join)
{
    while (join->before && join->before->next != join->block)
        join->before = join->before->next;
    return join->before && !fall_through(s->prog, join->before);
}

/* Moves the leader's last rows to where they fall into the join, so that no path takes one more jump. */
static struct end move_to_join(struct sinker *s, const struct join *join, struct end leader, u32 rows)
{
    struct block *block = new_block(s->prog, s->function, join->before);
    const struct insn *first = &leader.block->insns[leader.count - rows];
    block->insns = arena_copy(&s->prog->arena, first, rows * sizeof *first);
    block->count = rows;
    block->origin = first->origin;
    block->address = join->block->address;
    block->heat = leader.block->heat;
    s->out.model = *first;
    leave_for(s, leader.block, leader.count - rows, block);
    return (struct end){ .block = block, .count = rows };
}

static void follow(struct sinker *s, const struct follower *follower, struct block *tail)
{
    const struct needs *needs = &follower->cut.needs;
    struct block *block = follower->end.block;
    u32 index = follower->end.count - follower->cut.rows;
    s->out.model = block->insns[index];
    for_each_reg(reg, needs->differing)
        emit(&s->out, s->prog->arch->semantics->move(s->prog, reg, needs->source[reg]), 0);
    leave_for(s, block, index, tail);
    block->function->disturbed |= follower->cut.renamed;
    push(&s->ends, (struct end){ .block = block, .count = block->count - 1 });
}

/* The second stage. The shortest cut comes first, so each splits what is left of the leader. */
static void sink_followers(struct sinker *s, struct end leader)
{
    for (u32 i = leader.count - last_of(&s->followers).cut.rows; i < leader.count; i++)
        leader.block->insns[i].origin = 0;

    float heat = 0; /* Of the followers that pass through the next tail. */
    for_each(follower, &s->followers)
        heat += follower->end.block->heat;

    struct block *tail = nullptr;
    for_each(follower, &s->followers) {
        if (!tail || follower->cut.rows != follower[-1].cut.rows) {
            u32 index = leader.count - follower->cut.rows;
            tail = index ? split_block(s->prog, leader.block, index) : leader.block;
            tail->heat += MAX(heat, 0);
            push(&s->joins, (struct join){ .block = tail, .live = follower->cut.needs.live, .first = s->ends.count });
        }
        heat -= follower->end.block->heat;
        follow(s, follower, tail);
        last_of(&s->joins).count++;
    }
}

static struct end take_leader(struct sinker *s, const struct join *join, u32 first, u32 count)
{
    struct end *ends = s->ends.at + first;
    u32 best = 0;
    for (u32 i = 1; i < count; i++)
        if (join->block ? !has_jump(&ends[i]) : ends[i].count > ends[best].count)
            best = i;
    struct end leader = ends[best];
    ends[best] = ends[count - 1];
    return leader;
}

static void sink_group(struct sinker *s, struct join *join, u32 first, u32 count)
{
    struct end leader = take_leader(s, join, first, count);
    bool moves = join->block && has_jump(&leader) && has_room_before(s, join);
    bool adds_jump = !join->block || (has_jump(&leader) && !moves);
    if (join->block && s->scanner.renames)
        join->live = narrow_live(&s->scanner, join->block, join->live);
    struct join rest = *join;
    rest.first = first;
    rest.count = 0;

    s->followers.count = 0;
    for (u32 i = first; i < first + count - 1; i++) {
        struct follower follower = { s->ends.at[i], scan_ends(&s->scanner, &leader, &s->ends.at[i], join->live) };
        const struct function *function = follower.end.block->function;
        const char *kind = join->block ? "predecessors" : s->function ? "exits" : "shared_tails";
        if (function->section == leader.block->function->section && pays(s, join, &follower, adds_jump) &&
            may_change(s->run, kind))
            push(&s->followers, follower);
        else
            s->ends.at[first + rest.count++] = follower.end;
    }
    if (++rest.leaders < MAX_LEADERS)
        push(&s->joins, rest);
    if (!s->followers.count)
        return;
    sort(&s->followers, compare_cuts);
    sink_followers(s, moves ? move_to_join(s, join, leader, last_of(&s->followers).cut.rows) : leader);
}

static void sink_join(struct sinker *s, struct join join)
{
    for (u32 i = join.first; i < join.first + join.count; i++)
        s->ends.at[i].key = end_key(&s->scanner, &s->ends.at[i], join.block ? 0 : s->jump_size);
    qsort(s->ends.at + join.first, join.count, sizeof *s->ends.at, compare_ends);
    for (u32 first = join.first, next; first < join.first + join.count; first = next) {
        for (next = first + 1; next < join.first + join.count && s->ends.at[next].key == s->ends.at[first].key;)
            next++;
        if (s->ends.at[first].key && next - first > 1)
            sink_group(s, &join, first, next - first);
    }
}

static void sink_joins(struct sinker *s)
{
    while (s->joins.count) {
        struct join join = pop(&s->joins);
        if (join.count > 1)
            sink_join(s, join);
    }
    s->ends.count = 0;
}

static bool is_exit(const struct program *prog, const struct block *block)
{
    const struct insn *last = last_insn(block);
    if (!last || block->is_data || block->is_dead_end)
        return last && !block->is_data;
    if (!gist_of(prog, last).is_terminator)
        return false;
    const struct block *to = branch_target(prog, last);
    return to ? to->function != block->function : !last->target;
}

/* The block's end, keyed by its only successor, or by 0 if it is an exit. It has no block if it is neither. */
static struct end end_of(const struct program *prog, struct block *block)
{
    const struct insn *last = last_insn(block);
    if (!last || block->is_data)
        return (struct end){};
    if (is_exit(prog, block))
        return (struct end){ block, block->count, 0 };
    struct gist gist = gist_of(prog, last);
    if (gist.kind == INSN_JUMP && !gist.flags && block->count > 1 && branch_target_id(prog, last))
        return (struct end){ block, block->count - 1, last->target };
    bool ends = gist.kind == INSN_JUMP || gist.kind == INSN_JUMP_INDIRECT || gist.kind == INSN_RETURN;
    return !ends && block->next ? (struct end){ block, block->count, block->next->id } : (struct end){};
}

/* Lists, function by function, the ends that have another with the same key, in the order of their keys. */
static void find_ends(void *context, const struct slice *slice)
{
    struct sinker *s = context;
    end_vec ends = {}, shared = {};
    for_each_function_in(function, slice) {
        ends.count = 0;
        for (struct block *block = function->first; block && !function->rigid; block = block->next) {
            struct end end = end_of(s->prog, block);
            if (end.block)
                push(&ends, end);
            if (block->next)
                s->previous[block->next->id] = block->id;
        }
        sort(&ends, compare_ends);
        for_each(end, &ends)
            if ((end > ends.at && end[-1].key == end->key) || (end < &last_of(&ends) && end[1].key == end->key))
                push(&shared, *end);
    }
    s->by_slice[slice->index] = shared;
    free(ends.at);
}

static void add_joins(struct sinker *s)
{
    const struct liveness *liveness = s->scanner.liveness;
    for (u32 first = 0, next; first < s->ends.count; first = next) {
        u32 id = s->ends.at[first].key;
        struct join join = { .block = s->prog->blocks.at[id], .first = first };
        for (next = first; next < s->ends.count && s->ends.at[next].key == id; next++)
            join.live |= liveness ? live_out(liveness, s->ends.at[next].block) : ALL_REGS;
        join.count = next - first;
        join.before = s->function->has_tables ? nullptr : s->prog->blocks.at[s->previous[id]];
        push(&s->joins, join);
    }
}

static void sink_within(struct sinker *s)
{
    u32 slices = slice_limit(s->prog);
    s->previous = allocate(s->prog->blocks.count, sizeof *s->previous);
    s->by_slice = allocate(slices, sizeof *s->by_slice);
    for_each_slice(s->prog, find_ends, s);
    for (const end_vec *ends = s->by_slice; ends < s->by_slice + slices; ends++) {
        for_each(end, ends) {
            s->function = end->block->function;
            push(&s->ends, *end);
            if (end == &last_of(ends) || end[1].block->function != s->function) {
                add_joins(s);
                sink_joins(s);
            }
        }
        free(ends->at);
    }
    free(s->previous);
    free(s->by_slice);
}

static bool may_share_exit(const void *prog, const struct block *block)
{
    return is_exit(prog, block) && !block->function->rigid;
}

static void sink_between(struct sinker *s)
{
    block_vec exits = blocks_where(s->prog, may_share_exit, s->prog);
    s->function = nullptr;
    s->scanner.renames = false;
    s->scanner.takes_calls = s->run->smallest;
    for_each(block, &exits)
        push(&s->ends, (struct end){ .block = *block, .count = (*block)->count });
    free(exits.at);
    push(&s->joins, (struct join){ .count = s->ends.count });
    sink_joins(s);
}

/* Liveness and tidying take three times as long as the rest, for a few bytes in 10,000. So -Os uses only the liveness
 * that the pass before has left, and leaves the jumps to jumps to a later `relax`. */
void sink(struct pass_run *run)
{
    struct program *prog = run->prog;
    const struct liveness *liveness = run->smallest ? shared_liveness(run) : run->liveness;
    struct sinker s = { .run = run,
                        .prog = prog,
                        .scanner = { prog, liveness, .renames = true, .takes_calls = true },
                        .jump = prog->arch->make(prog, INSN_JUMP),
                        .out.prog = prog };
    s.jump_size = prog->forms.at[s.jump].size;
    sink_within(&s);
    if (run->smallest)
        speculate(run);
    drop_liveness(run);
    sink_between(&s);
    if (run->smallest || run->is_last)
        tidy_branches(prog);

    free(s.scanner.shapes.at);
    free(s.ends.at);
    free(s.joins.at);
    free(s.followers.at);
    free(s.out.insns.at);
}
