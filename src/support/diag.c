#include "support/diag.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>

static const char *subject = "";

void set_subject(const char *path)
{
    subject = path;
}

void print_escaped(FILE *out, const char *text)
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (iscntrl(*c))
            fprintf(out, "\\x%02x", *c);
        else
            fputc(*c, out);
    }
}

__attribute__((format(printf, 2, 0))) static void say(const char *level, const char *format, va_list arguments)
{
    char message[8192];
    vsnprintf(message, sizeof message, format, arguments);
    fputs("pleat: ", stderr);
    print_escaped(stderr, subject);
    fprintf(stderr, ": %s", level);
    print_escaped(stderr, message);
    fputc('\n', stderr);
}

void refuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say("", format, arguments);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say("warning: ", format, arguments);
    va_end(arguments);
}
