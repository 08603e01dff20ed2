/* Many files, or many members of an archive. Each job has a process of its own, so that nothing is left over from one
 * to the next, and one that fails or crashes does not stop the others. */
#pragma once

#include "support/base.h"

#include <sys/types.h>

/* How far the jobs may get ahead of the oldest unfinished one. Each holds three descriptors until it is taken. */
enum { JOB_WINDOW = 128 };

struct job {
    pid_t process; /* 0 once it has ended. */
    int status;    /* As wait() gives it, or EXIT_FAILURE's if what it printed could not be passed on. */
    int printed, complained, result;
};

/* The caller fills in the first four. */
struct jobs {
    u32 count, cpus;
    void (*work)(const void *context, u32 index, int result);
    const void *context;

    u32 started, running, taken;
    struct job window[JOB_WINDOW];
};

/* Keeps the CPUs busy until the oldest job has ended, and passes on what it printed. So messages come in the order of
 * the jobs. The caller closes the job's `result`, a memory file. */
struct job take_job(struct jobs *jobs);
