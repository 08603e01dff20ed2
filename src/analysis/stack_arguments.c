/* A callee may overwrite its stack arguments, so they are stored anew for each call, at the bottom of the frame. A call
 * therefore has none unless, since the call before, the stack was written where they could lie. That the last argument
 * registers were left alone proves less: nobody sets one that the callee is known to ignore. What an outliner made is
 * no function in that sense, so we look inside it. */
#include "analysis/stack_arguments.h"

#include "analysis/backward.h"
#include "analysis/private_code.h"
#include "arch.h"
#include "ir/slices.h"
#include "ir/unwind.h"
#include "semantics.h"
#include "support/bitset.h"

enum {
    FILLS_REGISTERS = 1,
    WRITES_STACK = 2,
    PASSES_ON_STACK = FILLS_REGISTERS | WRITES_STACK,

    /* Only in the summary of a block, which covers what runs from there until a function makes its frame. */
    USES_CALLERS_FRAME = 4,
    REACHES_FUNCTION = 8,

    /* A structure, or what __builtin_apply forwards, may be copied there by a call, to which its address is passed. */
    WRITES_BOTTOM = 16,
    TAKES_ADDRESS = 32,

    /* In a summary too, but they cover the whole function. */
    STORES_ARGUMENT = 64,
    LEAVES_BY_POINTER = 128,
};

struct stack_arguments {
    const struct program *prog;
    u8 *summaries, *prepared; /* By block. */
    u64 *may_load_setjmp;     /* By function. */
    vec(u8) ordinary;         /* By form: see ordinary_effect(). */
};

enum { IS_ORDINARY = 0x80 };

static bool is_frame_register(const struct arch *arch, unsigned reg)
{
    return reg == arch->stack_pointer || reg == arch->semantics->frame_pointer;
}

/* Most forms have nothing to do with the stack, and at most fill a register. Returns 0 for the others. */
static u8 ordinary_effect(const struct arch *arch, const struct form *form)
{
    if (has_reg(form->reads | form->writes, arch->stack_pointer) || is_frame_register(arch, form->base) ||
        is_call(form) || (form->flags & (FORM_SYSCALL | FORM_UNKNOWN)) || has_reg(form->reads, arch->link_register))
        return 0;
    return IS_ORDINARY | (any_reg(form->writes & arch->last_arguments) ? FILLS_REGISTERS : 0);
}

/* Returns false, adding nothing, unless the instruction is an ordinary one. */
static bool add_ordinary(const struct stack_arguments *s, const struct insn *insn, u8 *sum)
{
    u8 effect = insn->form < s->ordinary.count ? s->ordinary.at[insn->form] : 0;
    *sum |= effect & FILLS_REGISTERS;
    return effect;
}

/* Arguments lie below every saved register. */
static bool has_room_for_arguments(const struct program *prog, const struct insn *insn, i64 size)
{
    const struct row *row = insn->row ? row_of(prog, insn->row) : nullptr;
    if (!row || row->cfa_expression || row->cfa_column != prog->arch->entry_row->cfa_column)
        return true;
    for (const struct rule *rule = row->rules; rule < row->rules + row->rule_count; rule++)
        if (rule->kind == RULE_OFFSET && rule->value >= -row->cfa_offset && rule->value < size - row->cfa_offset)
            return false;
    return true;
}

/* For a store, or for an instruction that copies the stack pointer. */
static bool is_at_bottom(const struct program *prog, const struct insn *insn)
{
    const struct form *form = form_of(prog, insn);
    const struct arch *arch = prog->arch;
    if (form->base != arch->stack_pointer)
        return false;
    if (arch->first_stack_argument)
        return (form->flags & FORM_STORES) &&
               ((form->flags & FORM_INDEXED) || form->offset + form->width > arch->first_stack_argument);
    if (!(form->flags & FORM_STORES))
        return arch->stacks_structures && !form->offset;
    return form->step || has_room_for_arguments(prog, insn, 1);
}

