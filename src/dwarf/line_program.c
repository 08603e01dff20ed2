#include "dwarf/line_program.h"

static struct line_row first_row(const struct line_style *style)
{
    return (struct line_row){ .file = 1, .line = 1, .flags = style->default_flags };
}

/* Returns the program. */
static struct reader read_header(struct line_table *table, struct reader section)
{
    struct reader in = table->header = read_contribution(&section, &table->offset_size);
    u64 version = read_uint(&in, 2);
    skip_bytes(&in, version >= 5 ? 2 : 0);
    u64 size = read_uint(&in, table->offset_size);
    struct reader program = in;
    skip_bytes(&program, size);
    table->header.end = program.at;

    struct line_style *style = &table->style;
    style->unit = read_uint(&in, 1);
    skip_bytes(&in, version >= 4);
    style->default_flags = read_uint(&in, 1) ? LINE_STATEMENT : 0;
    style->line_base = (int)sign_extend(read_uint(&in, 1), 8);
    style->line_range = (int)read_uint(&in, 1);
    style->opcode_base = (int)read_uint(&in, 1);
    style->operand_counts = skip_bytes(&in, style->opcode_base - 1);
    if (in.failed || program.failed || version < 2 || version > 5 || !style->unit || !style->line_range ||
        style->opcode_base <= DW_LNS_fixed_advance_pc)
        bad_dwarf("a line table has an unknown header");
    return program;
}

static void add_row(struct line_table *table, struct line_row *row)
{
    push(&table->rows, *row);
    row->flags &= LINE_STATEMENT;
    row->discriminator = 0;
}

static void run_extended(struct line_table *table, struct reader *in, struct line_row *row)
{
    u64 size = read_uleb(in);
    struct reader operands = *in;
    skip_bytes(in, size);
    u8 opcode = read_uint(&operands, 1);
    if (opcode == DW_LNE_set_address)
        row->address = read_uint(&operands, ADDRESS_SIZE);
    if (opcode == DW_LNE_set_discriminator)
        row->discriminator = read_uleb(&operands);
    if (opcode != DW_LNE_end_sequence)
        return;
    u32 first = table->sequences.count ? last_of(&table->sequences).end : 0;
    if (first < table->rows.count)
        push(&table->sequences,
             (struct sequence){ first, table->rows.count, { table->rows.at[first].address, row->address } });
    *row = first_row(&table->style);
}

static void run_standard(struct line_table *table, struct reader *in, struct line_row *row, u8 opcode)
{
    const struct line_style *style = &table->style;
    switch (opcode) {
    case DW_LNS_copy:
        add_row(table, row);
        break;
    case DW_LNS_advance_pc:
        row->address += read_uleb(in) * style->unit;
        break;
    case DW_LNS_advance_line:
        row->line += (u32)read_sleb(in);
        break;
    case DW_LNS_set_file:
        row->file = read_uleb(in);
        break;
    case DW_LNS_set_column:
        row->column = read_uleb(in);
        break;
    case DW_LNS_negate_stmt:
        row->flags ^= LINE_STATEMENT;
        break;
    case DW_LNS_set_basic_block:
        row->flags |= LINE_BLOCK;
        break;
    case DW_LNS_const_add_pc:
        row->address += (u64)((UINT8_MAX - style->opcode_base) / style->line_range) * style->unit;
        break;
    case DW_LNS_fixed_advance_pc:
        row->address += read_uint(in, 2);
        break;
    case DW_LNS_set_prologue_end:
        row->flags |= LINE_PROLOGUE_END;
        break;
    case DW_LNS_set_epilogue_begin:
        row->flags |= LINE_EPILOGUE;
        break;
    default:
        for (int i = 0; i < style->operand_counts[opcode - 1]; i++)
            read_uleb(in);
    }
}

void read_line_table(struct line_table *table, struct reader section)
{
    struct reader in = read_header(table, section);
    const struct line_style *style = &table->style;
    struct line_row row = first_row(style);
    while (in.at < in.end) {
        int opcode = (int)read_uint(&in, 1), special = opcode - style->opcode_base;
        if (special >= 0) {
            row.address += (u64)(special / style->line_range) * style->unit;
            row.line += style->line_base + special % style->line_range;
            add_row(table, &row);
        } else if (opcode) {
            run_standard(table, &in, &row, opcode);
        } else {
            run_extended(table, &in, &row);
        }
    }
    if (in.failed)
        bad_dwarf("a line table has no end");
}

static struct buffer *output(const struct line_writer *w)
{
    return &w->r->parts[DEBUG_LINE].out;
}

static void write_op(struct line_writer *w, u8 opcode, u64 operand)
{
    push(output(w), opcode);
    write_uleb(output(w), operand);
}

/* Returns the units that are still to be advanced. */
static u64 approach(struct line_writer *w, u64 address)
{
    u64 distance = address - w->last.address;
    if (w->in_sequence && distance % w->style.unit == 0)
        return distance / w->style.unit;
    write_bytes(output(w), (u8[]){ 0, 1 + ADDRESS_SIZE, DW_LNE_set_address }, 3);
    put_address(w->r, &w->r->parts[DEBUG_LINE], address);
    return 0;
}

static void write_details(struct line_writer *w, const struct line_row *row)
{
    struct buffer *out = output(w);
    if (row->file != w->last.file)
        write_op(w, DW_LNS_set_file, row->file);
    if (row->column != w->last.column)
        write_op(w, DW_LNS_set_column, row->column);
    if (row->discriminator) {
        write_bytes(out, (u8[]){ 0, 0 }, 2);
        u32 start = out->count;
        write_op(w, DW_LNE_set_discriminator, row->discriminator);
        out->at[start - 1] = out->count - start;
    }
    if ((row->flags ^ w->last.flags) & LINE_STATEMENT)
        push(out, DW_LNS_negate_stmt);
    if (row->flags & LINE_BLOCK)
        push(out, DW_LNS_set_basic_block);
    if (row->flags & LINE_PROLOGUE_END)
        push(out, DW_LNS_set_prologue_end);
    if (row->flags & LINE_EPILOGUE)
        push(out, DW_LNS_set_epilogue_begin);
}

/* Returns 0 if no one opcode does it. */
static u8 special_opcode(const struct line_style *style, u64 units, i64 lines)
{
    if (lines < style->line_base || lines >= style->line_base + style->line_range || units > UINT8_MAX)
        return 0;
    u64 opcode = style->opcode_base + units * style->line_range + (lines - style->line_base);
    return opcode <= UINT8_MAX ? opcode : 0;
}

void write_line_row(struct line_writer *w, struct line_row row)
{
    if (!w->in_sequence)
        w->last = first_row(&w->style);
    u64 units = approach(w, row.address);
    i64 lines = (i64)row.line - w->last.line;
    write_details(w, &row);
    if (lines && !special_opcode(&w->style, 0, lines)) {
        push(output(w), DW_LNS_advance_line);
        write_sleb(output(w), lines);
        lines = 0;
    }
    if (units && !special_opcode(&w->style, units, lines)) {
        write_op(w, DW_LNS_advance_pc, units);
        units = 0;
    }
    u8 opcode = special_opcode(&w->style, units, lines);
    push(output(w), opcode ? opcode : DW_LNS_copy);
    w->last = row;
    w->in_sequence = true;
}

void end_sequence(struct line_writer *w, u64 address)
{
    if (!w->in_sequence)
        return;
    u64 units = approach(w, address);
    if (units)
        write_op(w, DW_LNS_advance_pc, units);
    write_bytes(output(w), (u8[]){ 0, 1, DW_LNE_end_sequence }, 3);
    w->in_sequence = false;
}
