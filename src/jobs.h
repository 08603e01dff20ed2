/* Many files in one call. */
#pragma once

#include "options.h"

/* Does the job for each input, in a process of its own, so that one which fails or crashes does not stop the others.
 * What they print comes out in the order of the inputs. Returns whether all succeeded. */
bool run_jobs(const struct options *options, void (*job)(const char *input, const struct options *options));
