/* Messages. Each input file has a process to itself, so a refusal simply exits. `assert` is for our own mistakes. */
#pragma once

#include <stdio.h>

/* Names the file that later messages are about. */
void set_subject(const char *path);

/* Prints "pleat: FILE: cause; remedy" and exits with status 1. */
_Noreturn void refuse(const char *format, ...) __attribute__((format(printf, 1, 2)));
void warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Prints text from the input with its control characters escaped. */
void print_escaped(FILE *out, const char *text);
