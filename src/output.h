/* Putting a finished file in its place, so that whatever goes wrong, the input stays whole and nothing is left over. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

struct input {
    const char *path;
    int descriptor;
    struct stat status;
};

/* Waits until no other run has the file, and keeps them waiting until this process ends. */
struct input open_input(const char *path);

/* Gives `contents` to `output`, with the input's mode; or, if that is null, to the input, which keeps its links,
 * owner and extended attributes too. */
void install_output(const struct input *input, int contents, const char *output, bool keep_dates);

/* For reports and maps. They may not take the place of the input. */
void install_report(const struct input *input, int contents, const char *path);
