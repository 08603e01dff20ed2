/* plant paths|output|object FAULT FILE: shrinks a file as pleat does, makes one mistake on the way, and checks. */
#include "analysis/graph.h"
#include "arch.h"
#include "check/check.h"
#include "ir/unwind.h"
#include "layout/layout.h"
#include "layout/symbols.h"
#include "lift/lift.h"
#include "object/groups.h"
#include "object/relocations.h"
#include "passes/pass.h"
#include "support/diag.h"
#include "support/file.h"

#include <sys/mman.h>

static struct program program, *const prog = &program;
static const char *fault;
static u8 *output;

static bool is(const char *name)
{
    return strcmp(fault, name) == 0;
}

struct site {
    struct block *block;
    struct insn *insn;
    u64 address;
};

/* The first instruction of the program's own that the test likes. */
static struct site find(bool (*likes)(const struct insn *insn, const struct form *form))
{
    for_each_function(function, prog)
        for (struct block *block = function->first; block && !function->rigid; block = block->next) {
            u64 address = block->address;
            for_each_insn(insn, block) {
                if (insn->row && likes(insn, form_of(prog, insn)))
                    return (struct site){ block, insn, address };
                address += form_of(prog, insn)->size;
            }
        }
    abort();
}

static bool is_store(const struct insn *insn, const struct form *form)
{
    return (form->flags & FORM_STORES) && !insn->target && form->base != prog->arch->stack_pointer;
}

static bool is_branch(const struct insn *insn, const struct form *form)
{
    return form->kind == INSN_JUMP && !is_terminator(form) && branch_target(prog, insn)->count;
}

static bool is_switch(const struct insn *insn, const struct form *form)
{
    return form->kind == INSN_JUMP_INDIRECT && target_table(prog, insn->target);
}

static bool is_caught(const struct insn *insn, const struct form *form)
{
    return is_call(form) && prog->regions.at[insn->region].action;
}

static bool is_push(const struct insn *insn, const struct form *form)
{
    return form->step < 0 && form->base == prog->arch->stack_pointer && insn->row;
}

static void spoil_paths()
{
    struct snapshot *before = take_snapshot(prog, BY_CALLS);
    struct site store = find(is_store), branch = find(is_branch);
    struct emitter code = { prog, .model = *store.insn };
    if (is("lost-store"))
        store.insn->form = prog->arch->make(prog, INSN_NOP);
    if (is("wrong-branch"))
        branch.insn->target = branch.block->function->first->id;
    if (is("false-end"))
        branch.block->is_dead_end = true;
    if (is("unbalanced-body"))
        prog->arch->save_link(&code, ON_STACK);
    emit(&code, is("wrong-body") ? find(is_push).insn->form : store.insn->form, 0);
    emit(&code, prog->arch->make(prog, INSN_RETURN), 0);

    /* As the outliner would, but for the link register, which is not this check's business. */
    struct function *body = function_from(&code, store.block->function->section, FUNCTION_OUTLINED);
    struct insn original = *store.insn;
    insert_function(store.block->function, body);
    *store.insn = (struct insn){ prog->arch->make(prog, INSN_CALL), body->first->id, original.row, original.region,
                                 original.origin };
    check_same_paths(before, "plant");
    free(code.insns.at);
}

static u8 *written_at(u64 address)
{
    for_each(load, &prog->elf.new_segments)
        if (load->p_type == PT_LOAD && address - load->p_vaddr < load->p_filesz)
            return output + load->p_offset + (address - load->p_vaddr);
    abort();
}

static void add_to(u8 *bytes, size_t size, i64 amount)
{
    store_uint(bytes, size, prog->elf.big_endian, load_uint(bytes, size, prog->elf.big_endian) + amount);
}

static u8 *header_field(u32 type, size_t offset)
{
    const Elf64_Phdr *segment = prog->elf.new_segments.at;
    while (segment->p_type != type)
        segment++;
    return output + sizeof(Elf64_Ehdr) + (segment - prog->elf.new_segments.at) * sizeof *segment + offset;
}

static void spoil_headers()
{
    if (is("entry"))
        add_to(output + offsetof(Elf64_Ehdr, e_entry), 8, 4);
    if (is("writable-code"))
        add_to(header_field(PT_LOAD, offsetof(Elf64_Phdr, p_flags)), 4, PF_W);
    if (is("short-relro"))
        add_to(header_field(PT_GNU_RELRO, offsetof(Elf64_Phdr, p_memsz)), 8, -8);
    if (is("long-relro"))
        add_to(header_field(PT_GNU_RELRO, offsetof(Elf64_Phdr, p_memsz)), 8, 1 << 16);
    if (is("index"))
        add_to(written_at(section_with_role(&prog->elf, SECTION_FRAME_INDEX)->address + 12), 4, 4);
}

static void spoil_bytes()
{
    struct site branch = find(is_branch);
    const struct form *form = form_of(prog, branch.insn);
    const struct jump_table *table = is("table") ? target_table(prog, find(is_switch).insn->target) : nullptr;
    if (is("instruction"))
        *written_at(find(is_store).address) ^= 1;
    if (is("branch"))
        write_address(prog->arch, form->field,
                      &(struct spot){ written_at(branch.address), form->size, branch.address, 0, prog->elf.big_endian },
                      branch.address);
    if (is("pointer"))
        add_to(written_at(place_address(prog, last_of(&prog->data_refs).at)), 8, 4);
    if (table)
        add_to(written_at(place_address(prog, table->at)), table->width, 4);
}

