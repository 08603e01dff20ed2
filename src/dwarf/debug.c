#include "dwarf/rewriter.h"
#include "elf/debug_sections.h"
#include "ir/history.h"
#include "support/diag.h"
#include "unwind/write.h"

/* Null if the file has no entries. */
static Dwarf *open_dwarf(const struct elf_file *elf)
{
    struct reader entries = unpacked_contents(elf, debug_section(elf, ".debug_info"));
    if (entries.at == entries.end)
        return nullptr;
    Dwarf *dwarf = dwarf_begin_elf(elf->handle, DWARF_C_READ, nullptr);
    if (!dwarf)
        bad_dwarf(dwarf_errmsg(-1));
    return dwarf;
}

void require_no_debug_link(const struct elf_file *elf)
{
    if (section_named(elf, ".gnu_debuglink"))
        refuse("its debug information is in another file, which would go stale; run pleat first, and then objcopy "
               "--only-keep-debug and --add-gnu-debuglink");
}

void require_whole_debug_info(const struct elf_file *elf)
{
    if (section_named(elf, ".gnu_debugaltlink") || section_named(elf, ".debug_sup"))
        refuse("shares its debug information with other files; run pleat before dwz");

    Dwarf *dwarf = open_dwarf(elf);
    u8 type;
    for (Dwarf_CU *unit = nullptr; dwarf && dwarf_get_units(dwarf, unit, &unit, nullptr, &type, nullptr, nullptr) == 0;)
        if (type == DW_UT_skeleton)
            refuse("its debug information is split into .dwo files, which would go stale; compile without "
                   "-gsplit-dwarf, run pleat, and then split it off with objcopy --only-keep-debug");
    dwarf_end(dwarf);
}

void note_input_code(const struct program *prog)
{
    prog->history->input = sketch_input(prog);
}

/* Some sections hold nothing that moves. Any other that we have not rewritten would lie. */
static void settle_other_sections(struct elf_file *elf)
{
    static const char *const still_true[] = { ".*debug_str",
                                              ".*debug_line_str",
                                              ".*debug_str_offsets",
                                              ".*debug_macinfo",
                                              ".*debug_macro",
                                              ".debug_gdb_scripts",
                                              nullptr };
    static const char *const indexes[] = { ".*debug_names", ".*debug_*pubnames", ".*debug_*pubtypes", ".gdb_index",
                                           nullptr };
    bool had_index = false;
    for_each(section, &elf->sections) {
        if (section->role != SECTION_DEBUG)
            continue;
        if (matches_any(section->name, still_true))
            section->role = SECTION_COPIED;
        else if (matches_any(section->name, indexes))
            had_index = true;
        else if (section->in.sh_size)
            warn("%s is dropped, because it describes the old code", section->name);
    }
    if (had_index)
        warn("the index of debug names is dropped; make a new one with gdb-add-index");
}

static void free_rewriter(struct rewriter *r)
{
    dwarf_end(r->dwarf);
    free(r->entry.abbreviation.at);
    free(r->entry.table.at);
    free(r->entries.at);
    free(r->unit_fixups.at);
    free(r->section_fixups.at);
    free_interner(&r->line_ids);
    free(r->line_offsets.at);
    free(r->ranges.at);
}

void rewrite_debug_info(struct program *prog, const struct address_map *map)
{
    struct rewriter r = { .prog = prog, .map = map };
    open_parts(&r);
    r.dwarf = open_dwarf(&prog->elf);
    if (r.dwarf) {
        r.whereabouts = find_whereabouts(prog, prog->history->input);
        rewrite_units(&r);
        free_whereabouts(r.whereabouts);
        describe_shared_code(&r);
        rewrite_macros(&r);
        close_parts(&r);
    }
    free_rewriter(&r);
    struct section *frames = debug_section(&prog->elf, ".debug_frame");
    if (frames)
        write_debug_frames(prog, frames);
    settle_other_sections(&prog->elf);
}
