/* Work on all the CPUs that -j allows. The output must not depend on how many they are, so a task writes only what is
 * its own. The caller acts on what the tasks found, in order of their indices. */
#pragma once

#include "support/base.h"

/* Comes first in each process. */
void set_thread_count(unsigned count);

unsigned thread_count();

/* Below thread_count(). It picks a task's scratch memory, which is safe to use until the task calls parallel_for(). */
unsigned this_thread();

/* Has a spare CPU fault in this much of the heap, while this one goes on with work that cannot be shared. */
void warm_heap(size_t size);

/* Calls `task` once for each index below `count`, and waits for all. A task may call it too. If tasks refuse the
 * input, this does, with the message of the first. */
void parallel_for(u32 count, void (*task)(void *context, u32 index), void *context);

/* Calls `work` while every other thread is between tasks, or waits in here. So it may move what they read. */
void run_alone(void (*work)(void *context), void *context);

/* For such work: frees memory once no task is left that may point into it. */
void retire(void *memory);
