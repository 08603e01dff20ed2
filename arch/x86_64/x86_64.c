/* The facts of x86-64 and its System V ABI. */
#include "x86_64/x86_64.h"

#include "ir/unwind.h"
#include "x86_64/encode.h"
#include "x86_64/lift.h"
#include "x86_64/values.h"

#include <capstone.h>

enum { INT3 = 0xcc };
enum { COLUMN_RETURN = 16, COLUMN_XMM0 = 17, COLUMN_ST0 = 33, COLUMN_XMM16 = 67, COLUMN_K0 = 118 };

static const struct row entry = {
    .cfa_column = X86_COLUMN_RSP,
    .cfa_offset = 8,
    .return_column = COLUMN_RETURN,
    .rule_count = 1,
    .rules = { { COLUMN_RETURN, RULE_OFFSET, -8 } },
};

static u8 column_register(u32 column)
{
    static const u8 first[] = { X86_RAX, X86_RDX, X86_RCX, X86_RBX, X86_RSI, X86_RDI, X86_RBP, X86_RSP };
    if (column < COLUMN_RETURN)
        return column < COUNT_OF(first) ? first[column] : column;
    if (column - COLUMN_ST0 < 16) /* The MMX registers follow. */
        return X86_X87;
    if (column - COLUMN_XMM16 < 16)
        return X86_XMM0 + 16 + column - COLUMN_XMM16;
    if (column - COLUMN_K0 < 8)
        return X86_K0 + column - COLUMN_K0;
    return column - COLUMN_XMM0 < 16 ? X86_XMM0 + column - COLUMN_XMM0 : NO_REG;
}

static void prepare(struct program *prog)
{
    const struct symbol_table *table = &prog->elf.symtab;
    prog->guards_branches = gnu_property(&prog->elf, GNU_PROPERTY_X86_FEATURE_1_AND) & GNU_PROPERTY_X86_FEATURE_1_IBT;
    for (u32 i = 1; i < table->count; i++)
        if (strcmp(symbol_name(table, &table->at[i]), "_GLOBAL_OFFSET_TABLE_") == 0)
            prog->anchor = place_target(prog, prog->symtab[i].at);
}

/* Assemblers pad with nops, and linkers also with int3 and with zeroes. */
static bool is_filler(const u8 *code, size_t size)
{
    ZydisDecodedInstruction insn;
    if (code[0] == INT3 || (code[0] == 0 && code[size - 1] == 0 && size <= 2))
        return true;
    return x86_scan(code, size, &insn) && insn.mnemonic == ZYDIS_MNEMONIC_NOP && !x86_relative_field(&insn);
}

static void fill(u8 *code, size_t size, bool is_run)
{
    if (is_run)
        ZydisEncoderNopFill(code, size);
    else
        memset(code, INT3, size);
}

const struct arch x86_64 = {
    .name = "x86-64",

    .stack_pointer = X86_RSP,
    .link_register = NO_REG,
    .preserved = { X86_RANGE(X86_RBX, X86_RBP) | X86_RANGE(X86_R12, X86_R15) },
    .results = { X86_BIT(X86_RAX) | X86_BIT(X86_RDX) | X86_RANGE(X86_XMM0, X86_XMM0 + 1) | X86_BIT(X86_X87) },
    .never_passed = { X86_BIT(X86_R11) | X86_FLAGS },
    .never_kept = { X86_FLAGS },
    .last_arguments = { X86_BIT(X86_R9) | X86_BIT(X86_XMM0 + 7) },
    .stacks_structures = true,
    .temporaries = { X86_BIT(X86_R11) },

    .semantics = &x86_semantics,
    .frames = &x86_frames,

    .entry_row = &entry,
    .column_register = column_register,

    .insn_alignment = 1,
    .branch_reach = 31,
    .valgrind_marker = { 0x48, 0xc1, 0xc7, 3, 0x48, 0xc1, 0xc7, 13, 0x48, 0xc1, 0xc7, 61, 0x48, 0xc1, 0xc7, 51 },
    .fields = x86_fields,
    .read_field = x86_read_field,
    .write_field = x86_write_field,
    .describe = x86_describe,
    .capstone_arch = CS_ARCH_X86,
    .capstone_mode = CS_MODE_64,

    .relative_reloc = R_X86_64_RELATIVE,
    .irelative_reloc = R_X86_64_IRELATIVE,
    .address_tags = (const i64[]){ DT_LOPROC /* DT_X86_64_PLT */, DT_NULL },
    .plt_unit = 16,
    .numbers_imports = true,
    .import_reloc = R_X86_64_JUMP_SLOT,
    .prepare = prepare,
    .measure = x86_measure,
    .is_filler = is_filler,
    .classify_reloc = x86_classify_reloc,
    .reloc_for = x86_reloc_for,
    .match_switch = x86_match_switch,

    .make = x86_make,
    .call_as_jump = x86_call_as_jump,
    .rebase_stack = x86_rebase_stack,
    .save_link = x86_save_link,
    .restore_link = x86_restore_link,
    .open_frame = x86_open_frame,
    .close_frame = x86_close_frame,
    .call_through = x86_call_through,
    .link_frame_size = 8,
    .call_depth = 8,
    .home_size = 32, /* ms_abi */

    .relax = x86_relax,

    .fill = fill,
    .resize_jump = x86_resize_jump,
    .widen = x86_widen,
};

const struct arch *x86_64_for(const struct elf_file *elf)
{
    static struct arch own;
    own = x86_64;

    /* A call through a descriptor keeps even the register that a PLT entry may use. */
    if (count_dynamic_relocations(elf, R_X86_64_TLSDESC))
        own.never_passed &= ~reg_bit(X86_R11);
    return &own;
}
