/* Shrinks the members of a static library, each in a job of its own. */
#pragma once

#include "report/report.h"

bool is_archive(int descriptor);

/* Returns a memory file. A member that is refused stays as it is, with a warning. */
int shrink_members(const struct input *input, const struct options *options, struct outcome *outcome);
