/* Writes the output, once every loaded section has its place and its contents. */
#include "elf/file.h"
#include "support/diag.h"

#include <errno.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

void add_mark(struct elf_file *elf)
{
    static const char owner[8] = "pleat";
    struct section *note =
        add_section(elf, MARK_SECTION, (Elf64_Shdr){ .sh_type = SHT_NOTE, .sh_addralign = 4 }, SECTION_COPIED);
    write_uint(&note->output, 4, strlen(owner) + 1);
    write_uint(&note->output, 4, 0);
    write_uint(&note->output, 4, NT_VERSION);
    write_bytes(&note->output, owner, sizeof owner);
    note->size = note->output.count;
}

void number_sections(struct elf_file *elf)
{
    u32 count = 0;
    for_each(section, &elf->sections)
        section->new_index = is_dropped(section) ? SHN_UNDEF : count++;
}

static u8 *contents(const struct section *section)
{
    return section->output.at ? section->output.at : section->bytes;
}

static void name_new_sections(struct elf_file *elf)
{
    struct section *names = &elf->sections.at[elf->header.e_shstrndx];
    if (!names->output.at)
        write_bytes(&names->output, names->bytes, names->size);
    for_each(section, &elf->sections)
        if (section->index >= elf->header.e_shnum && !is_dropped(section))
            section->in.sh_name = write_string(&names->output, section->name);
    names->size = names->output.count;
}

/* The hash covers the old ID, so files that had different ones still do. */
static void renew_build_id(const struct elf_file *elf)
{
    struct reader id = gnu_note(elf, NT_GNU_BUILD_ID);
    XXH3_state_t state;
    XXH3_128bits_reset(&state);
    for_each(section, &elf->sections)
        if (id.at && is_allocated(section) && section->bytes)
            XXH3_128bits_update(&state, contents(section), section->size);
    for (u8 *to = (u8 *)id.at; to != id.end;) {
        XXH128_canonical_t hash;
        XXH128_canonicalFromHash(&hash, XXH3_128bits_digest(&state));
        to = mempcpy(to, &hash, MIN(sizeof hash, (size_t)(id.end - to)));
        XXH3_128bits_update(&state, &hash, sizeof hash);
    }
}

/* Returns where the section headers go. */
static u64 place_unloaded_sections(struct elf_file *elf)
{
    u64 end = sizeof(Elf64_Ehdr);
    for_each(segment, &elf->new_segments)
        end = MAX(end, segment->p_offset + segment->p_filesz);
    for_each(section, &elf->sections)
        if (section->index && !is_dropped(section) && (!is_allocated(section) || is_unlinked(elf))) {
            section->offset = align_up(end, MIN(MAX(section->in.sh_addralign, 1), SMALLEST_PAGE));
            end = section->offset + (contents(section) ? section->size : 0);
        } else if (section->bytes && !section->size) {
            section->offset = MIN(section->offset, end); /* libelf would fill the file up to it. */
        }
    return align_up(end, 8);
}

static Elf64_Shdr new_header(const struct elf_file *elf, const struct section *section)
{
    Elf64_Shdr header = section->in;
    header.sh_addr = is_unlinked(elf) ? 0 : section->address;
    header.sh_offset = section->offset;
    header.sh_size = section->size;
    header.sh_link = elf->sections.at[header.sh_link].new_index;
    if (header.sh_type == SHT_RELA || (header.sh_flags & SHF_INFO_LINK))
        header.sh_info = elf->sections.at[header.sh_info].new_index;

    /* llvm-strip rejects a static program whose relocations for the loader name .symtab. */
    if (holds_dynamic_relocations(section) && elf->sections.at[section->in.sh_link].in.sh_type == SHT_SYMTAB)
        header.sh_link = 0;
    return header;
}

static bool copy_section(const struct elf_file *elf, const struct section *section, Elf *out)
{
    Elf64_Shdr header = new_header(elf, section);
    Elf_Scn *copy = elf_newscn(out);
    Elf_Data *data = copy ? elf_newdata(copy) : nullptr;
    if (data && header.sh_type != SHT_NOBITS) {
        data->d_buf = contents(section);
        data->d_size = section->size;
        data->d_align = 1;
    }
    return data && gelf_update_shdr(copy, &header);
}

void write_elf(struct elf_file *elf, u64 entry, int descriptor)
{
    name_new_sections(elf);
    if (!is_unlinked(elf))
        renew_build_id(elf);
    Elf64_Ehdr header = elf->header;
    header.e_entry = entry;
    header.e_phoff = is_unlinked(elf) ? 0 : sizeof header;
    header.e_phnum = elf->new_segments.count;
    header.e_shoff = place_unloaded_sections(elf);
    header.e_shstrndx = elf->sections.at[header.e_shstrndx].new_index;

    Elf *out = elf_begin(descriptor, ELF_C_WRITE, nullptr);
    bool is_good = out && gelf_newehdr(out, ELFCLASS64) && gelf_update_ehdr(out, &header) &&
                   (!header.e_phnum || gelf_newphdr(out, header.e_phnum));
    for (u32 i = 0; i < elf->new_segments.count; i++)
        is_good = is_good && gelf_update_phdr(out, (int)i, &elf->new_segments.at[i]);
    for_each(section, &elf->sections)
        is_good = is_good && (!section->new_index || copy_section(elf, section, out));
    errno = 0;
    if (!is_good || !elf_flagelf(out, ELF_C_SET, ELF_F_LAYOUT | ELF_F_PERMISSIVE) || elf_update(out, ELF_C_WRITE) < 0)
        give_up("cannot write the output: %s; check the free space", errno ? strerror(errno) : elf_errmsg(-1));
    elf_end(out);
}
