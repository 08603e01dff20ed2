/* What the emitted relocations mean. A linker that relaxes an instruction often leaves its relocation as it was. */
#include "ppc64/words.h"

static const struct reloc_use uses[] = {
    [R_PPC64_ADDR64] = { RELOC_DIRECT, FIELD_ABS64 },
    [R_PPC64_UADDR64] = { RELOC_DIRECT, FIELD_ABS64 },
    [R_PPC64_ADDR32] = { RELOC_DIRECT, FIELD_ABS32 },
    [R_PPC64_UADDR32] = { RELOC_DIRECT, FIELD_ABS32 },
    [R_PPC64_REL64] = { RELOC_DIRECT, FIELD_REL64 },
    [R_PPC64_REL32] = { RELOC_DIRECT, FIELD_REL32 },
    [R_PPC64_RELATIVE] = { .role = RELOC_IGNORED },

    [R_PPC64_REL24] = { RELOC_BRANCH, FIELD_BRANCH },
    [REL24_NOTOC] = { RELOC_BRANCH, FIELD_BRANCH },
    [REL24_P9NOTOC] = { RELOC_BRANCH, FIELD_BRANCH },
    [R_PPC64_REL14] = { RELOC_BRANCH, FIELD_SHORT_BRANCH },
    [R_PPC64_REL14_BRTAKEN] = { RELOC_BRANCH, FIELD_SHORT_BRANCH },
    [R_PPC64_REL14_BRNTAKEN] = { RELOC_BRANCH, FIELD_SHORT_BRANCH },

    [R_PPC64_TOC16] = { RELOC_DIRECT, FIELD_TOC },
    [R_PPC64_TOC16_DS] = { RELOC_DIRECT, FIELD_TOC },
    [R_PPC64_TOC16_HA] = { RELOC_DIRECT, FIELD_TOC_HIGH },
    [R_PPC64_TOC16_LO] = { RELOC_DIRECT, FIELD_TOC_LOW },
    [R_PPC64_TOC16_LO_DS] = { RELOC_DIRECT, FIELD_TOC_LOW },
    [R_PPC64_GOT16] = { RELOC_SLOT, FIELD_TOC },
    [R_PPC64_GOT16_DS] = { RELOC_SLOT, FIELD_TOC },
    [R_PPC64_GOT16_HA] = { RELOC_SLOT, FIELD_TOC_HIGH },
    [R_PPC64_GOT16_LO] = { RELOC_SLOT, FIELD_TOC_LOW },
    [R_PPC64_GOT16_LO_DS] = { RELOC_SLOT, FIELD_TOC_LOW },
    [R_PPC64_PLT16_HA] = { RELOC_CALL_SLOT, FIELD_TOC_HIGH },
    [R_PPC64_PLT16_LO] = { RELOC_CALL_SLOT, FIELD_TOC_LOW },
    [R_PPC64_PLT16_LO_DS] = { RELOC_CALL_SLOT, FIELD_TOC_LOW },

    [R_PPC64_GOT_TLSGD16] = { RELOC_TLS_INDEX_SLOT, FIELD_TOC },
    [R_PPC64_GOT_TLSGD16_HA] = { RELOC_TLS_INDEX_SLOT, FIELD_TOC_HIGH },
    [R_PPC64_GOT_TLSGD16_LO] = { RELOC_TLS_INDEX_SLOT, FIELD_TOC_LOW },
    [R_PPC64_GOT_TLSLD16] = { RELOC_TLS_MODULE_SLOT, FIELD_TOC },
    [R_PPC64_GOT_TLSLD16_HA] = { RELOC_TLS_MODULE_SLOT, FIELD_TOC_HIGH },
    [R_PPC64_GOT_TLSLD16_LO] = { RELOC_TLS_MODULE_SLOT, FIELD_TOC_LOW },
    [R_PPC64_GOT_TPREL16_DS] = { RELOC_TLS_OFFSET_SLOT, FIELD_TOC },
    [R_PPC64_GOT_TPREL16_HA] = { RELOC_TLS_OFFSET_SLOT, FIELD_TOC_HIGH },
    [R_PPC64_GOT_TPREL16_LO_DS] = { RELOC_TLS_OFFSET_SLOT, FIELD_TOC_LOW },
    [R_PPC64_GOT_DTPREL16_DS] = { RELOC_TLS_DESCRIPTOR_SLOT, FIELD_TOC },
    [R_PPC64_GOT_DTPREL16_HA] = { RELOC_TLS_DESCRIPTOR_SLOT, FIELD_TOC_HIGH },
    [R_PPC64_GOT_DTPREL16_LO_DS] = { RELOC_TLS_DESCRIPTOR_SLOT, FIELD_TOC_LOW },

    [PCREL34] = { RELOC_DIRECT, FIELD_PC34 },
    [GOT_PCREL34] = { RELOC_SLOT, FIELD_PC34 },
    [PLT_PCREL34] = { RELOC_CALL_SLOT, FIELD_PC34 },
    [PLT_PCREL34_NOTOC] = { RELOC_CALL_SLOT, FIELD_PC34 },
    [R_PPC64_REL16] = { RELOC_DIRECT, FIELD_PC },
    [R_PPC64_REL16_HA] = { RELOC_DIRECT, FIELD_PC_HIGH },
    [R_PPC64_REL16_LO] = { RELOC_DIRECT, FIELD_PC_LOW },

    [R_PPC64_ADDR16] = { RELOC_DIRECT, FIELD_FIXED },
    [R_PPC64_ADDR16_DS] = { RELOC_DIRECT, FIELD_FIXED },
    [R_PPC64_ADDR16_LO] = { RELOC_DIRECT, FIELD_FIXED_LOW },
    [R_PPC64_ADDR16_LO_DS] = { RELOC_DIRECT, FIELD_FIXED_LOW },
    [R_PPC64_ADDR16_HA] = { RELOC_DIRECT, FIELD_FIXED_HIGH },
    [R_PPC64_ADDR16_HIGHA] = { RELOC_DIRECT, FIELD_FIXED_HIGH },
    [R_PPC64_ADDR16_HIGHERA] = { RELOC_DIRECT, FIELD_FIXED_HIGHER },
    [R_PPC64_ADDR16_HIGHESTA] = { RELOC_DIRECT, FIELD_FIXED_HIGHEST },
    [R_PPC64_ADDR16_HI] = { RELOC_DIRECT, FIELD_SLICE_HIGH },
    [R_PPC64_ADDR16_HIGH] = { RELOC_DIRECT, FIELD_SLICE_HIGH },
    [R_PPC64_ADDR16_HIGHER] = { RELOC_DIRECT, FIELD_SLICE_HIGHER },
    [R_PPC64_ADDR16_HIGHEST] = { RELOC_DIRECT, FIELD_SLICE_HIGHEST },
};

