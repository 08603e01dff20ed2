/* Putting a finished file in its place, so that whatever goes wrong, the input stays whole and nothing is left over. */
#pragma once

#include <sys/stat.h>

struct input {
    const char *path;
    int descriptor;
    struct stat status;
};

/* A run that rewrites the file in place has it to itself, until its process ends. Others wait here. */
struct input open_input(const char *path, const char *output);

/* Gives `contents` to `output`, with the input's mode; or, if that is null, to the input, which keeps its links,
 * owner and extended attributes too. */
void install_output(const struct input *input, int contents, const char *output, bool keep_dates);

/* For reports and maps. They may not take the place of the input. */
void install_report(const struct input *input, int contents, const char *path);
