/* Saves and restores registers through shared routines, which also copy the arguments and make the frame.
 *
 *     f:  mflr r0                     f:  mflr r0             save:     std  r0,16(r1)
 *         std  r30,-16(r1)                bl   save                     std  r30,-16(r1)
 *         mr   r30,r3                     ...                           std  r31,-8(r1)
 *         std  r31,-8(r1)                 addi r1,r1,48                 mr   r31,r3
 *         mr   r31,r4                     b    restore                  mr   r30,r4
 *         std  r0,16(r1)                                                stdu r1,-48(r1)
 *         stdu r1,-48(r1)                                               blr
 *
 * The ABI fixes each register's slot, so no frame changes its shape. The saved registers trade names, so that the first
 * argument is kept in r31, the second in r30, and so on. */
#include "ppc64/frames/frames.h"

#include "ir/unwind.h"
#include "support/bitset.h"

/* libgcc cannot tell a caller that catches from a callee that has no frame yet, should a routine overflow the stack and
 * the signal's handler throw. */
static u64 *find_caught(const struct program *prog)
{
    u64 *caught = new_bitset(prog->function_count);
    for_each_function(function, prog) {
        if (function->falls_through)
            set_bit(caught, function->next->id);
        for_each_block(block, function) {
            if (block->escapes)
                set_bit(caught, function->id);
            for_each_insn(insn, block) {
                const struct block *to = branch_target(prog, insn);
                bool is_jump = to && !is_call(form_of(prog, insn)) && to->function != function;
                if (to && (is_jump || (is_call(form_of(prog, insn)) && prog->regions.at[insn->region].action)))
                    set_bit(caught, to->function->id);
            }
        }
    }
    return caught;
}

static void find_candidates(struct sharer *s)
{
    bool has_linker_routines = false;
    for_each_function(function, s->prog) {
        struct candidate c = {};
        if (recognize_power_frame(&s->survey, function, &c.frame)) {
            has_linker_routines |= c.frame.calls_routine;
            find_argument_copies(s->prog, &c);
            push(&s->candidates, c);
        }
    }

    /* Those have no unwind data at all, so a program that uses them does not count on it. */
    if (has_linker_routines)
        return;
    u64 *caught = find_caught(s->prog);
    for_each(c, &s->candidates)
        c->keeps_prologue = test_bit(caught, c->frame.function->id);
    free(caught);
}

/* An argument is worth copying for all if enough of them want it. */
static void choose_copies(struct sharer *s)
{
    u32 users[MOST_SAVED + 1] = {}, wishes[MOST_SAVED + 1][MOST_ARGUMENTS] = {}, share = s->run->smallest ? 12 : 3;
    for_each(c, &s->candidates) {
        users[c->frame.count] += !c->keeps_prologue;
        for (u32 argument = 0; argument < MOST_ARGUMENTS && !c->keeps_prologue; argument++)
            wishes[c->frame.count][argument] += c->copied >> argument & 1;
    }
    for (u32 count = 0; count <= MOST_SAVED; count++)
        for (u32 argument = 0; argument < MOST_ARGUMENTS; argument++)
            if (wishes[count][argument] > 1 && wishes[count][argument] * share >= users[count])
                s->copied[count] |= 1U << argument;
}

static void count_gains(struct sharer *s)
{
    for_each(c, &s->candidates) {
        float plain = MAX(gain_of_prologue(s, c, false), 0);
        routine_at(s, saving_key(s, &c->frame, false))->gain += plain;
        routine_at(s, saving_key(s, &c->frame, true))->gain += MAX(gain_of_prologue(s, c, true), 0);
        count_epilogues(s, &c->frame);
    }

    /* Where the plain routine will exist, one that makes the frame earns only the difference. */
    for_each(c, &s->candidates)
        if (routine_pays(s, saving_key(s, &c->frame, false)))
            routine_at(s, saving_key(s, &c->frame, true))->gain -= MAX(gain_of_prologue(s, c, false), 0);
}

void ppc64_share_frames(struct pass_run *run)
{
    struct program *prog = run->prog;
    struct sharer s = { run, prog, begin_survey(prog), .out.prog = prog, .last_in_section = find_last_functions(prog) };
    find_candidates(&s);
    choose_copies(&s);
    count_gains(&s);
    for_each(c, &s.candidates) {
        share_power_prologue(&s, c);
        share_power_epilogues(&s, &c->frame);
    }
    end_survey(&s.survey);
    free_interner(&s.routine_ids);
    free(s.routines.at);
    free(s.candidates.at);
    free(s.last_in_section);
    free(s.out.insns.at);
}
