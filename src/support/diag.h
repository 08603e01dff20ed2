/* Messages. Each input file has a process to itself, so a refusal simply exits. `assert` is for our own mistakes. */
#pragma once

#include <setjmp.h>
#include <stdio.h>

/* Names the file that later messages are about. */
void set_subject(const char *path);

/* These print "pleat: FILE: cause; remedy" and exit with status 1. A refusal is about what the file holds, so that
 * --skip-unsupported may pass it through; giving up is about the system. */
[[gnu::format(printf, 1, 2), noreturn]] void refuse(const char *format, ...);
[[gnu::format(printf, 1, 2), noreturn]] void give_up(const char *format, ...);

/* Until this is called with null, a refusal jumps there instead. */
void catch_refusals(jmp_buf *place);

/* Runs a task on any thread. If it refuses, nothing is printed, and the message comes back for the caller to free. */
char *refusal_from(void (*task)(void *context, unsigned index), void *context, unsigned index);

/* While this is on, a refusal is about what we wrote, and its remedy is to report it. */
void blame_ourselves(bool is_on);

/* These go on. */
[[gnu::format(printf, 1, 2)]] void complain(const char *format, ...);
[[gnu::format(printf, 1, 2)]] void warn(const char *format, ...);

/* Prints text from the input with its control characters escaped. */
void print_escaped(FILE *out, const char *text);
