/* The text of --map. docs/debugging.md describes the format. */
#include "layout/map.h"
#include "support/diag.h"
#include "support/file.h"

#include <inttypes.h>

struct line {
    u64 address, size, origin;
    const char *kind, *name;
};

typedef vec(struct line) line_vec;

static void add_line(line_vec *lines, struct line line)
{
    struct line *last = lines->count ? &last_of(lines) : nullptr;
    bool continues = last && last->kind == line.kind && last->name == line.name &&
                     last->address + last->size == line.address && last->origin + last->size == line.origin;
    if (continues && strcmp(line.kind, "code") == 0)
        last->size += line.size;
    else if (line.size)
        push(lines, line);
}

static struct line line_for(const struct address_map *map, const struct span *span)
{
    const struct stand_in *stand_in = stand_in_of(map, span);
    struct line line = { span->address, span->size, span->input.start, "code", span->function->name };
    if (stand_in) {
        line.kind = stand_in->has_no_line ? "shared" : "site";
        line.origin = stand_in->has_no_line ? 0 : stand_in->site;
    }
    return line;
}

static int compare_lines(const void *a, const void *b)
{
    return COMPARE(((const struct line *)a)->address, ((const struct line *)b)->address);
}

static int text_of(line_vec lines)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    require_memory(out);
    sort(&lines, compare_lines);
    fputs("pleat-map 1\n# new size old kind name\n", out);
    for_each(line, &lines) {
        fprintf(out, "0x%" PRIx64 " 0x%" PRIx64 " 0x%" PRIx64 " %s ", line->address, line->size, line->origin,
                line->kind);
        print_escaped(out, line->name && *line->name ? line->name : "-");
        fputc('\n', out);
    }
    require_memory(fclose(out) == 0);
    int file = new_memory_file();
    append_bytes(file, text, size);
    free(text);
    free(lines.at);
    return file;
}

int address_map_text(const struct address_map *map)
{
    line_vec lines = {};
    for_each(span, &map->spans)
        add_line(&lines, line_for(map, span));
    for_each(code, &map->prog->shared)
        add_line(&lines,
                 (struct line){ code->first->address, code->end - code->first->address, 0, "shared", code->label });
    for_each(section, &map->prog->elf.sections)
        if (occupies_memory(section) && moves_whole(section))
            add_line(&lines,
                     (struct line){ section->address, section->size, section->in.sh_addr, "data", section->name });
    return text_of(lines);
}

int unmoved_map_text(const struct elf_file *elf)
{
    line_vec lines = {};
    for_each(section, &elf->sections) {
        const Elf64_Shdr *in = &section->in;
        if (occupies_memory(section))
            add_line(&lines, (struct line){ in->sh_addr, in->sh_size, in->sh_addr,
                                            section->role == SECTION_CODE ? "code" : "data", section->name });
    }
    return text_of(lines);
}