/* Rows may lag behind a save, but not past a call. */
static bool are_described_soon(const struct program *prog, const struct block *block, const struct insn *insn,
                               regset regs)
{
    enum { LONGEST_LAG = 64 };
    const struct insn *end = insn + MIN(block->insns + block->count - insn, LONGEST_LAG);
    for (; insn < end; insn++) {
        if (!any_reg(regs & unwinder_needs(prog, insn)))
            return true;
        if (gist_of(prog, insn).is_call)
            break;
    }
    return false;
}

/* Whether a store keeps only what the caller had, for the caller's sake: a preserved register may also hold a global
 * variable, or an argument of another convention. The register that finds the frame is this function's own. */
static bool is_save(const struct program *prog, const struct block *block, const struct insn *insn)
{
    const struct arch *arch = prog->arch;
    const struct form *form = form_of(prog, insn);
    regset stored = form->reads & ~reg_bit(form->base);
    regset callers = (arch->preserved | reg_bit(arch->link_register)) & unwinder_needs(prog, insn);
    const struct row *row = insn->row ? row_of(prog, insn->row) : nullptr;
    if (row)
        callers &=
            ~reg_bit(row->cfa_expression ? arch->semantics->frame_pointer : arch->column_register(row->cfa_column));
    return any_reg(stored) && !any_reg(stored & ~callers) && !(form->flags & FORM_LOADS) &&
           are_described_soon(prog, block, insn, stored & ~reg_bit(arch->semantics->frame_pointer));
}

static preparation prepares(const struct program *prog, const struct block *block, const struct insn *insn)
{
    const struct arch *arch = prog->arch;
    const struct form *form = form_of(prog, insn);
    if (form->flags & FORM_UNKNOWN)
        return PASSES_ON_STACK | WRITES_BOTTOM;
    bool stores = (form->flags & FORM_STORES) && is_frame_register(arch, form->base) && !is_save(prog, block, insn);
    bool copies = has_reg(form->reads, arch->stack_pointer) && form->dest != NO_REG && !(form->flags & FORM_LOADS) &&
                  !is_frame_register(arch, form->dest);
    return (any_reg(form->writes & arch->last_arguments) ? FILLS_REGISTERS : 0) |
           (stores || copies ? WRITES_STACK : 0) |
           ((stores || copies) && is_at_bottom(prog, insn) ? WRITES_BOTTOM : 0) |
           (copies && (arch->stacks_structures || is_move(form)) ? TAKES_ADDRESS : 0);
}

/* For a call, or a jump that leaves what we see. */
static u8 summary_of(const struct stack_arguments *s, const struct insn *insn)
{
    u32 callee = branch_target_id(s->prog, insn);
    if (callee)
        return s->summaries[callee];
    return REACHES_FUNCTION | (reaches_private_code(s->prog, insn) ? USES_CALLERS_FRAME | FILLS_REGISTERS : 0);
}

/* `depth` is how far the stack pointer has come down. */
static bool uses_callers_frame(const struct arch *arch, const struct form *form, i64 *depth)
{
    bool is_access = (form->flags & (FORM_LOADS | FORM_STORES)) && form->base == arch->stack_pointer;
    bool is_sum = (form->flags & FORM_ADDS) && form->base == arch->stack_pointer;
    bool stores_link = (form->flags & FORM_STORES) && has_reg(form->reads, arch->link_register) && !is_access;
    if ((form->flags & (FORM_SYSCALL | FORM_UNKNOWN)) || (stores_link && !*depth))
        return true;
    if (!has_reg(form->reads | form->writes, arch->stack_pointer) || form->kind != INSN_PLAIN ||
        (form->flags & FORM_SIGNS_RETURN))
        return false;
    i64 end = form->offset + form->width - *depth;
    if (is_sum && form->dest == arch->stack_pointer) {
        *depth -= form->offset;
        return *depth < 0;
    }
    *depth -= form->step;
    if (is_access)
        return (form->flags & FORM_INDEXED) || end > arch->linkage_size;
    return is_sum ? end >= 0 : !form->step || *depth < 0;
}

