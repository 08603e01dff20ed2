/* What emitted relocations mean. Linkers relax sequences and leave the old types on them, so the type only says
 * what kind of thing is addressed, and the instruction says which part of the address it holds, if any. */
#include "aarch64/aarch64.h"

static struct reloc_use classify_word(u32 type)
{
    switch (type) {
    case R_AARCH64_ABS64:
    case R_AARCH64_ABS32:
    case R_AARCH64_ABS16:
        return (struct reloc_use){ .role = RELOC_DIRECT, .field = FIELD_ABS64 - (type - R_AARCH64_ABS64) };
    case R_AARCH64_PREL64:
    case R_AARCH64_PREL32:
    case R_AARCH64_PREL16:
        return (struct reloc_use){ .role = RELOC_DIRECT, .field = FIELD_REL64 - (type - R_AARCH64_PREL64) };
    case R_PLT32:
        return (struct reloc_use){ .role = RELOC_BRANCH, .field = FIELD_REL32 };
    case R_GOTPCREL32:
        return (struct reloc_use){ .role = RELOC_SLOT, .field = FIELD_REL32 };
    case R_AARCH64_TLS_DTPREL:
        return (struct reloc_use){ .role = RELOC_IGNORED };
    default:
        return (struct reloc_use){ .role = RELOC_UNKNOWN };
    }
}

static enum reloc_role role_of(u32 type)
{
    static const struct {
        u32 first, last;
        enum reloc_role role;
    } ranges[] = {
        { R_AARCH64_LD_PREL_LO19, R_AARCH64_LDST8_ABS_LO12_NC, RELOC_DIRECT },
        { R_AARCH64_TSTBR14, R_AARCH64_CALL26, RELOC_BRANCH },
        { R_AARCH64_LDST16_ABS_LO12_NC, R_AARCH64_LDST64_ABS_LO12_NC, RELOC_DIRECT },
        { R_AARCH64_LDST128_ABS_LO12_NC, R_AARCH64_LDST128_ABS_LO12_NC, RELOC_DIRECT },
        { R_AARCH64_GOT_LD_PREL19, R_AARCH64_GOT_LD_PREL19, RELOC_SLOT },
        { R_AARCH64_ADR_GOT_PAGE, R_AARCH64_LD64_GOTPAGE_LO15, RELOC_SLOT },
        { R_AARCH64_TLSGD_ADR_PREL21, R_AARCH64_TLSGD_ADD_LO12_NC, RELOC_TLS_INDEX_SLOT },
        { R_AARCH64_TLSLD_ADR_PREL21, R_AARCH64_TLSLD_ADD_LO12_NC, RELOC_TLS_MODULE_SLOT },
        { R_AARCH64_TLSLD_MOVW_DTPREL_G2, R_AARCH64_TLSLD_LDST64_DTPREL_LO12_NC, RELOC_IGNORED },
        { R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21, R_AARCH64_TLSIE_LD_GOTTPREL_PREL19, RELOC_TLS_OFFSET_SLOT },
        { R_AARCH64_TLSLE_MOVW_TPREL_G2, R_AARCH64_TLSLE_LDST64_TPREL_LO12_NC, RELOC_IGNORED },
        { R_AARCH64_TLSDESC_LD_PREL19, R_AARCH64_TLSDESC_ADD_LO12, RELOC_TLS_DESCRIPTOR_SLOT },
        { R_AARCH64_TLSDESC_CALL, R_AARCH64_TLSDESC_CALL, RELOC_TLS_DESCRIPTOR_SLOT },
        { R_AARCH64_TLSLE_LDST128_TPREL_LO12, R_AARCH64_TLSLD_LDST128_DTPREL_LO12_NC, RELOC_IGNORED },
    };
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (type >= ranges[i].first && type <= ranges[i].last)
            return ranges[i].role;
    return RELOC_UNKNOWN;
}

/* A relaxed load from the GOT is `nop; adr` or `adrp; add`, and names the symbol itself. */
static bool bypasses_slot(const struct reloc_site *site, u32 word)
{
    if (!is_adrp(word))
        return is_adr(word) || is_add_immediate(word);
    u32 next = site->after >= 4 ? a64_word(site->insn + 4) : 0;
    return is_add_immediate(next) && a64_rn(next) == a64_rd(word);
}

struct reloc_use aarch64_classify_reloc(const struct reloc_site *site)
{
    struct reloc_use use = classify_word(site->type);
    if (use.role != RELOC_UNKNOWN || site->size != 4 || site->offset)
        return use;
    if (site->type >= R_AARCH64_MOVW_UABS_G0 && site->type <= R_AARCH64_MOVW_UABS_G3)
        return (struct reloc_use){ .role = RELOC_DIRECT,
                                   .field = A64_SLICE_0 + (site->type - R_AARCH64_MOVW_UABS_G0) / 2 };

    u32 word = a64_word(site->insn);
    use.role = role_of(site->type);
    aarch64_measure(site->insn, 4, &use.field);
    if (!use.field)
        use.field = site->type == R_AARCH64_LD64_GOTPAGE_LO15 ? A64_GOT_OFFSET : aarch64_low_field(word);
    if (use.role == RELOC_SLOT && bypasses_slot(site, word))
        use.role = RELOC_DIRECT;
    if (use.role != RELOC_UNKNOWN && (!use.field || (use.role == RELOC_BRANCH && use.field > A64_BRANCH14)))
        use.role = RELOC_IGNORED;
    return use;
}

struct new_reloc aarch64_reloc_for(const struct form *form, u32 old_type)
{
    static const u32 types[A64_FIELD_COUNT] = {
        [FIELD_ABS32] = R_AARCH64_ABS32,
        [FIELD_ABS64] = R_AARCH64_ABS64,
        [FIELD_REL32] = R_AARCH64_PREL32,
        [A64_BRANCH26] = R_AARCH64_JUMP26,
        [A64_BRANCH19] = R_AARCH64_CONDBR19,
        [A64_BRANCH14] = R_AARCH64_TSTBR14,
        [A64_ADR] = R_AARCH64_ADR_PREL_LO21,
        [A64_PAGE] = R_AARCH64_ADR_PREL_PG_HI21,
        [A64_LO12] = R_AARCH64_ADD_ABS_LO12_NC,
        [A64_LO12_2] = R_AARCH64_LDST16_ABS_LO12_NC,
        [A64_LO12_4] = R_AARCH64_LDST32_ABS_LO12_NC,
        [A64_LO12_8] = R_AARCH64_LDST64_ABS_LO12_NC,
        [A64_LO12_16] = R_AARCH64_LDST128_ABS_LO12_NC,
    };
    if (old_type && role_of(old_type) != RELOC_DIRECT && role_of(old_type) != RELOC_BRANCH)
        return (struct new_reloc){ .type = old_type };
    if (form->kind == INSN_CALL)
        return (struct new_reloc){ .type = R_AARCH64_CALL26 };
    if (form->field == A64_BRANCH19 && form->kind != INSN_JUMP)
        return (struct new_reloc){ .type = R_AARCH64_LD_PREL_LO19 };
    if (form->field == A64_LO12 && !is_add_immediate(a64_word(form->bytes)))
        return (struct new_reloc){ .type = R_AARCH64_LDST8_ABS_LO12_NC };
    return (struct new_reloc){ .type = types[form->field] };
}
