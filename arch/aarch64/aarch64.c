/* AArch64, as the procedure call standard and its ELF supplement describe it.
 *
 * An address takes two instructions: `adrp` makes its 4 KiB page, and an add, load or store supplies the rest. The
 * two may lie far apart, even in different functions, so each carries the whole target and is patched by itself.
 *
 * A call leaves its return address in x30 and touches no memory. The linker's stubs may destroy x16 and x17, and ours
 * destroy nothing. Nothing lives below the stack pointer. */
#include "aarch64/aarch64.h"

#include "aarch64/values.h"
#include "ir/unwind.h"

#include <capstone.h>

#define REGS(first, last) ((2ULL << (last)) - (1ULL << (first)))

static u8 column_register(u32 column)
{
    enum { FIRST_VECTOR_COLUMN = 64 };
    if (column <= A64_SP)
        return column;
    return column - FIRST_VECTOR_COLUMN < 32 ? A64_V0 + column - FIRST_VECTOR_COLUMN : NO_REG;
}

static bool is_filler(const u8 *code, size_t size)
{
    if (size < 4)
        return load_uint(code, size, false) == 0;
    u32 word = a64_word(code);
    return word == 0 || word == A64_NOP || word == 0xd4d4d4d4; /* The last is lld's. */
}

static void fill(u8 *code, size_t size, bool is_run)
{
    memset(code, 0, size);
    for (size_t i = size % 4; is_run && i < size; i += 4)
        store_uint(code + i, 4, false, A64_NOP);
}

const struct arch aarch64 = {
    .name = "aarch64",

    .stack_pointer = A64_SP,
    .link_register = A64_LR,
    .preserved = { REGS(19, A64_FP) | REGS(A64_SP, A64_SP) | REGS(A64_V0 + 8, A64_V0 + 15), 0 },
    .results = { REGS(0, 1) | REGS(A64_V0, A64_V0 + 3), 0 },
    .never_passed = { REGS(16, 17), 1 << (A64_FLAGS - 64) },
    .last_arguments = { REGS(6, 7) | REGS(A64_V0 + 4, A64_V0 + 7), 0 },
    .temporaries = { REGS(0, 17), 0 }, /* Some platforms reserve x18. */
    .semantics = &aarch64_semantics,
    .frames = &aarch64_frames,

    .entry_row = &(const struct row){ .cfa_column = A64_SP, .return_column = A64_LR },
    .column_register = column_register,

    .insn_alignment = 4,
    .branch_reach = 27,
    .code_mark = "$x",
    .data_mark = "$d",
    .valgrind_marker = { 0x8c, 0x0d, 0xcc, 0x93, 0x8c, 0x35, 0xcc, 0x93, 0x8c, 0xcd, 0xcc, 0x93, 0x8c, 0xf5, 0xcc,
                         0x93 },
    .fields = aarch64_fields,
    .read_field = aarch64_read_field,
    .write_field = aarch64_write_field,
    .describe = aarch64_describe,
    .capstone_arch = CS_ARCH_ARM64,
    .capstone_mode = CS_MODE_LITTLE_ENDIAN,

    .relative_reloc = R_AARCH64_RELATIVE,
    .irelative_reloc = R_AARCH64_IRELATIVE,
    .address_tags = (const i64[]){ DT_NULL },
    .plt_unit = 8,
    .import_reloc = R_AARCH64_JUMP_SLOT,
    .prepare = aarch64_prepare,
    .measure = aarch64_measure,
    .is_filler = is_filler,
    .classify_reloc = aarch64_classify_reloc,
    .reloc_for = aarch64_reloc_for,
    .find_stub_references = aarch64_find_stub_references,
    .match_switch = aarch64_match_switch,

    .make = aarch64_make,
    .call_as_jump = aarch64_call_as_jump,
    .rebase_stack = aarch64_rebase_stack,
    .save_link = aarch64_save_link,
    .restore_link = aarch64_restore_link,
    .open_frame = aarch64_open_frame,
    .close_frame = aarch64_close_frame,
    .call_through = aarch64_call_through,
    .link_frame_size = 16,

    .relax = aarch64_relax,
    .veneer_target = aarch64_veneer_target,
    .must_separate = aarch64_must_separate,

    .fill = fill,
    .widen = aarch64_widen,
    .avoid_errata = aarch64_avoid_errata,
    .meets_erratum = aarch64_meets_erratum,
};
