#include "shrink.h"

#include "arch.h"
#include "check/check.h"
#include "dwarf/debug.h"
#include "elf/unlinked.h"
#include "ir/history.h"
#include "layout/layout.h"
#include "layout/symbols.h"
#include "lift/lift.h"
#include "object/groups.h"
#include "object/relocations.h"
#include "support/diag.h"
#include "support/file.h"
#include "support/progress.h"

static bool keeps_debug_info(const struct program *prog, const struct options *options)
{
    return !options->strip.level && section_with_role(&prog->elf, SECTION_DEBUG);
}

static const char *why_file_stays(const struct elf_file *elf)
{
    if (is_unlinked(elf))
        return why_object_stays(elf);
    return section_named(elf, MARK_SECTION) ? "pleat wrote it" : nullptr;
}

static int leave_unchanged(const struct program *prog, const struct input *input, const struct options *options)
{
    if (options->map)
        install_report(input, unmoved_map_text(&prog->elf), options->map);
    return input->descriptor;
}

static void refuse_unsupported(const struct program *prog, const struct options *options)
{
    require_movable(&prog->elf);
    if (!is_named_for_removal(&options->strip, ".gnu_debuglink"))
        require_no_debug_link(&prog->elf);
    if (keeps_debug_info(prog, options))
        require_whole_debug_info(&prog->elf);
}

static void apply_options(struct program *prog, const struct options *options)
{
    prog->keeps_relocations = options->emit_relocs || is_unlinked(&prog->elf);
    prog->is_unchecked = options->no_check;
    if (options->map || keeps_debug_info(prog, options))
        prog->history = arena_allocate(&prog->arena, sizeof *prog->history);
}

/* Everything that describes the code reads the same map from old addresses to new. `relocator` is null unless the
 * output has static relocations. */
static void describe_code(struct program *prog, struct relocator *relocator, const struct input *input,
                          const struct options *options)
{
    struct elf_file *elf = &prog->elf;
    struct address_map map = {};
    label_shared_code(prog);
    if (prog->history || relocator)
        build_address_map(&map, prog);
    if (keeps_debug_info(prog, options)) {
        set_progress("debug information");
        rewrite_debug_info(prog, &map);
    }
    if (options->map)
        install_report(input, address_map_text(&map), options->map);

    /* Symbols name sections by number, and relocations and groups name symbols. */
    if (relocator)
        keep_relocation_sections(elf);
    if (is_unlinked(elf))
        drop_unused_sections(elf);
    close_up_tables(elf);
    number_sections(elf);
    write_symbols(prog);
    if (relocator)
        write_relocations(relocator, &map);
    if (is_unlinked(elf))
        renumber_groups(prog);
    free_address_map(&map);
}

int shrink(const struct input *input, const struct options *options, struct outcome *outcome)
{
    static struct program program; /* The reports read it later, and it lasts as long as the process. */
    struct program *prog = &program;
    struct elf_file *elf = &prog->elf;

    read_elf(elf, input->descriptor);
    outcome->unchanged_because = why_file_stays(elf);
    if (outcome->unchanged_because)
        return leave_unchanged(prog, input, options);
    prog->arch = arch_of(elf);
    refuse_unsupported(prog, options);
    apply_options(prog, options);

    /* Code that we cannot prove we understand stays as it is, and only moves. */
    set_progress("lift");
    lift_program(prog, &options->keep);
    prog->branch_reach = MIN(prog->branch_reach, options->branch_reach);
    if (options->pipeline.verify_each)
        verify_program(prog, "lifting");

    /* Whatever will compare the output with the input takes its notes now. */
    survey_input(prog, options, outcome);
    struct relocator *relocator = prog->keeps_relocations ? study_relocations(prog) : nullptr;
    if (keeps_debug_info(prog, options))
        note_input_code(prog);

    /* Passes see blocks and targets, never addresses. */
    outcome->tallies = run_passes(prog, &options->pipeline);

    set_progress("lay out");
    release_free_memory();
    if (!is_unlinked(elf)) /* A linker would pass the mark on. */
        add_mark(elf);
    outcome->unchanged_because = lay_out(prog);
    if (outcome->unchanged_because)
        return leave_unchanged(prog, input, options);

    /* Nothing moves after this. */
    describe_code(prog, relocator, input, options);
    int contents = new_memory_file();
    write_elf(elf, address_of(prog, prog->entry), contents);

    /* The file is finished, and is read back as a stranger would read it. */
    set_progress("check");
    if (!prog->is_unchecked)
        check_output(prog, contents);
    return contents;
}
