#include "check/checker.h"
#include "support/bitset.h"
#include "support/diag.h"
#include "support/parallel.h"

void fault(const struct checker *c, u64 address, const char *what)
{
    const char *name = !c->function ? nullptr : c->function->name ? c->function->name : c->function->label;
    refuse("%s, at %#llx of the output%s%s", what, (unsigned long long)address, name ? " in " : "", name ? name : "");
}

u8 *loaded_bytes(const struct checker *c, u64 address, u64 size, u32 flags)
{
    const struct elf_file *elf = &c->written.elf;
    const struct section *section = is_unlinked(elf) ? section_before(elf, address) : nullptr;
    if (section && section->bytes && address + size <= input_end(section))
        return section->bytes + (address - section->in.sh_addr);

    for_each(load, &elf->segments) {
        u64 offset = address - load->p_vaddr;
        if (load->p_type == PT_LOAD && offset <= load->p_filesz && size <= load->p_filesz - offset &&
            (load->p_flags & flags) == flags)
            return elf->image + load->p_offset + offset;
    }
    fault(c, address, flags & PF_X ? "code is not loaded as code" : "data is not loaded");
}

u64 loaded_uint(const struct checker *c, u64 address, u64 size)
{
    return load_uint(loaded_bytes(c, address, size, 0), size, c->written.elf.big_endian);
}

u64 intended_address(const struct checker *c, target to, u64 from)
{
    u32 block = id_holding(c->prog, to);
    if (block && !test_bit(c->is_placed, block))
        fault(c, from, "an address leads to code that was removed");
    return address_of(c->prog, to);
}

enum part { CODE, UNWINDING, DATA, PART_TOTAL };

static void check_part(void *checker, u32 part)
{
    struct checker c = *(const struct checker *)checker;
    if (part == CODE)
        check_code(&c);
    else if (part == UNWINDING)
        check_unwinding(&c);
    else
        check_data(&c);
}

void check_output(const struct program *prog, int descriptor)
{
    struct checker c = { prog, .written.arch = prog->arch, .is_placed = find_placed_blocks(prog) };

    blame_ourselves(true);
    read_elf(&c.written.elf, descriptor);
    init_program(&c.written);
    if (is_unlinked(&prog->elf))
        link_object(&c);
    else
        check_segments(&c);
    parallel_for(PART_TOTAL, check_part, &c);
    blame_ourselves(false);

    elf_end(c.written.elf.handle);
    free(c.is_placed);
}
