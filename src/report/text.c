#include "report/parts.h"
#include "support/demangle.h"

#include <inttypes.h>

json_t *json_text(const char *text)
{
    json_t *string = json_string(text);
    if (string)
        return string;
    char *escaped = allocate(strlen(text) + 1, sizeof "\\xff"), *end = escaped;
    for (const u8 *c = (const u8 *)text; *c; c++)
        end += *c < 0x80 ? sprintf(end, "%c", *c) : sprintf(end, "\\x%02x", *c);
    string = json_string(escaped);
    free(escaped);
    return string;
}

json_t *demangled_name(const char *symbol, u64 address)
{
    if (!symbol || !*symbol)
        return json_sprintf("(code at 0x%" PRIx64 ")", address);
    char *demangled = demangle(symbol);
    json_t *name = json_text(demangled ? demangled : symbol);
    free(demangled);
    return name;
}
