/* Recognises a jump through a table of distances from the table's own start:
 *
 *     lea table(%rip),B;  movslq (B,I,4),R;  add B,R;  jmp *R
 *
 * A table of plain addresses needs no matching: its relocations tell all. */
#include "lift/lifter.h"
#include "x86_64/lift.h"

static bool decode_at(const struct lifter *l, u32 insn, struct decoded *d)
{
    return insn != NO_INSN && x86_decode(bytes_at(l, insn), l->scanned.at[insn].size, d);
}

/* The lea that put an address in the register, or NO_INSN. */
static u32 address_in(struct lifter *l, u32 insn, unsigned reg)
{
    struct decoded d;
    u32 lea = reg == NO_REG ? NO_INSN : trace_definition(l, insn, reg);
    bool takes_address = decode_at(l, lea, &d) && d.insn.mnemonic == ZYDIS_MNEMONIC_LEA && d.insn.operand_width == 64 &&
                         form_at(l, lea)->field == X86_NEXT32;
    return takes_address ? lea : NO_INSN;
}

static bool holds_table(struct lifter *l, u32 insn, ZydisRegister reg, target table)
{
    u32 lea = address_in(l, insn, x86_register(reg));
    return lea != NO_INSN && l->insns.at[lea].target == table;
}

/* Without optimization, GCC scales the index first, and extends the entry after loading it. */
static bool holds_entry(struct lifter *l, u32 insn, unsigned reg, target table)
{
    struct decoded d;
    u32 load = trace_definition(l, insn, reg);
    if (!decode_at(l, load, &d) || (d.insn.mnemonic != ZYDIS_MNEMONIC_MOVSXD && d.insn.mnemonic != ZYDIS_MNEMONIC_CDQE))
        return false;
    if (is_register(&d.operands[1])) {
        load = trace_definition(l, load, general_register(&d.operands[1]));
        if (!decode_at(l, load, &d) || d.insn.mnemonic != ZYDIS_MNEMONIC_MOV)
            return false;
    }
    const ZydisDecodedOperand *entry = &d.operands[1];
    if (!is_memory(entry) || entry->size != 32 || entry->mem.disp.value || form_at(l, load)->field)
        return false;
    if (entry->mem.scale == 1 && holds_table(l, load, entry->mem.index, table))
        return true;
    return entry->mem.scale != 2 && entry->mem.scale != 8 && holds_table(l, load, entry->mem.base, table);
}

static bool find_terms(const struct decoded *d, u8 terms[2])
{
    const ZydisDecodedOperand *from = &d->operands[1];
    if (d->insn.mnemonic == ZYDIS_MNEMONIC_ADD) {
        terms[0] = general_register(&d->operands[0]);
        terms[1] = general_register(from);
    } else if (d->insn.mnemonic == ZYDIS_MNEMONIC_LEA && from->mem.scale == 1 && !from->mem.disp.value) {
        terms[0] = x86_register(from->mem.base);
        terms[1] = x86_register(from->mem.index);
    } else {
        return false;
    }
    return d->insn.operand_width == 64 && terms[0] != NO_REG && terms[1] != NO_REG;
}

bool x86_match_switch(struct lifter *l, u32 jump, struct switch_shape *shape)
{
    struct decoded d;
    u8 terms[2], to = form_at(l, jump)->base;
    u32 sum = to == NO_REG ? NO_INSN : trace_definition(l, jump, to);
    if (!decode_at(l, sum, &d) || !find_terms(&d, terms))
        return false;
    for (int i = 0; i < 2; i++) {
        u32 lea = address_in(l, sum, terms[i]);
        target table = lea == NO_INSN ? 0 : l->insns.at[lea].target;
        if (table && holds_entry(l, sum, terms[1 - i], table)) {
            *shape = (struct switch_shape){
                table, table, .width = 4, .is_signed = true, .base_insn = lea, .most_cases = UINT64_MAX
            };
            return true;
        }
    }
    return false;
}
