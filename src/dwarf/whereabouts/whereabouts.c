/* Compares the two versions at each instruction, and lists for each register the addresses at which its value moves. */
#include "arch.h"
#include "dwarf/whereabouts/parts.h"
#include "ir/history.h"
#include "semantics.h"

struct move {
    u64 address : 56;
    u64 to : 8;
};

/* In order of address. A value is in its own register before the first. */
struct whereabouts {
    vec(struct move) moves[FRAME_REG + 1];
};

struct lister {
    struct comparison c;
    struct whereabouts *found;
    struct cursor input, output;
    regset nameable; /* By the debug information. */
    regset found_now;
    u8 now[FRAME_REG + 1];
};

static void set(struct lister *l, unsigned reg, unsigned to, u64 address)
{
    if (l->now[reg] == to)
        return;
    __auto_type moves = &l->found->moves[reg];
    l->now[reg] = to;
    l->found_now = to == NO_REG ? l->found_now & ~reg_bit(reg) : l->found_now | reg_bit(reg);
    if (moves->count && last_of(moves).address == address)
        moves->count--;
    if ((moves->count ? last_of(moves).to : reg) != to)
        push(moves, (struct move){ address, to });
}

static void lose(struct lister *l, regset regs, u64 address)
{
    regs &= l->found_now;
    for_each_reg(reg, regs)
        set(l, reg, NO_REG, address);
}

static bool is_named(const struct holdings *h, unsigned reg, u32 name)
{
    return has_reg(h->known, reg) && h->names[reg] == name;
}

/* The registers of the input that have the same value in both. */
static regset agreeing(const struct arch *arch, const struct holdings *a, const struct holdings *b, regset among)
{
    regset both = a->known & b->known & among, same = both;
    for_each_reg(reg, both)
        if (a->names[reg] != b->names[reg])
            same &= ~reg_bit(reg);
    return same & ~reg_bit(a->stack_offset != b->stack_offset ? arch->stack_pointer : NO_REG) &
           ~reg_bit(a->frame_offset != b->frame_offset ? arch->semantics->frame_pointer : NO_REG);
}

static void compare(struct lister *l, const struct function *function, u64 address, bool continues)
{
    const struct arch *arch = l->c.prog->arch;
    const struct holdings *in = &l->input.now, *out = &l->output.now;
    unsigned sp = arch->stack_pointer, fp = arch->semantics->frame_pointer;
    regset same = agreeing(arch, in, out, l->nameable), disturbed = same & function->disturbed;
    for_each_reg(reg, disturbed)
        if (in->names[reg] == NAME_SEVERAL)
            same &= ~reg_bit(reg);

    /* A frame pointer that is set early spoils nothing: until then, the input's could describe no variable. */
    if (is_named(in, fp, NAME_ON_ENTRY) && is_named(out, fp, NAME_STACK))
        same |= reg_bit(fp);
    lose(l, ~same, address);
    for_each_reg(reg, same)
        set(l, reg, out->where[reg], address);

    bool lacks_frame =
        is_named(in, sp, NAME_STACK) && is_named(out, sp, NAME_STACK) && in->stack_offset && !out->stack_offset;
    if (!continues)
        set(l, FRAME_REG, lacks_frame ? NO_REG : FRAME_REG, address);
}

/* A debugger looks for a caller's variables at the last byte of the call. */
static void enter_call(struct lister *l, const struct point *point, u64 last_byte)
{
    const struct version *v = &l->c.output;
    bool ends_node = point == &last_of(&v->points) || point[1].node != point->node;
    u32 end = ends_node ? v->nodes.at[point->node + 1] : point[1].effect;
    regset written = NO_REGS;
    for (const struct effect *e = v->effects.at + point->effect; e < v->effects.at + end; e++)
        if (e->kind != EFFECT_EDGE && e->kind != EFFECT_ADD)
            written |= e->kind == EFFECT_SPOIL ? e->regs : reg_bit(e->to);
    regset found = l->found_now;
    for_each_reg(reg, found)
        if (has_reg(written, l->now[reg]))
            set(l, reg, NO_REG, last_byte);
}

