/* Gives each instruction the line of its origin.
 *
 * A breakpoint needs the row that begins a statement, and the instruction that had that row may be gone. The row
 * then goes to the call that replaced the instruction, or to the next instruction of the statement. At each address,
 * the last row is the instruction's own. */
#include "dwarf/line_program.h"

/* A statement that began this near, on an instruction that was deleted, begins here instead. */
enum { NEARBY = 8 };

/* The part of a span that one sequence describes. */
struct stretch {
    struct range code;
    const struct span *span;
    const struct line_row *first, *end;
    bool is_followed; /* By more of its function. */
};

struct liner {
    const struct address_map *map;
    struct line_writer out;
    const struct function *function;
    bool owes_prologue_end; /* To the next statement. */
};

/* The first row at or after an input address. */
static const struct line_row *row_from(const struct stretch *stretch, u64 address)
{
    return stretch->first + count_while(i, stretch->end - stretch->first, stretch->first[i].address < address);
}

static const struct line_row *row_at(const struct stretch *stretch, u64 address)
{
    return MAX(row_from(stretch, address + 1), stretch->first + 1) - 1;
}

static bool same_line(const struct line_row *a, const struct line_row *b)
{
    return a->line == b->line && a->file == b->file;
}

static void put_row(struct liner *l, struct line_row row, u64 address, u8 flags)
{
    row.address = address;
    row.flags = flags;
    if (l->owes_prologue_end && (flags & LINE_STATEMENT)) {
        row.flags |= LINE_PROLOGUE_END;
        l->owes_prologue_end = false;
    }
    write_line_row(&l->out, row);
}

static bool is_in_force(const struct liner *l, const struct line_row *row)
{
    const struct line_row *last = &l->out.last;
    return l->out.in_sequence && same_line(last, row) && last->column == row->column &&
           last->discriminator == row->discriminator;
}

static bool lost_its_insn(const struct liner *l, const struct line_row *row, const struct line_row *own, u64 origin)
{
    if (same_line(row, own))
        return !map_insn(l->map, row->address);
    return origin - row->address <= NEARBY && !first_span(l->map, (struct range){ row->address, row->address + 1 });
}

/* Writes the rows that have lost their instruction just before `origin`. Returns whether there were any. */
static bool adopt_rows(struct liner *l, const struct stretch *stretch, u64 origin)
{
    const struct line_row *own = row_at(stretch, origin), *end = row_from(stretch, origin), *row = end;
    while (row > stretch->first && lost_its_insn(l, row - 1, own, origin))
        row--;
    bool any = false;
    for (; row < end; row++) {
        u8 flags = row->flags & (LINE_STATEMENT | LINE_PROLOGUE_END);
        bool has_begun = l->out.in_sequence && same_line(&l->out.last, row) && (l->out.last.flags & LINE_STATEMENT);
        if (flags && !has_begun) {
            put_row(l, *row, stretch->code.start, flags);
            any = true;
        }
    }
    return any;
}

static void write_moved(struct liner *l, const struct stretch *stretch)
{
    u64 shift = stretch->span->address - stretch->span->input.start, start = stretch->code.start - shift;
    bool has_adopted = adopt_rows(l, stretch, start);
    const struct line_row *own = row_at(stretch, start);
    if (own->address < start && !is_in_force(l, own))
        put_row(l, *own, stretch->code.start, has_adopted || !l->out.in_sequence ? LINE_STATEMENT : 0);
    for (const struct line_row *row = row_from(stretch, start);
         row < stretch->end && row->address + shift < stretch->code.end; row++)
        put_row(l, *row, row->address + shift, row->flags);
}

/* Unoptimized code stores its arguments in the function's first row, and debuggers stop at the second. */
static bool stores_arguments(const struct liner *l, const struct stretch *stretch, const struct stand_in *stand_in)
{
    const struct line_row *row = row_at(stretch, stand_in->origin);
    bool is_alone = row == stretch->first || row[-1].address != row->address;
    return stand_in->stores && is_alone && map_address(l->map, row->address) == l->function->first->address &&
           stretch->is_followed;
}

static bool belongs_elsewhere(const struct liner *l, const struct line_row *row, u64 address)
{
    u64 owner = map_insn(l->map, row->address);
    return owner && owner != address;
}