/* A fragment that fills the bottom of the frame does so for a later call of its caller's. */
static bool fills_linkage(const struct arch *arch, const struct block *block, const struct form *form)
{
    return arch->linkage_size && (is_generated(block->function) || block->is_shared) && (form->flags & FORM_STORES) &&
           form->base == arch->stack_pointer && form->offset >= 0 && !any_reg(form->reads & arch->link_scratch);
}

/* `after` sums up the blocks that it leads to. */
static u8 summarize(const struct stack_arguments *s, const struct block *block, u8 after)
{
    const struct program *prog = s->prog;
    const struct function *function = block->function;
    if (function->kind == FUNCTION_PLT || block->returns_twice)
        return block->returns_twice ? USES_CALLERS_FRAME : REACHES_FUNCTION;
    if (function->rigid)
        return USES_CALLERS_FRAME;

    u8 summary = jumps_to_unknown(prog, block) ? summary_of(s, last_insn(block)) : 0;
    bool is_fragment = is_generated(function) || !function->first->next;
    i64 depth = 0;
    for_each_insn(insn, block) {
        if (add_ordinary(s, insn, &summary))
            continue;
        const struct form *form = form_of(prog, insn);
        summary |= (prepares(prog, block, insn) & FILLS_REGISTERS) |
                   (uses_callers_frame(prog->arch, form, &depth) ? USES_CALLERS_FRAME : 0);
        summary |= !depth && fills_linkage(prog->arch, block, form) ? USES_CALLERS_FRAME : 0;
        if (is_call(form))
            summary |= summary_of(s, insn) & (depth ? FILLS_REGISTERS : ~0);
        if (is_call(form) && prog->arch->linkage_size && branch_target(prog, insn))
            depth += branch_target(prog, insn)->function->frame_size;
        if (depth > 0 && !is_fragment)
            return (summary & USES_CALLERS_FRAME) | REACHES_FUNCTION;
    }
    return summary | after;
}

/* A tail call passes its stack arguments in the slots of those that came in, which no caller need have filled. */
static bool stores_argument(const struct program *prog, const struct block *block)
{
    const struct arch *arch = prog->arch;
    const struct block *to = block->count ? branch_target(prog, last_insn(block)) : nullptr;
    if (is_generated(block->function) || !(to ? to->function != block->function : jumps_to_unknown(prog, block)))
        return false;
    for (const struct insn *insn = last_insn(block); insn >= block->insns && !is_call(form_of(prog, insn)); insn--) {
        const struct form *form = form_of(prog, insn);
        const struct row *row = insn->row ? row_of(prog, insn->row) : nullptr;
        if ((form->flags & FORM_STORES) && is_frame_register(arch, form->base) && !form->step &&
            (!row || (form->base == arch->column_register(row->cfa_column) &&
                      form->offset - row->cfa_offset >= arch->first_stack_argument)))
            return true;
    }
    return false;
}

/* Whether it stores above its return address, where no caller need have put an argument. Without rows, we take each
 * block to start as deep as any before it has ended. */
static bool uses_home(const struct program *prog, const struct function *function)
{
    const struct arch *arch = prog->arch;
    i64 deepest = arch->call_depth, pointer_depth = INT32_MAX;
    for_each_block(block, function) {
        i64 depth = deepest;
        for_each_insn(insn, block) {
            const struct form *form = form_of(prog, insn);
            const struct row *row = insn->row ? row_of(prog, insn->row) : nullptr;
            u8 finder = row && !row->cfa_expression ? arch->column_register(row->cfa_column) : NO_REG;
            bool by_stack = form->base == arch->stack_pointer;
            i64 below = finder != NO_REG ? (form->base == finder ? row->cfa_offset : INT32_MAX)
                        : by_stack       ? depth
                                         : (is_frame_register(arch, form->base) ? pointer_depth : INT32_MAX);
            if ((form->flags & FORM_STORES) && form->offset >= below)
                return true;
            if (by_stack && (form->flags & FORM_ADDS) && form->dest == arch->semantics->frame_pointer)
                pointer_depth = depth - form->offset;
            depth -= by_stack ? form->step : 0;
        }
        deepest = MAX(deepest, depth);
    }
    return false;
}

