#include "support/jobs.h"

#include "support/diag.h"
#include "support/file.h"
#include "support/parallel.h"
#include "support/progress.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

[[noreturn]] static void do_job(const struct jobs *jobs, const struct job *job, u32 index, pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
    dup2(job->printed, STDOUT_FILENO);
    dup2(job->complained, STDERR_FILENO);
    set_thread_count(MAX(1, jobs->cpus / jobs->count));
    jobs->work(jobs->context, index, job->result);
    fflush(stdout);
    _exit(EXIT_SUCCESS);
}

static void start_one(struct jobs *jobs)
{
    struct job *job = &jobs->window[jobs->started % JOB_WINDOW];
    *job = (struct job){ .printed = new_memory_file(), .complained = new_memory_file(), .result = new_memory_file() };
    pid_t parent = getpid();
    job->process = fork();
    if (job->process < 0)
        give_up("cannot start a process: %s; lower -j", strerror(errno));
    if (!job->process)
        do_job(jobs, job, jobs->started, parent);
    jobs->started++;
    jobs->running++;
}

/* The process that ends may not be a job: we inherit the children of whoever called exec. */
static void wait_for_one(struct jobs *jobs)
{
    int status;
    pid_t process = wait(&status);
    assert(process > 0);
    for (struct job *job = jobs->window; job < jobs->window + JOB_WINDOW; job++)
        if (job->process == process) {
            job->process = 0;
            job->status = status;
            jobs->running--;
        }
}

struct job take_job(struct jobs *jobs)
{
    if (!jobs->started)
        signal(SIGCHLD, SIG_DFL);
    struct job *job = &jobs->window[jobs->taken % JOB_WINDOW];
    while (jobs->taken == jobs->started || job->process)
        if (jobs->started < MIN(jobs->count, jobs->taken + JOB_WINDOW) && jobs->running < jobs->cpus)
            start_one(jobs);
        else
            wait_for_one(jobs);
    jobs->taken++;

    if (job->status || size_of_file(job->printed) || size_of_file(job->complained))
        hide_progress();
    if (!copy_file(STDOUT_FILENO, job->printed) && !job->status)
        job->status = W_EXITCODE(EXIT_FAILURE, 0);
    copy_file(STDERR_FILENO, job->complained);
    close(job->printed);
    close(job->complained);
    return *job;
}
