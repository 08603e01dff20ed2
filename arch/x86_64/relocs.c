/* What relocations mean. Linkers relax GOT and TLS sequences and leave the old relocations on the new bytes, so one
 * counts only if it lies on a field of its own kind. Operands relative to %rip are found without any. */
#include "x86_64/lift.h"

/* For APX. The number tells how many bytes before the field the instruction starts. */
enum {
    CODE_4_GOTPCRELX = 43,
    CODE_4_GOTTPOFF,
    CODE_4_GOTPC32_TLSDESC,
    CODE_5_GOTPCRELX,
    CODE_5_GOTTPOFF,
    CODE_5_GOTPC32_TLSDESC,
    CODE_6_GOTPCRELX,
    CODE_6_GOTTPOFF,
    CODE_6_GOTPC32_TLSDESC,
};

static const struct reloc_use ignored = { .role = RELOC_IGNORED };

static struct reloc_use classify_word(u32 type)
{
    switch (type) {
    case R_X86_64_64:
        return (struct reloc_use){ .role = RELOC_DIRECT, .field = FIELD_ABS64 };
    case R_X86_64_32:
    case R_X86_64_32S:
        return (struct reloc_use){ .role = RELOC_DIRECT, .field = FIELD_ABS32 };
    case R_X86_64_16:
        return (struct reloc_use){ .role = RELOC_DIRECT, .field = FIELD_ABS16 };
    case R_X86_64_PC64:
        return (struct reloc_use){ .role = RELOC_DIRECT, .field = FIELD_REL64 };
    case R_X86_64_PC32:
        return (struct reloc_use){ .role = RELOC_DIRECT, .field = FIELD_REL32 };
    case R_X86_64_PC16:
        return (struct reloc_use){ .role = RELOC_DIRECT, .field = FIELD_REL16 };
    case R_X86_64_PLT32:
        return (struct reloc_use){ .role = RELOC_BRANCH, .field = FIELD_REL32 };
    case R_X86_64_GOTPCREL:
        return (struct reloc_use){ .role = RELOC_SLOT, .field = FIELD_REL32 };
    default:
        return (struct reloc_use){ .role = RELOC_UNKNOWN };
    }
}

static bool is_never_address(u32 type)
{
    switch (type) {
    case R_X86_64_DTPMOD64:
    case R_X86_64_DTPOFF64:
    case R_X86_64_DTPOFF32:
    case R_X86_64_TPOFF64:
    case R_X86_64_TPOFF32:
    case R_X86_64_TLSGD:
    case R_X86_64_TLSLD:
    case R_X86_64_GOTTPOFF:
    case R_X86_64_GOTPC32_TLSDESC:
    case R_X86_64_TLSDESC_CALL:
    case CODE_4_GOTTPOFF:
    case CODE_5_GOTTPOFF:
    case CODE_6_GOTTPOFF:
    case CODE_4_GOTPC32_TLSDESC:
    case CODE_5_GOTPC32_TLSDESC:
    case CODE_6_GOTPC32_TLSDESC:
        return true;
    default:
        return false;
    }
}

static bool is_for_slot(u32 type)
{
    return type == R_X86_64_GOTPCREL || type == R_X86_64_GOTPCRELX || type == R_X86_64_REX_GOTPCRELX ||
           type == CODE_4_GOTPCRELX || type == CODE_5_GOTPCRELX || type == CODE_6_GOTPCRELX;
}

static bool is_on_immediate(const struct reloc_site *site, const ZydisDecodedInstruction *insn, int width)
{
    return insn->raw.imm[0].size == width && insn->raw.imm[0].offset == site->offset && !insn->raw.imm[0].is_relative;
}

static bool is_on_displacement(const struct reloc_site *site, const ZydisDecodedInstruction *insn, int width)
{
    return insn->raw.disp.size == width && insn->raw.disp.offset == site->offset;
}

/* The addend of a relative relocation makes up for the distance to the next instruction. */
static struct reloc_use relative_use(const struct reloc_site *site, const ZydisDecodedInstruction *insn,
                                     enum reloc_role role)
{
    u8 field = x86_relative_field(insn);
    if (!field || x86_field_offset(field, site->size) != site->offset)
        return ignored;
    return (struct reloc_use){ .role = role, .field = field, .bias = site->size - site->offset };
}

static struct reloc_use absolute_use(const struct reloc_site *site, const ZydisDecodedInstruction *insn)
{
    u8 field = FIELD_NONE;
    if (is_on_immediate(site, insn, 32))
        field = insn->operand_width == 64 ? X86_IMM32_SIGNED : X86_IMM32;
    else if (is_on_displacement(site, insn, 32) && !x86_relative_field(insn))
        field = x86_displacement_field(insn, X86_DISP32);
    return field ? (struct reloc_use){ .role = RELOC_DIRECT, .field = field, .may_be_second = true }
                 : classify_word(site->type);
}