static void find_home_users(void *prog, const struct slice *slice)
{
    for_each_function_in(function, slice)
        if (!function->stores_argument && !is_shared(function))
            function->stores_argument = uses_home(prog, function);
}

static bool update_summary(void *context, const struct block *block)
{
    struct stack_arguments *s = context;
    struct exits exits = exits_of(s->prog, block);
    u8 old = s->summaries[block->id], after = 0;
    for (u32 exit; (exit = next_exit(&exits));)
        after |= s->summaries[exit];
    u8 summary = old | summarize(s, block, after) | (after & (STORES_ARGUMENT | LEAVES_BY_POINTER));
    block->function->stores_argument = block->function->stores_argument || stores_argument(s->prog, block);
    summary |= block->function->stores_argument ? STORES_ARGUMENT : 0;
    if (s->prog->arch->home_size && block->function->kind != FUNCTION_PLT && jumps_to_unknown(s->prog, block))
        summary |= LEAVES_BY_POINTER;
    s->summaries[block->id] = summary;
    return summary != old;
}

static preparation structure_bits(const struct arch *arch)
{
    return WRITES_BOTTOM | (arch->stacks_structures ? TAKES_ADDRESS : 0);
}

/* Where every argument has a place in the frame, the size of that tells more than the writes that we see. */
static bool may_pass(const struct program *prog, const struct insn *call, preparation prepared)
{
    const struct row *row = call->row ? row_of(prog, call->row) : nullptr;
    if (prog->arch->first_stack_argument && row && row->cfa_column == prog->arch->entry_row->cfa_column &&
        !row->cfa_expression && row->cfa_offset <= prog->arch->first_stack_argument)
        return false;
    prepared |= prog->arch->first_stack_argument ? WRITES_STACK : 0;
    return (prepared & PASSES_ON_STACK) == PASSES_ON_STACK || (prepared & WRITES_BOTTOM);
}

/* Nothing says which convention a pointer's function follows. */
static bool may_lend_home(const struct program *prog, const struct insn *call, u8 summary)
{
    return prog->arch->home_size && (!branch_target(prog, call) || (summary & LEAVES_BY_POINTER)) &&
           has_room_for_arguments(prog, call, prog->arch->home_size);
}

static bool is_stub(const struct program *prog, const struct block *callee, u8 summary)
{
    return prog->arch->linkage_size && summary == REACHES_FUNCTION && !is_generated(callee->function) &&
           !callee->is_shared && jumps_to_unknown(prog, callee);
}

bool passes_nothing_on_stack(const struct stack_arguments *s, const struct block *block, const struct insn *insn,
                             preparation *prepared)
{
    if (add_ordinary(s, insn, prepared))
        return false;
    const struct form *form = form_of(s->prog, insn);
    *prepared |= prepares(s->prog, block, insn);
    if (!is_call(form))
        return false;
    const struct block *callee = branch_target(s->prog, insn);
    u8 summary = summary_of(s, insn);
    *prepared |=
        (summary & FILLS_REGISTERS) | (summary & USES_CALLERS_FRAME ? WRITES_STACK | structure_bits(s->prog->arch) : 0);
    bool is_safe = !(summary & (USES_CALLERS_FRAME | STORES_ARGUMENT)) && !may_lend_home(s->prog, insn, summary) &&
                   (!may_pass(s->prog, insn, *prepared) || !(summary & REACHES_FUNCTION)) &&
                   (callee || !test_bit(s->may_load_setjmp, block->function->id));

    /* A caller may know that a local callee leaves its registers alone, and fragments may stop short of a call. */
    preparation copied =
        *prepared & TAKES_ADDRESS ? *prepared & (s->prog->arch->stacks_structures ? WRITES_BOTTOM : WRITES_STACK) : 0;
    if (callee ? callee->function->kind == FUNCTION_PLT || is_stub(s->prog, callee, summary)
               : summary == REACHES_FUNCTION)
        *prepared = copied;
    else if (callee && (summary & ~LEAVES_BY_POINTER) == REACHES_FUNCTION && !is_generated(callee->function) &&
             callee->next)
        *prepared = (*prepared & FILLS_REGISTERS) | copied;
    return is_safe;
}

