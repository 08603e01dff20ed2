/* Reads a profile, checks that it is one of this program, and sums it by block. docs/profiles.md has the formats. */
#include "profile/profile.h"

#include "profile/reader.h"
#include "support/diag.h"

#include <errno.h>
#include <inttypes.h>

enum {
    LONGEST_LINE = 1 << 20,
    RECORDS_PER_MISFIT = 50, /* Code may be patched as it is loaded, and tools differ on a few names. */
};

typedef bool line_reader(struct profile *p);

static void split_words(struct profile *p, char *line)
{
    p->words.count = 0;
    for (char *word; (word = strtok_r(line, " \t", &line));)
        push(&p->words, word);
}

/* Takes \n, \r\n and \r. Returns false at the end of the file. */
static bool next_line(struct profile *p, FILE *in, char *line)
{
    size_t length = 0;
    int c;
    p->line++;
    while ((c = getc_unlocked(in)) != EOF && c != '\n' && c != '\r') {
        if (!c)
            give_up("the profile %s is not ASCII or UTF-8 text; give what `perf script` prints, or a .fdata file",
                    p->path);
        if (length == LONGEST_LINE)
            give_up("line %" PRIu64 " of the profile %s is over 1 MiB long; check that it is a profile", p->line,
                    p->path);
        line[length++] = (char)c;
    }
    if (c == '\r' && (c = getc_unlocked(in)) != '\n')
        ungetc(c, in);
    if (ferror(in))
        give_up("cannot read the profile %s: %s; check its name", p->path, strerror(errno));
    line[length] = '\0';
    split_words(p, has_prefix(line, "\xef\xbb\xbf") ? line + 3 : line);
    return length || c != EOF;
}

static line_reader *format_of(const struct profile *p)
{
    enum { BRANCH_WORDS = 8 };
    const char *first = p->words.at[0];
    u64 number;
    if (strcmp(first, "pleat-profile") == 0)
        return read_trace_line;
    bool is_branch = !first[1] && p->words.count >= BRANCH_WORDS && parse_count(last_of(&p->words), 10, &number);
    return is_branch || strcmp(first, "no_lbr") == 0 || strcmp(first, "boltedcollection") == 0 ? read_fdata_line
                                                                                               : read_perf_line;
}

static void read_lines(struct profile *p)
{
    FILE *in = fopen(p->path, "r");
    if (!in)
        give_up("cannot open the profile %s: %s; check its name", p->path, strerror(errno));
    char *line = allocate(LONGEST_LINE + 1, 1);
    for (line_reader *read_line = nullptr; next_line(p, in, line);) {
        if (!p->words.count || *p->words.at[0] == '#')
            continue;
        read_line = read_line ? read_line : format_of(p);
        if (!read_line(p))
            give_up("cannot understand line %" PRIu64
                    " of the profile %s; give what plain `perf script` prints, a .fdata file or the QEMU plugin's",
                    p->line, p->path);
    }
    free(line);
    fclose(in);
}

static bool is_ours(const struct module *module)
{
    return module->fits && module->misfits <= module->fits / RECORDS_PER_MISFIT;
}

static bool is_closer(const struct module *a, const struct module *b)
{
    return a->fits != b->fits ? a->fits > b->fits : a->misfits > b->misfits;
}

static void require_fit(const struct profile *p)
{
    const struct module *closest = nullptr;
    for_each(module, &p->modules) {
        if (is_ours(module))
            return;
        if (module->misfits && (!closest || is_closer(module, closest)))
            closest = module;
    }
    if (!closest)
        give_up("the profile %s names no code; record a longer run of the unstripped file, and print it with plain "
                "`perf script`",
                p->path);
    give_up("the profile %s does not fit: line %" PRIu64
            " names code that is not in this file; record it again with this very build, unstripped",
            p->path, closest->first_misfit);
}

/* Branches say nothing of a block that is only fallen into. */
static runs_vec count_runs(const struct profile *p)
{
    const struct program *prog = p->prog;
    runs_vec runs = {};
    extend(&runs, prog->blocks.count);
    bool has_run = false;
    for_each(count, &p->counts)
        if (is_ours(&p->modules.at[count->module])) {
            const struct block *block = p->blocks.at[count->block];
            runs.at[block->id] += MAX(count->values[EVIDENCE_ARRIVALS], count->values[EVIDENCE_DEPARTURES]) +
                                  count->values[EVIDENCE_SAMPLES] / block->count;
            has_run |= runs.at[block->id] > 0;
        }
    if (!has_run)
        give_up("the profile %s counts nothing in this file; record a longer run", p->path);
    for_each_function(function, prog)
        for_each_block(block, function) {
            const struct block *next = fall_through(prog, block);
            if (next && !(block->count && ends_block(form_of(prog, last_insn(block)))))
                runs.at[next->id] = MAX(runs.at[next->id], runs.at[block->id]);
        }
    return runs;
}

runs_vec read_profile(struct program *prog, const char *path)
{
    if (is_unlinked(&prog->elf))
        give_up("a profile describes a linked file; give --profile once this one is linked");
    struct profile p = { .prog = prog, .path = path };
    list_blocks(&p);
    read_lines(&p);
    require_fit(&p);
    runs_vec runs = count_runs(&p);
    free(p.words.at);
    free(p.blocks.at);
    free(p.origins.at);
    free(p.blocks_before_stretch.at);
    free(p.modules.at);
    free(p.counts.at);
    free(p.symbols.at);
    free(p.answers.at);
    free_interner(&p.module_ids);
    free_interner(&p.count_ids);
    free_interner(&p.names);
    free_interner(&p.answer_ids);
    return runs;
}
