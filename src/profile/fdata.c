/* BOLT's .fdata. A place is KIND NAME OFFSET, and a line is a branch or, after "no_lbr", a sample:
 *
 *     FROM TO MISPREDICTIONS COUNT
 *     PLACE COUNT */
#include "profile/reader.h"

enum place_kind { IN_OTHER_FILE, IN_GLOBAL, IN_LOCAL, FIRST_MEMORY_KIND, LAST_MEMORY_KIND = 5 };

struct named_place {
    u64 kind, offset;
    char *name;
};

static int compare_names(const void *a, const void *b)
{
    const struct code_symbol *x = a, *y = b;
    int order = strcmp(x->name, y->name);
    return order ? order : COMPARE(x->address, y->address);
}

/* A backslash protects a space, or another backslash. */
static bool is_continued(const char *word)
{
    size_t length = strlen(word), slashes = 0;
    while (slashes < length && word[length - 1 - slashes] == '\\')
        slashes++;
    return slashes % 2;
}

static char *unescape(char *name)
{
    char *to = name;
    for (const char *from = name; *from; from++)
        *to++ = *from == '\\' && from[1] ? *++from : *from;
    *to = '\0';
    return name;
}

/* Returns the index of the word after the place, or 0. */
static u32 parse_place(struct profile *p, u32 first, struct named_place *place)
{
    u32 last = first + 2;
    while (last < p->words.count && is_continued(p->words.at[last - 1]))
        last++;
    if (last >= p->words.count || !parse_count(p->words.at[first], 10, &place->kind) ||
        place->kind > LAST_MEMORY_KIND || !parse_count(p->words.at[last], 16, &place->offset))
        return 0;
    place->name = unescape(join_words(p, first + 1, last));
    return last + 1;
}

/* NAME/N is the Nth local symbol of that name, and NAME/FILE/N the Nth from that source file. */
static const struct code_symbol *symbol_named(const struct profile *p, char *name)
{
    char *number = strrchr(name, '/'), *file = strchr(name, '/');
    u64 wanted = 1;
    if (number) {
        *number = *file = '\0';
        parse_count(number + 1, 10, &wanted);
    }
    const struct code_symbol *end = p->symbols.at + p->symbols.count;
    const struct code_symbol *symbol =
        p->symbols.at + first_symbol_from(p, &(struct code_symbol){ .name = name }, compare_names);
    for (; symbol < end && strcmp(symbol->name, name) == 0; symbol++)
        if (!number == !symbol->file && (file == number || strcmp(symbol->file, file + 1) == 0) && !--wanted)
            return symbol;
    return nullptr;
}

/* BOLT makes up names for code that has none. */
static bool is_made_up(const char *name)
{
    static const char *const patterns[] = { "*@PLT*", "__BOLT_*", "__ENTRY_*", nullptr };
    return matches_any(name, patterns);
}

/* The instruction at a place, if there is one and it fits. */
static const struct insn *locate(struct profile *p, const struct named_place *place)
{
    if (place->kind == IN_OTHER_FILE || is_made_up(place->name))
        return nullptr;
    const struct code_symbol *symbol = symbol_named(p, place->name);
    bool is_inside = symbol && (!symbol->size || place->offset < symbol->size);
    const struct insn *insn = is_inside ? insn_holding(p, symbol->origin + place->offset) : nullptr;
    return judge_record(p, is_inside && (!insn || insn->origin == symbol->origin + place->offset)) ? insn : nullptr;
}

static const struct block *block_of(const struct profile *p, const struct insn *insn)
{
    return p->blocks.at[blocks_before(p, insn->origin + 1ULL) - 1];
}

static void add_branch(struct profile *p, const struct insn *from, const struct insn *to, u64 count)
{
    if (to && to == block_of(p, to)->insns)
        add_count(p, to->origin, EVIDENCE_ARRIVALS, count);
    if (from && from == last_insn(block_of(p, from)) && !is_call(form_of(p->prog, from)))
        add_count(p, from->origin, EVIDENCE_DEPARTURES, count);
}

bool read_fdata_line(struct profile *p)
{
    bool announces_samples = strcmp(p->words.at[0], "no_lbr") == 0;
    p->has_samples |= announces_samples;
    if (announces_samples || strcmp(p->words.at[0], "boltedcollection") == 0)
        return true;

    struct named_place from, to = {};
    u64 count, mispredictions;
    u32 next = parse_place(p, 0, &from);
    if (next && from.kind >= FIRST_MEMORY_KIND)
        return true;
    if (next && !p->has_samples) {
        next = parse_place(p, next, &to);
        next = next && next < p->words.count && parse_count(p->words.at[next], 10, &mispredictions) ? next + 1 : 0;
    }
    if (!next || next + 1 != p->words.count || !parse_count(p->words.at[next], 10, &count))
        return false;

    if (!p->module) {
        choose_module(p, "");
        list_symbols(p, compare_names);
    }
    const struct insn *insn = locate(p, &from);
    if (!p->has_samples)
        add_branch(p, insn, locate(p, &to), count);
    else if (insn)
        add_count(p, insn->origin, EVIDENCE_SAMPLES, count);
    return true;
}
