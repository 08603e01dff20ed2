#include "analysis/effects.h"
#include "ir/unwind.h"
#include "passes/fold/fold.h"
#include "support/bitset.h"

enum meaning { MEANS_ITSELF, MEANS_OWN_BLOCK, MEANS_OTHER_BLOCK, MEANS_TABLE, MEANS_OWN_TABLE };

struct shaper new_shaper(const struct program *prog, const u64 *followed)
{
    struct shaper s = { prog, followed, allocate(prog->blocks.count, sizeof(u32)),
                        .handler_ids = allocate(prog->handler_tables.count, sizeof(u32)) };
    extend(&s.table_uses, prog->places.entries.count + 1);
    for_each_function(function, prog) {
        u32 position = 0;
        for_each_block(block, function)
            s.positions[block->id] = position++;
    }
    return s;
}

void free_shaper(struct shaper *s)
{
    free(s->positions);
    free(s->handler_ids);
    free_interner(&s->handlers);
    free(s->table_uses.at);
    free(s->words.at);
    free(s->edges.at);
}

static void add(struct shaper *s, u32 word)
{
    push(&s->words, word);
}

/* Where control goes, or what is read, matters; the address itself only if the program can see it. */
static void add_target(struct shaper *s, target to, bool is_branch)
{
    const struct block *block = block_holding(s->prog, to);
    const struct place *place = target_place(s->prog, to);
    bool is_followed =
        block && (s->followed ? test_bit(s->followed, block->function->id) : block->function == s->function);
    if (!is_followed || (block->escapes && !is_branch)) {
        add(s, MEANS_ITSELF);
        add(s, to);
        return;
    }
    bool is_own = block->function == s->function && (block != s->function->first || !is_branch || !s->followed);
    add(s, is_own ? MEANS_OWN_BLOCK : MEANS_OTHER_BLOCK);
    add(s, s->positions[block->id]);
    add(s, place ? place->offset : 0);
    if (!is_own)
        push(&s->edges, (struct labelled_edge){ s->function->id, s->edge_count++, block->function->id });
}

/* The id of the place in data at which a table lies, or 0. */
static u32 place_of_table(const struct program *prog, const struct jump_table *table)
{
    return table->width && !table->at.block ? find_interned(&prog->places, &table->at, sizeof table->at) : 0;
}

static void add_table(struct shaper *s, const struct jump_table *table)
{
    add(s, MEANS_TABLE);
    add(s, table->width | table->shift << 8 | table->is_signed << 16);
    add(s, table->targets.count);
    add_target(s, table->at.block, false);
    add_target(s, table->base == make_target(TARGET_PLACE, place_of_table(s->prog, table)) ? 0 : table->base, false);
    for_each(to, &table->targets)
        add_target(s, *to, true);
}

static u32 handler_id(struct shaper *s, u32 index)
{
    const struct handler_table *table = &s->prog->handler_tables.at[index];
    if (index && !s->handler_ids[index]) {
        struct buffer key = {};
        u32 head[] = { table->personality, table->is_indirect,        table->is_opaque,    table->opaque_lsda,
                       table->has_types,   table->types_are_indirect, table->actions_size, table->specifications_size };
        write_bytes(&key, head, sizeof head);
        write_bytes(&key, table->actions, table->actions_size);
        write_bytes(&key, table->specifications, table->specifications_size);
        write_bytes(&key, table->types.at, table->types.count * sizeof(target));
        s->handler_ids[index] = intern(&s->handlers, key.at, key.count);
        free(key.at);
    }
    return s->handler_ids[index];
}

static void add_region(struct shaper *s, const struct region *region)
{
    add(s, handler_id(s, region->table));
    add(s, region->action << 1 | region->is_listed);
    add_target(s, region->pad, true);
}

/* For the place of a jump table: its number in the function, and how many instructions finish its address. If just one
 * does, that one serves the jump, and does not mean the end of whatever lies before the table. */
enum { ONE_TABLE = 4, MANY_USES = 2 };

