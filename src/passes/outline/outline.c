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
 * Each round spells the code as a string (text.c) and builds its suffix tree, whose nodes are the repeats (repeats.c).
 * It takes them best first (queue.c), weighing each when its turn comes (weigh.c) by what holds at its occurrences
 * (positions.c). What it makes (rewrite.c) is ordinary code, in which the next round finds more. */
#include "passes/outline/outline.h"

#include "analysis/red_zone.h"
#include "analysis/stack_arguments.h"
#include "check/check.h"
#include "ir/unwind.h"
#include "passes/tidy.h"
#include "support/parallel.h"

/* A round that saves less than one byte in so many is the last: the next would save about a thirtieth of that. */
enum { LEAST_GAIN = 100, LEAST_GAIN_FOR_SMALLEST = 400 };
enum { MOST_ROUNDS = 12, FULL_ROUNDS = 2 };
enum { SCHEDULE_ROUNDS = 3, SECOND_SCHEDULE_ROUNDS = 2 };

/* A body lies at the end of its zone, or just before what it jumps to. */
static struct function *zone_end(const struct program *prog, struct function *first)
{
    struct function *last = first;
    u64 size = function_size(prog, first), most = prog->branch_reach - prog->branch_reach / 16;
    bool fits = first->section->in.sh_size < most / 2; /* Spares us the sum. */
    while (last->next && last->next->section == first->section &&
           (fits || (size += function_size(prog, last->next)) < most || last->falls_through))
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
                           .call = prog->arch->make(prog, INSN_CALL),
                           .jump = prog->arch->make(prog, INSN_JUMP),
                           .ret = prog->arch->make(prog, INSN_RETURN),
                           .entry_row = entry_row(prog) };
    measure_frame(&round);
    round.call_size = prog->forms.at[round.call].size;
    round.jump_size = prog->forms.at[round.jump].size;
    round.return_size = prog->forms.at[round.ret].size;
    return round;
}

static void find_texts(struct round *round)
{
    for (struct function *first = round->prog->functions; first; first = last_of(&round->texts).last->next) {
        struct function *last = zone_end(round->prog, first);
        push(&round->texts, (struct text){ round, first, last, .newest = last });
        spell_text(round->speller, &last_of(&round->texts));
        find_repeats(&last_of(&round->texts));
    }
}

/* None of these needs another. The longest come first. */
enum study { TEXTS, STACK_ARGUMENTS, LIVENESS, RED_ZONE, REFERENCES, FEEDERS, STUDY_COUNT };

static void study(void *context, u32 study)
{
    struct round *round = context;
    const struct program *prog = round->prog;
    if (study == TEXTS)
        find_texts(round);
    else if (study == LIVENESS)
        round->liveness = compute_liveness(prog);
    else if (study == STACK_ARGUMENTS && round->run->smallest && !prog->signs_returns)
        round->stack_arguments = find_stack_arguments(prog);
    else if (study == RED_ZONE)
        round->red_zone = find_red_zone(prog);
    else if (study == REFERENCES)
        count_references(round);
    else if (study == FEEDERS)
        find_feeders(round);
}

static void free_text(struct text *text)
{
    free(text->letters.at);
    free(text->symbols.at);
    free(text->passages.at);
    free(text->has_position);
    free(text->leaves);
    free(text->ranks);
    free(text->positions);
    free(text->taken);
}

static void end_round(struct round *round)
{
    free_liveness(round->liveness);
    free_stack_arguments(round->stack_arguments);
    free(round->texts.at);
    free(round->is_pinned_label);
    free(round->has_feeder);
    free(round->references);
    free(round->red_zone);
}

/* Returns about how many bytes it saved. */
static float run_round(struct pass_run *run, u32 first_fresh)
{
    struct round round = begin_round(run);
    round.first_fresh = first_fresh;
    round.speller = new_speller(&round);
    parallel_for(STUDY_COUNT, study, &round);
    free_speller(round.speller);
    for_each(text, &round.texts) {
        if (text->ranks) {
            describe_positions(text);
            outline_repeats(text);
            close_gaps(text);
        }
        free_text(text);
    }
    end_round(&round);
    return round.saved;
}

/* Calls to the first bodies make new neighbours. The check allows no reordering, so it covers each side of this. */
static struct snapshot *schedule_again(struct pass_run *run, struct snapshot *before)
{
    check_same_paths(before, "outline");
    schedule(run, SECOND_SCHEDULE_ROUNDS);
    return take_snapshot(run->prog, BY_CALLS);
}

void outline(struct pass_run *run)
{
    schedule(run, SCHEDULE_ROUNDS);
    float enough = (float)code_size(run->prog) / (run->smallest ? LEAST_GAIN_FOR_SMALLEST : LEAST_GAIN);
    struct snapshot *before = take_snapshot(run->prog, BY_CALLS);
    for (u32 round = 1, first_fresh = 0;; round++) {
        u32 first_new = run->prog->blocks.count;
        if (run_round(run, first_fresh) <= enough || round == MOST_ROUNDS)
            break;
        join_blocks(run->prog);
        if (round == 1 && run->smallest)
            before = schedule_again(run, before);
        first_fresh = round < FULL_ROUNDS ? 0 : first_new;
    }
    tidy_branches(run->prog);
    place_feeders(run);
    check_same_paths(before, "outline");
}
