#include "elf/debug_sections.h"

#include "ir/field.h"
#include "support/diag.h"

static bool has_gnu_compression(const struct section *section)
{
    return has_prefix(section->name, ".zdebug");
}

struct section *debug_section(const struct elf_file *elf, const char *name)
{
    for_each(section, &elf->sections)
        if (section->role == SECTION_DEBUG && !(section->in.sh_flags & SHF_GROUP) &&
            strcmp(section->name + 1 + has_gnu_compression(section), name + 1) == 0)
            return section;
    return nullptr;
}

struct reader unpacked_contents(const struct elf_file *elf, const struct section *section)
{
    static const u8 nothing[1];
    struct reader in = { nothing, nothing, elf->big_endian, false };
    if (!section || !section->bytes || !section->in.sh_size)
        return in;
    Elf_Scn *handle = elf_getscn(elf->handle, section->index);
    if (has_gnu_compression(section))
        elf_compress_gnu(handle, false, 0); /* Fails if it is unpacked already. */
    if ((elf64_getshdr(handle)->sh_flags & SHF_COMPRESSED) && elf_compress(handle, 0, 0) < 0)
        refuse("cannot unpack %s: %s; link with --compress-debug-sections=zlib", section->name, elf_errmsg(-1));
    const Elf_Data *data = elf_getdata(handle, nullptr);
    if (data && data->d_size) {
        in.at = data->d_buf;
        in.end = in.at + data->d_size;
    }
    return in;
}

/* libelf packs only a section of a file, so the input's is lent to it. */
static void pack(const struct elf_file *elf, struct section *section, struct buffer contents)
{
    Elf_Scn *handle = elf_getscn(elf->handle, section->index);
    Elf_Data *data = elf_getdata(handle, nullptr);
    data->d_buf = contents.at;
    data->d_size = contents.count;
    int method = (int)load_uint(section->bytes, 4, elf->big_endian);
    int status = has_gnu_compression(section) ? elf_compress_gnu(handle, true, ELF_CHF_FORCE)
                                              : elf_compress(handle, method, ELF_CHF_FORCE);
    data = status > 0 ? elf_rawdata(handle, nullptr) : nullptr;
    if (!data)
        refuse("cannot pack %s: %s; link without --compress-debug-sections", section->name, elf_errmsg(-1));
    write_bytes(&section->output, data->d_buf, data->d_size);
    free(contents.at);
}

void set_debug_contents(const struct elf_file *elf, struct section *section, struct buffer contents, word_vec words)
{
    for_each(word, &words) {
        size_t size = word->original ? 0 : MIN(word_size(word->field), contents.count - word->offset);
        word->value = load_uint(contents.at + word->offset, size, elf->big_endian);
        if (is_unlinked(elf))
            memset(contents.at + word->offset, 0, size);
    }
    section->words = words;
    if (section->in.sh_size && (has_gnu_compression(section) || (section->in.sh_flags & SHF_COMPRESSED)))
        pack(elf, section, contents);
    else
        section->output = contents;
    section->size = section->output.count;
    section->role = SECTION_COPIED;
}
