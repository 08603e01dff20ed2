/* Places sections in segments.
 *
 * A segment's offset in the file must equal its address modulo the page size, and RELRO must end on a page boundary.
 * GNU ld meets both by padding the file, with up to 64 KiB. We end the segment with RELRO instead, pad that in memory
 * only, and start another for the rest of the data. Sections that we do not rebuild keep their distance from such
 * neighbours, since the program may count on it. */
#include "layout/plan.h"

static u64 page_size(const struct load *load)
{
    return MAX(load->in.p_align, SMALLEST_PAGE);
}

static void add_load(struct plan *plan, const Elf64_Phdr *segment)
{
    struct load load = { .in = *segment, .first = plan->sections.count, .end = plan->sections.count };
    if (plan->loads.count) {
        const Elf64_Phdr *previous = &last_of(&plan->loads).in;
        u64 gap = segment->p_vaddr - (previous->p_vaddr + previous->p_memsz);
        load.is_pinned = gap > 3 * page_size(&load);

        /* Code may end on a page boundary by chance, but then it does not also start on one. */
        bool follows_paged_code = (previous->p_flags & PF_X) && previous->p_offset % page_size(&load) == 0;
        load.has_own_page =
            ((segment->p_flags & PF_X) || follows_paged_code) && segment->p_offset % page_size(&load) == 0;
    }
    push(&plan->loads, load);
}

static void add_to_load(struct plan *plan, struct section *section)
{
    push(&plan->sections, section);
    last_of(&plan->loads).end = plan->sections.count;
}

static void find_relro(struct plan *plan)
{
    const struct elf_file *elf = &plan->prog->elf;
    const Elf64_Phdr *relro = segment_of_type(elf, PT_GNU_RELRO);
    for_each(entry, &elf->by_address) {
        struct section *section = *entry;
        if (relro && occupies_memory(section) && section->in.sh_size && section->role != SECTION_RELRO_PADDING &&
            section->in.sh_addr >= relro->p_vaddr && input_end(section) <= relro->p_vaddr + relro->p_memsz) {
            plan->first_relro = plan->first_relro ? plan->first_relro : section;
            plan->last_relro = section;
        }
    }
}

/* strip shortens a segment to its last section, so the padding needs one. */
static struct section *relro_padding(struct plan *plan, bool is_wanted)
{
    struct elf_file *elf = &plan->prog->elf;
    struct section *padding = section_with_role(elf, SECTION_RELRO_PADDING);
    if (padding && padding->index >= elf->header.e_shnum && !is_wanted)
        padding->role = SECTION_REMOVED;
    if (padding || !is_wanted || !plan->last_relro)
        return padding && !is_dropped(padding) ? padding : nullptr;
    Elf64_Shdr header = { .sh_type = SHT_NOBITS,
                          .sh_flags = SHF_ALLOC | SHF_WRITE,
                          .sh_addralign = 1,
                          .sh_addr = input_end(plan->last_relro) };
    return add_section(elf, ".relro_padding", header, SECTION_RELRO_PADDING);
}

static bool ends_with_padding(const struct plan *plan)
{
    const struct load *load = &last_of(&plan->loads);
    for (u32 i = load->first; i < load->end; i++)
        if (plan->sections.at[i]->role == SECTION_RELRO_PADDING)
            return true;
    return false;
}

/* Such a section can go on where the padding ends, and so take no room in the file. */
static bool extends_padding(const struct plan *plan, struct section *const *entry)
{
    return last_of(&plan->sections)->role == SECTION_RELRO_PADDING && entry != &last_of(&plan->prog->elf.by_address) &&
           is_large_hole(entry[0], entry[1]);
}

