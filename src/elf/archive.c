/* libelf reads archives but cannot write them. Members keep their headers and their order, so only the sizes, and the
 * offsets in the symbol index, change. */
#include "elf/archive.h"

#include "elf/file.h"
#include "support/diag.h"
#include "support/file.h"

#include <ar.h>
#include <inttypes.h>
#include <unistd.h>

struct move {
    u64 from, to;
};

struct copier {
    const u8 *image;
    size_t size;
    int output;
    vec(struct move) moves;

    /* The index is a count, that many offsets, and then names. Its numbers are big-endian. */
    const u8 *index;
    size_t index_size, index_width;
};

[[noreturn]] static void damaged()
{
    refuse("a truncated or damaged archive; make it again with ar");
}

static void append_member(struct copier *copier, const u8 *old_header, u64 old_size, int contents)
{
    struct ar_hdr header;
    char digits[24];
    u64 size = contents < 0 ? old_size : size_of_file(contents);
    memcpy(&header, old_header, sizeof header);
    snprintf(digits, sizeof digits, "%-10" PRIu64, size);
    memcpy(header.ar_size, digits, sizeof header.ar_size);

    push(&copier->moves, (struct move){ old_header - copier->image, size_of_file(copier->output) });
    append_bytes(copier->output, &header, sizeof header);
    if (contents < 0) {
        append_bytes(copier->output, old_header + sizeof header, size);
    } else {
        append_file(copier->output, contents);
        close(contents);
    }
    append_bytes(copier->output, "\n", size % 2);
}

static int compare_moves(const void *a, const void *b)
{
    return COMPARE(((const struct move *)a)->from, ((const struct move *)b)->from);
}

/* The index comes first, so it has not moved itself. */
static void repoint_index(const struct copier *copier)
{
    size_t width = copier->index_width, room = copier->index_size / width;
    u64 count = room ? load_uint(copier->index, width, true) : 0;
    if (count >= room)
        damaged();
    u8 *offsets = allocate(count, width);
    for (u64 i = 0; i < count; i++) {
        struct move key = { .from = load_uint(copier->index + (i + 1) * width, width, true) };
        const struct move *move = bsearch(&key, copier->moves.at, copier->moves.count, sizeof key, compare_moves);
        if (!move)
            damaged();
        store_uint(offsets + i * width, width, true, move->to);
    }
    lseek(copier->output, copier->index + width - copier->image, SEEK_SET);
    append_bytes(copier->output, offsets, count * width);
    free(offsets);
}

static Elf *open_member(int descriptor, Elf *archive, u64 offset)
{
    size_t size;
    const char *image = elf_rawfile(archive, &size);
    Elf *member = elf_rand(archive, offset) ? elf_begin(descriptor, ELF_C_READ_MMAP_PRIVATE, archive) : nullptr;
    const Elf_Arhdr *header = elf_getarhdr(member);
    /* libelf shortens a member that runs past the end, so ask the header. */
    if (!header || header->ar_size != strtoll(((struct ar_hdr *)(image + offset))->ar_size, nullptr, 10) ||
        header->ar_size < 0 || offset + sizeof(struct ar_hdr) + header->ar_size > size)
        damaged();
    if (has_prefix(header->ar_rawname, "#1/") || has_prefix(header->ar_rawname, "__.SYMDEF"))
        refuse("an archive in the BSD format; make it with GNU ar, or llvm-ar --format=gnu");
    return member;
}

member_vec list_elf_members(int descriptor)
{
    Elf *archive = elf_begin(descriptor, ELF_C_READ_MMAP_PRIVATE, nullptr);
    member_vec members = {};
    for (u64 offset = SARMAG, end = size_of_file(descriptor); offset < end;) {
        Elf *member = open_member(descriptor, archive, offset);
        const Elf_Arhdr *header = elf_getarhdr(member);
        offset += sizeof(struct ar_hdr);
        if (elf_kind(member) == ELF_K_ELF)
            push(&members, (struct member){ strdup(header->ar_name), offset, header->ar_size });
        offset = align_up(offset + header->ar_size, 2);
        elf_end(member);
    }
    elf_end(archive);
    return members;
}

int rewrite_archive(int descriptor, member_rewriter *rewrite, const void *context)
{
    Elf *archive = elf_begin(descriptor, ELF_C_READ_MMAP_PRIVATE, nullptr);
    struct copier copier = { .output = new_memory_file() };
    copier.image = (const u8 *)elf_rawfile(archive, &copier.size);
    append_bytes(copier.output, ARMAG, SARMAG);

    for (u64 offset = SARMAG; offset < copier.size;) {
        Elf *member = open_member(descriptor, archive, offset);
        const Elf_Arhdr *header = elf_getarhdr(member);
        u64 start = offset + sizeof(struct ar_hdr), size = header->ar_size;
        if (offset == SARMAG && (strcmp(header->ar_name, "/") == 0 || strcmp(header->ar_name, "/SYM64/") == 0)) {
            copier.index = copier.image + start;
            copier.index_size = size;
            copier.index_width = header->ar_name[1] ? 8 : 4;
        }
        int contents = elf_kind(member) == ELF_K_ELF ? rewrite(member, header->ar_name, context) : -1;
        append_member(&copier, copier.image + offset, size, contents);
        elf_end(member);
        offset = align_up(start + size, 2);
    }
    if (copier.index)
        repoint_index(&copier);
    free(copier.moves.at);
    elf_end(archive);
    return copier.output;
}
