#include "support/diag.h"

#include "support/progress.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static const char *subject = "";
static jmp_buf *after_refusal;
static bool is_our_fault;

void blame_ourselves(bool is_on)
{
    is_our_fault = is_on;
}

void catch_refusals(jmp_buf *place)
{
    after_refusal = place;
}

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

[[gnu::format(printf, 2, 0)]] static void say(const char *level, const char *format, va_list arguments)
{
    char message[8192];
    vsnprintf(message, sizeof message, format, arguments);
    hide_progress();
    fputs("pleat: ", stderr);
    print_escaped(stderr, subject);
    fprintf(stderr, ": %s", level);
    if (is_our_fault) {
        fputs("pleat's output fails its own check: ", stderr);
        message[strcspn(message, ";")] = '\0';
    }
    print_escaped(stderr, message);
    if (is_our_fault)
        fputs("; nothing was changed, please report this with the file and the options", stderr);
    is_our_fault = false;
    fputc('\n', stderr);
}

#define SAY(level)                     \
    do {                               \
        va_list arguments;             \
        va_start(arguments, format);   \
        say(level, format, arguments); \
        va_end(arguments);             \
    } while (0)

void refuse(const char *format, ...)
{
    SAY(after_refusal ? "not shrunk: " : "");
    if (after_refusal)
        longjmp(*after_refusal, 1);
    exit(EXIT_FAILURE);
}

void give_up(const char *format, ...)
{
    SAY("");
    exit(EXIT_FAILURE);
}

void complain(const char *format, ...)
{
    SAY("");
}

void warn(const char *format, ...)
{
    SAY("warning: ");
}
