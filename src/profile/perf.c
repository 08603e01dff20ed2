/* What `perf script` prints. The last word with a colon ends a sample's heading, and the frame follows it, either on
 * the same line or as the first of a call chain:
 *
 *     lua 4242 1021.734: 250000 cpu-clock: 55d0c0a1b2c4 luaV_execute+0x1a4 (/usr/bin/lua)
 *
 * A file is loaded at a multiple of the page size, so a frame also tells where in its page the function starts. That
 * sets apart functions of one name, and a build in which they have moved. */
#include "profile/reader.h"
#include "support/demangle.h"

#include <ctype.h>

static int compare_in_page(const void *a, const void *b)
{
    const struct code_symbol *x = a, *y = b;
    int order = COMPARE(x->address % SMALLEST_PAGE, y->address % SMALLEST_PAGE);
    return order ? order : COMPARE(x->address, y->address);
}

/* perf leaves out the return type and the parameters of a C++ name. */
static bool is_called(const char *symbol, const char *name)
{
    char *demangled = demangle(symbol);
    bool is_same = strcmp(symbol, name) == 0 || (demangled && strstr(demangled, name));
    free(demangled);
    return is_same;
}

static bool is_in_identifier(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* For Rust, and for C++ that perf spells otherwise: the last identifier outside brackets is in the mangled name. */
static bool may_be_called(const char *symbol, const char *name)
{
    const char *end = name + strlen(name);
    for (int depth = 0; end > name && (depth || !is_in_identifier(end[-1])); end--) {
        bool is_arrow = end - 1 > name && end[-2] == '-';
        depth += (strchr(">})]", end[-1]) && !is_arrow) - (strchr("<{([", end[-1]) != nullptr);
    }
    const char *start = end;
    while (start > name && is_in_identifier(start[-1]))
        start--;
    return (has_prefix(symbol, "_Z") || has_prefix(symbol, "_R")) && start < end &&
           memmem(symbol, strlen(symbol), start, end - start);
}

static const struct code_symbol *search_page_offset(const struct profile *p, const char *name, u64 in_page)
{
    const struct code_symbol *likely = nullptr;
    u32 i = first_symbol_from(p, &(struct code_symbol){ .address = in_page }, compare_in_page);
    for (; i < p->symbols.count && p->symbols.at[i].address % SMALLEST_PAGE == in_page; i++) {
        if (is_called(p->symbols.at[i].name, name))
            return &p->symbols.at[i];
        if (may_be_called(p->symbols.at[i].name, name))
            likely = &p->symbols.at[i];
    }
    return likely;
}

/* Demangling is slow, so each answer is kept. */
static const struct code_symbol *find_symbol(struct profile *p, const char *name, u64 start)
{
    if (!p->answers.count)
        list_symbols(p, compare_in_page);
    u64 in_page = start % SMALLEST_PAGE, key[] = { intern(&p->names, name, strlen(name)), in_page };
    u32 id = intern(&p->answer_ids, key, sizeof key);
    if (id > p->answers.count)
        push(&p->answers, search_page_offset(p, name, in_page));
    return p->answers.at[id - 1];
}

static bool ends_with(const char *word, char last)
{
    return word[strlen(word) - 1] == last;
}

/* The last word, from `first` on, that ends a function's name with an offset. Without one, `first`. */
static u32 find_offset(const struct profile *p, u32 first, u64 *offset)
{
    for (u32 i = p->words.count - 1; i > first; i--) {
        char *plus = strrchr(p->words.at[i], '+');
        if (plus && has_prefix(plus, "+0x") && parse_count(plus + 1, 16, offset)) {
            *plus = '\0';
            return i;
        }
    }
    return first;
}

static void read_frame(struct profile *p, u32 first)
{
    u64 address = 0, offset = 0, number;
    u32 last = find_offset(p, first, &offset), name = first;
    for (; name < last && parse_count(p->words.at[name], 16, &number); name++)
        address = number;
    if (name == first || strstr(p->words.at[last], "@plt"))
        return;
    choose_module(p, last + 1 < p->words.count ? join_words(p, last + 1, p->words.count) : "");
    const struct code_symbol *symbol = find_symbol(p, join_words(p, name, last + 1), address - offset);
    if (judge_record(p, starts_insn(p, symbol, offset)))
        add_count(p, symbol->origin + offset, EVIDENCE_SAMPLES, 1);
}

bool read_perf_line(struct profile *p)
{
    u32 first = p->words.count;
    while (first && !ends_with(p->words.at[first - 1], ':'))
        first--;
    u64 address;
    if (first)
        p->in_call_chain = p->awaits_frame = first == p->words.count;
    else if (!parse_count(p->words.at[0], 16, &address))
        return false;

    bool is_wanted = !p->in_call_chain || p->awaits_frame;
    if (first < p->words.count && is_wanted && strcmp(last_of(&p->words), "(inlined)") != 0) {
        p->awaits_frame = false;
        read_frame(p, first);
    }
    return true;
}
