#include "passes/early_exit/machine.h"

#include "analysis/graph.h"
#include "ir/rename.h"

void start_machine(struct machine *m, struct program *prog, regset live)
{
    const struct arch *arch = prog->arch;
    *m = (struct machine){ .prog = prog, .untouchable = arch->preserved | reg_bit(arch->link_register) };
    m->spare = arch->semantics->general & ~m->untouchable & ~live;
}

static bool add(struct code *code, struct insn insn, u32 form)
{
    insn.form = form;
    if (!form || code->count == MAX_CODE)
        return false;
    code->at[code->count++] = insn;
    return true;
}

static unsigned place_of(const struct machine *m, unsigned reg)
{
    return has_reg(m->displaced, reg) ? m->where[reg] : reg;
}

static const struct insn *put_off_for(const struct machine *m, unsigned reg)
{
    for (u32 i = 0; i < m->put_off_count; i++)
        if (form_of(m->prog, &m->put_off[i])->dest == reg)
            return &m->put_off[i];
    return nullptr;
}

static void set_place(struct machine *m, unsigned reg, unsigned place)
{
    const struct insn *insn = put_off_for(m, reg);
    if (insn)
        m->put_off[insn - m->put_off] = m->put_off[--m->put_off_count];
    m->where[reg] = place;
    m->displaced = place == reg ? m->displaced & ~reg_bit(reg) : m->displaced | reg_bit(reg);
    m->from_frame &= ~reg_bit(reg);
    m->renamed |= place == reg ? NO_REGS : reg_bit(reg) | reg_bit(place);
}

void forget_dead(struct machine *m, regset live)
{
    regset dead = m->displaced & ~m->from_frame & ~live;
    for_each_reg(reg, dead)
        set_place(m, reg, NO_REG);
}

/* The registers that hold what the value of another, and not `except`, depends on. */
static regset held(const struct machine *m, unsigned except)
{
    regset regs = NO_REGS;
    for_each_reg(reg, m->displaced & ~reg_bit(except)) {
        const struct insn *insn = put_off_for(m, reg);
        regs |= insn ? form_of(m->prog, insn)->reads : reg_bit(m->where[reg]);
    }
    return regs;
}

static bool may_write_to(const struct machine *m, unsigned place, unsigned reg)
{
    return !has_reg(m->untouchable | held(m, reg) | (m->is_leaving ? NO_REGS : m->frame_writes) | m->frame_reads,
                    place);
}

/* Where a new value of the register can go, or NO_REG. */
static unsigned find_place(struct machine *m, unsigned reg, bool is_read_too)
{
    unsigned place = is_read_too ? place_of(m, reg) : reg;
    if (may_write_to(m, place, reg) && (place == reg || has_reg(m->displaced, place))) {
        m->spare &= ~reg_bit(place);
        return place;
    }
    regset vacant = m->spare & ~held(m, NO_REG) & ~m->frame_writes & ~m->frame_reads;
    place = first_reg(any_reg(vacant & ~m->wanted) ? vacant & ~m->wanted : vacant);
    m->spare &= ~reg_bit(place);
    if (place != NO_REG && !has_reg(m->displaced, place))
        set_place(m, place, NO_REG);
    return place;
}

/* Computes at last any that were put off. */
static bool find_inputs(struct machine *m, regset reads, struct renaming *renaming)
{
    *renaming = no_renaming();
    for_each_reg(reg, reads) {
        const struct insn *put_off = put_off_for(m, reg);
        if (put_off) {
            struct insn insn = *put_off;
            unsigned place = find_place(m, reg, false);
            if (place == NO_REG || !add(&m->light, insn, rename_written(m->prog, insn.form, reg, place)))
                return false;
            set_place(m, reg, place);
        }
        renaming->to[reg] = place_of(m, reg);
        if (renaming->to[reg] == NO_REG || has_reg(m->from_frame, reg) || reg == m->prog->arch->stack_pointer)
            return false;
    }
    return true;
}

/* Why compute on the light path what only the heavy one may need? */
static bool put_off(struct machine *m, const struct insn *insn, const struct form *form, const struct renaming *reads)
{
    if (m->is_leaving || !is_pure(m->prog->arch, form) || !same_regs(form->writes, reg_bit(form->dest)) ||
        may_write_to(m, form->dest, form->dest) || m->put_off_count == MAX_PUT_OFF)
        return false;
    struct renaming writes = no_renaming();
    struct insn renamed = *insn;
    renamed.form = rename_apart(m->prog, insn->form, reads, &writes);
    if (!renamed.form)
        return false;
    set_place(m, form->dest, NO_REG);
    m->put_off[m->put_off_count++] = renamed;
    return true;
}

