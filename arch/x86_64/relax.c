/* Gives each instruction its shortest form, and goes straight to what a GOT slot is known to hold. */
#include "passes/relax/relax.h"
#include "analysis/liveness.h"
#include "analysis/red_zone.h"
#include "support/parallel.h"
#include "x86_64/encode.h"

/* Encoding is slow, so a thread asks each question once. */
struct memory {
    u32_vec best_cases; /* By form: one more than the answer when nothing is live. */
    struct interner question_ids;
    u32_vec answers;
};

struct relaxer {
    struct pass_run *run;
    struct liveness *liveness;
    u64 *red_zone;
    struct memory *memories; /* By thread. */
};

/* Addresses fall as the program shrinks, but for the page that a split segment takes. */
static bool is_low(const struct program *prog, target to)
{
    const struct place *place = target_place(prog, to);
    return prog->elf.header.e_type == ET_EXEC && fits_unsigned(input_end(last_of(&prog->elf.by_address)), 30) &&
           (!place || fits_unsigned(place->offset, 29));
}

/* A slower spelling saves about two bytes, and costs about an instruction. */
static bool may_be_slower(const struct block *block)
{
    return block->heat < 2;
}

static u32 shorter_form(const struct relaxer *r, struct memory *m, const struct block *block, const struct insn *insn,
                        regset live)
{
    struct program *prog = r->run->prog;
    u8 most = r->run->is_last ? SHORTEN_LAST : SHORTEN_SLOWER, allowed = may_be_slower(block) ? most : SHORTEN_FREELY;
    extend(&m->best_cases, insn->form + 1);
    if (!m->best_cases.at[insn->form])
        m->best_cases.at[insn->form] =
            1 + x86_shorten(prog, insn->form, (struct leeway){ 0, most, true, is_low(prog, 0) });
    if (m->best_cases.at[insn->form] == 1)
        return 0;

    const struct form *form = form_of(prog, insn);
    bool moves_stack = has_reg(form->writes, X86_RSP);
    struct leeway leeway = { live[0] & (X86_FLAGS | (moves_stack ? X86_GENERAL : form->reads[0])), allowed,
                             moves_stack && may_push_at(prog, r->red_zone, block, insn), is_low(prog, insn->target) };
    u64 question[] = { leeway.live, (u64)insn->form << 4 | allowed << 2 | leeway.may_push << 1 | leeway.is_target_low };
    u32 id = intern(&m->question_ids, question, sizeof question);
    if (id > m->answers.count) {
        u32 answer = x86_shorten(prog, insn->form, leeway);
        push(&m->answers, answer);
    }
    return m->answers.at[id - 1];
}

static void skip_slot(struct pass_run *run, struct insn *insn)
{
    struct program *prog = run->prog;
    const struct form *form = form_of(prog, insn);
    target held = form->field == X86_NEXT32 && (form->flags & FORM_LOADS) ? slot_contents(prog, insn->target) : 0;
    bool is_branch = form->kind == INSN_CALL_INDIRECT || form->kind == INSN_JUMP_INDIRECT;
    if (is_branch && target_block(prog, held) && may_change(run, "got")) {
        insn->form = x86_make(prog, is_call(form) ? INSN_CALL : INSN_JUMP);
        insn->target = held;
    }
}

static void relax_block(const struct relaxer *r, struct memory *m, struct block *block)
{
    regset live = live_out(r->liveness, block);
    for (u32 i = block->count; i--;) {
        struct insn *insn = &block->insns[i];
        u32 shorter = shorter_form(r, m, block, insn, live);
        live = live_before(r->liveness, insn, live);
        if (!shorter || !may_change(r->run, "encoding"))
            continue;
        insn->form = shorter;
    }
    if (may_be_slower(block) && r->run->is_last)
        x86_respell_constants(r->run, r->liveness, r->red_zone, block);
}

static void relax_slice(struct pass_run *run, void *context, const struct slice *slice)
{
    struct relaxer r = *(const struct relaxer *)context;
    r.run = run;
    for_each_function_in(function, slice) {
        prefetch_function(run->prog, function);
        for (struct block *block = function->first; block && !function->rigid; block = block->next)
            relax_block(&r, &r.memories[this_thread()], block);
    }
}

static void prepare_slice(struct pass_run *run, void *, const struct slice *slice)
{
    for_each_function_in(function, slice) {
        if (function->rigid)
            continue;
        prefetch_function(run->prog, function);
        keep_loops_aligned(run->prog, function, &(struct loop_habits){ .least = 3, .usual = 4 });
        for_each_block(block, function) {
            x86_unpush_constants(run, block);
            for_each_insn(insn, block)
                skip_slot(run, insn);
        }
    }
}

static void study(void *context, u32 task)
{
    struct relaxer *r = context;
    if (task)
        r->red_zone = find_red_zone(r->run->prog);
    else
        r->liveness = compute_liveness(r->run->prog);
}

void x86_relax(struct pass_run *run)
{
    change_slices(run, prepare_slice, nullptr);
    struct relaxer r = { run, .memories = allocate(thread_count(), sizeof(struct memory)) };
    parallel_for(2, study, &r);
    change_slices(run, relax_slice, &r);
    for (struct memory *m = r.memories; m < r.memories + thread_count(); m++) {
        free(m->best_cases.at);
        free_interner(&m->question_ids);
        free(m->answers.at);
    }
    free(r.memories);
    free_liveness(r.liveness);
    free(r.red_zone);
}
