/* Replaces repeated code with calls and jumps to one copy of it.
 *
 *     f:  ldr x0, [x19, #8]            f:  bl  body
 *         mov w1, #3                       ...
 *         bl  g                        h:  bl  body
 *         ...                              ...
 *     h:  ldr x0, [x19, #8]            body:
 *         mov w1, #3                       ldr x0, [x19, #8]
 *         bl  g                            mov w1, #3
 *         ...                          g:  ...
 *
 * Each round spells the code as a string (text.c) and builds its suffix tree, whose nodes are the repeats. It takes
 * them best first (weigh.c), weighing each again when its turn comes, since earlier choices have used up some
 * occurrences. What it makes (rewrite.c) is ordinary code, in which the next round finds more. */
#include "passes/outline/outline.h"

#include "analysis/atomics.h"
#include "analysis/red_zone.h"
#include "analysis/stack_arguments.h"
#include "check/check.h"
#include "passes/tidy.h"
#include "unwind/unwind.h"

/* A round that saves less than one byte in LEAST_GAIN is the last. */
enum { MOST_ROUNDS = 12, LEAST_GAIN = 5000 };

struct entry {
    float rank;
    u32 node;
};

typedef vec(struct entry) heap;

static bool goes_before(struct entry a, struct entry b)
{
    return a.rank != b.rank ? a.rank > b.rank : a.node > b.node;
}

static void add_entry(heap *entries, struct entry entry)
{
    u32 i = entries->count;
    push(entries, entry);
    for (; i && goes_before(entry, entries->at[(i - 1) / 2]); i = (i - 1) / 2)
        entries->at[i] = entries->at[(i - 1) / 2];
    entries->at[i] = entry;
}

static struct entry take_best(heap *entries)
{
    struct entry best = entries->at[0], moved = pop(entries), *at = entries->at;
    u32 i = 0;
    for (u32 child; (child = 2 * i + 1) < entries->count; i = child) {
        child += child + 1 < entries->count && goes_before(at[child + 1], at[child]);
        if (!goes_before(at[child], moved))
            break;
        at[i] = at[child];
    }
    at[i] = moved;
    return best;
}

/* Going by the share of its bytes that a choice saves, not by their number, keeps short and common repeats from
 * breaking up long ones. */
static float rank_of(const struct choice *choice)
{
    return choice->benefit / ((float)choice->size * (float)(choice->sites.count + (choice->host != NO_HOST)));
}

static void outline_text(struct text *text)
{
    struct suffix_tree tree = build_suffix_tree(text->symbols.at, text->symbols.count, text->letters.entries.count);
    struct scales *scales = new_scales();
    heap entries = { 0 };
    for (u32 i = 0; i < tree.node_count; i++) {
        const struct choice *choice =
            tree.nodes[i].parent_depth < LONGEST_REPEAT ? weigh_repeat(scales, text, &tree, &tree.nodes[i]) : NULL;
        if (choice)
            add_entry(&entries, (struct entry){ rank_of(choice), i });
    }
    while (entries.count && text->round->run->changes_left) {
        struct entry entry = take_best(&entries);
        const struct choice *choice = weigh_repeat(scales, text, &tree, &tree.nodes[entry.node]);
        if (!choice)
            continue;
        entry.rank = rank_of(choice);
        if (!entries.count || entry.rank >= entries.at->rank)
            outline_choice(text, choice);
        add_entry(&entries, entry);
    }
    free(entries.at);
    free_scales(scales);
    free_suffix_tree(&tree);
}

/* A body lies at the end of its zone, or just before what it jumps to. */
static struct function *zone_end(const struct program *prog, struct function *first)
{
    struct function *last = first;
    u64 size = function_size(prog, first), most = prog->branch_reach - prog->branch_reach / 16;
    while (last->next && last->next->section == first->section &&
           ((size += function_size(prog, last->next)) < most || last->falls_through))
        last = last->next;
    return last;
}

static void measure_frame(struct round *round)
{
    struct program *prog = round->prog;
    struct emitter probe = { .prog = prog };
    prog->arch->save_link(&probe, ON_STACK);
    prog->arch->restore_link(&probe, ON_STACK);
    round->link_size = emitted_size(&probe);
    for_each(insn, &probe.insns)
        if (prog->arch->call_depth)
            round->link_writes |= form_of(prog, insn)->writes & ~reg_bit(prog->arch->stack_pointer);
    round->pushed_insns = probe.insns.count + 1;
    round->push_place = prog->arch->skips_red_zone ? PAST_RED_ZONE : ON_STACK;
    round->park_size = round->link_size;
    if (prog->arch->link_register != NO_REG) {
        probe.insns.count = 0;
        prog->arch->save_link(&probe, first_reg(prog->arch->temporaries));
        prog->arch->restore_link(&probe, first_reg(prog->arch->temporaries));
        round->park_size = emitted_size(&probe);
    }
    free(probe.insns.at);
}

static struct round begin_round(struct pass_run *run)
{
    struct program *prog = run->prog;
    struct round round = { run,
                           prog,
                           compute_liveness(prog),
                           .reserved = find_reservations(prog),
                           .call = prog->arch->make(prog, INSN_CALL),
                           .jump = prog->arch->make(prog, INSN_JUMP),
                           .ret = prog->arch->make(prog, INSN_RETURN),
                           .entry_row = entry_row(prog),
                           .red_zone = find_red_zone(prog),
                           .rebase_ids = allocate(1, sizeof(struct interner)),
                           .rebased = allocate(1, sizeof(u32_vec)) };
    measure_frame(&round);
    round.call_size = prog->forms.at[round.call].size;
    round.jump_size = prog->forms.at[round.jump].size;
    round.return_size = prog->forms.at[round.ret].size;
    if (run->smallest && !prog->signs_returns)
        round.stack_arguments = find_stack_arguments(prog);
    count_references(&round);
    find_feeders(&round);
    return round;
}

static void end_round(struct round *round)
{
    free_liveness(round->liveness);
    free_stack_arguments(round->stack_arguments);
    free(round->reserved);
    free(round->is_pinned_label);
    free(round->has_feeder);
    free(round->references);
    free(round->red_zone);
    free_interner(round->rebase_ids);
    free(round->rebase_ids);
    free(round->rebased->at);
    free(round->rebased);
}

/* Returns about how many bytes it saved. */
static float run_round(struct pass_run *run)
{
    struct round round = begin_round(run);
    for (struct function *first = run->prog->functions; first;) {
        struct function *last = zone_end(run->prog, first);
        struct text text = { &round, first, last, .newest = last };
        first = last->next;
        make_text(&text);
        outline_text(&text);
        close_gaps(&text);
        free_text(&text);
    }
    end_round(&round);
    return round.saved;
}

void outline(struct pass_run *run)
{
    schedule(run);
    float enough = (float)code_size(run->prog) / LEAST_GAIN;
    struct snapshot *before = take_snapshot(run->prog, BY_CALLS);
    for (int round = 0; round < MOST_ROUNDS; round++) {
        float saved = run_round(run);
        tidy_branches(run->prog);
        if (saved <= enough)
            break;
    }
    place_feeders(run);
    check_same_paths(before, "outline");
}
