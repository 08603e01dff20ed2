/* The instructions: each is the one that was meant, and leads where it was meant to. */
#include "arch.h"
#include "check/checker.h"
#include "support/bitset.h"

struct reading {
    struct checker *c;
    u64 anchor;
    u64 *is_decoded;             /* By form. */
    u64 decoded_bits[UINT8_MAX]; /* By field: those that we have seen the decoder read. */
    const struct insn *previous; /* Null unless control comes from there. */
    u64 *is_patched;             /* By block: a word of it is relocated like data. */
};

/* Decoding everything would take too long. The rest differ from what was decoded only in bits that were tried. */
static bool is_news(struct reading *r, const struct insn *insn, unsigned field, u64 value)
{
    bool has_new_bits = value & ~r->decoded_bits[field];
    r->decoded_bits[field] |= value;
    return claim_bit(r->is_decoded, insn->form) || has_new_bits;
}

static void check_field(struct reading *r, const struct insn *insn, const struct spot *spot)
{
    const struct program *prog = r->c->prog;
    const struct arch *arch = prog->arch;
    unsigned field = form_of(prog, insn)->field;
    u64 meant = intended_address(r->c, insn->target, spot->address);
    bool is_whole = field_of(arch, field)->part == PART_WHOLE;
    if (is_whole ? read_address(arch, field, spot) != meant : !holds_address(arch, field, spot, meant))
        fault(r->c, spot->address, "an instruction holds the wrong address");
    if (is_news(r, insn, field, arch->read_field(field, spot)) && !decoder_agrees(prog, form_of(prog, insn), spot))
        fault(r->c, spot->address, "Capstone reads another address in an instruction");
}

bool has_form(const struct arch *arch, const struct form *form, struct spot spot)
{
    u8 bytes[MAX_INSN_SIZE];
    if (form->field) {
        spot = (struct spot){ memcpy(bytes, spot.bytes, spot.size), spot.size, .big_endian = spot.big_endian };
        arch->write_field(form->field, &spot, 0);
    }
    return memcmp(spot.bytes, form->bytes, spot.size) == 0;
}

static void check_neighbours(const struct reading *r, const struct insn *insn, u64 address)
{
    const struct program *prog = r->c->prog;
    const struct insn *previous = r->previous;
    if (previous && prog->arch->must_separate && previous->origin + form_of(prog, previous)->size != insn->origin &&
        prog->arch->must_separate(form_of(prog, previous), form_of(prog, insn)))
        fault(r->c, address, "two instructions that a CPU cannot run in a row have become neighbours");
}

/* Whether an indirect branch could come to the block in the input, on a CPU that checks. */
static bool had_landing(const struct program *prog, const struct block *block)
{
    if (!prog->guards_branches || !block->escapes || block->is_data || !block->origin)
        return false;
    const struct section *section = block->function->section;
    struct form form = { .base = NO_REG, .dest = NO_REG };
    u64 offset = block->origin - section->in.sh_offset;
    if (offset >= section->in.sh_size)
        return false;
    form.size = prog->arch->measure(section->bytes + offset, section->in.sh_size - offset, &form.field);
    memcpy(form.bytes, section->bytes + offset, form.size);
    prog->arch->describe(&form);
    return form.flags == FORM_PINNED;
}

static void check_landing(const struct checker *c, const struct block *block)
{
    const struct block *first = block;
    while (first && !first->count)
        first = fall_through(c->prog, first);
    if (had_landing(c->prog, block) &&
        (!first || !(form_of(c->prog, first->insns)->flags & (FORM_PINNED | FORM_SIGNS_RETURN))))
        fault(c, block->address, "an indirect branch has lost its landing pad");
}

/* Returns where the block ends. */
static u64 check_block(struct reading *r, const struct block *block, u8 *section_bytes)
{
    const struct program *prog = r->c->prog;
    const struct section *section = block->function->section;
    u64 section_end = section->address + section->size;
    struct spot spot = { section_bytes + (block->address - section->address), 0, block->address, r->anchor,
                         prog->elf.big_endian };
    check_landing(r->c, block);
    for_each_insn(insn, block) {
        const struct form *form = form_of(prog, insn);
        spot.size = form->size;
        if (spot.address + spot.size > section_end)
            fault(r->c, spot.address, "code lies outside its section");
        if (!has_form(prog->arch, form, spot) && !test_bit(r->is_patched, block->id))
            fault(r->c, spot.address, "an instruction is not the one that was meant");
        if (form->field && !is_left_to_linker(r->c, insn))
            check_field(r, insn, &spot);
        if (!block->is_data && prog->arch->meets_erratum && !is_unlinked(&prog->elf) &&
            prog->arch->meets_erratum(&spot, section_end - spot.address))
            fault(r->c, spot.address, "an instruction lies where a CPU would run it wrongly");
        if (!block->is_data)
            check_neighbours(r, insn, spot.address);
        r->previous = insn;
        spot.bytes += spot.size;
        spot.address += spot.size;
    }
    return spot.address;
}

static void check_padding(const struct checker *c, u64 start, u64 end)
{
    const struct arch *arch = c->prog->arch;
    while (start < end) {
        const u8 *code = loaded_bytes(c, start, end - start, PF_X);
        struct form form = { .base = NO_REG, .dest = NO_REG };
        form.size = arch->measure(code, end - start, &form.field);
        memcpy(form.bytes, code, form.size);
        arch->describe(&form);
        if (form.kind != INSN_NOP)
            fault(c, start, "control runs into padding");
        start += form.size;
    }
}

static void check_function(struct reading *r, const struct function *function, u64 *end)
{
    const struct program *prog = r->c->prog;
    u8 *bytes = loaded_bytes(r->c, function->section->address, function->section->size, PF_X);
    for_each_block(block, function) {
        if (block->address < MAX(*end, function->section->address))
            fault(r->c, block->address, "two blocks overlap");
        *end = check_block(r, block, bytes);
        const struct block *next = fall_through(prog, block);
        if (next && !next->is_data)
            check_padding(r->c, *end, next->address);
        if (!next || next->address != *end)
            r->previous = nullptr;
        if (!next && !block->is_dead_end && !block->is_data &&
            !(block->count && is_terminator(form_of(prog, last_insn(block)))))
            fault(r->c, *end, "control runs off the end of a function");
    }
}

void check_code(struct checker *c)
{
    const struct program *prog = c->prog;
    struct reading r = { c, address_of(prog, prog->anchor), new_bitset(prog->forms.count),
                         .is_patched = new_bitset(prog->blocks.count) };
    for_each(ref, &prog->data_refs)
        set_bit(r.is_patched, ref->at.block);
    for_each(table, &prog->tables)
        for (const struct block *block = prog->blocks.at[table->at.block]; block && block->is_data; block = block->next)
            set_bit(r.is_patched, block->id);

    u64 end = 0;
    for_each_function(function, prog) {
        c->function = function;
        check_function(&r, function, &end);
    }
    c->function = nullptr;
    free(r.is_decoded);
    free(r.is_patched);
}
