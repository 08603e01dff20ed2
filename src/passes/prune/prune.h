/* What the files of this folder share. */
#pragma once

#include "passes/pass.h"

/* Returns whether it changed anything. Leaves the functions that it made unreachable. */
bool inline_functions(struct pass_run *run);

/* The same. What only a removed slot named is then unreachable. */
bool remove_unused_slots(struct pass_run *run);
