/* The HTML report: page.html, with page.js and the JSON inside it. */
#include "report/parts.h"
#include "support/file.h"

static const unsigned char page[] = {
#include "src/report/page.inc"
    0
};

void write_page(const char *json, int descriptor)
{
    static const char slot[] = "@DATA@", escaped[] = "\\u003c";
    const char *head = (const char *)page, *tail = strstr(head, slot);
    struct buffer out = { 0 };
    write_bytes(&out, head, tail - head);
    /* In JSON, "<" can only be inside a string. In a script element, it could end the element. */
    for (const char *bracket; (bracket = strchr(json, '<')); json = bracket + 1) {
        write_bytes(&out, json, bracket - json);
        write_bytes(&out, escaped, strlen(escaped));
    }
    write_bytes(&out, json, strlen(json));
    tail += strlen(slot);
    write_bytes(&out, tail, strlen(tail));
    append_bytes(descriptor, out.at, out.count);
    free(out.at);
}
