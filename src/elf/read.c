/* Opens the input and checks its structure, so that no later step need distrust an offset or an index. */
#include "elf/unlinked.h"
#include "support/diag.h"

enum { ADDED_SECTIONS = 24, MOST_SYMBOLS = 30000000, MOST_RELOCATIONS = 100000000 };

[[noreturn]] static void damaged(const char *what)
{
    refuse("truncated or damaged: %s; link it again", what);
}

static void open_image(struct elf_file *elf, int descriptor)
{
    elf->descriptor = descriptor;
    fstat(descriptor, &elf->status);
    if (elf->status.st_size > UINT32_MAX)
        refuse("larger than 4 GiB; remove its debug information with strip -g");

    elf_version(EV_CURRENT);
    elf->handle = elf_begin(elf->descriptor, ELF_C_READ_MMAP_PRIVATE, nullptr);
    if (!elf->handle)
        damaged(elf_errmsg(-1));
    if (elf_kind(elf->handle) != ELF_K_ELF)
        refuse("not an ELF file; name a linked program or shared library");
    if (gelf_getclass(elf->handle) != ELFCLASS64)
        refuse("a 32-bit file; build it for a 64-bit CPU, or leave it as it is");
    elf->image = (u8 *)elf_rawfile(elf->handle, nullptr);
    if (!elf->image || !gelf_getehdr(elf->handle, &elf->header))
        damaged(elf_errmsg(-1));
    if (elf->header.e_type != ET_EXEC && elf->header.e_type != ET_DYN && !is_unlinked(elf))
        refuse("not a program, a library or an object file; leave it as it is");
    elf->big_endian = elf->header.e_ident[EI_DATA] == ELFDATA2MSB;
}

static bool is_in_file(const struct elf_file *elf, u64 offset, u64 size)
{
    return offset <= (u64)elf->status.st_size && size <= elf->status.st_size - offset;
}

static bool is_sane_extent(u64 address, u64 size, u64 alignment)
{
    return address + size >= address && (alignment & (alignment - 1)) == 0 && alignment <= 1 << 30;
}

static void read_segments(struct elf_file *elf)
{
    for (int i = 0; i < elf->header.e_phnum; i++) {
        Elf64_Phdr segment;
        if (!gelf_getphdr(elf->handle, i, &segment) || !is_in_file(elf, segment.p_offset, segment.p_filesz) ||
            !is_sane_extent(segment.p_vaddr, segment.p_memsz, segment.p_align))
            damaged("a segment lies outside the file");
        push(&elf->segments, segment);
    }
    if (!segment_of_type(elf, PT_LOAD))
        damaged("nothing is loaded");
}

static enum section_role role_of(const struct section *section)
{
    static const char *const debug[] = {
        ".debug*", ".zdebug*",     ".gdb_index",         ".gnu_debug*",   ".stab*",
        ".ctf",    ".stack_sizes", ".llvm_bb_addr_map*", ".pseudo_probe", ".gnu.build.attributes*",
        nullptr
    };
    const Elf64_Shdr *in = &section->in;
    if (!is_allocated(section)) {
        if (in->sh_type == SHT_RELA)
            return SECTION_EVIDENCE;
        return matches_any(section->name, debug) ? SECTION_DEBUG : SECTION_COPIED;
    }
    if (in->sh_type == SHT_NOBITS)
        return strcmp(section->name, ".relro_padding") == 0 ? SECTION_RELRO_PADDING : SECTION_COPIED;
    if (in->sh_type == SHT_RELR)
        return SECTION_RELR;
    if (strcmp(section->name, ".eh_frame") == 0)
        return SECTION_FRAMES;
    if (strcmp(section->name, ".eh_frame_hdr") == 0)
        return SECTION_FRAME_INDEX;
    if (strcmp(section->name, ".sframe") == 0)
        return SECTION_SIMPLE_FRAMES;
    if (strcmp(section->name, ".gcc_except_table") == 0)
        return SECTION_EXCEPTIONS;
    return (in->sh_flags & SHF_EXECINSTR) && in->sh_size ? SECTION_CODE : SECTION_COPIED;
}

struct section *add_section(struct elf_file *elf, const char *name, Elf64_Shdr header, enum section_role role)
{
    assert(elf->sections.count < elf->sections.capacity);
    u32 index = elf->sections.count++;
    elf->sections.at[index] = (struct section){ .in = header,
                                                .name = name,
                                                .index = index,
                                                .role = role,
                                                .address = header.sh_addr,
                                                .size = header.sh_size,
                                                .output.big_endian = elf->big_endian };
    return &elf->sections.at[index];
}

