/* Sizes depend on addresses and addresses on sizes, so layout repeats until nothing moves. Things only ever grow,
 * and each by a bounded amount. */
#include "layout/plan.h"
#include "unwind/write.h"

enum { MOST_ROUNDS = 100 };

static bool settle_code(struct plan *plan)
{
    for (int round = 0; round < MOST_ROUNDS; round++) {
        place_sections(plan);
        enum reach_result result = mend_reach(plan->prog);
        if (result != MENDED)
            return result == ALL_IN_REACH;
    }
    return false;
}

static bool is_table(const struct section *section)
{
    return section->role == SECTION_FRAMES || section->role == SECTION_FRAME_INDEX ||
           section->role == SECTION_EXCEPTIONS || section->role == SECTION_SIMPLE_FRAMES ||
           section->role == SECTION_RELR;
}

/* Writes the tables for the present addresses, and tells whether they fit in the room that they were given. If not,
 * they get more, and some to spare: a little for a large table, which is slow to write, and more each time. */
static bool write_tables(struct plan *plan, int round, bool *in_reach)
{
    *in_reach = write_unwind_tables(plan->prog);
    write_packed_relocs(plan->prog);
    bool fits = round > 0;
    for_each(section, &plan->prog->elf.sections)
        if (is_table(section) && (!round || section->output.count > section->size)) {
            section->size = section->output.count + section->output.count / 1024 / WORD * WORD + 64 * (u64)round;
            fits = false;
        }
    return fits;
}

static bool settle(struct plan *plan)
{
    if (!settle_code(plan))
        return false;
    order_functions(plan->prog);
    for (int round = 0; round < MOST_ROUNDS; round++) {
        bool in_reach;
        plan->avoids_errata = round > 0;
        if (!round)
            place_sections(plan);
        else if (!settle_code(plan))
            return false;
        if (!write_tables(plan, round, &in_reach))
            continue;
        for_each(section, &plan->prog->elf.sections)
            if (is_table(section))
                section->size = section->output.count;
        return in_reach;
    }
    return false;
}

/* Judges the file as strip would leave it. */
static bool has_grown(const struct plan *plan)
{
    const struct elf_file *elf = &plan->prog->elf;
    i64 loaded = 0, file = (i64)plan->file_end;
    u64 old_end = 0;
    for_each(section, &elf->sections) {
        if (is_allocated(section) && section->bytes)
            loaded += (i64)(section->size - section->in.sh_size);
        if (section->index >= elf->header.e_shnum && !is_dropped(section))
            file += (i64)(sizeof(Elf64_Shdr) + strlen(section->name) + 8 + (is_allocated(section) ? 0 : section->size));
    }
    for_each(segment, &elf->segments)
        old_end = MAX(old_end, segment->p_offset + segment->p_filesz);
    return is_unlinked(elf) ? loaded >= 0 : loaded > 0 || (u64)file > old_end;
}

static const char *try_layout(struct program *prog, bool closes_relro)
{
    struct plan plan = { .prog = prog };
    const char *failure = nullptr;
    plan_segments(&plan, closes_relro);
    if (!settle(&plan) || !encode_program(prog))
        failure = "an address would be out of reach";
    else if (has_grown(&plan))
        failure = "it would grow";
    if (!is_unlinked(&prog->elf))
        make_program_headers(&plan);
    free(plan.sections.at);
    free(plan.loads.at);
    return failure;
}

const char *lay_out(struct program *prog)
{
    if (is_unlinked(&prog->elf))
        part_address_pairs(prog);
    size_jumps(prog);
    const char *failure = try_layout(prog, true);
    if (failure && segment_of_type(&prog->elf, PT_GNU_RELRO))
        failure = try_layout(prog, false);
    if (!failure && !is_unlinked(&prog->elf))
        require_absolute_symbols_true(prog);
    return failure;
}
