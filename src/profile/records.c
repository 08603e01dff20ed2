/* The words of a line, and the sums of the records. */
#include "profile/reader.h"

#include <ctype.h>
#include <errno.h>

bool parse_count(const char *word, int base, u64 *value)
{
    char *end;
    errno = 0;
    *value = strtoull(word, &end, base);
    return isxdigit((unsigned char)*word) && !*end && !errno;
}

char *join_words(struct profile *p, u32 first, u32 end)
{
    char *joined = p->words.at[first], *tail = joined + strlen(joined);
    for (u32 i = first + 1; i < end; i++) {
        size_t length = strlen(p->words.at[i]);
        *tail++ = ' ';
        memmove(tail, p->words.at[i], length + 1);
        tail += length;
    }
    return joined;
}

void choose_module(struct profile *p, const char *name)
{
    p->module = intern(&p->module_ids, name, strlen(name) + 1);
    extend(&p->modules, p->module + 1);
}

bool judge_record(struct profile *p, bool fits)
{
    struct module *module = &p->modules.at[p->module];
    if (fits)
        module->fits++;
    else if (!module->misfits++)
        module->first_misfit = p->line;
    return fits;
}

void add_count(struct profile *p, u64 origin, enum evidence kind, u64 value)
{
    u32 before = blocks_before(p, origin + 1);
    if (!before)
        return;
    u32 key[] = { p->module, before - 1 }, id = intern(&p->count_ids, key, sizeof key);
    extend(&p->counts, id + 1);
    struct count *count = &p->counts.at[id];
    count->module = key[0];
    count->block = key[1];
    count->values[kind] += (double)value;
}
