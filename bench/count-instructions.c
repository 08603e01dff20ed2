/* A QEMU 7.2 user-mode plugin: appends the number of guest instructions a process executed to the file
   named by $INSTRUCTION_LOG. Debian ships no qemu-plugin.h, so the few calls used are declared here. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct block;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*callback)(uint64_t, struct block *));
void qemu_plugin_register_vcpu_tb_exec_inline(struct block *block, int operation, void *counter, uint64_t amount);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*callback)(uint64_t, void *), void *data);
size_t qemu_plugin_tb_n_insns(const struct block *block);

int qemu_plugin_version = 1;
static uint64_t executed;

static void count_block(uint64_t, struct block *block)
{
    enum { ADD_U64 };
    qemu_plugin_register_vcpu_tb_exec_inline(block, ADD_U64, &executed, qemu_plugin_tb_n_insns(block));
}

static void write_total(uint64_t, void *)
{
    FILE *log = fopen(getenv("INSTRUCTION_LOG"), "a");
    fprintf(log, "%" PRIu64 "\n", executed);
    fclose(log);
}

int qemu_plugin_install(uint64_t id, const void *, int, char **)
{
    qemu_plugin_register_vcpu_tb_trans_cb(id, count_block);
    qemu_plugin_register_atexit_cb(id, write_total, nullptr);
    return 0;
}
