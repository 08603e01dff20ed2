/* Work on all the CPUs that -j allows. The output must not depend on how many they are, so a task writes only what is
 * its own: it interns nothing, takes nothing from the program's arena, counts no change and refuses no input. Do those
 * afterwards, from what the tasks found, in order of their indices. */
#pragma once

#include "support/base.h"

void set_thread_count(unsigned count);

/* Has a spare CPU fault in this much of the heap, while this one goes on with work that cannot be shared. */
void warm_heap(size_t size);

/* Calls `task` once for each index below `count`, and waits for all. A task may call it too. */
void parallel_for(u32 count, void (*task)(void *context, u32 index), void *context);
