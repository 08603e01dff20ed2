#include "elf/debug_sections.h"

#include "support/diag.h"

#include <zstd.h>

/* The libelf of Debian 12 knows only zlib, and its <elf.h> lacks this number. */
enum { COMPRESS_ZSTD = 2 };

static bool has_gnu_compression(const struct section *section)
{
    return has_prefix(section->name, ".zdebug");
}

/* The header of a section with SHF_COMPRESSED, as the input has it. */
static Elf64_Chdr compression_of(const struct elf_file *elf, const struct section *section)
{
    struct reader in = contents_of_section(elf, section);
    Elf64_Chdr header = {};
    header.ch_type = read_uint(&in, sizeof header.ch_type);
    header.ch_reserved = read_uint(&in, sizeof header.ch_reserved);
    header.ch_size = read_uint(&in, sizeof header.ch_size);
    header.ch_addralign = read_uint(&in, sizeof header.ch_addralign);
    if (in.failed)
        refuse("truncated or damaged: %s has no header; link it again", section->name);
    return header;
}

static bool has_zstd_compression(const struct elf_file *elf, const struct section *section)
{
    return (section->in.sh_flags & SHF_COMPRESSED) && compression_of(elf, section).ch_type == COMPRESS_ZSTD;
}

/* Leaves the section as elf_compress() would, so that libdw can read it. */
static void unpack_zstd(const struct elf_file *elf, const struct section *section, Elf_Scn *handle)
{
    enum { BEST_RATIO = ZSTD_BLOCKSIZE_MAX / 4 }; /* A block of one repeated byte. */
    u64 size = compression_of(elf, section).ch_size, packed_size = section->in.sh_size - sizeof(Elf64_Chdr);
    Elf_Data *data = elf_getdata(handle, nullptr);
    u8 *bytes = data && size <= MIN(packed_size * BEST_RATIO, UINT32_MAX) ? allocate(size, 1) : nullptr;
    if (!bytes || ZSTD_decompress(bytes, size, section->bytes + sizeof(Elf64_Chdr), packed_size) != size)
        refuse("cannot unpack %s: it is damaged, or holds more than 4 GiB; link it again, or use --strip-debug",
               section->name);
    data->d_buf = bytes;
    data->d_size = size;
    data->d_type = ELF_T_BYTE;
    elf64_getshdr(handle)->sh_flags &= ~(u64)SHF_COMPRESSED;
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
    bool is_packed = elf64_getshdr(handle)->sh_flags & SHF_COMPRESSED;
    if (is_packed && has_zstd_compression(elf, section))
        unpack_zstd(elf, section, handle);
    else if (is_packed && elf_compress(handle, 0, 0) < 0)
        refuse("cannot unpack %s: %s; link with --compress-debug-sections=zlib", section->name, elf_errmsg(-1));
    const Elf_Data *data = elf_getdata(handle, nullptr);
    if (data && data->d_size) {
        in.at = data->d_buf;
        in.end = in.at + data->d_size;
    }
    return in;
}

static void pack_zstd(const struct elf_file *elf, struct section *section, struct buffer contents)
{
    struct buffer *out = &section->output;
    Elf64_Chdr header = compression_of(elf, section);
    write_uint(out, sizeof header.ch_type, header.ch_type);
    write_uint(out, sizeof header.ch_reserved, 0);
    write_uint(out, sizeof header.ch_size, contents.count);
    write_uint(out, sizeof header.ch_addralign, header.ch_addralign);
    size_t room = ZSTD_compressBound(contents.count);
    reserve(out, out->count + room);
    size_t size = ZSTD_compress(out->at + out->count, room, contents.at, contents.count, ZSTD_CLEVEL_DEFAULT);
    if (ZSTD_isError(size))
        give_up("cannot pack %s: %s; free some memory", section->name, ZSTD_getErrorName(size));
    out->count += size;
    free(contents.at);
}

/* libelf packs only a section of a file, so the input's is lent to it. */
static void pack_zlib(const struct elf_file *elf, struct section *section, struct buffer contents)
{
    Elf_Scn *handle = elf_getscn(elf->handle, section->index);
    Elf_Data *data = elf_getdata(handle, nullptr);
    data->d_buf = contents.at;
    data->d_size = contents.count;
    int status = has_gnu_compression(section) ? elf_compress_gnu(handle, true, ELF_CHF_FORCE)
                                              : elf_compress(handle, ELFCOMPRESS_ZLIB, ELF_CHF_FORCE);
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
    if (section->in.sh_size && has_zstd_compression(elf, section))
        pack_zstd(elf, section, contents);
    else if (section->in.sh_size && (has_gnu_compression(section) || (section->in.sh_flags & SHF_COMPRESSED)))
        pack_zlib(elf, section, contents);
    else
        section->output = contents;
    section->size = section->output.count;
    section->role = SECTION_COPIED;
}
