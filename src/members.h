/* Shrinking each member of a static library. */
#pragma once

#include "report/report.h"

typedef int shrinker(const struct input *input, const struct options *options, struct outcome *outcome);

bool is_archive(int descriptor);

/* Returns a memory file. A member that is refused stays as it is, with a warning. */
int shrink_members(const struct input *input, const struct options *options, struct outcome *outcome, shrinker *shrink);
