/* words SEED COUNT FILE...: writes each distinct instruction in the files' code, and then COUNT random words. */
#include "support/intern.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>

static struct interner seen;

static void write_distinct(const Elf_Data *code, const GElf_Ehdr *header)
{
    const u8 *bytes = code->d_buf;
    for (size_t at = 0, size; at + 8 <= code->d_size; at += size) {
        u32 word = load_uint(bytes + at, 4, header->e_ident[EI_DATA] == ELFDATA2MSB);
        size = header->e_machine == EM_PPC64 && word >> 26 == 1 ? 8 : 4;
        if (!find_interned(&seen, bytes + at, size)) {
            intern(&seen, bytes + at, size);
            fwrite(bytes + at, 1, size, stdout);
        }
    }
}

int main(int argc, char **argv)
{
    elf_version(EV_CURRENT);
    for (int i = 3; i < argc; i++) {
        Elf *elf = elf_begin(open(argv[i], O_RDONLY), ELF_C_READ_MMAP, nullptr);
        GElf_Ehdr header;
        GElf_Shdr section;
        if (!gelf_getehdr(elf, &header))
            return fprintf(stderr, "%s: %s\n", argv[i], elf_errmsg(-1)), 1;
        for (Elf_Scn *scn = nullptr; (scn = elf_nextscn(elf, scn));)
            if (gelf_getshdr(scn, &section)->sh_flags & SHF_EXECINSTR)
                write_distinct(elf_rawdata(scn, nullptr), &header);
    }
    unsigned seed = strtoul(argv[1], nullptr, 10);
    for (unsigned long left = 4 * strtoul(argv[2], nullptr, 10); left; left--)
        putchar(rand_r(&seed) >> 8);
    return 0;
}
