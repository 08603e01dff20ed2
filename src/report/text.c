#include "report/parts.h"

#include <inttypes.h>

/* From the C++ runtime, whose header is for C++ only. */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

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
    char *demangled = has_prefix(symbol, "_Z") ? __cxa_demangle(symbol, NULL, NULL, NULL) : NULL;
    json_t *name = json_text(demangled ? demangled : symbol);
    free(demangled);
    return name;
}
