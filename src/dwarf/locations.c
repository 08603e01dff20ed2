/* Where variables are. A location is kept where the values that it needs can be found, under their new names. */
#include "dwarf/entries.h"

/* Whether the expression can be written for `address`. Lowers `until` to where it must be written anew. */
static bool holds_at(const struct walker *w, const struct needs *needs, u64 address, u64 *until)
{
    const struct whereabouts *found = w->r->whereabouts;
    bool holds = !needs->frame || where_is(found, FRAME_REG, address, until) == FRAME_REG;
    for_each_reg(reg, needs->regs)
        holds = holds && can_rename(w->r->prog->arch, reg, where_is(found, reg, address, until));
    for_each_reg(reg, needs->frame_base ? w->scope.frame_base : NO_REGS)
        holds = holds && where_is(found, reg, address, until) == reg;
    return holds;
}

/* For the ranges in the rewriter's scratch list. */
static void add_locations(struct walker *w, struct list_writer *list, const struct part *from, struct reader expression,
                          const struct needs *needs)
{
    struct rewriter *r = w->r;
    tidy_ranges(&r->ranges);
    for_each(range, &r->ranges)
        for (u64 start = range->start, end; start < range->end; start = end) {
            end = range->end;
            if (!holds_at(w, needs, start, &end))
                continue;
            add_to_list(r, list, (struct range){ start, end }, expression.end - expression.at);
            copy_expression(r, list->part, from, expression, start);
        }
}

void rewrite_location_list(struct walker *w, Dwarf_Attribute *attribute)
{
    struct rewriter *r = w->r;
    struct list_writer out = new_list(r, true);
    for (struct list_reader in = open_list(r, attribute, true); !w->scope.is_gone && next_in_list(r, &in);) {
        struct needs needs;
        if (!study_expression(r, in.expression, &needs))
            continue;
        r->ranges.count = 0;
        map_state(r->map, in.range, needs.memory, &r->ranges);
        add_locations(w, &out, in.part, in.expression, &needs);
    }
    end_list(r, &out, attribute->code);
}

/* Turns a location that held in all its scope into a list of the ranges where it still does. */
static void narrow_location(struct walker *w, struct reader expression, const struct needs *needs)
{
    struct rewriter *r = w->r;
    struct list_writer out = new_list(r, true);
    r->ranges.count = 0;
    for (u32 i = w->scope.first_input; i < w->scope.end_input; i++)
        map_state(r->map, w->inputs.at[i], false, &r->ranges); /* A variable's only home is right when written. */
    add_locations(w, &out, r->unit.part, expression, needs);
    end_list(r, &out, DW_AT_location);
}

static bool have_same_places(const struct walker *w, regset regs, u64 address, u64 other)
{
    u64 until = 0;
    for_each_reg(reg, regs)
        if (where_is(w->r->whereabouts, reg, address, &until) != where_is(w->r->whereabouts, reg, other, &until))
            return false;
    return true;
}

static bool holds_throughout(const struct walker *w, const struct needs *needs)
{
    if (!needs->frame && !any_reg(needs->regs))
        return true;
    for (u32 i = w->scope.first_output; i < w->scope.end_output; i++) {
        struct range range = w->outputs.at[i];
        u64 until = range.end;
        if (!holds_at(w, needs, range.start, &until) || until < range.end ||
            !have_same_places(w, needs->regs, range.start, w->outputs.at[w->scope.first_output].start))
            return false;
    }
    return true;
}

void rewrite_expression(struct walker *w, Dwarf_Attribute *attribute)
{
    struct rewriter *r = w->r;
    struct reader expression = contents_of(r, attribute);
    struct needs needs;
    if (!study_expression(r, expression, &needs))
        return;

    /* These say how the frame is found, and how an argument is passed. They stay as they are. */
    bool is_convention = attribute->code == DW_AT_frame_base ||
                         (attribute->code == DW_AT_location &&
                          (w->tag == DW_TAG_call_site_parameter || w->tag == DW_TAG_GNU_call_site_parameter));
    if (attribute->code == DW_AT_frame_base)
        w->scope.frame_base = needs.regs;
    if (!is_convention && !holds_throughout(w, &needs)) {
        if (attribute->code == DW_AT_location)
            narrow_location(w, expression, &needs);
        return;
    }
    bool has_code = w->scope.first_output < w->scope.end_output;
    declare(r, attribute->code, attribute->form);
    write_bytes(&r->unit.part->out, attribute->valp, expression.at - attribute->valp);
    copy_expression(r, r->unit.part, r->unit.part, expression,
                    has_code && !is_convention ? w->outputs.at[w->scope.first_output].start : 0);
}
