/* The IR as text. An instruction is shown with its address field zeroed, and its target beside it. */
#include "arch.h"
#include "support/diag.h"
#include "unwind/unwind.h"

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

static void print_form(csh capstone, const struct form *form, FILE *out)
{
    cs_insn *text;
    if (form->kind != INSN_DATA && cs_disasm(capstone, form->bytes, form->size, 0, 1, &text)) {
        fprintf(out, "%s%s%s", text->mnemonic, *text->op_str ? " " : "", text->op_str);
        cs_free(text, 1);
        return;
    }
    fputs(".byte", out);
    for (int i = 0; i < form->size; i++)
        fprintf(out, "%s0x%02x", i ? ", " : " ", form->bytes[i]);
}

static void print_insn(const struct program *prog, csh capstone, const struct insn *insn, FILE *out)
{
    fputs("    ", out);
    print_form(capstone, form_of(prog, insn), out);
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
    csh capstone = 0;
    cs_open(prog->arch->capstone_arch, prog->arch->capstone_mode, &capstone);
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
                print_insn(prog, capstone, insn, out);
        }
    }
    cs_close(&capstone);
}
