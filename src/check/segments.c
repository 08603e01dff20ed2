/* The program headers: each section is loaded as it was, and protected as it was. */
#include "check/checker.h"
#include "support/range.h"

static const Elf64_Phdr *load_holding(const struct elf_file *elf, u64 address, u64 size)
{
    for_each(load, &elf->segments)
        if (load->p_type == PT_LOAD && address >= load->p_vaddr && address + size <= load->p_vaddr + load->p_memsz)
            return load;
    return nullptr;
}

/* Whether two loads with different rights would meet on one page. */
static bool has_mixed_page(const struct elf_file *elf, u64 page)
{
    const Elf64_Phdr *previous = nullptr;
    for_each(load, &elf->segments) {
        if (load->p_type != PT_LOAD || !load->p_memsz)
            continue;
        if (previous && load->p_vaddr < align_up(previous->p_vaddr + previous->p_memsz, page))
            return true;
        previous = load;
    }
    return false;
}

/* The loader rounds both ends of RELRO down. */
static struct range protected_part(const struct elf_file *elf, u64 address, u64 size, u64 page)
{
    const Elf64_Phdr *relro = segment_of_type(elf, PT_GNU_RELRO);
    u64 start = relro ? MAX(address, relro->p_vaddr & -page) : 0;
    u64 end = relro ? MIN(address + size, (relro->p_vaddr + relro->p_memsz) & -page) : 0;
    return start < end ? (struct range){ start - address, end - address } : (struct range){};
}

static void check_relro(const struct checker *c, const struct section *section, const Elf64_Shdr *out, u64 page)
{
    const Elf64_Phdr *relro = segment_of_type(&c->prog->elf, PT_GNU_RELRO);
    struct range was = protected_part(&c->prog->elf, section->in.sh_addr, section->in.sh_size, page);
    struct range is = protected_part(&c->written.elf, out->sh_addr, out->sh_size, page);
    bool is_inside =
        relro && section->in.sh_addr >= relro->p_vaddr && input_end(section) <= relro->p_vaddr + relro->p_memsz;
    if (is_inside && was.end == section->in.sh_size && is.end - is.start < out->sh_size)
        fault(c, out->sh_addr, "RELRO no longer protects a section");
    if (!is_inside && is.end - is.start > was.end - was.start)
        fault(c, out->sh_addr, "RELRO covers data that the program writes");
}

static void check_section(const struct checker *c, const struct section *section)
{
    const struct elf_file *elf = &c->written.elf;
    const Elf64_Shdr *out = &elf->sections.at[section->new_index].in;
    const Elf64_Phdr *was = load_holding(&c->prog->elf, section->in.sh_addr, section->in.sh_size);
    const Elf64_Phdr *load = load_holding(elf, out->sh_addr, out->sh_size);
    if (out->sh_addr != section->address || out->sh_size != section->size)
        fault(c, section->address, "a section header is wrong");
    if (!was || !out->sh_size)
        return;
    if (!load || (section->bytes && loaded_bytes(c, out->sh_addr, out->sh_size, 0) != elf->image + out->sh_offset))
        fault(c, out->sh_addr, "a section is not loaded at its address");
    if (load->p_flags != was->p_flags)
        fault(c, out->sh_addr, "a section is loaded with other rights");
    if ((out->sh_addr - section->in.sh_addr) % MAX(section->in.sh_addralign, 1))
        fault(c, out->sh_addr, "a section has lost its alignment");
    if ((load->p_flags & PF_W) && !is_rebuilt(section)) {
        check_relro(c, section, out, SMALLEST_PAGE);
        check_relro(c, section, out, MAX(was->p_align, SMALLEST_PAGE));
    }
}

static void check_load(const struct checker *c, const Elf64_Phdr *load)
{
    u64 page = MAX(load->p_align, 1);
    if ((load->p_vaddr - load->p_offset) % page || load->p_filesz > load->p_memsz ||
        (has_mixed_page(&c->written.elf, page) && !has_mixed_page(&c->prog->elf, page)))
        fault(c, load->p_vaddr, "a segment cannot be mapped");
}

/* The offsets of thread-local variables are in the code, and follow from these. */
static bool is_same_template(const Elf64_Phdr *was, const Elf64_Phdr *is)
{
    return was->p_memsz == is->p_memsz && was->p_filesz == is->p_filesz && was->p_align == is->p_align &&
           (was->p_vaddr - is->p_vaddr) % MAX(is->p_align, 1) == 0;
}

static void check_other_segment(const struct checker *c, const Elf64_Phdr *was)
{
    const struct elf_file *elf = &c->written.elf;
    const Elf64_Phdr *is = segment_of_type(elf, was->p_type);
    if (!is || is->p_flags != was->p_flags || (was->p_type == PT_TLS && !is_same_template(was, is)))
        fault(c, is ? is->p_vaddr : 0, "a program header is lost or changed");
    const struct section *first = section_at(&c->prog->elf, was->p_vaddr);
    bool names_section = was->p_type != PT_GNU_RELRO && was->p_filesz && first && first->in.sh_addr == was->p_vaddr;
    if (names_section && is->p_vaddr != first->address)
        fault(c, is->p_vaddr, "a program header has lost its section");

    /* A kernel refuses to protect what is not mapped. */
    if (was->p_type == PT_GNU_RELRO && load_holding(&c->prog->elf, was->p_vaddr, was->p_memsz) &&
        !load_holding(elf, is->p_vaddr, is->p_memsz))
        fault(c, is->p_vaddr, "RELRO is not all mapped");
}

void check_segments(const struct checker *c)
{
    const struct elf_file *input = &c->prog->elf;
    for_each(load, &c->written.elf.segments)
        if (load->p_type == PT_LOAD)
            check_load(c, load);
    for_each(segment, &input->segments)
        if (segment->p_type != PT_LOAD && segment == segment_of_type(input, segment->p_type))
            check_other_segment(c, segment);
    for_each(section, &input->sections)
        if (occupies_memory(section) && section->new_index && section->role != SECTION_RELRO_PADDING)
            check_section(c, section);
}