static void read_sections(struct elf_file *elf)
{
    const Elf64_Ehdr *header = &elf->header;
    if (!header->e_shoff)
        refuse("packed, or stripped of its section headers; run pleat before that, on a file linked with "
               "-Wl,--emit-relocs");
    if (!header->e_shnum || header->e_shnum >= SHN_LORESERVE - ADDED_SECTIONS)
        refuse("more than 65,000 sections; let the linker merge them");
    if (!is_in_file(elf, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr)))
        damaged("the section headers lie outside the file");

    reserve(&elf->sections, header->e_shnum + (size_t)ADDED_SECTIONS);
    add_section(elf, "", (Elf64_Shdr){}, SECTION_COPIED);
    for (u32 i = 1; i < header->e_shnum; i++) {
        Elf64_Shdr in;
        if (!gelf_getshdr(elf_getscn(elf->handle, i), &in))
            damaged(elf_errmsg(-1));
        const char *name = elf_strptr(elf->handle, header->e_shstrndx, in.sh_name);
        bool has_bytes = in.sh_type != SHT_NOBITS;
        bool info_is_index = in.sh_type == SHT_RELA || (in.sh_flags & SHF_INFO_LINK);
        if (!name || (has_bytes && !is_in_file(elf, in.sh_offset, in.sh_size)) || in.sh_link >= header->e_shnum ||
            (info_is_index && in.sh_info >= header->e_shnum) ||
            !is_sane_extent(in.sh_addr, in.sh_size, in.sh_addralign))
            damaged("a section header is out of range");
        struct section *section = add_section(elf, name, in, SECTION_COPIED);
        section->bytes = has_bytes ? elf->image + in.sh_offset : nullptr;
        section->role = role_of(section);
    }
}

/* Sections that shared their bytes could make any amount of work out of a small file. */
static void require_limits(const struct elf_file *elf)
{
    u64 bytes = 0, relocations = 0;
    for_each(section, &elf->sections) {
        const Elf64_Shdr *in = &section->in;
        bytes += section->bytes ? in->sh_size : 0;
        if (in->sh_type == SHT_RELA && (is_allocated(section) || is_allocated(&elf->sections.at[in->sh_info])))
            relocations += in->sh_size / sizeof(Elf64_Rela);
        if ((in->sh_type == SHT_SYMTAB || in->sh_type == SHT_DYNSYM) && in->sh_size / sizeof(Elf64_Sym) > MOST_SYMBOLS)
            refuse("more than 30 million symbols; link with -Wl,--discard-all, or split the program");
    }
    if (relocations > MOST_RELOCATIONS)
        refuse("more than 100 million relocations; split the program");
    if (bytes > (u64)elf->status.st_size)
        damaged("the sections overlap");
}

static int compare_addresses(const void *a, const void *b)
{
    const struct section *x = *(struct section *const *)a, *y = *(struct section *const *)b;
    return x->in.sh_addr != y->in.sh_addr ? COMPARE(x->in.sh_addr, y->in.sh_addr) : COMPARE(x->index, y->index);
}

static void order_sections(struct elf_file *elf)
{
    for_each(section, &elf->sections)
        if (is_allocated(section))
            push(&elf->by_address, section);
    sort(&elf->by_address, compare_addresses);

    u64 memory_end = 0, file_end = 0;
    for_each(entry, &elf->by_address) {
        const struct section *section = *entry;
        if (!occupies_memory(section) || !section->in.sh_size)
            continue;
        if (section->in.sh_addr < memory_end || (section->bytes && section->in.sh_offset < file_end))
            refuse("section %s overlaps another, or is out of order in the file; link without overlays", section->name);
        memory_end = input_end(section);
        if (section->bytes)
            file_end = section->in.sh_offset + section->in.sh_size;
    }
}

/* The section's entries in the host's byte order. */
static const void *read_table(const struct elf_file *elf, const struct section *section, size_t entry_size, u32 *count)
{
    const Elf_Data *data = elf_getdata(elf_getscn(elf->handle, section->index), nullptr);
    if (section->in.sh_size && (!data || (section->in.sh_flags & SHF_COMPRESSED)))
        damaged("a table cannot be read");
    *count = data ? data->d_size / entry_size : 0;
    return data ? data->d_buf : nullptr;
}

static struct symbol_table read_symbols(const struct elf_file *elf, u32 type)
{
    struct symbol_table table = {};
    for_each(section, &elf->sections)
        if (section->in.sh_type == type)
            table.section = section;
    if (!table.section)
        return table;

    table.at = read_table(elf, table.section, sizeof *table.at, &table.count);
    table.strings = &elf->sections.at[table.section->in.sh_link];
    u64 strings_size = table.strings->in.sh_size;
    if (!table.strings->bytes || !strings_size || table.strings->bytes[strings_size - 1])
        damaged("the symbols have no names");
    for_each(symbol, &table)
        if (symbol->st_name >= strings_size ||
            (symbol->st_shndx >= elf->sections.count && symbol->st_shndx != SHN_ABS &&
             !(is_unlinked(elf) && symbol->st_shndx >= SHN_LORESERVE && symbol->st_shndx != SHN_XINDEX)))
            damaged("a symbol is out of range");
    return table;
}

struct relocations relocations_in(const struct elf_file *elf, const struct section *section)
{
    struct relocations table;
    table.at = read_table(elf, section, sizeof *table.at, &table.count);
    return table;
}

void read_elf(struct elf_file *elf, int descriptor)
{
    open_image(elf, descriptor);
    if (!is_unlinked(elf))
        read_segments(elf);
    read_sections(elf);
    require_limits(elf);
    elf->symtab = read_symbols(elf, SHT_SYMTAB);
    /* GNU strip leaves the section numbers of dynamic symbols stale, and a stripped file is not damaged. */
    if (elf->symtab.section)
        elf->dynsym = read_symbols(elf, SHT_DYNSYM);
    if (is_unlinked(elf))
        make_up_addresses(elf);
    order_sections(elf);
}
