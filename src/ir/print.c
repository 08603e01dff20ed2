/* The IR as text. An instruction is shown with its address field zeroed, and its target beside it. */
#include "ir/print.h"

#include "arch.h"
#include "ir/unwind.h"
#include "support/diag.h"

#include <capstone.h>
#include <inttypes.h>

static void print_target(const struct program *prog, target to, FILE *out)
{
    const struct block *block = block_holding(prog, to);
    const struct place *place = target_place(prog, to);
    if (!block)
        print_escaped(out, prog->elf.sections.at[place->section].name);
    else if (block == block->function->first && block->function->name)
        print_escaped(out, block->function->name);
    else
        fprintf(out, ".L%u", block->id);
    if (place)
        fprintf(out, "%+" PRId64, place->offset);
}

static const char *data_text(char *text, const u8 *bytes, size_t size)
{
    char *end = stpcpy(text, ".byte");
    for (size_t i = 0; i < size; i++)
        end += sprintf(end, "%s0x%02x", i ? ", " : " ", bytes[i]);
    return text;
}

const char *insn_text(const struct program *prog, const u8 *bytes, size_t size, u64 address)
{
    static csh capstone;
    static char text[256];
    if (!capstone)
        cs_open(prog->arch->capstone_arch, prog->arch->capstone_mode, &capstone);
    cs_insn *insn;
    if (cs_disasm(capstone, bytes, size, address, 1, &insn)) {
        snprintf(text, sizeof text, "%s%s%s", insn->mnemonic, *insn->op_str ? " " : "", insn->op_str);
        cs_free(insn, 1);
        return text;
    }
    return data_text(text, bytes, size);
}

static void print_insn(const struct program *prog, const struct insn *insn, FILE *out)
{
    const struct form *form = form_of(prog, insn);
    char data[8 * sizeof form->bytes];
    fprintf(out, "    %s",
            form->kind == INSN_DATA ? data_text(data, form->bytes, form->size)
                                    : insn_text(prog, form->bytes, form->size, 0));
    const struct jump_table *table = target_table(prog, insn->target);
    if (insn->target)
        fputs(" ->", out);
    for (u32 i = 0; insn->target && i < (table ? table->targets.count : 1); i++) {
        fputc(' ', out);
        print_target(prog, table ? table->targets.at[i] : insn->target, out);
    }
    fprintf(out, "  ; row %u", insn->row);
    if (prog->regions.at[insn->region].pad) {
        fputs(", pad ", out);
        print_target(prog, prog->regions.at[insn->region].pad, out);
    }
    fputc('\n', out);
}

void print_program(const struct program *prog, FILE *out)
{
    for_each_function(function, prog) {
        fputs("\nfunction ", out);
        print_target(prog, function->first->id, out);
        if (function->rigid)
            fprintf(out, " (rigid: %s)", function->rigid);
        fputs(function->falls_through ? " (falls through)\n" : "\n", out);
        for_each_block(block, function) {
            fprintf(out, ".L%u:%s%s\n", block->id, block->escapes ? " escapes" : "",
                    block->is_dead_end ? " dead-end" : "");
            for_each_insn(insn, block)
                print_insn(prog, insn, out);
        }
    }
}
