/* On a CPU with two lengths of jump, all start short, and those that do not reach grow until none has to. The rounds
 * work on small arrays, and touch the program only at the start and the end. */
#include "analysis/graph.h"
#include "arch.h"
#include "ir/slices.h"
#include "layout/plan.h"
#include "support/parallel.h"

bool jump_reaches(const struct program *prog, u32 form, u64 end, u64 to)
{
    return fits_signed((i64)(to - end), field_of(prog->arch, prog->gists.at[form].field)->reach + 1);
}

struct jump_forms *find_jump_forms(struct program *prog)
{
    enum { MOST_NEW = 64 };
    u32 limit = prog->gists.count + MOST_NEW;
    struct jump_forms *forms = allocate(limit, sizeof *forms);
    for (u32 form = 0; form < prog->gists.count; form++) {
        assert(form < limit);
        if (prog->gists.at[form].kind == INSN_JUMP)
            forms[form] = (struct jump_forms){ prog->arch->resize_jump(prog, form, true),
                                               prog->arch->resize_jump(prog, form, false) };
    }
    return forms;
}

struct sized_block {
    u32 id, size;
    bool is_packed; /* It starts where the one before ends. */
    bool has_grown;
};

struct short_jump {
    u32 block; /* An index in its part. */
    u32 to, form;
};

/* A slice of the program. */
struct part {
    vec(struct sized_block) blocks;
    vec(struct short_jump) jumps;
};

struct sizer {
    const struct program *prog;
    const struct jump_forms *forms;
    struct part *parts;
    u64 *addresses; /* By block. */
    _Atomic bool has_grown;
};

static void start_short(const struct sizer *s, struct part *part, const struct block *block)
{
    struct insn *jump = last_insn(block);
    if (!jump || block->function->rigid || gist_of(s->prog, jump).kind != INSN_JUMP || !s->forms[jump->form].near)
        return;
    const struct block *to = branch_target(s->prog, jump);
    bool may_be_short = to && (to->function == block->function || to->function->section == block->function->section);
    jump->form = may_be_short ? s->forms[jump->form].near : s->forms[jump->form].far;
    if (may_be_short)
        push(&part->jumps, (struct short_jump){ part->blocks.count, to->id, jump->form });
}

static void measure_slice(void *context, const struct slice *slice)
{
    const struct sizer *s = context;
    struct part part = {};
    const struct section *section = nullptr;
    for_each_function_in(function, slice)
        for_each_block(block, function) {
            start_short(s, &part, block);
            bool is_packed = function->section == section && !block->alignment && s->prog->arch->insn_alignment == 1;
            push(&part.blocks, (struct sized_block){ block->id, block_size(s->prog, block), .is_packed = is_packed });
            section = function->section;
        }
    s->parts[slice->index] = part;
}

static void place_blocks(const struct sizer *s)
{
    const struct section *section = nullptr;
    u64 cursor = 0;
    for (const struct part *part = s->parts; part < s->parts + slice_limit(s->prog); part++)
        for_each(sized, &part->blocks) {
            if (!sized->is_packed) {
                const struct block *block = s->prog->blocks.at[sized->id];
                if (block->function->section != section)
                    cursor = (section = block->function->section)->address;
                cursor = start_of(s->prog, block, cursor);
            }
            s->addresses[sized->id] = cursor;
            cursor += sized->size;
        }
}

static void grow_jumps(void *context, u32 index)
{
    struct sizer *s = context;
    struct part *part = &s->parts[index];
    const struct program *prog = s->prog;
    u32 kept = 0, count = part->jumps.count;
    for_each(jump, &part->jumps) {
        struct sized_block *sized = &part->blocks.at[jump->block];
        if (jump_reaches(prog, jump->form, s->addresses[sized->id] + sized->size, s->addresses[jump->to])) {
            part->jumps.at[kept++] = *jump;
        } else {
            sized->size += prog->gists.at[s->forms[jump->form].far].size - prog->gists.at[jump->form].size;
            sized->has_grown = true;
        }
    }
    part->jumps.count = kept;
    if (kept < count)
        s->has_grown = true;
}

static void finish_slice(void *context, const struct slice *slice)
{
    const struct sizer *s = context;
    struct part *part = &s->parts[slice->index];
    const struct sized_block *sized = part->blocks.at;
    for_each_function_in(function, slice)
        for_each_block(block, function) {
            if (sized->has_grown)
                last_insn(block)->form = s->forms[last_insn(block)->form].far;
            block->address = s->addresses[block->id];
            function->end = block->address + sized++->size;
        }
    free(part->blocks.at);
    free(part->jumps.at);
}

void size_jumps(struct program *prog)
{
    /* Each round of a long cascade would cost a walk over the program. Layout mends what is left. */
    enum { MOST_ROUNDS = 16 };
    if (!prog->arch->resize_jump)
        return;
    struct jump_forms *forms = find_jump_forms(prog);
    struct sizer s = { prog, forms, allocate(slice_limit(prog), sizeof *s.parts),
                       allocate(prog->blocks.count, sizeof *s.addresses), true };
    for_each_slice(prog, measure_slice, &s);
    for (int round = 0; s.has_grown; round++) {
        place_blocks(&s);
        s.has_grown = false;
        parallel_for(round < MOST_ROUNDS ? slice_limit(prog) : 0, grow_jumps, &s);
    }
    for_each_slice(prog, finish_slice, &s);
    free(forms);
    free(s.parts);
    free(s.addresses);
}
