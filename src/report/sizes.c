/* Sizes are read from the finished files, so they are true whatever made those. */
#include "report/parts.h"
#include "support/file.h"

struct sizes {
    json_int_t code, unwind, loaded, padding;
};

static void add_sizes(struct sizes *sum, Elf *elf)
{
    static const char *const unwind[] = { ".eh_frame*", ".gcc_except_table*", ".sframe", nullptr };
    GElf_Ehdr header;
    size_t names;
    if (!gelf_getehdr(elf, &header) || elf_getshdrstrndx(elf, &names) != 0)
        return;
    u64 start = UINT64_MAX, end = 0, loaded = 0;
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(elf, section));) {
        GElf_Shdr in;
        if (!gelf_getshdr(section, &in) || !(in.sh_flags & SHF_ALLOC) || in.sh_type == SHT_NOBITS)
            continue;
        const char *name = elf_strptr(elf, names, in.sh_name);
        sum->code += in.sh_flags & SHF_EXECINSTR ? in.sh_size : 0;
        sum->unwind += name && matches_any(name, unwind) ? in.sh_size : 0;
        loaded += in.sh_size;
        start = MIN(start, in.sh_offset);
        end = MAX(end, in.sh_offset + in.sh_size);
    }
    sum->loaded += loaded;
    if (header.e_type != ET_REL && loaded)
        sum->padding += end - start - loaded;
}

json_t *measure_file(int descriptor)
{
    struct sizes sum = {};
    Elf *file = elf_begin(descriptor, ELF_C_READ_MMAP, nullptr);
    add_sizes(&sum, file);
    Elf_Cmd command = elf_kind(file) == ELF_K_AR ? ELF_C_READ_MMAP : ELF_C_NULL;
    for (Elf *member; (member = elf_begin(descriptor, command, file)); elf_end(member)) {
        add_sizes(&sum, member);
        command = elf_next(member);
    }
    elf_end(file);
    return json_pack("{sI sI sI sI sI}", "code", sum.code, "unwind", sum.unwind, "loaded", sum.loaded, "padding",
                     sum.padding, "file", (json_int_t)size_of_file(descriptor));
}
