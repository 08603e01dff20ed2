/* A unit for the code that we made. It comes from no one line, so it has line 0 and artificial functions. */
#include "dwarf/rewriter.h"

static void write_name(struct rewriter *r, unsigned attribute, const char *name)
{
    declare(r, attribute, DW_FORM_string);
    write_string(&r->unit.part->out, name);
}

static struct range code_of(const struct shared_code *shared)
{
    return (struct range){ shared->first->address, shared->end };
}

static void describe_function(struct rewriter *r, const struct shared_code *shared)
{
    struct range code = code_of(shared);
    begin_entry(r, DW_TAG_subprogram, false);
    write_name(r, DW_AT_name, shared->label);
    declare(r, DW_AT_artificial, DW_FORM_flag_present);
    write_extent(r, &(range_vec){ &code, 1, 1 }, nullptr, false);
    end_entry(r);
}

void describe_shared_code(struct rewriter *r)
{
    static const char name[] = "<shared code>";
    range_vec ranges = {};
    for_each(shared, &r->prog->shared)
        if (shared->end > shared->first->address)
            push(&ranges, code_of(shared));
    if (!ranges.count)
        return;
    tidy_ranges(&ranges);

    begin_unit(r, r->parts[DEBUG_RNGLISTS].out.count ? 5 : 4);
    begin_entry(r, DW_TAG_compile_unit, true);
    write_name(r, DW_AT_producer, PACKAGE_NAME);
    write_name(r, DW_AT_name, name);
    declare(r, DW_AT_language, DW_FORM_data1);
    push(&r->unit.part->out, DW_LANG_C99);
    write_extent(r, &ranges, nullptr, true);
    declare(r, DW_AT_stmt_list, DW_FORM_sec_offset);
    put_offset(r, r->unit.part, DEBUG_LINE, write_blank_lines(r, name, &ranges));
    end_entry(r);
    for_each(shared, &r->prog->shared)
        if (shared->end > shared->first->address)
            describe_function(r, shared);
    push(&r->unit.part->out, 0);
    end_unit(r, &ranges);
    free(ranges.at);
}