/* With -fno-plt, even setjmp is called through a register. */
static bool may_load_setjmp(const struct stack_arguments *s, const struct insn *insn)
{
    const struct program *prog = s->prog;
    if (kind_of(insn->target) == TARGET_BLOCK)
        return gist_of(prog, insn).kind == INSN_PLAIN && (s->summaries[insn->target] & USES_CALLERS_FRAME);
    const struct place *place = target_place(prog, insn->target);
    return place && has_prefix(prog->elf.sections.at[place->section].name, ".got");
}

static void start_preparations(void *context, const struct slice *slice)
{
    const struct stack_arguments *s = context;
    for_each_function_in(function, slice)
        for_each_block(block, function) {
            s->prepared[block->id] = is_generated(function) || block->is_shared || block->is_label || function->rigid
                                         ? PASSES_ON_STACK | structure_bits(s->prog->arch)
                                     : block == function->first || block->escapes ? FILLS_REGISTERS
                                                                                  : 0;
            for_each_insn(insn, block)
                if (insn->target && may_load_setjmp(s, insn))
                    set_shared_bit(s->may_load_setjmp, function->id);
        }
}

struct spreader {
    u32_vec work;
    u64 *is_waiting;
};

static void add_preparation(const struct stack_arguments *s, struct spreader *spreader, u32 block, preparation more)
{
    if (block && (more & ~s->prepared[block]) && claim_bit(spreader->is_waiting, block))
        push(&spreader->work, block);
    s->prepared[block] |= more;
}

static void spread_preparations(const struct stack_arguments *s)
{
    const struct program *prog = s->prog;
    struct spreader spreader = { .is_waiting = find_placed_blocks(prog) };
    for_each_bit(id, spreader.is_waiting, prog->blocks.count)
        push(&spreader.work, id);
    for (u32 next = 0; next < spreader.work.count; next++) {
        const struct block *block = prog->blocks.at[spreader.work.at[next]];
        preparation prepared = s->prepared[block->id];
        clear_bit(spreader.is_waiting, block->id);
        for_each_insn(insn, block) {
            if (add_ordinary(s, insn, &prepared))
                continue;
            if (gist_of(prog, insn).is_call)
                add_preparation(s, &spreader, branch_target_id(prog, insn), FILLS_REGISTERS);
            passes_nothing_on_stack(s, block, insn, &prepared);
        }
        struct exits exits = exits_of(prog, block);
        for (u32 exit; (exit = next_exit(&exits));)
            add_preparation(s, &spreader, exit, prepared);
    }
    free(spreader.work.at);
    free(spreader.is_waiting);
}

struct stack_arguments *find_stack_arguments(const struct program *prog)
{
    struct stack_arguments *s = allocate(1, sizeof *s);
    *s = (struct stack_arguments){ prog, allocate(prog->blocks.count, 1), allocate(prog->blocks.count, 1),
                                   .may_load_setjmp = new_bitset(prog->function_count) };
    for_each(form, &prog->forms)
        push(&s->ordinary, ordinary_effect(prog->arch, form));
    if (prog->arch->home_size)
        for_each_slice(prog, find_home_users, (void *)prog);
    solve_backward(prog, (struct backward_problem){ update_summary, s, s->summaries, sizeof *s->summaries });
    for_each_slice(prog, start_preparations, s);
    spread_preparations(s);
    return s;
}

void free_stack_arguments(struct stack_arguments *s)
{
    if (!s)
        return;
    free(s->summaries);
    free(s->prepared);
    free(s->may_load_setjmp);
    free(s->ordinary.at);
    free(s);
}

preparation prepared_at(const struct stack_arguments *s, const struct block *block)
{
    return s->prepared[block->id];
}
