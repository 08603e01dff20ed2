/* Finds a function's prologue, and follows its stack pointer and its saved registers along every path. */
#include "ir/unwind.h"
#include "ppc64/frames/frames.h"
#include "semantics.h"
#include "support/bitset.h"

unsigned slot_register(const struct form *form, enum opcode opcode, i32 depth)
{
    u32 word = word_in(form->bytes);
    unsigned reg = rt_of(word);
    bool is_saved = !reg || reg >= FIRST_SAVED;
    return is_saved && form->kind == INSN_PLAIN && fits_signed(slot_of(reg) + depth, 16) &&
                   word == d_form(opcode, reg, PPC_SP, slot_of(reg) + depth)
               ? reg
               : NO_REG;
}

int routine_count(const struct program *prog, const struct block *block, enum opcode opcode)
{
    u32 moved = 0;
    bool has_link = opcode == OP_STD;
    for (; block; block = fall_through(prog, block))
        for_each_insn(insn, block) {
            const struct form *form = form_of(prog, insn);
            unsigned reg = slot_register(form, opcode, 0);
            int count = __builtin_popcount(moved) - 1;
            if (word_in(form->bytes) == BLR)
                return has_link && count >= 0 && moved == (pool_of(count) | LINK_BIT) ? count : NOT_A_ROUTINE;
            if (!has_link && (moved & LINK_BIT) && word_in(form->bytes) == MTLR)
                has_link = true;
            else if (reg == NO_REG || (moved >> reg & 1))
                return NOT_A_ROUTINE;
            else
                moved |= 1U << reg;
        }
    return NOT_A_ROUTINE;
}

struct frame_survey begin_survey(struct program *prog)
{
    return (struct frame_survey){ prog, find_entries(prog), find_borrowed(prog),
                                  .states = allocate(prog->blocks.count, sizeof(struct frame_state)) };
}

void end_survey(struct frame_survey *survey)
{
    free(survey->entries);
    free(survey->borrowed);
    free(survey->states);
    free(survey->work.at);
    free(survey->exits.at);
}

bool can_enter_frame(const struct form *form)
{
    u32 word = word_in(form->bytes);
    bool moves_conditions = word == d_form(OP_LWZ, rt_of(word), PPC_SP, CONDITION_SLOT) ||
                            word == d_form(OP_STW, rt_of(word), PPC_SP, CONDITION_SLOT);
    return !has_reg(form->reads | form->writes, PPC_SP) || (moves_conditions && rt_of(word) != PPC_SP);
}

struct scan {
    u32 stored, used; /* The latter by the other instructions. */
    i32 depth;
    bool has_link;
};

/* Returns the registers that the instruction saves. */
static u32 saved_by(const struct program *prog, const struct insn *insn, const struct scan *scan)
{
    const struct form *form = form_of(prog, insn);
    unsigned reg = slot_register(form, OP_STD, scan->depth);
    bool is_call = form->kind == INSN_CALL && form->size == 4 && !scan->depth;
    int count = is_call ? routine_count(prog, branch_target(prog, insn), OP_STD) : NOT_A_ROUTINE;
    u32 regs = count >= 0 ? pool_of(count) | LINK_BIT : reg != NO_REG ? 1U << reg : 0;
    return (regs & (scan->stored | scan->used)) || ((regs & LINK_BIT) && !scan->has_link) ? 0 : regs;
}

/* The other instructions will all come after the prologue. */
static bool can_follow(const struct form *form, const struct scan *scan)
{
    regset used = form->reads | form->writes;
    return form->kind <= INSN_NOP && !(form->flags & FORM_PINNED) && !has_reg(used, PPC_LR) &&
           !has_reg(form->writes, PPC_SP) && (scan->depth || can_enter_frame(form)) &&
           !(has_reg(used, 0) && !(scan->stored & LINK_BIT));
}

static bool scan_prologue(const struct program *prog, struct frame *frame)
{
    struct scan scan = {};
    u32 end = MIN(frame->block->count, frame->first + LONGEST_PROLOGUE);
    for (u32 i = frame->first; i < end; i++) {
        const struct insn *insn = &frame->block->insns[i];
        const struct form *form = form_of(prog, insn);
        u32 word = word_in(form->bytes), saved = saved_by(prog, insn, &scan);
        bool pushes = !scan.depth && form->step < 0 && word == (d_form(OP_STD, PPC_SP, PPC_SP, form->step) | UPDATES);
        if (saved || pushes || (word == MFLR && !scan.has_link)) {
            scan.stored |= saved;
            scan.depth -= pushes ? form->step : 0;
            scan.has_link |= word == MFLR;
            frame->calls_routine |= is_call(form);
            frame->is_ours |= (u64)1 << (i - frame->first);
            frame->length = i + 1 - frame->first;
        } else if (can_follow(form, &scan)) {
            frame->is_early |= (u64)!scan.depth << (i - frame->first);
            scan.used |= general_bits(form->reads | form->writes) & ~LINK_BIT;
        } else {
            break;
        }
    }
    frame->size = scan.depth;
    frame->count = __builtin_popcount(scan.stored & ~LINK_BIT);
    return scan.depth && fits_signed(scan.depth + LINK_SLOT, 16) && scan.stored == (pool_of(frame->count) | LINK_BIT);
}

static bool find_prologue(const struct program *prog, struct frame *frame)
{
    for_each_block(block, frame->function)
        for_each_insn(insn, block) {
            const struct form *form = form_of(prog, insn);
            if (!block->is_data && (word_in(form->bytes) == MFLR || slot_register(form, OP_STD, 0) != NO_REG)) {
                frame->block = block;
                frame->first = insn - block->insns;
                return scan_prologue(prog, frame);
            }
        }
    return false;
}

