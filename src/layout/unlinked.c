/* Laying out an object file. */
#include "elf/unlinked.h"

#include "analysis/reachable.h"
#include "arch.h"
#include "layout/plan.h"
#include "support/bitset.h"

void place_apart(struct plan *plan)
{
    u64 end = 0;
    plan->unplaced = plan->prog->functions;
    for_each(entry, &plan->prog->elf.by_address) {
        struct section *section = *entry;
        section->address = address_apart(section, end);
        if (section->role == SECTION_CODE)
            section->size = place_code(plan, section);
        end = section->address + section->size;
    }
}

static bool has_part(const struct program *prog, const struct insn *insn, enum field_part part)
{
    return field_of(prog->arch, form_of(prog, insn)->field)->part == part;
}

/* A linker may relax two neighbours that make one address, and does not look whether code jumps to the second. */
void part_address_pairs(struct program *prog)
{
    u64 *labels = find_labels(prog);
    struct emitter nop = { .prog = prog };
    struct block *before = nullptr;
    bool is_entered = false;
    for_each_function(function, prog)
        for_each_block(block, function) {
            is_entered |= test_bit(labels, block->id) || block == function->first;
            if (!block->count)
                continue;
            if (before && is_entered && !before->function->rigid && has_part(prog, last_insn(before), PART_HIGH) &&
                has_part(prog, block->insns, PART_LOW) && last_insn(before)->target == block->insns->target) {
                nop.model = *last_insn(before);
                emit(&nop, prog->arch->make(prog, INSN_NOP), 0);
                splice(before, before->count, 0, &nop);
            }
            before = block;
            is_entered = false;
        }
    free(nop.insns.at);
    free(labels);
}
