/* Tables from which a pass has taken entries. Until the file is written, what stays is known by its old offset. */
#include "elf/file.h"

u32 gaps_before(const struct section *section, i64 offset)
{
    u32 low = 0, high = section->gaps.count;
    while (low < high) {
        u32 middle = (low + high) / 2;
        if ((i64)section->gaps.at[middle] < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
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

u8 *dynamic_field(const struct elf_file *elf, i64 tag)
{
    for_each(section, &elf->sections)
        for (u64 at = 0; section->in.sh_type == SHT_DYNAMIC && at + sizeof(Elf64_Dyn) <= section->size;
             at += sizeof(Elf64_Dyn))
            if ((i64)load_uint(section->bytes + at, sizeof tag, elf->big_endian) == tag)
                return section->bytes + at + sizeof tag;
    return nullptr;
}