static bool is_between(u32 type, u32 first, u32 last)
{
    return type >= first && type <= last;
}

/* Offsets in thread-local storage stay as they are, and ppc64_measure() finds the field of a prefixed instruction. */
static bool says_nothing(u32 type)
{
    return is_between(type, R_PPC64_TLS, R_PPC64_DTPREL64) || is_between(type, R_PPC64_TPREL16_DS, R_PPC64_TOCSAVE) ||
           is_between(type, R_PPC64_TPREL16_HIGH, R_PPC64_DTPREL16_HIGHA) ||
           is_between(type, FIRST_MARKER, LAST_MARKER) || is_between(type, TPREL34, GOT_DTPREL_PCREL34);
}

/* The field that the instruction really has, given the one that its relocation names. */
static unsigned field_left(const struct reloc_site *site, unsigned named)
{
    u8 measured = FIELD_NONE;
    ppc64_measure(site->insn, site->size, &measured);
    u32 word = word_in(site->insn);
    if (measured == FIELD_ENTRY || measured == FIELD_FIXED_ENTRY || word == NOP)
        return FIELD_NONE;
    switch (named) {
    case FIELD_BRANCH:
    case FIELD_SHORT_BRANCH:
    case FIELD_PC34:
        return measured == named ? named : FIELD_NONE;
    case FIELD_TOC_HIGH:
        return opcode_of(word) == OP_ADDIS && ra_of(word) != THREAD_POINTER ? named : FIELD_NONE;
    case FIELD_TOC:
        return ra_of(word) == THREAD_POINTER ? FIELD_NONE : named;
    case FIELD_TOC_LOW:
        if (opcode_of(word) == OP_ADDIS)
            return FIELD_NONE;
        bool follows_own_high = same_but_displacement(word_in(site->insn - 4), d_form(OP_ADDIS, PPC_TOC, PPC_TOC, 0));
        return ra_of(word) == PPC_TOC && !follows_own_high ? FIELD_TOC : named;
    default:
        return named;
    }
}

struct reloc_use ppc64_classify_reloc(const struct reloc_site *site)
{
    if (says_nothing(site->type))
        return (struct reloc_use){ .role = RELOC_IGNORED };
    struct reloc_use use = site->type < COUNT_OF(uses) ? uses[site->type] : (struct reloc_use){ .role = RELOC_UNKNOWN };
    if (!use.field || is_word_field(use.field))
        return use;
    if (site->size < 4)
        return (struct reloc_use){ .role = RELOC_UNKNOWN };
    use.field = field_left(site, use.field);
    if (use.field == FIELD_TOC && ra_of(word_in(site->insn)) != PPC_TOC)
        return (struct reloc_use){ .role = RELOC_UNKNOWN };
    return use.field ? use : (struct reloc_use){ .role = RELOC_IGNORED };
}

struct new_reloc ppc64_reloc_for(const struct form *form, u32 old_type)
{
    static const u32 types[FIELD_COUNT][2] = {
        [FIELD_ABS32] = { R_PPC64_ADDR32 },
        [FIELD_ABS64] = { R_PPC64_ADDR64 },
        [FIELD_REL32] = { R_PPC64_REL32 },
        [FIELD_REL64] = { R_PPC64_REL64 },
        [FIELD_BRANCH] = { R_PPC64_REL24 },
        [FIELD_SHORT_BRANCH] = { R_PPC64_REL14 },
        [FIELD_PC34] = { PCREL34 },
        [FIELD_TOC] = { R_PPC64_TOC16, R_PPC64_TOC16_DS },
        [FIELD_TOC_HIGH] = { R_PPC64_TOC16_HA },
        [FIELD_TOC_LOW] = { R_PPC64_TOC16_LO, R_PPC64_TOC16_LO_DS },
    };
    bool is_half = form->field >= FIELD_TOC;
    bool is_scaled = is_half && displacement_tag(word_in(form->bytes));
    bool keeps_type = old_type && (old_type >= COUNT_OF(uses) || uses[old_type].role != RELOC_DIRECT);
    return (struct new_reloc){ keeps_type ? old_type : types[form->field][is_scaled],
                               is_half && ppc64_abi.big_endian ? 2 : 0 };
}
