#include "ppc64/ppc64.h"

#include "frame_hooks.h"
#include "ir/unwind.h"
#include "ppc64/values.h"
#include "ppc64/words.h"

#include <capstone.h>

#define REGS(first, last) ((2ULL << (last) % 64) - (1ULL << (first) % 64))

struct abi ppc64_abi;

static u8 column_register(u32 column)
{
    enum { CTR_COLUMN = 66, FIRST_FIELD_COLUMN = 68, FIRST_VECTOR_COLUMN = 77 };
    if (column < PPC_V0)
        return column;
    if (column == LINK_COLUMN || column == CTR_COLUMN)
        return column == LINK_COLUMN ? PPC_LR : PPC_CTR;
    if (column - FIRST_FIELD_COLUMN < 8)
        return PPC_CR0 + column - FIRST_FIELD_COLUMN;
    return column - FIRST_VECTOR_COLUMN < 32 ? PPC_V0 + column - FIRST_VECTOR_COLUMN : NO_REG;
}

static void fill(u8 *code, size_t size, bool is_run)
{
    memset(code, 0, size);
    for (size_t i = size % 4; is_run && i < size; i += 4)
        put_word(code + i, NOP);
}

static struct arch ppc64 = {
    .stack_pointer = PPC_SP,
    .link_register = PPC_LR,
    .preserved = { REGS(PPC_SP, PPC_TOC) | REGS(13, 31) | REGS(PPC_F0 + 14, PPC_F0 + 31),
                   REGS(PPC_V0 + 20, PPC_V0 + 31) | REGS(PPC_CR0 + 2, PPC_CR0 + 4) },
    .reserved = { REGS(PPC_SP, PPC_TOC) | REGS(THREAD_POINTER, THREAD_POINTER), 0 },
    .results = { REGS(3, 4) | REGS(PPC_F0 + 1, PPC_F0 + 8), REGS(PPC_V0 + 2, PPC_V0 + 9) },

    .never_passed = { REGS(0, 0) | REGS(PPC_F0, PPC_F0),
                      REGS(PPC_V0, PPC_V0 + 1) | REGS(PPC_V0 + 14, PPC_V0 + 19) | REGS(PPC_CR0, PPC_CR0 + 1) |
                          REGS(PPC_CR0 + 5, PPC_CR0 + 7) | REGS(PPC_CTR, PPC_CARRY) },
    .never_kept = { REGS(0, 0) | REGS(11, 12), REGS(PPC_CTR, PPC_CTR) },
    .last_arguments = { REGS(10, 10) | REGS(PPC_F0 + 1, PPC_F0 + 1) | REGS(PPC_F0 + 13, PPC_F0 + 13),
                        REGS(PPC_V0 + 2, PPC_V0 + 2) | REGS(PPC_V0 + 13, PPC_V0 + 13) },
    .stacks_structures = true,
    .temporaries = { REGS(0, 0) | REGS(3, 12), 0 },
    .semantics = &ppc64_semantics,
    .frames = &(const struct frame_hooks){ .share_fixed_frames = ppc64_share_frames },

    .has_wide_type_pointers = true,
    .entry_row = &(const struct row){ .cfa_column = PPC_SP, .return_column = LINK_COLUMN },
    .presumed_lost = { REGS(0, 0) | REGS(3, 12), 0 },
    .column_register = column_register,

    .insn_alignment = 4,
    .call_size = 4,
    .branch_reach = 25,
    .fields = ppc64_fields,
    .read_field = ppc64_read_field,
    .write_field = ppc64_write_field,
    .describe = ppc64_describe_unit,
    .capstone_arch = CS_ARCH_PPC,

    .relative_reloc = R_PPC64_RELATIVE,
    .irelative_reloc = R_PPC64_IRELATIVE,
    .irelative_call_reloc = R_PPC64_JMP_IREL,
    .address_tags = (const i64[]){ DT_PPC64_GLINK, DT_PPC64_OPD, DT_NULL },
    .prepare = ppc64_prepare,
    .find_stubs = ppc64_find_stubs,
    .measure = ppc64_measure,
    .is_filler = ppc64_is_filler,
    .trailer_size = ppc64_trailer_size,
    .classify_reloc = ppc64_classify_reloc,
    .reloc_for = ppc64_reloc_for,
    .find_stub_references = ppc64_find_stub_references,
    .correct_rows = ppc64_correct_rows,
    .survey_object = ppc64_survey,
    .match_switch = ppc64_match_switch,

    .make = ppc64_make,
    .call_as_jump = ppc64_call_as_jump,
    .thunk_forms = ppc64_thunk_forms,
    .rebase_stack = ppc64_rebase_stack,
    .save_link = ppc64_save_link,
    .restore_link = ppc64_restore_link,
    .skips_red_zone = true,
    .link_scratch = { REGS(0, 0), 0 },
    .open_frame = ppc64_open_frame,
    .close_frame = ppc64_close_frame,

    .relax = ppc64_relax,
    .fill = fill,
    .widen = ppc64_widen,
    .avoid_errata = ppc64_add_padding,
    .meets_erratum = ppc64_meets_erratum,
    .adjust_symbol = ppc64_adjust_symbol,
};

const struct arch *ppc64_for(const struct elf_file *elf)
{
    /* Flags of 0 say nothing, and old linkers leave them so for ELFv1. */
    unsigned version = elf->header.e_flags & EF_PPC64_ABI;
    bool has_descriptors = version ? version == 1 : section_named(elf, ".opd") != nullptr;
    int toc_slot = has_descriptors ? 40 : 24;
    ppc64_abi = (struct abi){ elf->big_endian, has_descriptors, d_form(OP_STD, PPC_TOC, PPC_SP, toc_slot),
                              d_form(OP_LD, PPC_TOC, PPC_SP, toc_slot), is_unlinked(elf) };
    ppc64.name = elf->big_endian ? "ppc64" : "ppc64le";
    ppc64.capstone_mode = CS_MODE_64 | (elf->big_endian ? CS_MODE_BIG_ENDIAN : 0);
    static const u32 rotations[] = { 0x78001800, 0x78006800, 0x7800e802, 0x78009802 }; /* Of r0, by 3, 13, 61 and 51. */
    for (size_t i = 0; i < COUNT_OF(rotations); i++)
        put_word(ppc64.valgrind_marker + 4 * i, rotations[i]);

    /* A frame of ours has a header, and room for a callee to store its eight arguments. */
    ppc64.linkage_size = has_descriptors ? 48 : 32;
    ppc64.link_frame_size = ppc64.first_stack_argument = ppc64.linkage_size + 64;
    if (has_descriptors) {
        ppc64.never_passed |= reg_bit(12);

        /* Every argument has a place in the frame, even one in f1 to f4 or v2, which an earlier call may have set. */
        ppc64.last_arguments |= (regset){ REGS(7, 9) | REGS(PPC_F0 + 2, PPC_F0 + 5), REGS(PPC_V0 + 3, PPC_V0 + 3) };
    }
    return &ppc64;
}
