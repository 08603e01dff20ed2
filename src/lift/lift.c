#include "lift/conventions.h"
#include "lift/fill.h"
#include "lift/lifter.h"

static void free_lifter(struct lifter *l)
{
    free_frames(&l->frames);
    free_interner(&l->word_ids);
    free(l->stubs.at);
    free(l->pieces.at);
    free(l->scanned.at);
    free(l->starts);
    free(l->nearby_pieces);
    free(l->words.at);
    free(l->distances.at);
    free(l->anchored.at);
    free(l->last_edge);
    free(l->edges.at);
    free(l->indirect_jumps.at);
    free(l->seen);
}

static void correct_rows(struct program *prog)
{
    for_each_function(function, prog)
        for (struct block *block = function->first; block && !function->rigid; block = block->next)
            prog->arch->correct_rows(prog, block);
}

void lift_program(struct program *prog, const string_vec *keep)
{
    struct lifter l = { .prog = prog };
    init_program(prog);
    place_symbols(prog);
    if (is_unlinked(&prog->elf))
        fill_data(prog);
    prog->arch->prepare(prog);
    prog->branch_reach = (u64)1 << prog->arch->branch_reach;
    for_each(section, &prog->elf.sections)
        prog->has_swift |= has_prefix(section->name, "swift");
    read_frames(prog, &l.frames);

    /* Every byte of code is cut into instructions, although some will turn out to be data. */
    find_pieces(&l);
    read_references(&l);
    decode_instructions(&l);
    read_unwind_data(&l);
    weaken_unused_descriptors(&l);

    /* All references are known, except those in jump tables, which only the flow of control shows. */
    find_dead_ends(&l);
    follow_control(&l);
    separate_data(&l);
    if (is_unlinked(&prog->elf))
        require_closed_sections(&l);
    find_rigid_pieces(&l, keep);

    /* After this, nothing is known by its address. */
    build_functions(&l);
    free_lifter(&l);
    allow_for_conventions(prog);
    if (prog->arch->correct_rows)
        correct_rows(prog);
}