void plan_segments(struct plan *plan, bool closes_relro)
{
    struct elf_file *elf = &plan->prog->elf;
    find_relro(plan);
    struct section *padding = relro_padding(plan, closes_relro);
    const Elf64_Phdr *next = elf->segments.at, *end = next + elf->segments.count;
    for_each(entry, &elf->by_address) {
        struct section *section = *entry;
        for (; next < end && (next->p_type != PT_LOAD || next->p_vaddr <= section->in.sh_addr || !plan->loads.count);
             next++)
            if (next->p_type == PT_LOAD)
                add_load(plan, next);
        if (section == padding && plan->last_relro)
            continue;
        bool is_last = entry == &last_of(&elf->by_address);
        if (occupies_memory(section) && (section->in.sh_size || !is_last) && ends_with_padding(plan) &&
            !extends_padding(plan, entry)) {
            struct load rest = { .in = last_of(&plan->loads).in, .first = plan->sections.count };
            push(&plan->loads, rest);
        }
        add_to_load(plan, section);
        if (section == plan->last_relro && padding)
            add_to_load(plan, padding);
        last_of(&plan->loads).keeps_offsets |= section == plan->last_relro && !padding;
    }
}

/* Sections that move together. */
struct run {
    u32 first, end;
    u64 alignment;
};

static u64 alignment_of(const struct program *prog, const struct section *section)
{
    bool holds_anchor = prog->anchor_alignment && target_place(prog, prog->anchor)->section == section->index;
    return MAX(section->in.sh_addralign, holds_anchor ? prog->anchor_alignment : 0);
}

static struct run run_at(const struct plan *plan, const struct load *load, u32 first, u64 old_cursor)
{
    struct section *const *sections = plan->sections.at;
    struct run run = { first, first, load->keeps_offsets ? page_size(load) : 1 };
    do
        run.alignment = MAX(run.alignment, alignment_of(plan->prog, sections[run.end]));
    while (++run.end < load->end && moves_whole(sections[first]) && moves_whole(sections[run.end]));

    /* A wider gap than alignment explains comes from a linker script, and so may the alignment. */
    u64 start = sections[first]->in.sh_addr;
    while (start > old_cursor && run.alignment <= MIN(start - old_cursor, INT64_MAX))
        run.alignment *= 2;
    return run;
}

static u64 new_size(struct plan *plan, const struct load *load, const struct section *section)
{
    if (section->role == SECTION_RELRO_PADDING)
        return align_up(section->address, page_size(load)) - section->address;
    return section->role == SECTION_CODE ? place_code(plan, section) : section->size;
}

static u64 header_size(const struct plan *plan)
{
    u32 count = plan->loads.count;
    for_each(segment, &plan->prog->elf.segments)
        count += segment->p_type != PT_LOAD;
    return sizeof(Elf64_Ehdr) + count * sizeof(Elf64_Phdr);
}

/* Where the load would start if its first section needed no alignment. */
static void start_load(const struct plan *plan, struct load *load, u64 memory_end)
{
    u64 page = page_size(load);
    load->out = load->in;
    if (load == plan->loads.at && !load->in.p_offset)
        return;
    if (load == plan->loads.at || load->is_pinned) {
        load->out.p_offset = align_like(plan->file_end, load->in.p_vaddr, page);
    } else {
        load->out.p_offset = load->has_own_page ? align_up(plan->file_end, page) : plan->file_end;
        load->out.p_vaddr = align_up(memory_end, page) + load->out.p_offset % page;
    }
}

static void place_load(struct plan *plan, struct load *load)
{
    const Elf64_Ehdr *header = &plan->prog->elf.header;
    Elf64_Phdr *out = &load->out;
    bool has_headers = !out->p_offset;
    u64 cursor = out->p_vaddr + (has_headers ? header_size(plan) : 0), file_cursor = cursor;
    u64 old_cursor = has_headers ? load->in.p_vaddr + header->e_phoff + header->e_phnum * sizeof *out : UINT64_MAX;
    for (u32 first = load->first; first < load->end;) {
        struct run run = run_at(plan, load, first, old_cursor);
        const struct section *leader = plan->sections.at[first];
        u64 start =
            leader->role == SECTION_RELRO_PADDING ? cursor : align_like(cursor, leader->in.sh_addr, run.alignment);
        if (first == load->first && !has_headers && !load->has_own_page) {
            out->p_offset += start - out->p_vaddr;
            out->p_vaddr = file_cursor = start;
        }
        for (; first < run.end; first++) {
            struct section *section = plan->sections.at[first];
            section->address = start + (section->in.sh_addr - leader->in.sh_addr);
            section->offset = out->p_offset + (section->address - out->p_vaddr);
            section->size = new_size(plan, load, section);
            if (!occupies_memory(section))
                continue;
            cursor = MAX(cursor, section->address + section->size);
            bool is_next_in_file = section->size || cursor - file_cursor < section->in.sh_addralign;
            file_cursor = section->bytes && is_next_in_file ? cursor : file_cursor;
            old_cursor = input_end(section);
        }
    }
    out->p_paddr = out->p_vaddr + (load->in.p_paddr - load->in.p_vaddr);
    out->p_filesz = file_cursor - out->p_vaddr;
    out->p_memsz = cursor - out->p_vaddr;

    /* A script may reserve a heap or a stack after the last section. */
    u64 old_end = load->in.p_vaddr + load->in.p_memsz;
    if (load == &last_of(&plan->loads) && old_cursor < old_end && !ends_with_padding(plan))
        out->p_memsz += old_end - old_cursor;
}

