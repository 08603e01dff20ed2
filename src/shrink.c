#include "shrink.h"

#include "arch.h"
#include "layout/layout.h"
#include "layout/symbols.h"
#include "lift/lift.h"
#include "report/report.h"
#include "support/diag.h"
#include "support/file.h"
#include "support/progress.h"

static int write_program(struct program *prog)
{
    struct elf_file *elf = &prog->elf;
    if (section_with_role(elf, SECTION_DEBUG))
        warn("debug information would go stale, and was dropped");
    number_sections(elf);
    write_symbols(prog);
    int contents = new_memory_file();
    write_elf(elf, address_of(prog, prog->entry), contents);
    return contents;
}

int shrink(const struct input *input, const struct options *options)
{
    static struct program program;
    struct program *prog = &program;
    struct outcome outcome = { .contents = input->descriptor };
    read_elf(&prog->elf, input->descriptor);
    if (section_named(&prog->elf, MARK_SECTION)) {
        outcome.unchanged_because = "pleat wrote it";
        report_outcome(prog, input, options, &outcome);
        return outcome.contents;
    }
    prog->arch = arch_of(&prog->elf);
    require_movable(&prog->elf);

    /* Code that we cannot prove we understand stays as it is, and only moves. */
    set_progress("lift");
    lift_program(prog, &options->keep);
    if (options->branch_reach)
        prog->branch_reach = MIN(prog->branch_reach, options->branch_reach);
    if (options->verify_each)
        verify_program(prog, "lifting");
    survey_input(prog, &outcome);

    /* Passes see blocks and targets, never addresses. */
    outcome.tallies = run_passes(prog, options);

    /* Nothing moves after this. */
    set_progress("lay out");
    add_mark(&prog->elf);
    outcome.unchanged_because = lay_out(prog);
    if (!outcome.unchanged_because)
        outcome.contents = write_program(prog);
    report_outcome(prog, input, options, &outcome);
    return outcome.contents;
}
