#include "members.h"

#include "elf/archive.h"
#include "shrink.h"
#include "support/diag.h"
#include "support/file.h"
#include "support/jobs.h"
#include "support/progress.h"

#include <ar.h>
#include <sys/wait.h>
#include <unistd.h>

struct library {
    const struct input *input;
    const struct options *options;
    member_vec members;
    struct jobs *jobs;
    tally_vec *tallies;
};

bool is_archive(int descriptor)
{
    char magic[SARMAG] = {};
    if (pread(descriptor, magic, SARMAG, 0) == SARMAG && memcmp(magic, "!<thin>\n", SARMAG) == 0)
        refuse("a thin archive, which holds only names; name the object files themselves");
    return memcmp(magic, ARMAG, SARMAG) == 0;
}

static struct input extract(const struct library *library, const struct member *member)
{
    char *path;
    u8 *bytes = allocate(member->size, 1);
    require_memory(asprintf(&path, "%s(%s)", library->input->path, member->name) >= 0);
    if (pread(library->input->descriptor, bytes, member->size, (off_t)member->offset) != (ssize_t)member->size)
        give_up("changed while pleat was reading it; run pleat after the step that writes it");
    struct input input = { path, new_memory_file(), library->input->status };
    append_bytes(input.descriptor, bytes, member->size);
    free(bytes);
    return input;
}

/* The result is the new contents, the tallies and their count; or nothing, if the member stays as it is. */
static void shrink_in_job(const void *context, u32 index, int result)
{
    static struct outcome outcome;
    const struct library *library = context;
    struct input input = extract(library, &library->members.at[index]);
    set_subject(input.path);
    jmp_buf refused;
    if (setjmp(refused))
        return;
    catch_refusals(&refused);
    int contents = shrink(&input, library->options, &outcome);
    if (contents == input.descriptor)
        return;
    append_file(result, contents);
    append_bytes(result, outcome.tallies.at, outcome.tallies.count * sizeof(struct tally));
    append_bytes(result, &outcome.tallies.count, sizeof outcome.tallies.count);
}

static void cut_off_end(int file, void *bytes, size_t size)
{
    off_t rest = (off_t)(size_of_file(file) - size);
    if (pread(file, bytes, size, rest) != (ssize_t)size || ftruncate(file, rest) != 0)
        abort();
}

static int take_member(Elf *, const char *name, const void *context)
{
    const struct library *library = context;
    set_progress("%s", name);
    struct job job = take_job(library->jobs);
    if (job.status)
        give_up("cannot shrink its member %s: %s; leave it as it is", name,
                WIFSIGNALED(job.status) ? strsignal(WTERMSIG(job.status)) : "see above");
    if (!size_of_file(job.result)) {
        close(job.result);
        return -1;
    }
    u32 count;
    cut_off_end(job.result, &count, sizeof count);
    struct tally *tallies = allocate(count, sizeof *tallies);
    cut_off_end(job.result, tallies, count * sizeof *tallies);
    for (u32 i = 0; i < count; i++)
        add_tally(library->tallies, &tallies[i]);
    free(tallies);
    return job.result;
}

int shrink_members(const struct input *input, const struct options *options, struct outcome *outcome)
{
    if (options->map)
        give_up("an archive has no addresses to map; use --map on the program that it is linked into");
    if (options->pipeline.profile)
        give_up("a profile describes a linked file; use --profile on the program that this archive is linked into");
    elf_version(EV_CURRENT);
    struct library library = { input, options, list_elf_members(input->descriptor), .tallies = &outcome->tallies };
    library.jobs = &(struct jobs){ library.members.count, options->jobs, shrink_in_job, .context = &library };
    int contents = rewrite_archive(input->descriptor, take_member, &library);
    for_each(member, &library.members)
        free(member->name);
    free(library.members.at);
    return contents;
}
