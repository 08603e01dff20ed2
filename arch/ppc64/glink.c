/* glink is where an unbound slot leads. It tells the slots apart by the address at which it was entered, so it moves
 * whole. */
#include "ppc64/lifting.h"

enum { GLINK_BIAS = 32, LONGEST_RESOLVER = 80 };

static u64 dynamic_value(const struct elf_file *elf, i64 tag)
{
    const u8 *field = dynamic_field(elf, tag);
    return field ? load_uint(field, 8, elf->big_endian) : 0;
}

struct glink {
    u64 start, end;
    u64 base, distance; /* The address that the resolver takes, and the word that says how far the slots are from it. */
};

/* Where the entry at `*address` goes, or 0. ELFv1's load their own number first. */
static u64 pass_entry(const struct elf_file *elf, u64 *address)
{
    for (int length = 0; length < 3; length++) {
        u32 word = word_at_address(elf, *address);
        *address += 4;
        if ((word & 0xfc000003) == B)
            return *address - 4 + sign_extend(word, 26);
        if (rt_of(word) || ra_of(word) || !word)
            break;
    }
    return 0;
}

static bool find_glink(const struct elf_file *elf, struct glink *glink)
{
    u64 first = dynamic_value(elf, DT_PPC64_GLINK) + GLINK_BIAS, next = first;
    u64 resolver = first == GLINK_BIAS ? 0 : pass_entry(elf, &next);
    if (!resolver || first - resolver > LONGEST_RESOLVER)
        return false;
    *glink = (struct glink){ .start = resolver };
    do
        glink->end = next;
    while (pass_entry(elf, &next) == resolver);

    for (u64 address = resolver; address < first && !glink->distance; address += 4) {
        u32 word = word_at_address(elf, address);
        if (word == BCL_NEXT)
            glink->base = address + 4;
        if (glink->base && is_ld(word) && ra_of(word) == 11)
            glink->distance = glink->base + displacement_of(word);
    }
    glink->start = MIN(resolver, glink->distance);
    return glink->distance && section_at(elf, glink->distance + 7) == section_at(elf, resolver) &&
           section_at(elf, glink->start) == section_at(elf, resolver);
}

void list_glink(struct lifter *l)
{
    struct glink glink;
    if (find_glink(&l->prog->elf, &glink))
        push(&l->stubs, (struct stub){ glink.start, glink.end - glink.start, "glink", .is_plt = true });
}

void read_glink(struct lifter *l, const struct section *section)
{
    const struct elf_file *elf = &l->prog->elf;
    struct glink glink;
    if (!find_glink(elf, &glink) || section_at(elf, glink.distance) != section)
        return;
    u64 header = dynamic_value(elf, DT_PLTGOT);
    struct place slots = input_place(l->prog, header);
    u64 distance = load_uint(section->bytes + (glink.distance - section->in.sh_addr), 8, elf->big_endian);
    slots.offset += (i64)(glink.distance + distance - header);
    add_data_ref(l, input_place(l->prog, glink.distance), FIELD_REL64, place_target(l->prog, slots));
}
