#include "jobs.h"
#include "shrink.h"
#include "support/diag.h"
#include "support/parallel.h"
#include "support/progress.h"

#include <errno.h>
#include <signal.h>

static int shrink_if_supported(const struct input *input, const struct options *options, struct outcome *outcome)
{
    jmp_buf refused;
    if (setjmp(refused)) {
        catch_refusals(nullptr);
        *outcome = (struct outcome){ .unchanged_because = "it is not supported" };
        return input->descriptor;
    }
    catch_refusals(options->skip_unsupported ? &refused : nullptr);
    int contents = shrink(input, options, outcome);
    catch_refusals(nullptr);
    return contents;
}

static void process(const char *path, const struct options *options)
{
    set_thread_count(options->jobs);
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

int main(int argc, char **argv)
{
    /* Past a limit on file size, let the write fail, so that there is a message and no temporary file. */
    signal(SIGXFSZ, SIG_IGN);
    prepare_allocator();
    struct options options = parse_options(argc, argv);
    start_progress();
    return run_jobs(&options, process) ? EXIT_SUCCESS : EXIT_FAILURE;
}
