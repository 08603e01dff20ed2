/* The HTML report: page.html, with page.js and the JSON inside it. */
#include "report/parts.h"
#include "support/file.h"

static const char page[] = {
#embed "page.html" suffix(, 0)
};

static const char script[] = {
#embed "page.js" suffix(, 0)
};

/* Copies the page up to a slot, and returns what follows that. */
static const char *write_until(struct buffer *out, const char *rest, const char *slot)
{
    const char *at = strstr(rest, slot);
    write_bytes(out, rest, at - rest);
    return at + strlen(slot);
}

void write_page(const char *json, int descriptor)
{
    static const char escaped[] = "\\u003c";
    struct buffer out = {};
    const char *rest = write_until(&out, page, "@DATA@");
    /* In JSON, "<" can only be inside a string. In a script element, it could end the element. */
    for (const char *bracket; (bracket = strchr(json, '<')); json = bracket + 1) {
        write_bytes(&out, json, bracket - json);
        write_bytes(&out, escaped, strlen(escaped));
    }
    write_bytes(&out, json, strlen(json));
    rest = write_until(&out, rest, "@SCRIPT@\n");
    write_bytes(&out, script, strlen(script));
    write_bytes(&out, rest, strlen(rest));
    append_bytes(descriptor, out.at, out.count);
    free(out.at);
}
