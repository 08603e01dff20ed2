/* Recognises `mtctr (table + table[index]); bctr`, where the entries are signed words. */
#include "lift/lifter.h"
#include "ppc64/words.h"

static u32 word_of(const struct lifter *l, u32 insn)
{
    return insn == NO_INSN ? 0 : word_in(bytes_at(l, insn));
}

static target toc_slot_contents(struct lifter *l, target slot)
{
    u64 address = input_address(l, slot);
    const struct section *toc = section_at(&l->prog->elf, address);
    if (!toc || !toc->bytes || address + 8 > input_end(toc) ||
        (strcmp(toc->name, ".toc") != 0 && strcmp(toc->name, ".got") != 0))
        return 0;
    const struct word *word = word_at(l, address);
    if (word->is_dynamic)
        return word->holds;
    return address_target(l, load_uint(toc->bytes + (address - toc->in.sh_addr), 8, ppc64_abi.big_endian));
}

/* The address that an instruction puts in its register, or 0. */
static target address_from(struct lifter *l, u32 insn)
{
    if (insn == NO_INSN || !l->insns.at[insn].target)
        return 0;
    const struct form *form = form_at(l, insn);
    if (form->kind != INSN_PLAIN || ppc64_fields[form->field].part > PART_LOW)
        return 0;
    if (!(form->flags & FORM_LOADS))
        return l->insns.at[insn].target;
    return form->width == 8 ? toc_slot_contents(l, l->insns.at[insn].target) : 0;
}

static bool adds_to(struct lifter *l, u32 insn, target table)
{
    u32 word = word_of(l, insn);
    return address_from(l, trace_definition(l, insn, ra_of(word))) == table ||
           address_from(l, trace_definition(l, insn, rb_of(word))) == table;
}

static bool loads_entry(struct lifter *l, u32 load, target table)
{
    enum { LWA = 2 };
    bool is_extended = is_x_form(word_of(l, load), EXTSW);
    if (is_extended)
        load = trace_definition(l, load, rt_of(word_of(l, load)));
    u32 word = word_of(l, load);
    if (is_x_form(word, LWAX) || (is_extended && is_x_form(word, LWZX)))
        return ra_of(word) && adds_to(l, load, table);

    /* Without optimization, the address is a sum of its own. */
    u32 model = is_extended && opcode_of(word) == OP_LWZ ? d_form(OP_LWZ, 0, 0, 0) : d_form(OP_LD, 0, 0, LWA);
    if ((word & 0xfc00ffff) != model)
        return false;
    u32 sum = trace_definition(l, load, ra_of(word));
    return is_x_form(word_of(l, sum), ADD) && adds_to(l, sum, table);
}

bool ppc64_match_switch(struct lifter *l, u32 jump, struct switch_shape *shape)
{
    u32 sum = trace_definition(l, jump, PPC_CTR), word = word_of(l, sum);
    if (!is_x_form(word, ADD))
        return false;
    u32 terms[] = { trace_definition(l, sum, ra_of(word)), trace_definition(l, sum, rb_of(word)) };
    for (int i = 0; i < 2; i++) {
        target table = address_from(l, terms[i]);
        if (table && loads_entry(l, terms[!i], table)) {
            *shape = (struct switch_shape){
                table, table, .width = 4, .is_signed = true, .base_insn = terms[i], .most_cases = UINT64_MAX
            };
            return true;
        }
    }
    return false;
}
