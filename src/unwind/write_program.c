/* The opcodes of one FDE. Where a row comes back, as after an epilogue, the
 * unwinder can remember it in one byte and restore it in another. Such pairs must nest, so we choose the set that saves
 * most. */
#include "arch.h"
#include "unwind/write.h"

enum {
    PAIR_SIZE = 2,
    LONGEST_PAIR = 24, /* In changes of row. */
    DEEPEST = 2,       /* Some unwinders have room for only three rows. */
};

/* One for each change of row. */
struct step {
    u32 since;             /* How many changes ago the same row held; 0 if it is not worth restoring. */
    u32 gain[DEEPEST + 1]; /* Of that pair with those inside it, by how deep they may nest. */
    u32 best;              /* Scratch. */
    u8 depth;              /* Left for the pair that ends here; 0 if it is not chosen. */
    bool is_remembered;
};

static void write_advance(struct buffer *out, u64 units)
{
    if (units >= 0x40) {
        int log_size = fits_unsigned(units, 8) ? 0 : fits_unsigned(units, 16) ? 1 : 2;
        push(out, DW_CFA_advance_loc1 + log_size);
        write_uint(out, 1 << log_size, units);
    } else if (units) {
        push(out, DW_CFA_advance_loc | units);
    }
}

/* The most that the pairs between two changes save. Leaves in `best` the same for each earlier end. */
static u32 best_between(struct step *steps, u32 first, u32 last, int depth)
{
    steps[first].best = 0;
    for (u32 i = first + 1; i <= last; i++) {
        struct step *step = &steps[i];
        step->best = step[-1].best;
        if (step->since && step->since <= i - first)
            step->best = MAX(step->best, steps[i - step->since].best + step->gain[depth]);
    }
    return steps[last].best;
}

static void choose_between(struct step *steps, u32 first, u32 last, int depth)
{
    best_between(steps, first, last, depth);
    for (u32 i = last; i > first;) {
        bool is_chosen = steps[i].best != steps[i - 1].best;
        steps[i].depth = is_chosen ? depth : steps[i].depth;
        i -= is_chosen ? steps[i].since : 1;
        steps[i].is_remembered |= is_chosen;
    }
}

/* GDB runs a program up to the function's entry, forgets what was remembered, and goes on. */
static bool spans_entry(const struct table_writer *w, u64 remembered_at, u64 restored_at)
{
    u32 next = count_while(i, w->entries.count, w->entries.at[i] < remembered_at);
    return next < w->entries.count && w->entries.at[next] < restored_at;
}

/* Unwinders disagree on whether args_size is remembered. `out` is left as it was. */
static void weigh_pair(struct buffer *out, const struct table_writer *w, struct cfi_style style,
                       const struct change *rows, struct step *steps, u32 end)
{
    const struct program *prog = w->prog;
    u32 since = 2;
    while (since <= MIN(end, LONGEST_PAIR) && rows[end - since].id != rows[end].id)
        since++;
    const struct row *from = row_of(prog, rows[end - 1].id), *to = row_of(prog, rows[end].id);
    if (since > MIN(end, LONGEST_PAIR) || from->args_size || to->args_size ||
        spans_entry(w, rows[end - since + 1].address, rows[end].address))
        return;
    u32 start = out->count;
    write_row_change(out, prog, style, from, to);
    u32 size = out->count - start;
    out->count = start;
    if (size <= PAIR_SIZE)
        return;
    for (int depth = 1; depth <= DEEPEST; depth++)
        steps[end].gain[depth] =
            size - PAIR_SIZE + (depth > 1 ? best_between(steps, end - since + 1, end - 1, depth - 1) : 0);
    steps[end].since = since;
}

void write_cfi_program(struct buffer *out, const struct table_writer *w, const change_vec *rows, i64 data_factor)
{
    const struct program *prog = w->prog;
    struct cfi_style style = { prog->arch->entry_row, data_factor };
    struct step *steps = allocate(rows->count, sizeof *steps);
    for (u32 i = 2; i < rows->count; i++)
        weigh_pair(out, w, style, rows->at, steps, i);
    choose_between(steps, 0, rows->count - 1, DEEPEST);
    for (u32 i = rows->count; i--;)
        if (steps[i].depth > 1)
            choose_between(steps, i - steps[i].since + 1, i - 1, steps[i].depth - 1);

    write_row_change(out, prog, style, style.first_row, row_of(prog, rows->at->id));
    for (u32 i = 1; i < rows->count; i++) {
        const struct change *change = &rows->at[i];
        write_advance(out, (change->address - change[-1].address) / prog->arch->insn_alignment);
        if (steps[i - 1].is_remembered)
            push(out, DW_CFA_remember_state);
        if (steps[i].depth)
            push(out, DW_CFA_restore_state);
        else
            write_row_change(out, prog, style, row_of(prog, change[-1].id), row_of(prog, change->id));
    }
    free(steps);
}
