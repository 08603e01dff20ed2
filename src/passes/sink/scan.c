#include "passes/sink/scan.h"

#include "ir/rename.h"

/* The same form for all that differ only in their general registers. */
static u32 shape_of(struct scanner *scanner, u32 form)
{
    struct program *prog = scanner->prog;
    const struct semantics *semantics = prog->arch->semantics;
    if (!scanner->renames || prog->gists.at[form].kind != INSN_PLAIN)
        return form;
    extend(&scanner->shapes, form + 1);
    if (scanner->shapes.at[form])
        return scanner->shapes.at[form];

    struct operands operands = semantics->operands(&prog->forms.at[form]);
    u8 regs[MAX_OPERANDS];
    for (u32 i = 0; i < operands.count; i++)
        regs[i] = has_reg(semantics->general, operands.at[i].reg) ? semantics->arguments[i] : operands.at[i].reg;
    u32 shape = rename_operands(prog, form, regs);
    return scanner->shapes.at[form] = shape ? shape : form;
}

static bool may_share(const struct scanner *scanner, const struct insn *insn)
{
    struct gist gist = gist_of(scanner->prog, insn);
    return !(gist.flags & (FORM_PINNED | FORM_RESERVES | FORM_RELEASES)) && gist.kind < INSN_TRAP &&
           (scanner->takes_calls || !gist.is_call);
}

u32 end_key(struct scanner *scanner, const struct end *end, unsigned bytes)
{
    u32 key = 0;
    for (u32 i = end->count, size = 0; size <= bytes; size += gist_of(scanner->prog, &end->block->insns[i]).size) {
        if (i == 0 || !may_share(scanner, &end->block->insns[--i]))
            return 0;
        const struct insn *insn = &end->block->insns[i];
        key = (key * 31 + form_hash(scanner->prog, shape_of(scanner, insn->form))) * 1000003 + insn->target;
        key = key * 8191 + row_hash(scanner->prog, insn->row);
    }
    return key ? key : 1;
}

static bool is_row(struct scanner *scanner, const struct insn *a, const struct insn *b)
{
    const struct program *prog = scanner->prog;
    if (a->target != b->target || a->row != b->row || !may_share(scanner, a) ||
        (a->form != b->form && shape_of(scanner, a->form) != shape_of(scanner, b->form)))
        return false;
    return a->region == b->region || !may_throw(prog, form_of(prog, a)) ||
           (passes_through(prog, a->region) && passes_through(prog, b->region));
}

static regset read_before(const struct scanner *scanner, const struct insn *insn, regset after)
{
    const struct program *prog = scanner->prog;
    const struct form *form = form_of(prog, insn);
    if (scanner->liveness)
        return live_before(scanner->liveness, insn, after);
    if (is_call(form) || (landing_pad_id(prog, insn) && may_throw(prog, form)))
        return ALL_REGS;
    return (after & ~form->writes) | form->reads | unwinder_needs(prog, insn);
}

static regset written_by(const struct scanner *scanner, const struct insn *insn)
{
    const struct form *form = form_of(scanner->prog, insn);
    return scanner->liveness ? may_write(scanner->liveness, insn) : is_call(form) ? ALL_REGS : form->writes;
}

regset narrow_live(const struct scanner *scanner, const struct block *block, regset live)
{
    enum { FARTHEST = 16 };
    regset read = ALL_REGS;
    for (u32 i = MIN(block->count, FARTHEST); i-- > 0;)
        read = read_before(scanner, &block->insns[i], read);
    return live & read;
}

static unsigned source_of(const struct needs *needs, unsigned reg)
{
    return has_reg(needs->differing, reg) ? needs->source[reg] : reg;
}

static regset sources(const struct needs *needs)
{
    regset regs = NO_REGS;
    for_each_reg(reg, needs->differing)
        regs |= reg_bit(needs->source[reg]);
    return regs;
}

/* The leader's result must serve just where the follower's did. */
static bool supplies(const struct needs *needs, unsigned leader, unsigned follower)
{
    for_each_reg(reg, needs->live & (needs->differing | reg_bit(leader) | reg_bit(follower)))
        if ((reg == leader) != (source_of(needs, reg) == follower))
            return false;
    return true;
}

