/* Writes the stripped file: what is loaded stays in place, and the rest closes up behind it. */
#include "strip/stripper.h"
#include "support/file.h"

/* Returns where the part of the file that stays in place ends. */
static u64 copy_segments(const struct stripper *s, Elf *out)
{
    u64 end = MAX(s->header.e_ehsize, s->header.e_phoff + (u64)s->header.e_phnum * s->header.e_phentsize);
    require(!s->header.e_phnum || gelf_newphdr(out, s->header.e_phnum));
    for (int i = 0; i < s->header.e_phnum; i++) {
        GElf_Phdr segment;
        require(gelf_getphdr(s->in, i, &segment) && gelf_update_phdr(out, i, &segment));
        if (segment.p_filesz && segment.p_type == PT_LOAD)
            end = MAX(end, segment.p_offset + segment.p_filesz);
    }
    for_each(part, &s->parts)
        if (is_loaded(s, part) && part->header.sh_type != SHT_NOBITS)
            end = MAX(end, part->header.sh_offset + part->header.sh_size);
    return end;
}

/* A segment that is not loaded may still describe a section, and then follows it. */
static void move_part(const struct stripper *s, Elf *out, struct part *part, u64 offset)
{
    for (int i = 0; i < s->header.e_phnum; i++) {
        GElf_Phdr segment;
        gelf_getphdr(s->in, i, &segment);
        if (segment.p_type != PT_LOAD && segment.p_filesz && segment.p_offset == part->header.sh_offset) {
            segment.p_offset = offset;
            gelf_update_phdr(out, i, &segment);
        }
    }
    part->header.sh_offset = offset;
}

int write_parts(struct stripper *s, size_t input_size)
{
    int descriptor = new_memory_file();
    Elf *out = elf_begin(descriptor, ELF_C_WRITE, nullptr);
    require(gelf_newehdr(out, gelf_getclass(s->in)));
    u64 end = copy_segments(s, out);
    require(end <= input_size);
    for_each(part, &s->parts) {
        if (!part->index)
            continue;
        if (part->strings.count) {
            part->data.d_buf = part->strings.at;
            part->data.d_size = part->strings.count;
        }
        if (!is_loaded(s, part) && part->header.sh_type != SHT_NOBITS) {
            move_part(s, out, part, align_up(end, MIN(MAX(part->header.sh_addralign, 1), 64)));
            part->header.sh_size = part->data.d_size;
            end = part->header.sh_offset + part->header.sh_size;
        } else if (!s->is_linked) {
            part->header.sh_offset = end;
        }
        Elf_Scn *section = elf_newscn(out);
        Elf_Data *data = elf_newdata(section);
        require(data && gelf_update_shdr(section, &part->header));
        *data = part->data;
    }
    s->header.e_shoff = align_up(end, 8);
    require(gelf_update_ehdr(out, &s->header));
    elf_flagelf(out, ELF_C_SET, ELF_F_LAYOUT | ELF_F_PERMISSIVE);
    if (elf_update(out, ELF_C_WRITE) < 0)
        give_up("cannot be stripped: %s; use its toolchain's strip", elf_errmsg(-1));
    elf_end(out);
    return descriptor;
}
