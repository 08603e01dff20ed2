/* The parts of the report. docs/reports.md describes its fields. */
#pragma once

#include "report/report.h"

#include <jansson.h>

/* text.c. Bytes that are not UTF-8 are spelled \xNN. */
json_t *json_text(const char *text);
json_t *demangled_name(const char *symbol, u64 address);

static inline json_int_t number_in(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static inline const char *string_in(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

json_t *measure_file(int descriptor);

/* These add fields to the report. */
void add_functions(json_t *report, const struct outcome *outcome, bool lists_each);
void add_outlined(json_t *report, const struct program *prog);
void add_advice(json_t *report, const struct outcome *outcome, const struct options *options);

char *stats_text(const json_t *report);
void write_page(const char *json, int descriptor);
