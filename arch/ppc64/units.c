/* Cuts code into the units that shared code calls instructions. Three kinds have two words:
 *
 * - a prefixed instruction;
 * - a global entry, `addis r2,r12,x; addi r2,r2,y`, which st_other says is eight bytes long;
 * - a call with the `ld r2,24(r1)` after it. The unwinder looks for that word at the return address, even if the
 *   callee never returns, so nothing may part the two. An object file has a nop there, for the linker to replace. */
#include "ppc64/words.h"

static unsigned entry_field(u32 first, u32 second)
{
    if (!same_but_displacement(second, d_form(OP_ADDI, PPC_TOC, PPC_TOC, 0)))
        return FIELD_NONE;
    if (same_but_displacement(first, d_form(OP_ADDIS, PPC_TOC, 12, 0)))
        return FIELD_ENTRY;
    return same_but_displacement(first, d_form(OP_ADDIS, PPC_TOC, 0, 0)) ? FIELD_FIXED_ENTRY : FIELD_NONE;
}

static unsigned field_in(u32 word)
{
    bool is_absolute = word & 2;
    if (opcode_of(word) == OP_B || opcode_of(word) == OP_BC)
        return is_absolute ? FIELD_NONE : opcode_of(word) == OP_B ? FIELD_BRANCH : FIELD_SHORT_BRANCH;

    /* If nothing explains this one, the file is refused. */
    return opcode_of(word) == OP_ADDIS && ra_of(word) == PPC_TOC ? FIELD_TOC_HIGH : FIELD_NONE;
}

size_t ppc64_measure(const u8 *code, size_t available, u8 *field)
{
    if (available < 4)
        return available;
    u32 word = word_in(code);
    *field = field_in(word);
    if (available < 8)
        return 4;

    u32 next = word_in(code + 4);
    if (is_prefix(word)) {
        *field = (word & PC_RELATIVE) && !bits(word, 24, 24) ? FIELD_PC34 : FIELD_NONE;
        return 8;
    }
    if (entry_field(word, next)) {
        *field = entry_field(word, next);
        return 8;
    }
    if (ppc64_abi.is_unlinked && next == NOP && (word & 0xfc000003) == BL)
        return 8;
    return next == ppc64_abi.restore_toc && ((word & 0xfc000003) == BL || word == BCTRL) ? 8 : 4;
}

void ppc64_describe_unit(struct form *form)
{
    ppc64_describe(form, ppc64_abi.big_endian);
    if (is_global_entry(form)) {
        form->flags |= FORM_PINNED;
    } else if (restores_toc(form)) {
        form->reads |= reg_bit(PPC_SP) | reg_bit(PPC_TOC);
        form->writes |= reg_bit(PPC_TOC);
    } else if (has_reg(form->writes, PPC_TOC) && !form->field) {
        /* Neither libgcc nor a linker that relaxes an address expects other code between this and its call. */
        form->flags |= FORM_PINNED;
    }
}

bool ppc64_is_filler(const u8 *code, size_t size)
{
    if (size != 4)
        return size < 4 && memcmp(code, "\0\0\0", size) == 0;
    u32 word = word_in(code);
    return !word || word == NOP || word == TRAP || word == d_form(OP_ORI, PPC_TOC, PPC_TOC, 0);
}

/* A traceback table is a zero word, eight bytes of flags, and the fields that those ask for. Returns 0 for one with
 * fields that no compiler for Linux writes. */
static size_t traceback_size(const u8 *table, size_t available)
{
    enum { FIXED_PART = 12, ASSEMBLY = 12, LAST_LANGUAGE = 14 };
    u8 flags[8];
    bool is_reversed = !ppc64_abi.big_endian && !word_in(table + 4) && table[10] == ASSEMBLY; /* By glibc. */
    store_uint(flags, sizeof flags, true, load_uint(table + 4, sizeof flags, !is_reversed));
    bool has_offset = flags[2] & 0x20, has_name = flags[3] & 0x40, uses_alloca = flags[3] & 0x20;
    bool has_parameters = flags[6] || flags[7] >> 1;
    if (word_in(table) || flags[0] || flags[1] > LAST_LANGUAGE || (flags[2] & 0x08) || (flags[3] & 0x80))
        return 0;
    size_t size = FIXED_PART + 4 * has_parameters + 4 * has_offset;
    if (!has_name)
        return align_up(size + uses_alloca, 4);
    if (size + 2 > available)
        return 0;
    return align_up(size + 2 + load_uint(table + size, 2, ppc64_abi.big_endian) + uses_alloca, 4);
}

size_t ppc64_trailer_size(const u8 *code, size_t size)
{
    enum { SHORTEST = 12, LONGEST = 1024 };
    for (size_t length = SHORTEST; size % 4 == 0 && length < MIN(size, LONGEST); length += 4)
        if (traceback_size(code + size - length, length) == length)
            return length;
    return 0;
}
