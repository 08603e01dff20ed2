#include "jobs.h"

#include "support/diag.h"
#include "support/file.h"
#include "support/progress.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* How far the jobs may get ahead of the oldest unfinished one. Each holds two descriptors until it is reported. */
enum { WINDOW = 256 };

struct job {
    const char *input;
    pid_t process; /* 0 once it has ended. */
    int status;
    int printed, complained;
};

/* Returns true in the new process. */
static bool start(struct job *job, const char *input)
{
    pid_t parent = getpid();
    set_subject(input);
    *job = (struct job){ .input = input, .printed = new_memory_file(), .complained = new_memory_file() };
    job->process = fork();
    if (job->process < 0)
        give_up("cannot start a process: %s; lower -j", strerror(errno));
    if (job->process)
        return false;

    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
    dup2(job->printed, STDOUT_FILENO);
    dup2(job->complained, STDERR_FILENO);
    return true;
}

/* Returns false if the process that ended is not a job: we inherit the children of whoever called exec. */
static bool wait_for_one(struct job *jobs)
{
    int status;
    pid_t process = wait(&status);
    assert(process > 0);
    for (struct job *job = jobs; job < jobs + WINDOW; job++) {
        if (job->process == process) {
            job->process = 0;
            job->status = status;
            return true;
        }
    }
    return false;
}

static bool conclude(const struct job *job)
{
    if (job->status || size_of_file(job->printed) || size_of_file(job->complained))
        hide_progress();
    bool is_printed = copy_file(STDOUT_FILENO, job->printed);
    copy_file(STDERR_FILENO, job->complained);
    close(job->printed);
    close(job->complained);
    set_subject(job->input);
    if (WIFSIGNALED(job->status))
        complain("%s; unless that came from outside, please report it with this file",
                 strsignal(WTERMSIG(job->status)));
    return is_printed && !job->status;
}

bool run_jobs(const struct options *options, void (*job)(const char *input, const struct options *options))
{
    const string_vec *inputs = &options->inputs;
    if (inputs->count == 1) {
        set_subject(inputs->at[0]);
        job(inputs->at[0], options);
        return true;
    }

    struct options shared = *options;
    shared.jobs = MAX(1, options->jobs / inputs->count);
    struct job jobs[WINDOW] = {};
    bool success = true;
    signal(SIGCHLD, SIG_DFL);
    for (u32 started = 0, running = 0, concluded = 0; concluded < inputs->count;) {
        set_progress("%u of %u files done", started - running, inputs->count);
        if (concluded < started && !jobs[concluded % WINDOW].process) {
            success &= conclude(&jobs[concluded++ % WINDOW]);
        } else if (started == inputs->count || running == options->jobs || started - concluded == WINDOW) {
            running -= wait_for_one(jobs);
        } else if (start(&jobs[started % WINDOW], inputs->at[started])) {
            job(inputs->at[started], &shared);
            exit(EXIT_SUCCESS);
        } else {
            started++, running++;
        }
    }
    return success;
}