static void count_table_uses(struct shaper *s, bool are_forgotten)
{
    const struct program *prog = s->prog;
    u32 number = 0, *uses = s->table_uses.at;
    for_each_block(block, s->function) {
        const struct jump_table *table = table_of(prog, block);
        if (table && place_of_table(prog, table))
            uses[place_of_table(prog, table)] = are_forgotten ? 0 : (number += ONE_TABLE);
    }
    for (const struct block *block = s->function->first; block && number; block = block->next)
        for_each_insn(insn, block) {
            u32 id = kind_of(insn->target) == TARGET_PLACE ? id_of(insn->target) : 0;
            if (uses[id] && uses[id] % ONE_TABLE < MANY_USES)
                uses[id] += field_of(prog->arch, form_of(prog, insn)->field)->part < PART_HIGH;
        }
}

/* A fragment, which is one block, may do what no function called through a pointer does. */
static bool can_call_indirectly(const struct program *prog, const struct form *call, const struct block *callee)
{
    return prog->arch->call_through && !prog->guards_branches && !(call->flags & FORM_CONDITIONAL) && callee &&
           !callee->returns_twice &&
           (callee->function->kind == FUNCTION_PLT || (callee == callee->function->first && callee->next &&
                                                       !callee->function->rigid && !is_generated(callee->function)));
}

u32 hole_length(const struct program *prog, const struct block *block, const struct insn *insn)
{
    const struct form *form = form_of(prog, insn);
    const struct field *field = field_of(prog->arch, form->field);
    if (form->kind == INSN_CALL)
        return can_call_indirectly(prog, form, target_block(prog, insn->target));
    regset base = field->origin == FROM_ANCHOR ? ~prog->arch->semantics->general : NO_REGS;
    if (any_reg(form->reads & ~base) || form->dest == NO_REG || !same_regs(form->writes, reg_bit(form->dest)) ||
        !is_pure(prog->arch, form) || field->is_slice)
        return 0;
    if (field->part == PART_WHOLE)
        return 1;
    const struct form *low = insn == last_insn(block) ? form : form_of(prog, insn + 1);
    bool is_pair = field_of(prog->arch, low->field)->part == PART_LOW && is_pure(prog->arch, low) &&
                   same_regs(low->reads, form->writes) && same_regs(low->writes, form->writes);
    return low != form && is_pair && insn[1].target == insn->target && insn[1].row == insn->row ? 2 : 0;
}

static void add_insn(struct shaper *s, const struct insn *insn, u32 previous_region, bool is_blank)
{
    const struct program *prog = s->prog;
    const struct form *form = form_of(prog, insn);
    bool is_new_region = insn->region != previous_region;
    add(s, is_blank ? UINT32_MAX - (form->kind << 8 | form->dest) : insn->form);
    add(s, insn->row << 2 | is_new_region << 1 | (insn->target && !is_blank));
    if (is_new_region)
        add_region(s, &prog->regions.at[insn->region]);
    if (is_blank)
        return;

    u32 table_use = kind_of(insn->target) == TARGET_PLACE ? s->table_uses.at[id_of(insn->target)] : 0;
    if (table_use % ONE_TABLE == 1) {
        add(s, MEANS_OWN_TABLE);
        add(s, table_use);
    } else if (target_table(prog, insn->target)) {
        add_table(s, target_table(prog, insn->target));
    } else if (insn->target) {
        add_target(s, insn->target, form->kind == INSN_CALL || form->kind == INSN_JUMP);
    }
}

void write_shape(struct shaper *s, const struct function *function)
{
    s->function = function;
    s->words.count = s->edge_count = 0;
    count_table_uses(s, false);
    add(s, function->section->index << 2 | function->kind);
    u32 region = 0;
    for_each_block(block, function) {
        add(s, block->count << 2 | block->is_data << 1 | block->is_dead_end);
        if (block->is_data)
            add(s, block->alignment);
        for_each_insn(insn, block) {
            u32 length = s->followed ? 0 : hole_length(s->prog, block, insn);
            add_insn(s, insn, region, length);
            region = insn->region;
            if (length)
                add(s, length);
            insn += length > 1;
        }
    }
    count_table_uses(s, true);
}
