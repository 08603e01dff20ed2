#include "support/diag.h"

#include "support/progress.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static const char *subject = "";
static jmp_buf *after_refusal;
static _Atomic bool is_our_fault;

enum { LONGEST_MESSAGE = 8192 };

static thread_local jmp_buf *after_task;
static thread_local char task_refusal[LONGEST_MESSAGE];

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
    char message[LONGEST_MESSAGE];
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

char *refusal_from(void (*task)(void *context, unsigned index), void *context, unsigned index)
{
    jmp_buf place, *outer = after_task;
    after_task = &place;
    if (!setjmp(place)) {
        task(context, index);
        after_task = outer;
        return nullptr;
    }
    after_task = outer;
    char *message = strdup(task_refusal);
    if (!message)
        give_up("%s", task_refusal);
    return message;
}

void refuse(const char *format, ...)
{
    if (after_task) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(task_refusal, sizeof task_refusal, format, arguments);
        va_end(arguments);
        longjmp(*after_task, 1);
    }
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