static bool need(struct needs *needs, unsigned leader, unsigned follower)
{
    if (has_reg(needs->live, leader))
        return source_of(needs, leader) == follower;
    needs->live |= reg_bit(leader);
    needs->differing |= reg_bit(leader == follower ? NO_REG : leader);
    needs->source[leader] = follower;
    return true;
}

/* A difference in what is read lasts until the row that writes both registers. */
static bool step_operands(struct scanner *scanner, struct cut *cut, const struct insn *leader,
                          const struct insn *follower)
{
    struct program *prog = scanner->prog;
    struct needs *needs = &cut->needs;
    const struct form *form = form_of(prog, leader);
    struct operands ours = prog->arch->semantics->operands(form);
    struct operands theirs = prog->arch->semantics->operands(form_of(prog, follower));
    if (form->kind != INSN_PLAIN || landing_pad(prog, leader) || ours.count != theirs.count ||
        any_reg(form->writes & ours.fixed & (needs->differing | sources(needs))))
        return false;

    if (leader->form != follower->form && !has_reg(needs->live, form->dest) && is_zeroing(prog->arch, form))
        return false;

    for (u32 i = 0; i < ours.count; i++) {
        if (ours.at[i].is_written && !supplies(needs, ours.at[i].reg, theirs.at[i].reg))
            return false;
        if (ours.at[i].reg != theirs.at[i].reg)
            cut->renamed |= reg_bit(ours.at[i].reg) | reg_bit(theirs.at[i].reg);
    }
    needs->live &= ~form->writes;
    needs->differing &= ~form->writes;

    regset same = (form->reads & ours.fixed) | unwinder_needs(prog, leader);
    needs->live |= same;
    for (u32 i = 0; i < ours.count; i++)
        if (ours.at[i].is_read && !need(needs, ours.at[i].reg, theirs.at[i].reg))
            return false;
    return !any_reg(same & needs->differing);
}

static bool step(struct scanner *scanner, struct cut *cut, const struct insn *leader, const struct insn *follower)
{
    struct needs *needs = &cut->needs;
    if (!scanner->renames)
        return true;
    bool is_apart = leader->form == follower->form;
    if (is_apart && any_reg(needs->differing))
        is_apart = !any_reg(written_by(scanner, leader) & (needs->differing | sources(needs))) &&
                   !any_reg(read_before(scanner, leader, NO_REGS) & needs->differing);
    if (!is_apart)
        return step_operands(scanner, cut, leader, follower);
    needs->live = read_before(scanner, leader, needs->live);
    return true;
}

/* Or -1 if they would overwrite one another's sources. */
static i64 size_of_moves(struct program *prog, const struct needs *needs)
{
    i64 size = 0;
    if (any_reg(needs->differing & sources(needs)))
        return -1;
    for_each_reg(reg, needs->differing) {
        u32 move = prog->arch->semantics->move(prog, reg, needs->source[reg]);
        if (!move)
            return -1;
        size += prog->forms.at[move].size;
    }
    return size;
}

/* A linker rewrites the halves of an address together if they are neighbours, and does not look for jumps between. */
static bool may_start_at(const struct program *prog, const struct insn *insn)
{
    unsigned field = form_of(prog, insn)->field;
    return !field || !is_unlinked(&prog->elf) || field_of(prog->arch, field)->part != PART_LOW;
}

struct cut scan_ends(struct scanner *scanner, const struct end *leader, const struct end *follower, regset live)
{
    struct cut best = {}, cut = { .needs.live = live };
    i64 size = 0;
    for (cut.rows = 1; cut.rows <= MIN(leader->count, follower->count); cut.rows++) {
        const struct insn *ours = &leader->block->insns[leader->count - cut.rows];
        const struct insn *theirs = &follower->block->insns[follower->count - cut.rows];
        if (!is_row(scanner, ours, theirs) || !step(scanner, &cut, ours, theirs))
            break;
        size += form_of(scanner->prog, theirs)->size;
        i64 moves = count_regs(cut.needs.differing) <= cut.rows ? size_of_moves(scanner->prog, &cut.needs) : -1;
        cut.saving = size - moves;
        if (moves >= 0 && cut.saving > best.saving && may_start_at(scanner->prog, ours))
            best = cut;
    }
    return best;
}
