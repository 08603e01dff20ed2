#include "report/report.h"

#include "support/file.h"

#include <jansson.h>

void survey_input(const struct program *prog, struct outcome *outcome)
{
    for_each_function(function, prog) {
        if (function->kind == FUNCTION_PLT || !function->rigid) {
            outcome->understood_size += function->input_size;
            continue;
        }
        outcome->rigid_size += function->input_size;
        push(&outcome->rigid,
             (struct rigid_function){ function->name ? function->name : "", function->rigid, function->input_size });
    }
}

static json_t *sizes(const struct elf_file *elf, bool is_after, int file)
{
    json_int_t code = 0, unwind = 0, loaded = 0;
    for_each(section, &elf->sections) {
        json_int_t size = (json_int_t)(is_after ? section->size : section->in.sh_size);
        code += section->role == SECTION_CODE ? size : 0;
        unwind += section->role >= SECTION_FRAMES && section->role <= SECTION_EXCEPTIONS ? size : 0;
        loaded += is_allocated(section) && section->bytes ? size : 0;
    }
    return json_pack("{sIsIsIsI}", "code", code, "unwind", unwind, "loaded", loaded, "file",
                     (json_int_t)size_of_file(file));
}

void report_outcome(const struct program *prog, const struct input *input, const struct options *options,
                    const struct outcome *outcome)
{
    if (!options->stats && !options->report)
        return;
    json_t *passes = json_array(), *rigid = json_array();
    for_each(tally, &outcome->tallies) {
        json_t *details = json_object();
        for (const struct detail *detail = tally->details; detail->kind; detail++)
            json_object_set_new(details, detail->kind, json_integer((json_int_t)detail->count));
        json_array_append_new(passes,
                              json_pack("{sssIsIso}", "name", tally->pass->name, "changes", (json_int_t)tally->changes,
                                        "bytes_saved", (json_int_t)tally->bytes_saved, "details", details));
    }
    for_each(function, &outcome->rigid)
        json_array_append_new(rigid, json_pack("{sssIss}", "name", function->name, "size", (json_int_t)function->size,
                                               "reason", function->reason));
    json_t *report = json_pack(
        "{sss{sIsI}sosososo}", "file", input->path, "code", "understood", (json_int_t)outcome->understood_size, "rigid",
        (json_int_t)outcome->rigid_size, "before", sizes(&prog->elf, false, input->descriptor), "after",
        sizes(&prog->elf, !outcome->unchanged_because, outcome->contents), "passes", passes, "rigid", rigid);
    if (outcome->unchanged_because)
        json_object_set_new(report, "unchanged_because", json_string(outcome->unchanged_because));
    if (options->stats)
        json_dumpf(report, stdout, JSON_INDENT(1));
    if (options->report) {
        int contents = new_memory_file();
        json_dumpfd(report, contents, JSON_INDENT(1));
        install_report(input, contents, options->report);
    }
    json_decref(report);
}