static bool touches_slots(const struct frame *frame, const struct form *form, i32 depth)
{
    bool is_direct =
        form->base == PPC_SP && (form->flags & (FORM_LOADS | FORM_STORES)) && !(form->flags & FORM_INDEXED);
    i32 offset = form->offset - depth;
    return is_direct && offset < 0 && offset + form->width > -8 * (i32)frame->count;
}

static bool has_plain_row(const struct program *prog, const struct insn *insn)
{
    const struct row *row = insn->row ? row_of(prog, insn->row) : prog->arch->entry_row;
    return row->cfa_column == PPC_SP && !row->cfa_expression && row->return_column == LINK_COLUMN;
}

/* Whether the saved registers could trade names, as far as an ordinary instruction goes. */
static bool uses_pool_plainly(const struct frame_survey *survey, const struct frame *frame, const struct insn *insn,
                              const struct frame_state *state)
{
    const struct program *prog = survey->prog;
    const struct form *form = form_of(prog, insn);
    const struct block *callee = is_call(form) ? branch_target(prog, insn) : nullptr;
    u32 pool = pool_of(frame->count), used = general_bits(form->reads | form->writes) & pool;
    if (is_call(form) && state->saved && (state->depth != frame->size || state->saved != (pool | LINK_BIT)))
        return false;
    return !(used & ~state->saved) && !(general_bits(form->reads) & state->unset) &&
           !(used && (general_bits(prog->arch->semantics->operands(form).fixed) & pool)) &&
           !(callee && (survey->borrowed[callee->id] & pool)) &&
           !(state->saved && touches_slots(frame, form, state->depth));
}

bool step_frame(const struct frame_survey *survey, const struct frame *frame, const struct insn *insn,
                struct frame_state *state)
{
    const struct form *form = form_of(survey->prog, insn);
    unsigned restored = slot_register(form, OP_LD, state->depth);
    if (!has_plain_row(survey->prog, insn))
        return false;
    if (has_reg(form->writes, PPC_SP)) {
        bool pops = state->depth && word_in(form->bytes) == d_form(OP_ADDI, PPC_SP, PPC_SP, state->depth);
        state->depth = 0;
        return pops;
    }
    if (restored != NO_REG && (state->saved & ~LINK_BIT) >> restored & 1) {
        state->saved &= ~(1U << restored);
        state->unset &= state->saved;
        return true;
    }

    /* The call to the routine will spoil LR, which GCC may read later for __builtin_return_address. */
    bool reads_link = form->kind == INSN_PLAIN && has_reg(form->reads, PPC_LR);
    if ((reads_link && (state->saved & LINK_BIT)) || !uses_pool_plainly(survey, frame, insn, state))
        return false;
    state->saved &= form->kind == INSN_PLAIN && has_reg(form->writes, PPC_LR) ? ~(u32)LINK_BIT : UINT32_MAX;
    state->unset &= ~general_bits(form->writes);
    return true;
}

static bool arrive(struct frame_survey *survey, struct block *block, struct frame_state state)
{
    struct frame_state *known = &survey->states[block->id];
    if (known->is_known && (known->depth != state.depth || known->saved != state.saved))
        return false;
    if (!known->is_known || (state.unset & ~known->unset))
        push(&survey->work, block);
    *known = (struct frame_state){ state.depth, state.saved, state.unset | known->unset, true };
    return true;
}

static bool leave(struct frame_survey *survey, const struct frame *frame, const struct block *block,
                  struct frame_state state)
{
    const struct program *prog = survey->prog;
    bool is_clean = !state.depth && !state.saved;
    if (!is_clean && block->count &&
        (form_of(prog, last_insn(block))->kind == INSN_RETURN || jumps_to_unknown(prog, block)))
        return false;
    find_exits(prog, block, &survey->exits);
    for_each(exit, &survey->exits) {
        bool is_own = (*exit)->function == frame->function;
        if (is_own ? !arrive(survey, *exit, state)
                   : !is_clean && (state.depth || routine_count(prog, *exit, OP_LD) != (int)frame->count))
            return false;
    }
    return true;
}

static bool follow_block(struct frame_survey *survey, const struct frame *frame, const struct block *block)
{
    const u32 pool = pool_of(frame->count);
    const struct frame_state whole = { frame->size, .saved = pool | LINK_BIT };
    struct frame_state state = survey->states[block->id];
    for (u32 i = 0; i < block->count; i++) {
        const struct insn *insn = &block->insns[i];
        if (block == frame->block && i == frame->first) {
            if (state.depth || state.saved)
                return false;
            state = whole;
            state.unset = pool;
        }
        if (block == frame->block && is_in_prologue(frame, i - frame->first))
            continue;
        struct block *pad =
            may_throw(survey->prog, form_of(survey->prog, insn)) ? landing_pad(survey->prog, insn) : nullptr;
        if (pad && (pad->function != frame->function || state.saved != whole.saved || !arrive(survey, pad, state)))
            return false;
        if (!step_frame(survey, frame, insn, &state))
            return false;
    }
    return leave(survey, frame, block, state);
}

bool recognize_power_frame(struct frame_survey *survey, struct function *function, struct frame *frame)
{
    *frame = (struct frame){ .function = function };
    if (function->rigid || is_generated(function) || !find_prologue(survey->prog, frame))
        return false;
    survey->work.count = 0;
    for_each_block(block, function)
        if (block == function->first || test_bit(survey->entries, block->id))
            arrive(survey, block, (struct frame_state){});
    while (survey->work.count)
        if (!follow_block(survey, frame, pop(&survey->work)))
            return false;
    for_each_block(block, function)
        if (!block->is_data && block->count && !survey->states[block->id].is_known)
            return false;
    return true;
}
