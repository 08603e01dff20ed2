/* Gives pleat damaged files, under libFuzzer. $FUZZ_ARGUMENTS is its command line, which should name the file `input`.
 *
 * pleat leaves its memory to the end of its process, and refuses by exiting. So each input has a process of its own,
 * which hands its coverage counters back through shared memory. Link with --wrap=_exit, and with main renamed. */
#include "support/base.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_ARGUMENTS = 16,
    MOST_SECONDS = 10,
    MOST_KIB = 2 << 20,
    LARGEST_FILE = 1 << 26,
    LONGEST_MESSAGES = 1 << 16,
    WINDOW = 256
};

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker and libFuzzer chose the names.
 */
extern u8 __start___sancov_cntrs[], __stop___sancov_cntrs[];
[[noreturn]] void __real__exit(int status);
size_t LLVMFuzzerMutate(u8 *data, size_t size, size_t room);
int pleat_main(int argc, char **argv);

static u8 *shared_counters;

static void merge_counters(u8 *restrict to, const u8 *restrict from)
{
    size_t count = __stop___sancov_cntrs - __start___sancov_cntrs;
    for (size_t i = 0; i < count; i++)
        to[i] = MAX(to[i], from[i]);
}

static void hand_back()
{
    if (shared_counters)
        merge_counters(shared_counters, __start___sancov_cntrs);
}

[[noreturn]] void __wrap__exit(int status)
{
    hand_back();
    __real__exit(status);
}

/* In place of libFuzzer's own handler, which takes an exit for a crash. */
static void leave(int status, void *unused)
{
    (void)unused;
    _exit(status);
}

[[noreturn]] static void run_pleat(int messages)
{
    char *argv[MOST_ARGUMENTS + 1] = { "pleat" }, *rest = getenv("FUZZ_ARGUMENTS");
    int argc = 1;
    while (rest && argc < MOST_ARGUMENTS)
        argv[argc++] = strsep(&rest, " ");
    dup2(messages, STDOUT_FILENO);
    dup2(messages, STDERR_FILENO);
    setrlimit(RLIMIT_CPU, &(struct rlimit){ MOST_SECONDS, MOST_SECONDS });
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){ LARGEST_FILE, LARGEST_FILE });
    on_exit(leave, nullptr);
    exit(pleat_main(argc, argv));
}

/* libFuzzer would learn the words from strstr(), and put them into inputs. */
static bool tells_of_fault(const char *printed)
{
    static regex_t signs;
    if (!signs.re_nsub)
        regcomp(&signs, "(Sanitizer|deadly signal|runtime error|out of memory|File too large|Killed|limit exceeded)",
                REG_EXTENDED);
    return regexec(&signs, printed, 0, nullptr, 0) == 0;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    static char printed[LONGEST_MESSAGES];
    size_t count = __stop___sancov_cntrs - __start___sancov_cntrs;
    int input = creat("input", 0644), messages = memfd_create("messages", 0), status = 0;
    if (write(input, data, size) != (ssize_t)size || close(input) != 0)
        abort();
    shared_counters = mmap(nullptr, count, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = _Fork(); /* The handlers that ASan gives to fork() take longer than most inputs. */
    if (!child)
        run_pleat(messages);
    struct rusage usage;
    TEMP_FAILURE_RETRY(wait4(child, &status, 0, &usage));
    merge_counters(__start___sancov_cntrs, shared_counters);
    munmap(shared_counters, count);
    shared_counters = nullptr;

    ssize_t length = pread(messages, printed, sizeof printed - 1, 0);
    printed[MAX(length, 0)] = '\0';
    close(messages);
    if (!WIFEXITED(status) || WEXITSTATUS(status) > 1 || usage.ru_maxrss > MOST_KIB || tells_of_fault(printed)) {
        char name[32];
        snprintf(name, sizeof name, "fault-%d", child);
        fprintf(stderr, "FAULT: %s, status %#x, %ld KiB\n%s", name, status, usage.ru_maxrss, printed);
        rename("input", name);
        return -1; /* It stays out of the corpus, and the search goes on. */
    }
    return 0;
}

/* A byte more or less would only spoil every offset, so an ELF file keeps its size. Each section is as likely as
 * another. */
size_t LLVMFuzzerCustomMutator(u8 *data, size_t size, size_t room, unsigned seed)
{
    if (size < sizeof(Elf64_Ehdr) + WINDOW || (memcmp(data, ELFMAG, SELFMAG) != 0 && seed % 8 == 0))
        return LLVMFuzzerMutate(data, size, room);
    bool is_big = data[EI_DATA] == ELFDATA2MSB;
    u64 table = load_uint(data + offsetof(Elf64_Ehdr, e_shoff), 8, is_big), start = 0, length = size;
    u64 count = load_uint(data + offsetof(Elf64_Ehdr, e_shnum), 2, is_big), index = rand_r(&seed) % (count + 4);
    if (table < size && count && count <= (size - table) / sizeof(Elf64_Shdr)) {
        const u8 *header = data + table + index % count * sizeof(Elf64_Shdr);
        start = index < count ? load_uint(header + offsetof(Elf64_Shdr, sh_offset), 8, is_big) : table;
        length = index < count ? load_uint(header + offsetof(Elf64_Shdr, sh_size), 8, is_big) : size - table;
        length = length ? length : 2 * (u64)WINDOW;
    }
    start = (start + rand_r(&seed) % length) % size;
    u8 window[WINDOW];
    length = WINDOW >> rand_r(&seed) % 7;
    length = MIN(length, size - start);
    if (LLVMFuzzerMutate(memcpy(window, data + start, length), length, length) == length)
        memcpy(data + start, window, length);
    else
        data[start] = rand_r(&seed);
    return size;
}
/* NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming) */
