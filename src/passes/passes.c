#include "passes/passes.h"

#include "analysis/heat.h"
#include "analysis/liveness.h"
#include "analysis/stack_alignment.h"
#include "arch.h"
#include "passes/barriers.h"
#include "profile/profile.h"
#include "support/progress.h"

const struct pass all_passes[] = {
    { "relax", "delete what the final link made unnecessary", .run = relax },
    { "prune", "remove what nothing uses, and inline where that is smaller", .run = prune },
    { "fold", "keep one of each set of equal functions and landing pads", .run = fold },
    { "merge", "let functions that differ in a few constants or targets share one body", .run = merge },
    { "frames", "save and restore registers through shared routines", .run = share_frames },
    { "outline", "replace repeated code with calls and jumps to one copy", outline, .prepare = expand_fragments },
    { "propagate", "propagate constants and addresses through the whole program", propagate, .shares_liveness = true },
    { "licm", "move invariant code out of loops", licm, .shares_liveness = true },
    { "sink", "share what is common to the ends of blocks", sink, .shares_liveness = true },
    { "early-exit", "return early without building a frame", early_exit, .shares_liveness = true },
    {},
};

const char *default_pipeline(bool smallest)
{
    return smallest ? "relax,prune,fold,propagate,licm,early-exit,merge,frames,sink,outline,relax"
                    : "relax,prune,fold,propagate,licm,early-exit,frames,sink,outline,relax";
}

/* A pass is not listed until it is known to take a slot for an unknown address, and to keep sections apart. */
static bool suits_objects(const struct pass *pass)
{
    static const char *const names[] = { "relax", "prune", "fold", "outline", "licm", "sink", "early-exit", nullptr };
    return matches_any(pass->name, names);
}

bool may_change(struct pass_run *run, const char *kind)
{
    if (!run->changes_left)
        return false;
    run->changes_left--;
    run->tally->changes++;
    count_detail(run, kind, 1);
    return true;
}

void count_detail(struct pass_run *run, const char *kind, u64 count)
{
    struct detail *detail = run->tally->details;
    while (detail->kind && detail->kind != kind && strcmp(detail->kind, kind) != 0)
        detail++;
    assert(detail < run->tally->details + MAX_DETAILS - 1);
    detail->kind = kind;
    detail->count += count;
}

void add_changes(struct tally *sum, const struct tally *more)
{
    sum->changes += more->changes;
    sum->bytes_saved += more->bytes_saved;
    for (const struct detail *detail = more->details; detail->kind; detail++)
        count_detail(&(struct pass_run){ .tally = sum }, detail->kind, detail->count);
}

struct changer {
    const struct pass_run *run;
    void (*task)(struct pass_run *run, void *context, const struct slice *slice);
    void *context;
    struct tally *tallies; /* By slice. */
};

static void change_slice(void *context, const struct slice *slice)
{
    const struct changer *changer = context;
    struct tally tally = {};
    struct pass_run own = *changer->run;
    own.tally = &tally;
    changer->task(&own, changer->context, slice);
    changer->tallies[slice->index] = tally;
}

void change_slices(struct pass_run *run, void (*task)(struct pass_run *run, void *context, const struct slice *slice),
                   void *context)
{
    /* A limit counts changes in their order, and the history records them so. */
    if (run->changes_left < UINT64_MAX / 2 || run->prog->history) {
        slice_vec slices = find_slices(run->prog, run->prog->functions, nullptr);
        for_each(slice, &slices)
            task(run, context, slice);
        free(slices.at);
        return;
    }
    struct changer changer = { run, task, context, allocate(slice_limit(run->prog), sizeof(struct tally)) };
    for_each_slice(run->prog, change_slice, &changer);
    for (u32 i = 0; i < slice_limit(run->prog); i++)
        add_changes(run->tally, &changer.tallies[i]);
    free(changer.tallies);
}

struct liveness *shared_liveness(struct pass_run *run)
{
    if (!run->liveness)
        run->liveness = compute_liveness(run->prog);
    return run->liveness;
}

void drop_liveness(struct pass_run *run)
{
    if (run->liveness)
        free_liveness(run->liveness);
    run->liveness = nullptr;
}

static struct tally *tally_for(tally_vec *tallies, const struct pass *pass)
{
    for_each(tally, tallies)
        if (tally->pass == pass)
            return tally;
    push(tallies, (struct tally){ .pass = pass });
    return &last_of(tallies);
}

void add_tally(tally_vec *tallies, const struct tally *more)
{
    add_changes(tally_for(tallies, more->pass), more);
}

/* `size` is that of the code, or null if nobody asks what was saved. */
static void run_step(struct pass_run *run, void (*step)(struct pass_run *run), u64 *size,
                     const struct pipeline *pipeline)
{
    const struct pass *pass = run->tally->pass;
    set_progress("%s", pass->name);
    if (!pass->shares_liveness)
        drop_liveness(run);
    if (!is_unlinked(&run->prog->elf) || suits_objects(pass))
        step(run);
    if (size) {
        u64 new_size = code_size(run->prog);
        run->tally->bytes_saved += (i64)(*size - new_size);
        *size = new_size;
    }
    if (pass == pipeline->print_after && step == pass->run)
        print_program(run->prog, stdout);
    if (pipeline->verify_each)
        verify_program(run->prog, pass->name);
}

/* Once a compiler's outlining is undone, since its calls hide what a loop does. */
static void set_heat(struct program *prog, runs_vec *runs, const struct pipeline *pipeline)
{
    /* Where a return address goes through memory, an added call costs several ordinary instructions. */
    enum { PUSHED_CALL_FACTOR = 4 };
    float scale = pipeline->heat * (float)(prog->arch->call_depth ? PUSHED_CALL_FACTOR : 1);
    set_progress("heat");
    if (!pipeline->smallest || pipeline->profile)
        estimate_heat(prog, scale);
    if (pipeline->profile)
        set_measured_heat(prog, runs, scale);
}

tally_vec run_passes(struct program *prog, const struct pipeline *pipeline)
{
    tally_vec tallies = {};
    struct pass_run run = { .prog = prog, .smallest = pipeline->smallest, .changes_left = pipeline->limit };
    struct barriers barriers = take_barriers(prog);
    u64 *size = pipeline->counts_bytes ? &(u64){ code_size(prog) } : nullptr;
    runs_vec runs = pipeline->profile ? read_profile(prog, pipeline->profile) : (runs_vec){};
    for_each(entry, &pipeline->passes)
        tally_for(&tallies, *entry);
    for (run.tally = tallies.at; run.tally < tallies.at + tallies.count; run.tally++)
        if (run.tally->pass->prepare)
            run_step(&run, run.tally->pass->prepare, size, pipeline);
    if (pipeline->smallest && prog->arch->call_depth)
        find_alignment_needs(prog);
    set_heat(prog, &runs, pipeline);
    free(runs.at);
    for_each(entry, &pipeline->passes) {
        run.tally = tally_for(&tallies, *entry);
        run.is_last = entry == &last_of(&pipeline->passes);
        run_step(&run, (*entry)->run, size, pipeline);
    }
    drop_liveness(&run);
    put_barriers(prog, &barriers);
    return tallies;
}
