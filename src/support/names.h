/* Matching the names of symbols, sections and files. */
#pragma once

#include <fnmatch.h>
#include <string.h>

static inline bool has_prefix(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

/* Whether the name matches one of a null-terminated list of shell patterns. The first letter settles most. */
static inline bool matches_any(const char *name, const char *const *patterns)
{
    for (; *patterns; patterns++)
        if ((**patterns == *name || **patterns == '*' || **patterns == '[') && fnmatch(*patterns, name, 0) == 0)
            return true;
    return false;
}
