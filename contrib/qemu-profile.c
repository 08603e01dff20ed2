/* A plugin for QEMU's user mode that writes a profile for pleat --profile. See docs/profiles.md.
 *
 *     cc -O2 -shared -fPIC qemu-profile.c -o qemu-profile.so
 *     qemu-aarch64 -plugin ./qemu-profile.so,out=FILE PROGRAM...
 *
 * Each process adds to FILE as it exits. Debian ships no qemu-plugin.h, so the calls used are declared here, as QEMU
 * 7.2 has them. */
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

struct block;
struct insn;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*callback)(uint64_t, struct block *));
void qemu_plugin_register_vcpu_tb_exec_inline(struct block *block, int operation, void *counter, uint64_t amount);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*callback)(uint64_t, void *), void *data);
size_t qemu_plugin_tb_n_insns(const struct block *block);
struct insn *qemu_plugin_tb_get_insn(const struct block *block, size_t index);
size_t qemu_plugin_insn_size(const struct insn *insn);
void *qemu_plugin_insn_haddr(const struct insn *insn);

int qemu_plugin_version = 1;

struct mapping {
    struct mapping *next;
    uintptr_t start, end;
    uint64_t offset;
    char *path; /* Null if no file is mapped there. */
};

/* Instructions that run from first to last. */
struct stretch {
    struct stretch *next;
    const char *path;
    uint64_t count, offset;
    size_t size;
    unsigned char bytes[];
};

/* QEMU translates one block at a time, so the lists need no lock. */
static struct mapping *mappings;
static struct stretch *stretches;
static char *output;

static void *checked(void *result, const char *what)
{
    if (!result) {
        perror(what);
        _Exit(EXIT_FAILURE);
    }
    return result;
}

/* The guest's files are mapped into QEMU's own process. */
static const struct mapping *mapping_at(uintptr_t address)
{
    for (const struct mapping *known = mappings; known; known = known->next)
        if (known->start <= address && address < known->end)
            return known;

    struct mapping *found = checked(calloc(1, sizeof *found), "qemu-profile");
    FILE *maps = checked(fopen("/proc/self/maps", "r"), "/proc/self/maps");
    char *line = nullptr, *rest;
    for (size_t size = 0; found->end <= address && getline(&line, &size, maps) > 0;) {
        found->start = strtoull(line, &rest, 16);
        found->end = strtoull(rest + 1, &rest, 16);
        found->offset = strtoull(rest + strlen(" r-xp"), &rest, 16);
        if (found->end > address && (rest = strchr(rest, '/')))
            found->path = strndup(rest, strcspn(rest, "\n"));
    }
    free(line);
    fclose(maps);
    found->next = mappings;
    return mappings = found;
}

static void watch_block(uint64_t, struct block *block)
{
    enum { ADD_U64 };
    const void *start = qemu_plugin_insn_haddr(qemu_plugin_tb_get_insn(block, 0));
    const struct mapping *mapping = start ? mapping_at((uintptr_t)start) : nullptr;
    if (!mapping || !mapping->path)
        return;
    size_t size = 0;
    for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++)
        size += qemu_plugin_insn_size(qemu_plugin_tb_get_insn(block, i));

    struct stretch *stretch = checked(malloc(sizeof *stretch + size), "qemu-profile");
    *stretch =
        (struct stretch){ stretches, mapping->path, 0, mapping->offset + (uintptr_t)start - mapping->start, size };
    memcpy(stretch->bytes, start, size);
    stretches = stretch;
    qemu_plugin_register_vcpu_tb_exec_inline(block, ADD_U64, &stretch->count, 1);
}

static void forget_counts()
{
    for (struct stretch *stretch = stretches; stretch; stretch = stretch->next)
        stretch->count = 0;
}

static void write_profile(uint64_t, void *)
{
    FILE *out = checked(fopen(output, "a"), output);
    flock(fileno(out), LOCK_EX);
    fputs("pleat-profile 1\n", out);
    for (const struct stretch *stretch = stretches; stretch; stretch = stretch->next) {
        if (!stretch->count)
            continue;
        fprintf(out, "%" PRIu64 " %" PRIx64 " ", stretch->count, stretch->offset);
        for (size_t i = 0; i < stretch->size; i++)
            fprintf(out, "%02x", stretch->bytes[i]);
        fprintf(out, " %s\n", stretch->path);
    }
    if (fclose(out) != 0)
        perror(output);
}

int qemu_plugin_install(uint64_t id, const void *, int argc, char **argv)
{
    if (argc != 1 || strncmp(argv[0], "out=", strlen("out=")) != 0) {
        fputs("qemu-profile: no output is named; use -plugin qemu-profile.so,out=FILE\n", stderr);
        return 1;
    }
    /* The program may change its directory. */
    const char *path = argv[0] + strlen("out=");
    fclose(checked(fopen(path, "a"), path));
    output = checked(realpath(path, nullptr), path);
    pthread_atfork(nullptr, nullptr, forget_counts);
    qemu_plugin_register_vcpu_tb_trans_cb(id, watch_block);
    qemu_plugin_register_atexit_cb(id, write_profile, nullptr);
    return 0;
}
