/* Gives each argument that a function keeps across calls its own saved register, the same in every function, and moves
 * the copy into the prologue. A shared routine can then copy the arguments for everyone. */
#include "passes/frames/webs.h"

/* The argument that an instruction copies to a saved register, or NO_REG. */
static unsigned copied_argument(const struct frame *frame, const struct form *form)
{
    const struct arch *arch = frame->prog->arch;
    unsigned source = is_move(form) ? form->base : arch->frames->copies_low_half(form);
    for (u32 i = 0; arch->semantics->arguments[i] != NO_REG && has_reg(free_registers(frame), form->dest); i++)
        if (arch->semantics->arguments[i] == source)
            return i;
    return NO_REG;
}

/* Lists the copies that could come right after the prologue, by their index in its block. */
static u32 find_copies(const struct frame *frame, u32 copies[MOST_ARGUMENTS])
{
    const struct program *prog = frame->prog;
    const struct part *prologue = &frame->prologue;
    const struct block *block = prologue->block;
    regset written = NO_REGS, used = NO_REGS;
    u32 found = 0;
    for (u32 i = prologue->first + prologue->count; i < MIN(block->count, prologue->first + LONGEST_PART); i++) {
        const struct form *form = form_of(prog, &block->insns[i]);
        if (form->kind != INSN_PLAIN || (form->flags & FORM_PINNED))
            break;
        unsigned argument = copied_argument(frame, form);
        if (argument < MOST_ARGUMENTS && !(found >> argument & 1) && !any_reg(form->reads & written) &&
            !any_reg(form->writes & used)) {
            found |= 1U << argument;
            copies[argument] = i;
        }
        written |= form->writes;
        used |= form->reads | form->writes;
    }
    return found;
}

u32 hoist_copies(struct frame *frame)
{
    u32 copies[MOST_ARGUMENTS], next = frame->prologue.first + frame->prologue.count, hoisted = 0;
    for (u32 argument = 0; argument < MOST_ARGUMENTS; argument++)
        if (frame->homes[argument] != NO_REG && (find_copies(frame, copies) >> argument & 1)) {
            struct block *block = frame->prologue.block;
            block->insns[copies[argument]].row = block->insns[next].row;
            move_insn(block, copies[argument], next++);
            hoisted |= 1U << argument;
        }
    return hoisted;
}

u32 web_written_by(const struct webs *webs, const struct insn *insn)
{
    for_each(mention, &webs->insns)
        if (mention->insn == insn)
            return MAX(mention->webs[0], mention->webs[1]);
    return NO_WEB;
}

void send_arguments_home(struct webs *webs, const struct frame *frame, u32 hoisted)
{
    struct program *prog = frame->prog;
    struct insn *copy = &frame->prologue.block->insns[frame->prologue.first + frame->prologue.count];
    for (; hoisted; hoisted &= hoisted - 1, copy++) {
        unsigned argument = __builtin_ctz(hoisted), home = frame->homes[argument];
        u32 id = web_written_by(webs, copy);
        struct web *web = &webs->webs.at[id];
        const struct form *form = form_of(prog, copy);
        if (!id || (!(form->flags & FORM_ADDS) && web->needs_high_half) || !find_chain(webs, id, home, UINT32_MAX))
            continue;
        copy->form = prog->arch->semantics->move(prog, form->dest, prog->arch->semantics->arguments[argument]);
        swap_chain(webs, web->reg, home);
        web->is_fixed = true;
    }
}

u32 gather_copies(struct frame *frame, u32 hoisted)
{
    struct program *prog = frame->prog;
    const struct semantics *semantics = prog->arch->semantics;
    struct block *block = frame->prologue.block;
    u32 next = frame->prologue.first + frame->prologue.count, index = next, copied = 0;
    for (; hoisted; hoisted &= hoisted - 1, index++) {
        unsigned argument = __builtin_ctz(hoisted);
        if (block->insns[index].form == semantics->move(prog, frame->homes[argument], semantics->arguments[argument])) {
            move_insn(block, index, next++);
            copied |= 1U << argument;
        }
    }
    return copied;
}