/* A load from a GOT slot may have become a lea, a direct branch, a push, or an operation with an immediate. */
static struct reloc_use slot_use(const struct reloc_site *site, const ZydisDecodedInstruction *insn)
{
    bool is_relaxed = insn->opcode == 0xc7 || insn->opcode == 0xf7 || insn->opcode == 0x81 || insn->opcode == 0x69;
    if ((insn->opcode == 0x68 || (is_relaxed && insn->raw.modrm.mod == 3)) && is_on_immediate(site, insn, 32)) {
        struct reloc_use use = absolute_use(site, insn);
        use.bias = 4;
        return use;
    }
    if (insn->raw.imm[0].is_relative)
        return relative_use(site, insn, RELOC_BRANCH);
    bool is_direct = insn->mnemonic == ZYDIS_MNEMONIC_LEA && site->type != R_X86_64_GOTPCREL;
    return relative_use(site, insn, is_direct ? RELOC_DIRECT : RELOC_SLOT);
}

static struct reloc_use wide_use(const struct reloc_site *site, const ZydisDecodedInstruction *insn,
                                 enum reloc_role role, u8 field)
{
    if (is_on_immediate(site, insn, 64) || is_on_displacement(site, insn, 64))
        return (struct reloc_use){ .role = role, .field = field };
    return classify_word(site->type);
}

static struct reloc_use classify_in_code(const struct reloc_site *site, const ZydisDecodedInstruction *insn)
{
    switch (site->type) {
    case R_X86_64_PC8:
    case R_X86_64_PLT32:
        return relative_use(site, insn, RELOC_BRANCH);
    case R_X86_64_PC32:
    case R_X86_64_GOTPC32: {
        struct reloc_use use = relative_use(site, insn, RELOC_DIRECT);
        return use.field ? use : classify_word(site->type);
    }
    case R_X86_64_32:
    case R_X86_64_32S:
        return absolute_use(site, insn);
    case R_X86_64_64:
        return wide_use(site, insn, RELOC_DIRECT, X86_IMM64);
    case R_X86_64_GOTOFF64:
    case R_X86_64_PLTOFF64:
        return wide_use(site, insn, RELOC_DIRECT, X86_IMM64_FROM_GOT);
    case R_X86_64_GOT64:
    case R_X86_64_GOTPLT64:
        return wide_use(site, insn, RELOC_SLOT, X86_IMM64_FROM_GOT);
    case R_X86_64_GOTPC64: {
        struct reloc_use use = wide_use(site, insn, RELOC_BRANCH, X86_IMM64_FROM_PC);
        use.rigid = "finds the GOT from a label";
        return use;
    }
    default:
        return is_for_slot(site->type) ? slot_use(site, insn) : classify_word(site->type);
    }
}

struct reloc_use x86_classify_reloc(const struct reloc_site *site)
{
    ZydisDecodedInstruction insn;
    if (site->type == R_X86_64_SIZE32 || site->type == R_X86_64_SIZE64)
        return (struct reloc_use){ .role = RELOC_IGNORED, .is_size = true };
    if (is_never_address(site->type))
        return ignored;
    if (site->insn && x86_scan(site->insn, site->size, &insn))
        return classify_in_code(site, &insn);
    return classify_word(site->type);
}

struct new_reloc x86_reloc_for(const struct form *form, u32 old_type)
{
    static const u32 types[X86_FIELD_END] = {
        [FIELD_ABS32] = R_X86_64_32,
        [FIELD_ABS64] = R_X86_64_64,
        [FIELD_REL32] = R_X86_64_PC32,
        [X86_NEXT32... X86_NEXT32_4] = R_X86_64_PC32,
        [X86_DISP32... X86_DISP32_4] = R_X86_64_32S,
        [X86_IMM32] = R_X86_64_32,
        [X86_IMM32_SIGNED] = R_X86_64_32S,
        [X86_IMM64] = R_X86_64_64,
    };
    u32 type = types[form->field];
    if (is_word_field(form->field))
        return (struct new_reloc){ .type = type };

    /* The types that let a linker rewrite the instruction promise a certain encoding. */
    if (is_for_slot(old_type))
        type = R_X86_64_GOTPCREL;
    else if (old_type && classify_word(old_type).role == RELOC_UNKNOWN)
        type = old_type;
    else if (form->field == X86_NEXT32 && (form->kind == INSN_CALL || form->kind == INSN_JUMP))
        type = R_X86_64_PLT32;
    return (struct new_reloc){ type, x86_field_offset(form->field, form->size) };
}
