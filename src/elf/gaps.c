/* Tables from which a pass has taken entries. Until the file is written, what stays is known by its old offset. */
#include "elf/file.h"

u32 gaps_before(const struct section *section, i64 offset)
{
    return count_while(i, section->gaps.count, (i64)section->gaps.at[i] < offset);
}

void close_up_tables(struct elf_file *elf)
{
    for_each(section, &elf->sections)
        for (u32 i = 0; i < section->gaps.count; i++) {
            u64 start = section->gaps.at[i] + section->gap_size;
            u64 end = i + 1 < section->gaps.count ? section->gaps.at[i + 1] : section->in.sh_size;
            memmove(section->bytes + start - (i + 1) * (u64)section->gap_size, section->bytes + start, end - start);
        }
}
