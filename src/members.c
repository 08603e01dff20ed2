/* Each member has a process to itself, as each file has, so nothing is left over from one to the next. */
#include "members.h"

#include "elf/archive.h"
#include "support/diag.h"
#include "support/file.h"
#include "support/progress.h"

#include <ar.h>
#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

struct library {
    const struct input *input;
    const struct options *options;
    shrinker *shrink;
    int tallies; /* A memory file, to which each member adds its own. */
};

bool is_archive(int descriptor)
{
    char magic[SARMAG] = {};
    if (pread(descriptor, magic, SARMAG, 0) == SARMAG && memcmp(magic, "!<thin>\n", SARMAG) == 0)
        refuse("a thin archive, which holds only names; name the object files themselves");
    return memcmp(magic, ARMAG, SARMAG) == 0;
}

/* Leaves `output` empty if the member stays as it is. */
[[noreturn]] static void shrink_alone(const struct library *library, Elf *member, const char *name, int output)
{
    char *path;
    size_t size;
    const char *bytes = elf_rawfile(member, &size);
    if (asprintf(&path, "%s(%s)", library->input->path, name) < 0)
        give_up("out of memory; free some");
    struct input input = { path, new_memory_file(), library->input->status };
    append_bytes(input.descriptor, bytes, size);
    set_subject(path);

    static struct outcome outcome;
    jmp_buf refused;
    if (!setjmp(refused)) {
        catch_refusals(&refused);
        int contents = library->shrink(&input, library->options, &outcome);
        if (contents != input.descriptor) {
            append_file(output, contents);
            append_bytes(library->tallies, outcome.tallies.at, outcome.tallies.count * sizeof(struct tally));
        }
    }
    fflush(nullptr);
    _exit(EXIT_SUCCESS);
}

static int shrink_member(Elf *member, const char *name, const void *library)
{
    int output = new_memory_file(), status;
    set_progress("%s", name);
    fflush(nullptr);
    pid_t child = fork();
    if (!child)
        shrink_alone(library, member, name, output);
    pid_t ended = child;
    while (child > 0 && (ended = waitpid(child, &status, 0)) < 0 && errno == EINTR)
        continue;
    if (ended < 0 || status)
        give_up("cannot shrink its member %s: %s; leave it as it is", name,
                ended < 0             ? strerror(errno)
                : WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                                      : "see above");
    if (size_of_file(output))
        return output;
    close(output);
    return -1;
}

int shrink_members(const struct input *input, const struct options *options, struct outcome *outcome, shrinker *shrink)
{
    if (options->map)
        give_up("an archive has no addresses to map; use --map on the program that it is linked into");
    if (options->profile)
        give_up("a profile describes a linked file; use --profile on the program that this archive is linked into");
    struct library library = { input, options, shrink, new_memory_file() };
    elf_version(EV_CURRENT);
    int contents = rewrite_archive(input->descriptor, shrink_member, &library);
    struct tally tally;
    for (off_t at = 0; pread(library.tallies, &tally, sizeof tally, at) == sizeof tally; at += sizeof tally)
        add_tally(&outcome->tallies, &tally);
    close(library.tallies);
    return contents;
}
