#include "shrink.h"

#include "arch.h"
#include "dwarf/debug.h"
#include "layout/layout.h"
#include "layout/symbols.h"
#include "lift/lift.h"
#include "support/diag.h"
#include "support/file.h"
#include "support/progress.h"

static bool keeps_debug_info(const struct program *prog, const struct options *options)
{
    return !options->strip.level && section_with_role(&prog->elf, SECTION_DEBUG);
}

static void describe_new_addresses(struct program *prog, const struct input *input, const struct options *options)
{
    struct address_map map;
    build_address_map(&map, prog);
    if (keeps_debug_info(prog, options)) {
        set_progress("debug information");
        rewrite_debug_info(prog, &map);
    }
    if (options->map)
        install_report(input, address_map_text(&map), options->map);
    free_address_map(&map);
}

static int write_program(struct program *prog, const struct input *input, const struct options *options)
{
    struct elf_file *elf = &prog->elf;
    label_shared_code(prog);
    if (prog->keeps_history)
        describe_new_addresses(prog, input, options);
    number_sections(elf);
    write_symbols(prog);
    int contents = new_memory_file();
    write_elf(elf, address_of(prog, prog->entry), contents);
    return contents;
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
    read_elf(&prog->elf, input->descriptor);
    if (section_named(&prog->elf, MARK_SECTION)) {
        outcome->unchanged_because = "pleat wrote it";
        return leave_unchanged(prog, input, options);
    }
    prog->arch = arch_of(&prog->elf);
    require_movable(&prog->elf);
    if (keeps_debug_info(prog, options))
        require_whole_debug_info(&prog->elf);
    prog->keeps_history = options->map || keeps_debug_info(prog, options);

    /* Code that we cannot prove we understand stays as it is, and only moves. */
    set_progress("lift");
    lift_program(prog, &options->keep);
    if (options->branch_reach)
        prog->branch_reach = MIN(prog->branch_reach, options->branch_reach);
    if (options->verify_each)
        verify_program(prog, "lifting");
    survey_input(prog, options, outcome);

    /* Passes see blocks and targets, never addresses. */
    outcome->tallies = run_passes(prog, options);

    /* Nothing moves after this. */
    set_progress("lay out");
    add_mark(&prog->elf);
    outcome->unchanged_because = lay_out(prog);
    return outcome->unchanged_because ? leave_unchanged(prog, input, options) : write_program(prog, input, options);
}
