#include "support/file.h"

#include "support/diag.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void require(bool success)
{
    if (!success)
        give_up("cannot hold the output in memory: %s; free some, or raise the limit", strerror(errno));
}

int new_memory_file()
{
    int descriptor = memfd_create("pleat", MFD_CLOEXEC);
    require(descriptor >= 0);
    return descriptor;
}

u64 size_of_file(int descriptor)
{
    struct stat status;
    require(fstat(descriptor, &status) == 0);
    return status.st_size;
}

static bool write_all(int to, const u8 *bytes, size_t size)
{
    for (ssize_t written; size; bytes += written, size -= written)
        if ((written = write(to, bytes, size)) < 0)
            return false;
    return true;
}

/* sendfile would be shorter, but it cannot append, nor write to every device. */
bool copy_file(int to, int from)
{
    static u8 chunk[1 << 17];
    ssize_t size;
    for (off_t offset = 0; (size = pread(from, chunk, sizeof chunk, offset)) > 0; offset += size)
        if (!write_all(to, chunk, size))
            return false;
    return size == 0;
}

void append_bytes(int to, const void *bytes, size_t size)
{
    require(write_all(to, bytes, size));
}

void append_file(int to, int from)
{
    require(copy_file(to, from));
}