/* The tables are written from a program in which one instruction has other attributes. */
static struct site spoil_attributes(struct insn *original)
{
    struct site site = find(has_prefix(fault, "handler") ? is_caught : is_branch);
    *original = *site.insn;
    if (is("no-row"))
        site.insn->row = 0;
    if (is("row")) {
        struct row row;
        copy_row(&row, row_of(prog, site.insn->row));
        row.cfa_offset += 16;
        site.insn->row = intern_row(prog, &row);
    }
    if (is("handler"))
        site.insn->region = 0;
    return site;
}

static void spoil_output()
{
    struct insn original;
    if (!is("errata"))
        relax(&(struct pass_run){ prog, .changes_left = UINT64_MAX, .tally = &(struct tally){} });
    if (is("errata")) {
        static struct arch careless;
        careless = *prog->arch;
        careless.avoid_errata = nullptr;
        prog->arch = &careless;
    }
    if (is("landing"))
        for_each_function(function, prog)
            if (function->name && strcmp(function->name, "main") == 0)
                function->first->insns->form = prog->arch->make(prog, INSN_NOP);
    struct site site = spoil_attributes(&original);
    add_mark(&prog->elf);
    if (lay_out(prog))
        abort();
    site.insn->row = original.row;
    site.insn->region = original.region;

    int contents = new_memory_file();
    number_sections(&prog->elf);
    write_symbols(prog);
    write_elf(&prog->elf, address_of(prog, prog->entry), contents);
    output = mmap(nullptr, size_of_file(contents), PROT_READ | PROT_WRITE, MAP_SHARED, contents, 0);
    spoil_headers();
    spoil_bytes();
    check_output(prog, contents);
}

static u8 *relocation_at(const struct section *section, u64 address)
{
    const struct section *table = prog->elf.sections.at;
    while (table->in.sh_type != SHT_RELA || table->in.sh_info != section->index)
        table++;
    u8 *rela = table->output.at;
    while (load_uint(rela, 8, prog->elf.big_endian) < address - section->address)
        rela += sizeof(Elf64_Rela);
    return rela;
}

static bool calls_outside(const struct insn *insn, const struct form *form)
{
    return form->kind == INSN_CALL && target_place(prog, insn->target);
}

static bool names_data(const struct insn *insn, const struct form *form)
{
    const struct place *place = target_place(prog, insn->target);
    return !is_call(form) && place && place->section && place->section != prog->elf.externals->index;
}

static void spoil_relocations()
{
    enum { INFO = offsetof(Elf64_Rela, r_info), ADDEND = offsetof(Elf64_Rela, r_addend) };
    struct site site = find(is("addend") ? names_data : calls_outside);
    u8 *rela = relocation_at(site.block->function->section, site.address);
    if (is("callee"))
        add_to(rela + INFO, 8, -(i64)ELF64_R_INFO(1, 0));
    if (is("type"))
        add_to(rela + INFO, 8, -1);
    if (is("addend"))
        add_to(rela + ADDEND, 8, 8);
    if (is("stray"))
        add_to(rela, 8, 1 << 20);

    const struct section *pointers = section_named(&prog->elf, "pointers");
    if (is("pointer"))
        add_to(relocation_at(pointers, pointers->address) + ADDEND, 8, 4);
    if (is("import"))
        add_to(relocation_at(pointers, pointers->address + 8) + INFO, 8, -(i64)ELF64_R_INFO(1, 0));
    if (is("lost"))
        add_to(relocation_at(pointers, pointers->address), 8, 4);

    const struct section *frames = section_with_role(&prog->elf, SECTION_FRAMES);
    if (is("personality"))
        add_to(relocation_at(frames, frames->address) + ADDEND, 8, 4);
    if (is("frame"))
        add_to(relocation_at(frames, frames->address) + sizeof(Elf64_Rela) + ADDEND, 8, 4);
}

static void spoil_names()
{
    const struct section *symbols = prog->elf.symtab.section;
    u8 *last = symbols->output.at + symbols->size - sizeof(Elf64_Sym);
    if (is("symbol"))
        add_to(last + offsetof(Elf64_Sym, st_value), 8, 4);
    if (is("binding"))
        last[offsetof(Elf64_Sym, st_info)] ^= ELF64_ST_INFO(STB_GLOBAL ^ STB_WEAK, 0);
    if (is("group"))
        add_to(section_named(&prog->elf, ".group")->output.at + 4, 4, 1);
}

static void spoil_object()
{
    struct elf_file *elf = &prog->elf;
    struct address_map map;
    struct relocator *relocator = study_relocations(prog);
    prog->keeps_relocations = true;
    relax(&(struct pass_run){ prog, .changes_left = UINT64_MAX, .tally = &(struct tally){} });
    lay_out(prog); /* It may have grown. */

    build_address_map(&map, prog);
    keep_relocation_sections(elf);
    drop_unused_sections(elf);
    number_sections(elf);
    write_symbols(prog);
    write_relocations(relocator, &map);
    renumber_groups(prog);
    spoil_relocations();
    spoil_names();
    struct site store = find(is_store);
    const struct section *code = store.block->function->section;
    code->output.at[store.address - code->address] ^= is("instruction");

    int contents = new_memory_file();
    write_elf(elf, 0, contents);
    check_output(prog, contents);
}

int main(int argc, char **argv)
{
    FILE *file = argc == 4 ? fopen(argv[3], "rb") : nullptr;
    if (!file)
        return 2;
    fault = argv[2];
    set_subject(argv[3]);
    read_elf(&prog->elf, fileno(file));
    prog->arch = arch_of(&prog->elf);
    lift_program(prog, &(string_vec){});
    if (strcmp(argv[1], "paths") == 0)
        spoil_paths();
    else if (strcmp(argv[1], "object") == 0)
        spoil_object();
    else
        spoil_output();
    return 0;
}
