#include "support/output.h"

#include "support/diag.h"
#include "support/file.h"
#include "support/vec.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/xattr.h>
#include <unistd.h>

struct attribute {
    char *name, *value;
    size_t size;
};

/* What a new file has besides its contents. */
struct identity {
    struct stat status;
    vec(struct attribute) attributes;
    bool keeps_owner, keeps_dates;
};

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool names_input(const char *path, const struct input *input)
{
    struct stat status;
    return stat(path, &status) == 0 && is_same_file(&status, &input->status);
}

/* Another hard link to the input does not count: -o must leave the input alone. */
static bool is_in_place(const char *path, const char *output)
{
    char real_path[PATH_MAX], real_output[PATH_MAX];
    return !output ||
           (realpath(path, real_path) && realpath(output, real_output) && strcmp(real_path, real_output) == 0);
}

struct input open_input(const char *path, const char *output)
{
    int lock = is_in_place(path, output) ? LOCK_EX : LOCK_SH;
    for (struct input input = { .path = path };; close(input.descriptor)) {
        input.descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (input.descriptor >= 0)
            flock(input.descriptor, lock); /* Where there are no locks, require_unchanged still guards. */
        if (input.descriptor < 0 || fstat(input.descriptor, &input.status) != 0)
            give_up("%s; check the name and its permissions", strerror(errno));
        if (!S_ISREG(input.status.st_mode))
            give_up("not a regular file; name a linked program or shared library");
        /* The run that we waited for may have put a new file there. */
        if (names_input(path, &input))
            return input;
    }
}

static void require_unchanged(const struct input *input)
{
    struct stat now;
    const struct stat *then = &input->status;
    if (stat(input->path, &now) != 0 || !is_same_file(&now, then) || now.st_size != then->st_size ||
        now.st_mtim.tv_sec != then->st_mtim.tv_sec || now.st_mtim.tv_nsec != then->st_mtim.tv_nsec)
        give_up("changed while pleat was reading it; run pleat after the step that writes it");
}

static void read_attributes(struct identity *identity, int descriptor)
{
    static char names[XATTR_LIST_MAX], value[XATTR_SIZE_MAX];
    ssize_t total = flistxattr(descriptor, names, sizeof names);
    for (char *name = names; name - names < total; name += strlen(name) + 1) {
        bool signs_contents = strcmp(name, "security.ima") == 0 || strcmp(name, "security.evm") == 0;
        ssize_t size = fgetxattr(descriptor, name, value, sizeof value);
        if (size >= 0 && !signs_contents)
            push(&identity->attributes, (struct attribute){ name, memcpy(allocate(size, 1), value, size), size });
    }
}

/* Comes last, because a write or a new owner clears the set-ID bits and the capabilities. */
static bool give_identity(int descriptor, const struct identity *identity)
{
    struct stat now;
    if (fstat(descriptor, &now) != 0)
        return false;
    if (identity->keeps_owner)
        fremovexattr(descriptor, "system.posix_acl_access"); /* A new file inherits one from its folder. */
    for_each(attribute, &identity->attributes)
        if (fsetxattr(descriptor, attribute->name, attribute->value, attribute->size, 0) != 0 &&
            fgetxattr(descriptor, attribute->name, nullptr, 0) < 0)
            warn("lost the attribute %s: %s; set it again", attribute->name, strerror(errno));

    const struct stat *old = &identity->status;
    mode_t mode = old->st_mode & ALLPERMS;
    if (now.st_uid != old->st_uid)
        mode &= ~S_ISUID;
    if (now.st_gid != old->st_gid)
        mode &= ~S_ISGID;
    /* EPERM: the file is another user's, or the file system has no modes. */
    if (fchmod(descriptor, mode) != 0 && errno != EPERM)
        return false;
    return !identity->keeps_dates || futimens(descriptor, (struct timespec[]){ old->st_atim, old->st_mtim }) == 0;
}

[[noreturn]] static void cannot_write(const char *path, int error)
{
    give_up("cannot write %s: %s; check the name, its folder's permissions and the free space", path, strerror(error));
}

/* Returns false, having changed nothing, if a new file cannot be given the old owner. */
static bool replace(const char *path, int contents, const struct identity *identity)
{
    char real[PATH_MAX], folder[PATH_MAX], temporary[PATH_MAX + 16];
    const char *destination = realpath(path, real) ? real : path;
    snprintf(folder, sizeof folder, "%s", destination);
    snprintf(temporary, sizeof temporary, "%s/.pleat-XXXXXX", dirname(folder));
    int descriptor = mkstemp(temporary);
    if (descriptor < 0)
        cannot_write(path, errno);

    if (identity->keeps_owner && fchown(descriptor, identity->status.st_uid, identity->status.st_gid) != 0) {
        close(descriptor);
        unlink(temporary);
        return false;
    }
    if (!copy_file(descriptor, contents) || !give_identity(descriptor, identity) || close(descriptor) != 0 ||
        rename(temporary, destination) != 0) {
        int error = errno;
        unlink(temporary);
        cannot_write(path, error);
    }
    return true;
}

static bool refill(int descriptor, int contents)
{
    return lseek(descriptor, 0, SEEK_SET) == 0 && copy_file(descriptor, contents) && fdatasync(descriptor) == 0 &&
           ftruncate(descriptor, size_of_file(contents)) == 0;
}

/* The only way to reach every hard link. If it fails, the old contents go back into the blocks that they still own. */
static void overwrite(const struct input *input, int contents, const struct identity *identity)
{
    int backup = new_memory_file();
    append_file(backup, input->descriptor);
    int descriptor = open(input->path, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0)
        give_up("cannot write to it: %s; it has other links or another owner, so make it writable or use -o",
                strerror(errno));
    int error = refill(descriptor, contents) ? 0 : errno;
    if (error && !refill(descriptor, backup))
        give_up("damaged by a failed write: %s; link it again", strerror(error));
    if (!give_identity(descriptor, identity) && !error)
        warn("cannot restore its mode and dates: %s; set them again", strerror(errno));
    if (error)
        cannot_write(input->path, error);
    close(descriptor);
}

/* A signal waits until the file is in place. */
static sigset_t hold_signals()
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    return before;
}

static void install_new(const char *path, int contents, const struct identity *identity)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        int device = open(path, O_WRONLY | O_CLOEXEC);
        if (device < 0 || !copy_file(device, contents) || close(device) != 0)
            cannot_write(path, errno);
        return;
    }
    sigset_t before = hold_signals();
    replace(path, contents, identity);
    sigprocmask(SIG_SETMASK, &before, nullptr);
}

static void install_in_place(const struct input *input, int contents, struct identity *identity)
{
    identity->keeps_owner = true;
    read_attributes(identity, input->descriptor);
    sigset_t before = hold_signals();
    if (input->status.st_nlink > 1 || !replace(input->path, contents, identity))
        overwrite(input, contents, identity);
    sigprocmask(SIG_SETMASK, &before, nullptr);
}

void install_output(const struct input *input, int contents, const char *output, bool keep_dates)
{
    struct identity identity = { .status = input->status, .keeps_dates = keep_dates };
    require_unchanged(input);
    if (!is_in_place(input->path, output))
        install_new(output, contents, &identity);
    else if (contents != input->descriptor)
        install_in_place(input, contents, &identity);
}

void install_report(const struct input *input, int contents, const char *path)
{
    if (names_input(path, input))
        give_up("%s is the input itself; give the report or map another name", path);
    mode_t mask = umask(0);
    umask(mask);
    install_new(path, contents, &(struct identity){ .status.st_mode = DEFFILEMODE & ~mask });
}
