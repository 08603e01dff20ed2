/* Takes each file from the command line to its place on disk. shrink.c has the steps that make it smaller. */
#include "members.h"
#include "shrink.h"
#include "support/diag.h"
#include "support/jobs.h"
#include "support/parallel.h"
#include "support/progress.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static int shrink_if_supported(const struct input *input, const struct options *options, struct outcome *outcome)
{
    jmp_buf refused;
    if (setjmp(refused)) {
        catch_refusals(nullptr);
        *outcome = (struct outcome){ .unchanged_because = "it is not supported" };
        return input->descriptor;
    }
    catch_refusals(options->skip_unsupported ? &refused : nullptr);
    int contents =
        is_archive(input->descriptor) ? shrink_members(input, options, outcome) : shrink(input, options, outcome);
    catch_refusals(nullptr);
    return contents;
}

static void process(const char *path, const struct options *options)
{
    set_subject(path);
    set_progress("waiting for another run on this file");
    struct input input = open_input(path, options->output);
    struct outcome outcome = {};
    int contents = shrink_if_supported(&input, options, &outcome);
    contents = strip_file(contents, &options->strip);
    const char *stats = report_outcome(&input, contents, options, &outcome);
    install_output(&input, contents, options->output, options->keep_dates);
    hide_progress();
    if (fputs(stats, stdout) == EOF || fflush(stdout) != 0)
        give_up("cannot print: %s; check standard output", strerror(errno));
}

static void process_in_job(const void *context, u32 index, int)
{
    struct options options = *(const struct options *)context;
    options.jobs = MAX(1, options.jobs / options.inputs.count);
    process(options.inputs.at[index], &options);
}

static bool process_all(const struct options *options)
{
    struct jobs jobs = { options->inputs.count, options->jobs, process_in_job, .context = options };
    bool success = true;
    for_each(path, &options->inputs) {
        set_subject(*path);
        set_progress("%u of %u files done", jobs.taken, jobs.count);
        struct job job = take_job(&jobs);
        close(job.result);
        if (WIFSIGNALED(job.status))
            complain("%s; unless that came from outside, please report it with this file",
                     strsignal(WTERMSIG(job.status)));
        success &= !job.status;
    }
    return success;
}

int main(int argc, char **argv)
{
    /* Past a limit on file size, let the write fail, so that there is a message and no temporary file. */
    signal(SIGXFSZ, SIG_IGN);
    prepare_allocator();
    struct options options = parse_options(argc, argv);
    start_progress();
    if (options.inputs.count > 1)
        return process_all(&options) ? EXIT_SUCCESS : EXIT_FAILURE;
    set_thread_count(options.jobs);
    process(options.inputs.at[0], &options);
}
