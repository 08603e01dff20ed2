/* The records of .eh_frame and .debug_frame. The former's emitted relocations are wrong with most linkers, so only its
 * bytes are read. */
#include "elf/debug_sections.h"
#include "support/diag.h"
#include "unwind/cfi.h"
#include "unwind/read.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

[[noreturn]] static void unreadable(const char *what)
{
    refuse("cannot read .eh_frame or .debug_frame: %s; link it again, or leave it as it is", what);
}

u64 read_pointer(struct reader *in, const struct section *section, u8 encoding)
{
    u64 here = section->in.sh_addr + (in->at - section->bytes), value;
    size_t size = encoded_size(encoding);
    if (size)
        value = read_uint(in, size);
    else
        value = encoding & DW_EH_PE_signed ? (u64)read_sleb(in) : read_uleb(in);
    if (size && (encoding & DW_EH_PE_signed))
        value = sign_extend(value, 8 * (int)size);

    u8 relative_to = encoding & 0x70;
    in->failed |= (relative_to != DW_EH_PE_absptr && relative_to != DW_EH_PE_pcrel) || (encoding & 7) > DW_EH_PE_udata8;
    return value && relative_to == DW_EH_PE_pcrel ? here + value : value;
}

static struct cie read_cie(struct program *prog, const struct section *section, const Dwarf_CIE *record)
{
    struct cie cie = { section, .code_factor = record->code_alignment_factor,
                       .data_factor = record->data_alignment_factor, .lsda_encoding = DW_EH_PE_omit,
                       .has_augmentation = record->augmentation[0] == 'z' };
    struct row row = { .return_column = record->return_address_register,
                       .traits = is_allocated(section) ? 0 : TRAIT_FOR_DEBUGGER };
    struct reader data = { .big_endian = prog->elf.big_endian };
    if (cie.has_augmentation) {
        data.at = record->augmentation_data;
        data.end = data.at + record->augmentation_data_size;
    }
    for (const char *letter = record->augmentation + cie.has_augmentation; *letter; letter++) {
        const char *trait = strchr(TRAIT_LETTERS, *letter);
        if (trait) {
            row.traits |= 1 << (trait - TRAIT_LETTERS);
        } else if (*letter == 'R') {
            cie.pointer_encoding = read_uint(&data, 1);
        } else if (*letter == 'L') {
            cie.lsda_encoding = read_uint(&data, 1);
        } else if (*letter == 'P') {
            cie.personality_encoding = read_uint(&data, 1);
            cie.personality = read_pointer(&data, section, cie.personality_encoding);
        } else {
            unreadable("a CIE has an unknown augmentation");
        }
    }
    if (data.failed || row.return_column > UINT8_MAX)
        unreadable("a CIE is damaged");

    cie.first_row = intern_row(prog, &row);
    struct fde start = {
        .end = 1, .program = { record->initial_instructions, record->initial_instructions_end, data.big_endian, false }
    };
    change_vec changes = {};
    read_rows(prog, &(struct frames){ .cies.at = &cie }, &start, &changes);
    cie.first_row = last_of(&changes).id;
    free(changes.at);
    return cie;
}

static struct fde read_fde(const struct program *prog, const struct section *section, const struct cie *cie,
                           const Dwarf_FDE *record)
{
    struct reader in = { record->start, record->end, prog->elf.big_endian, false };
    struct fde fde = { .start = read_pointer(&in, section, cie->pointer_encoding) };
    fde.end = fde.start + read_pointer(&in, section, cie->pointer_encoding & 0x0f);
    if (cie->has_augmentation) {
        u64 size = read_uleb(&in);
        struct reader data = in;
        skip_bytes(&in, size);
        if (cie->lsda_encoding != DW_EH_PE_omit && size)
            fde.lsda = read_pointer(&data, section, cie->lsda_encoding);
        in.failed |= data.failed || (fde.lsda && (cie->lsda_encoding & DW_EH_PE_indirect));
    }
    if (in.failed)
        unreadable("an FDE is damaged");
    fde.program = in;
    return fde;
}

