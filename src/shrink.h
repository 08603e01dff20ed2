/* The way from one input to its output. */
#pragma once

#include "report/report.h"

/* Returns a memory file, or the input's own descriptor if it stays as it is. */
int shrink(const struct input *input, const struct options *options, struct outcome *outcome);