static void write_stand_in(struct liner *l, const struct stretch *stretch, const struct stand_in *stand_in)
{
    u64 address = stretch->code.start;
    struct range input = stretch->span->input;
    bool is_early = stores_arguments(l, stretch, stand_in);
    bool begins_statement = adopt_rows(l, stretch, input.start) || !l->out.in_sequence;
    const struct line_row *own = row_at(stretch, is_early ? stand_in->origin : stand_in->site);
    u8 own_flags = 0;
    for (const struct line_row *row = row_from(stretch, input.start); row < stretch->end && row->address < input.end;
         row++) {
        if (row->address != stand_in->origin && (is_early || belongs_elsewhere(l, row, address)))
            continue;
        own_flags |= row->flags & LINE_PROLOGUE_END;
        begins_statement |= row->flags & LINE_STATEMENT;
        if ((row->flags & LINE_STATEMENT) && row != own)
            put_row(l, *row, address, LINE_STATEMENT);
    }

    /* Of the rows at one address, GDB prefers a statement to the last. */
    if (begins_statement || own_flags || !is_in_force(l, own))
        put_row(l, *own, address, own_flags | (begins_statement ? LINE_STATEMENT : 0));

    /* A debugger can no longer tell from the instructions where this prologue ends. */
    l->owes_prologue_end |= is_early && l->out.style.opcode_base > DW_LNS_set_prologue_end;
}

static void write_stretch(struct liner *l, const struct stretch *stretch)
{
    const struct stand_in *stand_in = stand_in_of(l->map, stretch->span);
    if (l->function != stretch->span->function)
        l->owes_prologue_end = false;
    l->function = stretch->span->function;
    if (!stand_in)
        write_moved(l, stretch);
    else if (stand_in->has_no_line)
        put_row(l, (struct line_row){ .file = row_at(stretch, stand_in->site)->file }, stretch->code.start, 0);
    else if (!stand_in->continues || !l->out.in_sequence)
        write_stand_in(l, stretch, stand_in);
}

static int compare_stretches(const void *a, const void *b)
{
    const struct stretch *x = a, *y = b;
    return x->code.start != y->code.start ? COMPARE(x->code.start, y->code.start) : COMPARE(x->first, y->first);
}

static void write_sequences(struct rewriter *r, const struct line_table *table)
{
    vec(struct stretch) stretches = {};
    for_each(sequence, &table->sequences) {
        if (!is_live_code(r, sequence->code.start))
            continue;
        for_each_span(span, r->map, sequence->code) {
            struct range code = span_share(r->map, span, sequence->code);
            if (code.start < code.end)
                push(&stretches, (struct stretch){ code, span, table->rows.at + sequence->first,
                                                   table->rows.at + sequence->end, false });
        }
    }
    sort(&stretches, compare_stretches);

    struct liner l = { r->map, .out = { r, .style = table->style } };
    for_each(stretch, &stretches) {
        bool is_last = stretch == &last_of(&stretches) || stretch[1].code.start != stretch->code.end;
        stretch->is_followed = !is_last && stretch[1].span->function == stretch->span->function;
        write_stretch(&l, stretch);
        if (is_last)
            end_sequence(&l.out, stretch->code.end);
    }
    free(stretches.at);
}

u32 rewrite_line_table(struct rewriter *r, u64 offset)
{
    u32 id = intern(&r->line_ids, &offset, sizeof offset);
    if (id <= r->line_offsets.count)
        return r->line_offsets.at[id - 1];
    struct part *part = &r->parts[DEBUG_LINE];
    push(&r->line_offsets, part->out.count);

    struct line_table table = {};
    read_line_table(&table, read_from(part, offset));
    u32 body = begin_contribution(part, table.offset_size);
    copy_input(r, part, part, table.header.at, table.header.end - table.header.at);
    write_sequences(r, &table);
    end_contribution(part, body, table.offset_size);
    free(table.rows.at);
    free(table.sequences.at);
    return last_of(&r->line_offsets);
}

u32 write_blank_lines(struct rewriter *r, const char *file, const range_vec *ranges)
{
    static const u8 operand_counts[] = { 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1 };
    struct line_writer w = { r, .style = { 1, LINE_STATEMENT, 0, 1, sizeof operand_counts + 1, operand_counts } };
    struct part *part = &r->parts[DEBUG_LINE];
    struct buffer *out = &part->out;
    u32 start = out->count, body = begin_contribution(part, 4);
    write_uint(out, 2, 4); /* Version. */
    u32 header = begin_contribution(part, 4);
    write_bytes(out, (u8[]){ w.style.unit, 1, true, w.style.line_base, w.style.line_range, w.style.opcode_base }, 6);
    write_bytes(out, operand_counts, sizeof operand_counts);
    push(out, 0); /* No directories. */
    write_string(out, file);
    write_uint(out, 4, 0); /* Its directory, time and size; no more files. */
    end_contribution(part, header, 4);

    for_each(range, ranges) {
        write_line_row(&w, (struct line_row){ range->start, .file = 1, .flags = LINE_STATEMENT });
        end_sequence(&w, range->end);
    }
    end_contribution(part, body, 4);
    return start;
}
