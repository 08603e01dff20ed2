/* Preloaded into pleat: the first write to a file on disk gets half done, and then meets the fault in $FAULT. That is
   "full" for a full disk, or the number of a signal. */
#define _GNU_SOURCE 1
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t write(int descriptor, const void *bytes, size_t size)
{
    static int calls;
    const char *fault = getenv("FAULT");
    struct stat status;
    if (fault && descriptor > STDERR_FILENO && fstat(descriptor, &status) == 0 && status.st_nlink) {
        if (++calls == 1) {
            size /= 2;
        } else if (calls == 2 && strcmp(fault, "full") == 0) {
            errno = ENOSPC;
            return -1;
        } else if (calls == 2) {
            raise(atoi(fault));
        }
    }
    return syscall(SYS_write, descriptor, bytes, size);
}
