/* Compares the two versions at each instruction, and lists for each register the addresses at which its value moves. */
#include "arch.h"
#include "dwarf/whereabouts/parts.h"
#include "ir/history.h"
#include "ir/slices.h"
#include "semantics.h"

struct move {
    u64 address : 56;
    u64 to : 8;
};

typedef vec(struct move) move_vec;

/* In order of address. A value is in its own register before the first. */
struct whereabouts {
    move_vec moves[FRAME_REG + 1];
};

/* Where a value is at the start of a slice, until the lists are joined. */
enum { AS_BEFORE = NO_REG - 1 };

struct lister {
    struct comparison c;
    struct whereabouts *found;
    struct cursor input, output;
    regset nameable; /* By the debug information. */
    regset found_now;
    u8 now[FRAME_REG + 1];
};

static void add_move(move_vec *moves, struct move move, unsigned at_first)
{
    if (moves->count && last_of(moves).address == move.address)
        moves->count--;
    if ((moves->count ? last_of(moves).to : at_first) != move.to)
        push(moves, move);
}

static void set(struct lister *l, unsigned reg, unsigned to, u64 address)
{
    if (l->now[reg] == to)
        return;
    l->now[reg] = to;
    l->found_now = to == NO_REG ? l->found_now & ~reg_bit(reg) : l->found_now | reg_bit(reg);
    add_move(&l->found->moves[reg], (struct move){ address, to }, AS_BEFORE);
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
    regset both = a->known & b->known & among, same = both, doubtful = both & may_differ(a, b);
    for_each_reg(reg, doubtful)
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
        enter_call(l, point, address + return_offset(prog->arch, form->size) - 1);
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
}

/* `model` has what all slices share, and its `found` has an element for each. */
static void list_slice(void *model, const struct slice *slice)
{
    struct lister l = *(const struct lister *)model;
    struct sketches output = *l.c.output_sketches;
    output.exits = (block_vec){};
    l.c.output_sketches = &output;
    l.found += slice->index;
    l.input = (struct cursor){ l.c.prog->arch, .version = &l.c.input };
    l.output = (struct cursor){ l.c.prog->arch, .version = &l.c.output };
    const u32_vec *ends = &l.c.input_sketches->ends;
    for_each_function_in(function, slice)
        if (function->id < ends->count && ends->at[function->id])
            list_function(&l, function);
        else if (function->kind != FUNCTION_BODY && !is_shared(function))
            list_unchanged(&l, function);
    free_version(&l.c.input);
    free_version(&l.c.output);
    free(l.c.live.at);
    free(output.marks.at);
    free(output.exits.at);
}

static struct whereabouts *join_slices(struct whereabouts *slices, u32 count)
{
    struct whereabouts *all = allocate(1, sizeof *all);
    for (const struct whereabouts *slice = slices; slice < slices + count; slice++)
        for (unsigned reg = 0; reg <= FRAME_REG; reg++) {
            for_each(move, &slice->moves[reg])
                add_move(&all->moves[reg], *move, reg);
            free(slice->moves[reg].at);
        }
    free(slices);
    return all;
}

struct whereabouts *find_whereabouts(const struct program *prog, struct sketches *input)
{
    struct liveness *liveness = compute_liveness(prog);
    struct lister model = { { prog, input, new_sketches(prog), .liveness = liveness },
                            .found = allocate(slice_limit(prog), sizeof *model.found) };
    for (unsigned reg = 0; reg <= FRAME_REG; reg++) {
        model.now[reg] = AS_BEFORE;
        model.found_now = model.nameable |= reg_bit(prog->arch->column_register(reg));
    }
    for_each_slice(prog, list_slice, &model);
    free_liveness(liveness);
    free_sketches(model.c.output_sketches);
    free_sketches(input);
    return join_slices(model.found, slice_limit(prog));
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
    u32 done = count_while(i, found->moves[reg].count, moves[i].address <= address);
    if (done < found->moves[reg].count)
        *until = MIN(*until, (u64)moves[done].address);
    return done ? moves[done - 1].to : reg;
}
