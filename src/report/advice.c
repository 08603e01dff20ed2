/* Flags that would save more, each suggested only when the file shows that it was not used. */
#include "arch.h"
#include "report/parts.h"

#include <inttypes.h>

/* When compilers optimize for speed, most align every function like this. */
static bool seems_built_for_speed(const struct outcome *outcome)
{
    enum { ALIGNMENT = 16, ENOUGH_FUNCTIONS = 20 };
    u64 named = 0, aligned = 0;
    for_each(original, &outcome->originals) {
        named += original->name != nullptr;
        aligned += original->name && original->address % ALIGNMENT == 0;
    }
    return named >= ENOUGH_FUNCTIONS && aligned * 4 > named * 3;
}

static u64 exported_functions(const struct elf_file *elf)
{
    u64 count = 0;
    for_each(symbol, &elf->dynsym)
        count += ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF;
    return count;
}

static void advise_on_build(json_t *list, const json_t *after, const struct outcome *outcome)
{
    const struct elf_file *elf = &outcome->prog->elf;
    u64 worth_it = number_in(after, "loaded") / 100, unwind = number_in(after, "unwind");
    u64 relocations = count_dynamic_relocations(elf, outcome->prog->arch->relative_reloc) * sizeof(Elf64_Rela);
    u64 exported = exported_functions(elf);
    if (seems_built_for_speed(outcome))
        json_array_append_new(list, json_string("Most of the code seems compiled for speed: try -Os."));
    if (relocations > MAX(worth_it, 512) && !section_with_role(elf, SECTION_RELR))
        json_array_append_new(list, json_sprintf("Linking with -z pack-relative-relocs would save most of %" PRIu64
                                                 " bytes, if the linker and the C library have it.",
                                                 relocations));
    if (unwind > MAX(worth_it, 256) && !section_with_role(elf, SECTION_EXCEPTIONS))
        json_array_append_new(list, json_sprintf("-fno-asynchronous-unwind-tables -fno-unwind-tables would save up to "
                                                 "%" PRIu64 " bytes, if nothing unwinds this code.",
                                                 unwind));
    if (segment_of_type(elf, PT_INTERP) && exported * 4 > outcome->originals.count)
        json_array_append_new(list, json_sprintf("%" PRIu64 " exported functions must stay: link without -rdynamic, or "
                                                 "list the ones that plugins need with --dynamic-list.",
                                                 exported));
}

void add_advice(json_t *report, const struct outcome *outcome, const struct options *options)
{
    json_t *list = json_array();
    json_object_set_new(report, "advice", list);
    if (!outcome->prog)
        return;
    if (!options->pipeline.smallest)
        json_array_append_new(list, json_string("pleat -Oz shrinks hot code too."));
    if (options->strip.level != STRIP_UNNEEDED)
        json_array_append_new(list, json_string("pleat -s removes the symbols and any debug information."));
    advise_on_build(list, json_object_get(report, "after"), outcome);
}
