/* The table that --stats prints. */
#include "report/parts.h"
#include "support/diag.h"

static double percent(json_int_t part, json_int_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static void print_sizes(const json_t *report, FILE *out)
{
    static const char *const rows[][2] = {
        { "code", "code" }, { "unwind", "unwind tables" }, { "loaded", "all loaded" }, { "padding", "padding" },
        { "file", "file" },
    };
    fprintf(out, "  %-30s %11s %11s %8s\n", "bytes", "before", "after", "change");
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        json_int_t before = number_in(json_object_get(report, "before"), rows[i][0]);
        json_int_t after = number_in(json_object_get(report, "after"), rows[i][0]);
        fprintf(out, "    %-28s %11lld %11lld %+7.1f%%\n", rows[i][1], before, after, percent(after - before, before));
    }
}

/* Each row is a label, a count, and bytes, which are also given as a part of the input's code. */
static void print_list(const json_t *report, const char *key, const char *const headings[3],
                       const char *const fields[3], FILE *out)
{
    json_int_t code = number_in(json_object_get(report, "before"), "code");
    size_t i;
    const json_t *row;
    json_array_foreach(json_object_get(report, key), i, row) {
        if (i == 0)
            fprintf(out, "  %-30s %11s %11s %8s\n", headings[0], headings[1], headings[2], "of code");
        json_int_t bytes = number_in(row, fields[2]);
        fprintf(out, "    %-28s %11lld %11lld %7.1f%%\n", string_in(row, fields[0]), number_in(row, fields[1]), bytes,
                percent(bytes, code));
    }
}

static void print_stats(const json_t *report, FILE *out)
{
    print_escaped(out, string_in(report, "file"));
    if (string_in(report, "unchanged_because"))
        fprintf(out, ": the code is unchanged, because %s", string_in(report, "unchanged_because"));
    fputc('\n', out);
    print_sizes(report, out);
    print_list(report, "passes", (const char *[]){ "pass", "changes", "saved" },
               (const char *[]){ "name", "changes", "bytes_saved" }, out);
    print_list(report, "reasons", (const char *[]){ "rigid: moved, but not shrunk", "functions", "bytes" },
               (const char *[]){ "reason", "functions", "size" }, out);
    if (json_object_get(report, "target") && !json_array_size(json_object_get(report, "reasons")))
        fputs("  no code is rigid\n", out);
    size_t i;
    const json_t *advice;
    json_array_foreach(json_object_get(report, "advice"), i, advice)
        fprintf(out, "%s    %s\n", i ? "" : "  to save more\n", json_string_value(advice));
}

char *stats_text(const json_t *report)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    require_memory(out);
    print_stats(report, out);
    require_memory(fclose(out) == 0);
    return text;
}
