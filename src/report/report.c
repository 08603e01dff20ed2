#include "arch.h"
#include "report/parts.h"
#include "support/file.h"
#include "support/progress.h"

#include <unistd.h>

enum { FORMAT_VERSION = 1 };

void survey_input(const struct program *prog, const struct options *options, struct outcome *outcome)
{
    outcome->prog = prog;
    if (!wants_report(options))
        return;
    for_each_function(function, prog)
        push(&outcome->originals,
             (struct original){ .function = function,
                                .name = function->name,
                                .rigid = function->kind == FUNCTION_PLT ? nullptr : function->rigid,
                                .address = function->first->address,
                                .size = function->input_size });
}

static json_t *describe_passes(const tally_vec *tallies)
{
    json_t *passes = json_array();
    for_each(tally, tallies) {
        json_t *details = json_object();
        for (const struct detail *detail = tally->details; detail->kind; detail++)
            json_object_set_new(details, detail->kind, json_integer(detail->count));
        json_array_append_new(passes, json_pack("{ss sI sI so}", "name", tally->pass->name, "changes",
                                                (json_int_t)tally->changes, "bytes_saved",
                                                (json_int_t)tally->bytes_saved, "details", details));
    }
    return passes;
}

static json_t *gather(const struct input *input, int output, const struct options *options,
                      const struct outcome *outcome)
{
    const struct program *prog = outcome->prog;
    json_t *report =
        json_pack("{si so ss* ss ss* so so so}", "version", FORMAT_VERSION, "file", json_text(input->path), "target",
                  prog ? prog->arch->name : nullptr, "level", options->pipeline.smallest ? "-Oz" : "-Os",
                  "unchanged_because", outcome->unchanged_because, "before", measure_file(input->descriptor), "after",
                  measure_file(output), "passes", describe_passes(&outcome->tallies));
    add_advice(report, outcome, options);
    add_functions(report, outcome, options->reports.count);
    add_outlined(report, options->reports.count && !outcome->unchanged_because ? prog : nullptr);
    return report;
}

static void write_report(const json_t *report, const struct input *input, const char *path)
{
    static const char *const pages[] = { "*.[hH][tT][mM]", "*.[hH][tT][mM][lL]", nullptr };
    bool is_page = matches_any(path, pages);
    char *json = json_dumps(report, is_page ? JSON_COMPACT : JSON_INDENT(1));
    int contents = new_memory_file();
    if (is_page) {
        write_page(json, contents);
    } else {
        append_bytes(contents, json, strlen(json));
        append_bytes(contents, "\n", 1);
    }
    install_report(input, contents, path);
    close(contents);
    free(json);
}

static void *allocate_bytes(size_t size)
{
    return reallocate(nullptr, size, 1);
}

const char *report_outcome(const struct input *input, int output, const struct options *options,
                           const struct outcome *outcome)
{
    if (!wants_report(options))
        return "";
    set_progress("report");
    json_set_alloc_funcs(allocate_bytes, free);
    json_t *report = gather(input, output, options, outcome);
    for_each(path, &options->reports)
        write_report(report, input, *path);
    return options->stats ? stats_text(report) : "";
}