static void read_records(struct program *prog, const struct section *section, struct frames *frames)
{
    struct reader in =
        is_allocated(section) ? contents_of_section(&prog->elf, section) : unpacked_contents(&prog->elf, section);
    Elf_Data data = { .d_buf = (void *)in.at, .d_size = in.end - in.at };
    struct interner cie_offsets = {};
    u32 first_cie = frames->cies.count;
    for (Dwarf_Off offset = 0, next; offset + 4 <= data.d_size; offset = next) {
        Dwarf_CFI_Entry entry;
        int status = dwarf_next_cfi(prog->elf.header.e_ident, &data, is_allocated(section), offset, &next, &entry);
        if (status < 0)
            unreadable(dwarf_errmsg(-1));
        if (status > 0) {
            next = offset + 4; /* A terminator, which need not be the last. */
        } else if (dwarf_cfi_cie_p(&entry)) {
            intern(&cie_offsets, &offset, sizeof offset);
            struct cie cie = read_cie(prog, section, &entry.cie);
            push(&frames->cies, cie);
        } else {
            u32 id = find_interned(&cie_offsets, &entry.fde.CIE_pointer, sizeof offset);
            if (!id)
                unreadable("an FDE has no CIE");
            struct fde fde = read_fde(prog, section, &frames->cies.at[first_cie + id - 1], &entry.fde);
            fde.cie = first_cie + id - 1;

            /* Those of discarded and empty functions stay behind. */
            const struct section *code = section_at(&prog->elf, fde.start);
            if (code && code->role == SECTION_CODE && fde.start < fde.end && (fde.start || is_allocated(section))) {
                fde.end = MIN(fde.end, input_end(code));
                push(&frames->fdes, fde);
            }
        }
    }
    free_interner(&cie_offsets);
}

static int compare_fdes(const void *a, const void *b)
{
    const struct fde *x = a, *y = b;
    return x->start != y->start ? COMPARE(x->start, y->start) : COMPARE(x->program.at, y->program.at);
}

static int compare_overlapping(const void *a, const void *b)
{
    const struct fde *x = a, *y = b;
    return x->end <= y->start ? -1 : x->start >= y->end;
}

/* These are read even if the debug information will be stripped, so that the code comes out the same. */
static void read_debug_frames(struct program *prog, struct frames *frames)
{
    const struct section *section = debug_section(&prog->elf, ".debug_frame");
    if (!section)
        return;
    u32 known = frames->fdes.count, kept = known;
    read_records(prog, section, frames);
    for (const struct fde *fde = frames->fdes.at + known; fde < frames->fdes.at + frames->fdes.count; fde++)
        if (!bsearch(fde, frames->fdes.at, known, sizeof *fde, compare_overlapping))
            frames->fdes.at[kept++] = *fde;
    frames->fdes.count = kept;
    sort(&frames->fdes, compare_fdes);
}

static void find_cxx_personality(const struct symbol_table *table, struct frames *frames)
{
    for_each(symbol, table) {
        const char *name = symbol_name(table, symbol);
        if (has_prefix(name, "__gxx_personality_v0"))
            frames->cxx_personality = symbol->st_value;
        if (has_prefix(name, "DW.ref.__gxx_personality_v0"))
            frames->cxx_personality_word = symbol->st_value;
    }
}

void read_frames(struct program *prog, struct frames *frames)
{
    if (section_with_role(&prog->elf, SECTION_EXCEPTIONS))
        find_cxx_personality(&prog->elf.symtab, frames);
    const struct section *section = section_with_role(&prog->elf, SECTION_FRAMES);
    if (section)
        read_records(prog, section, frames);
    sort(&frames->fdes, compare_fdes);
    read_debug_frames(prog, frames);

    u32 kept = 0;
    for_each(fde, &frames->fdes) {
        const struct fde *previous = kept ? &frames->fdes.at[kept - 1] : nullptr;
        if (previous && fde->start == previous->start && fde->end == previous->end)
            continue; /* Left by the linker's folding of identical functions. */
        if (previous && fde->start < previous->end)
            unreadable("two FDEs overlap");
        frames->fdes.at[kept++] = *fde;
        const struct section *tables = section_at(&prog->elf, fde->lsda);
        if (tables && tables->role == SECTION_EXCEPTIONS)
            push(&frames->lsdas, fde->lsda - tables->in.sh_addr);
    }
    frames->fdes.count = kept;
    sort(&frames->lsdas, compare_u32);
}

void free_frames(struct frames *frames)
{
    free(frames->cies.at);
    free(frames->fdes.at);
    free(frames->lsdas.at);
}
