#include "arch.h"
#include "ir/unwind.h"

static size_t row_size(const struct row *row)
{
    return offsetof(struct row, rules) + row->rule_count * sizeof *row->rules;
}

void copy_row(struct row *to, const struct row *from)
{
    memcpy(to, from, row_size(from));
}

struct rule rule_of(const struct row *row, u32 column)
{
    for (u32 i = 0; i < row->rule_count; i++)
        if (row->rules[i].column == column)
            return row->rules[i];
    return (struct rule){ column, RULE_SAME, 0 };
}

bool set_rule(struct row *row, u32 column, enum rule_kind kind, i64 value)
{
    u32 i = 0;
    while (i < row->rule_count && row->rules[i].column < column)
        i++;
    u32 removed = i < row->rule_count && row->rules[i].column == column, added = kind != RULE_SAME;
    if (row->rule_count + added - removed > MAX_RULES)
        return false;
    memmove(row->rules + i + added, row->rules + i + removed, (row->rule_count - i - removed) * sizeof *row->rules);
    row->rule_count += added - removed;
    if (added)
        row->rules[i] = (struct rule){ column, kind, value };
    return true;
}

static regset needs_of(const struct arch *arch, const struct row *row)
{
    if (row->cfa_expression)
        return ALL_REGS;
    regset unsaved = arch->preserved | reg_bit(arch->column_register(row->return_column));
    regset named = reg_bit(arch->column_register(row->cfa_column));
    for (const struct rule *rule = row->rules; rule < row->rules + row->rule_count; rule++) {
        if (rule->kind == RULE_EXPRESSION || rule->kind == RULE_VAL_EXPRESSION)
            return ALL_REGS;
        if (rule->kind == RULE_REGISTER)
            named |= reg_bit(arch->column_register(rule->value));
        unsaved &= ~reg_bit(arch->column_register(rule->column));
    }
    return unsaved | named;
}

static void widen_rows(void *context, u32 limit)
{
    struct program *prog = context;
    reserve(&prog->row_needs, limit);
}

u32 intern_row(struct program *prog, const struct row *row)
{
    u32 id = find_interned(&prog->rows, row, row_size(row));
    if (id)
        return id;
    u32 next = begin_adding(&prog->rows, widen_rows, prog);
    prog->row_needs.at[next] = needs_of(prog->arch, row);
    id = intern(&prog->rows, row, row_size(row));
    prog->row_needs.count = prog->rows.entries.count + 1;
    end_adding();
    return id;
}

u32 entry_row(struct program *prog)
{
    return intern_row(prog, prog->arch->entry_row);
}