void place_sections(struct plan *plan)
{
    if (is_unlinked(&plan->prog->elf)) {
        place_apart(plan);
        return;
    }
    u64 memory_end = 0;
    plan->file_end = header_size(plan);
    plan->unplaced = plan->prog->functions;
    for_each(load, &plan->loads) {
        start_load(plan, load, memory_end);
        place_load(plan, load);
        memory_end = load->out.p_vaddr + load->out.p_memsz;
        plan->file_end = MAX(plan->file_end, load->out.p_offset + load->out.p_filesz);
    }
}

/* The first section that a segment covers. */
static const struct section *first_covered(const struct plan *plan, const Elf64_Phdr *segment)
{
    for_each(entry, &plan->sections) {
        const struct section *section = *entry;
        bool is_right_kind = segment->p_type == PT_TLS ? section->in.sh_flags & SHF_TLS : occupies_memory(section);
        if (is_right_kind && section->in.sh_size && section->in.sh_addr - segment->p_vaddr < segment->p_memsz)
            return section;
    }
    return nullptr;
}

static void cover_relro(const struct plan *plan, Elf64_Phdr *relro)
{
    const struct section *padding = section_with_role(&plan->prog->elf, SECTION_RELRO_PADDING);
    const struct section *last = plan->last_relro;
    u64 old_end = relro->p_vaddr + relro->p_memsz;
    u64 end = padding ? padding->address + padding->size : old_end + (last->address - last->in.sh_addr);
    relro->p_vaddr = plan->first_relro->address;
    relro->p_offset = plan->first_relro->offset;
    relro->p_memsz = end - relro->p_vaddr;
    relro->p_filesz = (padding ? padding->address : end) - relro->p_vaddr;
}

static Elf64_Phdr moved_segment(const struct plan *plan, Elf64_Phdr segment)
{
    u64 physical_offset = segment.p_paddr - segment.p_vaddr;
    const struct section *first = first_covered(plan, &segment);
    if (segment.p_type == PT_PHDR) {
        segment.p_offset = sizeof(Elf64_Ehdr);
        segment.p_vaddr = plan->loads.at->out.p_vaddr + segment.p_offset;
        segment.p_filesz = segment.p_memsz = header_size(plan) - sizeof(Elf64_Ehdr);
    } else if (segment.p_type == PT_GNU_RELRO && plan->last_relro) {
        cover_relro(plan, &segment);
    } else if (first && segment.p_type != PT_GNU_STACK) {
        u64 lead = first->in.sh_addr - segment.p_vaddr;
        segment.p_vaddr = first->address - lead;
        segment.p_offset = first->offset - lead;
        if (is_rebuilt(first))
            segment.p_filesz = segment.p_memsz = first->size;
    }
    segment.p_paddr = segment.p_vaddr + physical_offset;
    return segment;
}

void make_program_headers(const struct plan *plan)
{
    struct elf_file *elf = &plan->prog->elf;
    elf->new_segments.count = 0;
    for_each(segment, &elf->segments) {
        if (segment->p_type != PT_LOAD)
            push(&elf->new_segments, moved_segment(plan, *segment));
        else if (segment == segment_of_type(elf, PT_LOAD))
            for_each(load, &plan->loads)
                push(&elf->new_segments, load->out);
    }
}
