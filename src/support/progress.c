#include "support/progress.h"

#include <ctype.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"
#define NO_WRAPPING "\033[?7l"
#define WRAPPING "\033[?7h"

static pid_t owner;
static char line[512];
static atomic_int length; /* 0 while the line is hidden or half written. */
static atomic_bool is_shown;

static void put(const char *text, size_t size)
{
    is_shown = write(STDERR_FILENO, text, size) > 0;
}

static void draw(int)
{
    static unsigned turn;
    int size = length;
    if (!size || tcgetpgrp(STDERR_FILENO) != getpgrp())
        return;
    line[strlen(ERASE_LINE NO_WRAPPING)] = "|/-\\"[turn++ % 4];
    put(line, size);
}

void start_progress()
{
    const char *terminal = getenv("TERM");
    if (!isatty(STDERR_FILENO) || !terminal || strcmp(terminal, "dumb") == 0)
        return;
    owner = getpid();
    atexit(hide_progress);
    sigaction(SIGALRM, &(struct sigaction){ .sa_handler = draw, .sa_flags = SA_RESTART }, nullptr);
    setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_sec = 1, .it_interval.tv_usec = 125000 }, nullptr);
}

void set_progress(const char *format, ...)
{
    if (!owner)
        return;
    char text[sizeof line - 32];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (char *c = text; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = '?';
    length = 0;
    length = snprintf(line, sizeof line, ERASE_LINE NO_WRAPPING "| pleat: %s" WRAPPING, text);
}

void hide_progress()
{
    length = 0;
    if (is_shown && owner == getpid())
        put(ERASE_LINE, strlen(ERASE_LINE));
    is_shown = false;
}
