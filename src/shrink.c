#include "shrink.h"

#include "arch.h"
#include "check/check.h"
#include "dwarf/debug.h"
#include "elf/unlinked.h"
#include "ir/history.h"
#include "layout/layout.h"
#include "layout/symbols.h"
#include "lift/lift.h"
#include "members.h"
#include "object/groups.h"
#include "object/relocations.h"
#include "support/diag.h"
#include "support/file.h"
#include "support/progress.h"

static bool keeps_debug_info(const struct program *prog, const struct options *options)
{
    return !options->strip.level && section_with_role(&prog->elf, SECTION_DEBUG);
}

/* Everything that describes the code reads the same map from old addresses to new. */
static int write_program(struct program *prog, struct relocator *relocator, const struct input *input,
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

    int contents = new_memory_file();
    write_elf(elf, address_of(prog, prog->entry), contents);
    set_progress("check");
    if (!prog->is_unchecked && !is_unlinked(elf))
        check_output(prog, contents);
    return contents;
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

int shrink(const struct input *input, const struct options *options, struct outcome *outcome)
{
    static struct program program;
    struct program *prog = &program;
    if (is_archive(input->descriptor))
        return shrink_members(input, options, outcome, shrink);
    read_elf(&prog->elf, input->descriptor);
    outcome->unchanged_because = why_file_stays(&prog->elf);
    if (outcome->unchanged_because)
        return leave_unchanged(prog, input, options);
    prog->arch = arch_of(&prog->elf);
    require_movable(&prog->elf);
    if (!is_named_for_removal(&options->strip, ".gnu_debuglink"))
        require_no_debug_link(&prog->elf);
    if (keeps_debug_info(prog, options))
        require_whole_debug_info(&prog->elf);
    prog->keeps_relocations = options->emit_relocs || is_unlinked(&prog->elf);
    prog->is_unchecked = options->no_check;
    if (options->map || keeps_debug_info(prog, options))
        prog->history = arena_allocate(&prog->arena, sizeof *prog->history);

    /* Code that we cannot prove we understand stays as it is, and only moves. */
    set_progress("lift");
    lift_program(prog, &options->keep);
    if (options->branch_reach)
        prog->branch_reach = MIN(prog->branch_reach, options->branch_reach);
    if (options->verify_each)
        verify_program(prog, "lifting");
    survey_input(prog, options, outcome);
    struct relocator *relocator = prog->keeps_relocations ? study_relocations(prog) : nullptr;
    if (keeps_debug_info(prog, options))
        note_input_code(prog);

    /* Passes see blocks and targets, never addresses. */
    outcome->tallies = run_passes(prog, options);

    /* Nothing moves after this. */
    set_progress("lay out");
    if (!is_unlinked(&prog->elf)) /* The linker would pass the mark on. */
        add_mark(&prog->elf);
    outcome->unchanged_because = lay_out(prog);
    return outcome->unchanged_because ? leave_unchanged(prog, input, options)
                                      : write_program(prog, relocator, input, options);
}