static void list_insn(struct lister *l, const struct function *function, const struct point *point, u64 address)
{
    const struct program *prog = l->c.prog;
    const struct form *form = &prog->forms.at[point->form];
    const struct replaced *replaced = replaced_by(prog, point->origin);
    const struct point *old = input_point(&l->c, replaced ? replaced->start : point->origin);
    if (!old || !l->c.input.starts.at[old->node].is_reached || !l->c.output.starts.at[point->node].is_reached) {
        lose(l, ~reg_bit(prog->arch->stack_pointer) & ~reg_bit(prog->arch->semantics->frame_pointer), address);
        return;
    }
    move_cursor(&l->input, old->node, old->effect);
    move_cursor(&l->output, point->node, point->effect);
    compare(l, function, address, point > l->c.output.points.at && point[-1].origin == point->origin);
    if (is_call(form))
        enter_call(l, point, address + form->size - 1);
}

static void list_function(struct lister *l, const struct function *function)
{
    const struct arch *arch = l->c.prog->arch;
    find_effects(&l->c, function);
    solve_holdings(arch, &l->c.input);
    solve_holdings(arch, &l->c.output);
    l->input.is_placed = l->output.is_placed = false;

    const struct point *point = l->c.output.points.at;
    u64 address = 0;
    for (const struct block *block = function->first; block; block = next_in_whole(block)) {
        address = block->address;
        for_each_insn(insn, block) {
            list_insn(l, block->function, point++, address);
            address += form_of(l->c.prog, insn)->size;
        }
    }
    set(l, FRAME_REG, FRAME_REG, address);
}

static void list_unchanged(struct lister *l, const struct function *function)
{
    for_each_reg(reg, l->nameable)
        set(l, reg, reg, function->first->address);
}

static void free_version(struct version *v)
{
    free(v->effects.at);
    free(v->nodes.at);
    free(v->points.at);
    free(v->starts.at);
    free(v->queue.at);
}

struct whereabouts *find_whereabouts(const struct program *prog, struct sketches *input)
{
    struct lister l = { { prog, input, new_sketches(prog), .liveness = compute_liveness(prog) },
                        .found = allocate(1, sizeof *l.found) };
    l.input = (struct cursor){ prog->arch, .version = &l.c.input };
    l.output = (struct cursor){ prog->arch, .version = &l.c.output };
    for (unsigned reg = 0; reg <= FRAME_REG; reg++) {
        l.now[reg] = reg;
        l.found_now = l.nameable |= reg_bit(prog->arch->column_register(reg));
    }
    for_each_function(function, prog) {
        bool is_sketched = function->id < input->ends.count && input->ends.at[function->id];
        if (is_sketched)
            list_function(&l, function);
        else if (function->kind != FUNCTION_BODY && !is_shared(function))
            list_unchanged(&l, function);
    }
    free_version(&l.c.input);
    free_version(&l.c.output);
    free(l.c.live.at);
    free_liveness(l.c.liveness);
    free_sketches(l.c.output_sketches);
    free_sketches(input);
    return l.found;
}

void free_whereabouts(struct whereabouts *found)
{
    for (unsigned reg = 0; reg <= FRAME_REG; reg++)
        free(found->moves[reg].at);
    free(found);
}

unsigned where_is(const struct whereabouts *found, unsigned reg, u64 address, u64 *until)
{
    const struct move *moves = found->moves[reg].at;
    u32 low = 0, high = found->moves[reg].count;
    while (low < high) {
        u32 middle = (low + high) / 2;
        if (moves[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < found->moves[reg].count)
        *until = MIN(*until, (u64)moves[low].address);
    return low ? moves[low - 1].to : reg;
}
