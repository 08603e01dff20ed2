/* A second opinion on what an instruction's field holds. Capstone's text is the one thing that it gives alike for every
 * CPU, and it shows either the address or the bits that the field keeps of it. */
#include "arch.h"
#include "check/checker.h"

#include <capstone.h>
#include <ctype.h>

static bool stands_for(i64 number, u64 address, i64 value)
{
    if ((u64)number == address || number == value || (u32)number == (u32)value)
        return true;
    for (int shift = 0; shift < 64; shift += 16)
        if (value % ((i64)1 << shift) == 0 && fits_signed(value >> shift, 17) && (u16)number == (u16)(value >> shift))
            return true;
    return false;
}

enum { MOST_NUMBERS = 8 };

/* A displacement of 0 may not be shown, so the first is always that. Returns 0 if Capstone does not know the bytes as
 * one instruction. */
static u32 numbers_shown(const struct arch *arch, const u8 *bytes, size_t size, u64 address, i64 numbers[MOST_NUMBERS])
{
    static csh capstone;
    static cs_insn *insn;
    if (!insn && cs_open(arch->capstone_arch, arch->capstone_mode, &capstone) == CS_ERR_OK)
        insn = cs_malloc(capstone);
    if (!insn || !cs_disasm_iter(capstone, &bytes, &size, &address, insn) || size)
        return 0;

    u32 count = 0;
    numbers[count++] = 0;
    bool is_negative = false;
    for (char *at = insn->op_str; *at && count < MOST_NUMBERS;) {
        if (isdigit((unsigned char)*at) && (at == insn->op_str || !isalnum((unsigned char)at[-1]))) {
            u64 number = strtoull(at, &at, 0);
            numbers[count++] = (i64)(is_negative ? -number : number);
        } else {
            is_negative = *at == '-' || (is_negative && *at == ' ');
            at++;
        }
    }
    return count;
}

/* Some fields count from a neighbouring instruction, which the form shows as a number where it holds nothing. */
bool decoder_agrees(const struct program *prog, const struct form *form, const struct spot *spot)
{
    const struct arch *arch = prog->arch;
    struct form copy = *form;
    struct spot empty = { copy.bytes, form->size, .big_endian = spot->big_endian };
    i64 numbers[MOST_NUMBERS], biases[MOST_NUMBERS] = {};
    i64 value = arch->read_field(form->field, spot) - arch->read_field(form->field, &empty);
    u64 address = read_address(arch, form->field, spot);
    u32 count = numbers_shown(arch, spot->bytes, spot->size, spot->address, numbers);
    for (u32 bias = 0; bias < 1 || bias < numbers_shown(arch, form->bytes, form->size, 0, biases); bias++)
        for (u32 i = 0; i < count; i++)
            if (stands_for(numbers[i], address, (i64)((u64)value + biases[bias])))
                return true;
    return !count;
}
