/* The way from one input to its output. */
#pragma once

#include "options.h"
#include "output.h"

/* Returns a memory file, or the input's own descriptor if it is pleat's output already. */
int shrink(const struct input *input, const struct options *options);
