/* What contrib/qemu-profile.c writes: how often each stretch of instructions ran, and the bytes that it held.
 *
 *     pleat-profile 1
 *     COUNT OFFSET BYTES PATH */
#include "profile/reader.h"
#include "support/diag.h"

#include <ctype.h>
#include <errno.h>
#include <sys/mman.h>

/* The lifter has changed its own copy. */
static const u8 *map_input(const struct elf_file *elf)
{
    void *image = mmap(nullptr, elf->status.st_size, PROT_READ, MAP_PRIVATE, elf->descriptor, 0);
    if (image == MAP_FAILED)
        give_up("cannot read: %s; check the file", strerror(errno));
    return image;
}

static unsigned digit_value(char digit)
{
    return digit <= '9' ? digit - '0' : tolower(digit) - 'a' + 10;
}

static bool holds_bytes(const struct profile *p, u64 offset, const char *digits, u64 size)
{
    u64 file_size = p->prog->elf.status.st_size;
    if (offset > file_size || size > file_size - offset)
        return false;
    for (u64 i = 0; i < size; i++)
        if (p->image[offset + i] != (digit_value(digits[2 * i]) << 4 | digit_value(digits[2 * i + 1])))
            return false;
    return true;
}

bool read_trace_line(struct profile *p)
{
    char **words = p->words.at;
    if (p->words.count == 2 && strcmp(words[0], "pleat-profile") == 0) {
        if (strcmp(words[1], "1") != 0)
            give_up("%s is a profile of version %s; read it with a newer pleat", p->path, words[1]);
        p->image = p->image ? p->image : map_input(&p->prog->elf);
        return true;
    }
    u64 count, offset;
    if (!p->image || p->words.count < 4 || !parse_count(words[0], 10, &count) || !parse_count(words[1], 16, &offset))
        return false;
    size_t digits = strspn(words[2], "0123456789abcdefABCDEF");
    if (words[2][digits] || digits % 2)
        return false;
    choose_module(p, join_words(p, 3, p->words.count));
    if (judge_record(p, holds_bytes(p, offset, words[2], digits / 2)))
        for (u32 i = blocks_before(p, offset), end = blocks_before(p, offset + digits / 2); i < end; i++)
            add_count(p, p->blocks.at[i]->origin, EVIDENCE_ARRIVALS, count);
    return true;
}
