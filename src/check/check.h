/* Checks of our own work. One that fails refuses the file, and asks for a report. */
#pragma once

#include "ir/ir.h"

/* Reads the finished file as a loader, a CPU and an unwinder would, and compares that with what the passes left. */
void check_output(const struct program *prog, int descriptor);

/* A step that only shares code or shortens the way to it goes between these two. The second follows every path through
 * the code as it was and as it is, and requires the same instructions on both. Only an outliner may add calls. */
enum sharing { BY_JUMPS, BY_CALLS };

struct snapshot *take_snapshot(struct program *prog, enum sharing sharing);
void check_same_paths(struct snapshot *before, const char *step);