/* The constant that an instruction makes of those that were put off, or 0. */
static u32 fold(const struct machine *m, const struct form *form)
{
    const struct semantics *semantics = m->prog->arch->semantics;
    struct known known;
    known.regs = NO_REGS;
    known.has_loaded = false;
    if (!any_reg(form->reads) || !is_pure(m->prog->arch, form) || !same_regs(form->writes, reg_bit(form->dest)))
        return 0;
    for_each_reg(reg, form->reads) {
        const struct insn *insn = put_off_for(m, reg);
        if (!insn || any_reg(form_of(m->prog, insn)->reads) ||
            !semantics->evaluate(form_of(m->prog, insn), &known, reg, &known.values[reg]))
            return 0;
    }
    known.regs = form->reads;
    u64 value;
    return semantics->evaluate(form, &known, form->dest, &value) ? semantics->constant(m->prog, form->dest, value) : 0;
}

static bool compute(struct machine *m, const struct insn *insn, const struct form *form)
{
    const struct arch *arch = m->prog->arch;
    struct renaming reads, writes = no_renaming();
    if (form->flags & ~(FORM_ADDS | FORM_LOADS | FORM_INDEXED) || any_reg(form->writes & ~followed_registers(arch)) ||
        any_reg(form->writes & ~arch->semantics->general & m->untouchable) || landing_pad(m->prog, insn) ||
        !find_inputs(m, form->reads, &reads))
        return false;
    if (is_move(form) && has_reg(arch->semantics->general, form->dest)) {
        set_place(m, form->dest, reads.to[form->base]);
        m->moved_at[form->dest] = insn->origin;
        return true;
    }
    if (put_off(m, insn, form, &reads))
        return true;

    for_each_reg(reg, form->writes) {
        bool is_general = has_reg(arch->semantics->general, reg);
        bool is_updated = has_reg(form->reads, reg) && !rename_written(m->prog, insn->form, reg, first_reg(m->spare));
        writes.to[reg] = is_general ? find_place(m, reg, is_updated) : reg;
        if (writes.to[reg] == NO_REG || (!is_general && has_reg(held(m, reg), reg)))
            return false;
        set_place(m, reg, writes.to[reg]);
        if (is_general)
            m->moved_at[reg] = insn->origin;
    }
    return add(&m->light, *insn, rename_apart(m->prog, insn->form, &reads, &writes));
}

/* `place` is where the value in `dest` can be found without the frame. */
static bool add_to_frame(struct machine *m, const struct insn *insn, const struct form *form, unsigned place)
{
    regset written = form->writes & ~reg_bit(m->prog->arch->stack_pointer);
    for_each_reg(reg, written)
        set_place(m, reg, place);
    m->from_frame |= written;
    m->frame_writes |= written;
    return m->is_leaving || add(&m->frame, *insn, insn->form);
}

static bool save(struct machine *m, const struct insn *insn, const struct form *form)
{
    u8 regs[MAX_MOVED];
    unsigned count = m->prog->arch->semantics->moved_registers(form, regs);
    for (unsigned i = 0; i < count; i++) {
        unsigned place = place_of(m, regs[i]);
        /* A push of any register is a short way to align the stack. */
        if (form->step && count == 1 && place == regs[i] && !has_reg(m->frame_writes, place))
            m->frame_reads |= reg_bit(place);
        if (!has_reg(m->untouchable | m->frame_reads, place) || has_reg(m->displaced & ~m->from_frame, regs[i]) ||
            m->saved_count == MAX_SAVED)
            return false;
        m->saved[m->saved_count++] = (struct saved){ m->stack_pointer + form->offset + i * form->width / count, place };
    }
    m->stack_pointer += form->step;
    return count && !m->is_leaving && add(&m->frame, *insn, insn->form);
}

static bool restore(struct machine *m, const struct form *form)
{
    u8 regs[MAX_MOVED];
    unsigned count = m->prog->arch->semantics->moved_registers(form, regs);
    for (unsigned i = 0; i < count; i++) {
        u32 slot = m->saved_count;
        while (slot && m->saved[slot - 1].offset != m->stack_pointer + form->offset + i * form->width / count)
            slot--;
        if (!slot || m->saved[slot - 1].reg == form->base || regs[i] == form->base)
            return false;
        set_place(m, regs[i], m->saved[slot - 1].reg);
    }
    m->stack_pointer += form->step;
    return count && m->is_leaving;
}

static bool use_stack(struct machine *m, const struct insn *insn, const struct form *form)
{
    if (form->flags == FORM_STORES)
        return save(m, insn, form);
    if (form->flags == FORM_LOADS)
        return restore(m, form);
    if (form->flags == FORM_ADDS)
        m->stack_pointer += form->dest == form->base ? form->offset : 0;
    else if (!form->flags && form->step)
        m->stack_pointer += form->step;
    else
        return false;
    return add_to_frame(m, insn, form, NO_REG);
}

