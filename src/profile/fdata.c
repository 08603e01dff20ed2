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
static const struct code_symbol *search_name(const struct profile *p, char *name)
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

static const struct code_symbol *symbol_named(struct profile *p, char *name)
{
    u32 id = intern(&p->names, name, strlen(name));
    if (id > p->answers.count)
        push(&p->answers, search_name(p, name));
    return p->answers.at[id - 1];
}

/* BOLT makes up names for code that has none. */
static bool is_in_this_file(const struct named_place *place)
{
    const char *name = place->name;
    return place->kind != IN_OTHER_FILE && !strstr(name, "@PLT") && !has_prefix(name, "__BOLT_") &&
           !has_prefix(name, "__ENTRY_");
}

/* The instruction at a place, if it is one of ours. Clears `fits` if the place should be ours and is not. */
static const struct insn *locate(struct profile *p, const struct named_place *place, bool *fits)
{
    if (!is_in_this_file(place))
        return nullptr;
    const struct code_symbol *symbol = symbol_named(p, place->name);
    *fits = *fits && starts_insn(p, symbol, place->offset);
    return *fits ? insn_starting_at(p, symbol->origin + place->offset) : nullptr;
}

/* Offsets in another build mostly hit some instruction too, but seldom one to which control can pass. */
static bool can_arrive_at(const struct profile *p, const struct insn *to)
{
    const struct block *block = block_at_origin(p, to->origin);
    const struct form *before = to == block->insns ? nullptr : form_of(p->prog, to - 1);
    return !before || block->function->rigid || before->kind != INSN_PLAIN;
}

static void read_branch(struct profile *p, const struct named_place *source, const struct named_place *end, u64 count)
{
    bool fits = true;
    const struct insn *from = locate(p, source, &fits), *to = locate(p, end, &fits);
    if (!(is_in_this_file(source) || is_in_this_file(end)) ||
        !judge_record(p, fits && (!from || !to || can_arrive_at(p, to))))
        return;
    if (to && to == block_at_origin(p, to->origin)->insns)
        add_count(p, to->origin, EVIDENCE_ARRIVALS, count);
    if (from && from == last_insn(block_at_origin(p, from->origin)) && !is_call(form_of(p->prog, from)))
        add_count(p, from->origin, EVIDENCE_DEPARTURES, count);
}

static void read_sample(struct profile *p, const struct named_place *place, u64 count)
{
    bool fits = true;
    const struct insn *insn = locate(p, place, &fits);
    if (is_in_this_file(place) && judge_record(p, fits) && insn)
        add_count(p, insn->origin, EVIDENCE_SAMPLES, count);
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
    if (p->has_samples)
        read_sample(p, &from, count);
    else
        read_branch(p, &from, &to, count);
    return true;
}