static bool run_plain(struct machine *m, const struct insn *insn)
{
    const struct arch *arch = m->prog->arch;
    struct form form = *form_of(m->prog, insn);
    m->steps++;
    if (form.base == arch->stack_pointer)
        return use_stack(m, insn, &form);
    if (is_move(&form) && form.base == arch->link_register && !has_reg(m->displaced, form.base))
        return add_to_frame(m, insn, &form, form.base);
    if (is_move(&form) && form.dest == arch->link_register && m->is_leaving) {
        set_place(m, form.dest, place_of(m, form.base));
        return true;
    }
    struct insn folded = *insn;
    u32 constant = fold(m, &form);
    if (constant) {
        folded.form = constant;
        form = m->prog->forms.at[constant];
    }
    return compute(m, &folded, &form);
}

const struct block *run_routine(struct machine *m, const struct block *routine)
{
    for (u32 steps = 0; routine && steps < MAX_SAVED; routine = fall_through(m->prog, routine), steps++)
        for_each_insn(insn, routine) {
            const struct form *form = form_of(m->prog, insn);
            bool saves = form->flags == FORM_STORES && form->base == m->prog->arch->stack_pointer;
            if (form->kind == INSN_RETURN && !form->flags && form->base == m->prog->arch->link_register)
                return routine;
            if (form->kind != INSN_PLAIN || routine->function->rigid || insn->region || !(m->is_leaving || saves) ||
                !run_plain(m, insn))
                return nullptr;
        }
    return nullptr;
}

static bool call_routine(struct machine *m, const struct insn *insn, const struct form *form)
{
    const struct block *routine = branch_target(m->prog, insn);
    u32 frame_count = m->frame.count;
    if (!routine || form->flags || m->is_leaving || m->prog->arch->link_register == NO_REG)
        return false;
    set_place(m, m->prog->arch->link_register, NO_REG);
    if (!run_routine(m, routine))
        return false;
    m->steps -= m->frame.count - frame_count;
    m->frame.count = frame_count;
    return add_to_frame(m, insn, form, NO_REG);
}

bool run_light(struct machine *m, const struct insn *insn)
{
    struct form form = *form_of(m->prog, insn);
    m->steps += form.kind == INSN_CALL;
    return form.kind == INSN_PLAIN  ? run_plain(m, insn)
           : form.kind == INSN_CALL ? call_routine(m, insn, &form)
                                    : form.kind == INSN_NOP;
}

bool run_branch(struct machine *m, struct insn *branch)
{
    const struct form *form = form_of(m->prog, branch);
    struct renaming reads;
    if (any_reg(form->writes) || !find_inputs(m, form->reads, &reads))
        return false;
    branch->form = rename_registers(m->prog, branch->form, &reads);
    return branch->form;
}

/* Each goes when no other still reads its register. */
static bool add_in_order(const struct program *prog, struct code *fixes, struct code *out)
{
    for (u32 i = 0; i < fixes->count;) {
        regset read = NO_REGS;
        for (u32 other = 0; other < fixes->count; other++)
            read |= other == i ? NO_REGS : form_of(prog, &fixes->at[other])->reads;
        if (any_reg(form_of(prog, &fixes->at[i])->writes & read)) {
            i++;
            continue;
        }
        if (!add(out, fixes->at[i], fixes->at[i].form))
            return false;
        memmove(fixes->at + i, fixes->at + i + 1, (--fixes->count - i) * sizeof *fixes->at);
        i = 0;
    }
    return !fixes->count;
}

bool put_in_place(const struct machine *m, regset live, struct code *out)
{
    const struct semantics *semantics = m->prog->arch->semantics;
    regset spoiled = m->is_leaving ? NO_REGS : m->frame_writes;
    regset misplaced = live & m->displaced & ~(m->is_leaving ? NO_REGS : m->from_frame);
    if (any_reg(live & ~m->displaced & spoiled) || any_reg(misplaced & ~semantics->general) ||
        (m->is_leaving && (m->stack_pointer || any_reg(misplaced & m->untouchable))))
        return false;

    struct code fixes;
    fixes.count = 0;
    for_each_reg(reg, misplaced) {
        const struct insn *put_off = put_off_for(m, reg);
        u32 form = put_off ? put_off->form : m->where[reg] == NO_REG ? 0 : semantics->move(m->prog, reg, m->where[reg]);
        if (!add(&fixes, put_off ? *put_off : (struct insn){ .origin = m->moved_at[reg] }, form) ||
            any_reg(m->prog->forms.at[form].reads & spoiled))
            return false;
    }
    return add_in_order(m->prog, &fixes, out);
}
