/* The nops that only the final order and addresses can call for. */
#include "ppc64/words.h"

enum { LINE_BITS = 6, LINE = 1 << LINE_BITS };

static bool is_prefixed(const struct form *form)
{
    return form->kind != INSN_DATA && form->size == 8 && is_prefix(word_in(form->bytes));
}

/* The first word of the instruction that comes so many places later in memory, or 0. */
static u32 later_word(const struct program *prog, const struct block *block, u32 index, u32 places)
{
    for (index += places; block && index >= block->count;) {
        index -= block->count;
        block = block->next ? block->next : block->function->next ? block->function->next->first : nullptr;
    }
    return block ? word_in(form_of(prog, &block->insns[index])->bytes) : 0;
}

/* libgcc's unwinder reads the code at each return address. It takes a store of r2 there for a stub, which in ELFv1 may
 * start with an `addis`, and a load for a sign that the slot is valid. */
static bool misleads_unwinder(const struct program *prog, const struct block *block, u32 index)
{
    struct gist gist = gist_of(prog, &block->insns[index]);
    if (!gist.is_call || gist.size == 8)
        return false;
    u32 word = later_word(prog, block, index, 1);
    if (ppc64_abi.has_descriptors && same_but_displacement(word, d_form(OP_ADDIS, 12, PPC_TOC, 0)))
        return later_word(prog, block, index, 2) == ppc64_abi.save_toc;
    return word == ppc64_abi.save_toc || word == ppc64_abi.restore_toc;
}

static void insert_nop(struct program *prog, struct block *block, u32 index, const struct insn *model)
{
    struct emitter out = { prog, .model = *model };
    emit(&out, ppc64_make(prog, INSN_NOP), 0);
    splice(block, index, 0, &out);
    free(out.insns.at);
}

/* A prefixed instruction must not cross a line of 64 bytes. A nop that an earlier round left before one goes again. */
static bool pad_block(struct program *prog, struct block *block, u64 *growth)
{
    bool has_changed = false;
    u64 address = block->address + *growth;
    for (u32 i = 0; i < block->count; address += form_of(prog, &block->insns[i++])->size) {
        const struct insn *insn = &block->insns[i];
        bool ends_line = address % LINE == LINE - 4;
        bool is_spare = form_of(prog, insn)->kind == INSN_NOP && !ends_line && i + 1 < block->count &&
                        is_prefixed(form_of(prog, insn + 1));
        if (is_spare) {
            splice(block, i, 1, &(struct emitter){ .prog = prog });
            *growth -= 4;
        } else if (ends_line && is_prefixed(form_of(prog, insn))) {
            insert_nop(prog, block, i, insn);
            *growth += 4;
        } else if (misleads_unwinder(prog, block, i)) {
            insert_nop(prog, block, i + 1, insn);
            *growth += 4;
        } else {
            continue;
        }
        has_changed = true;
    }
    return has_changed;
}

static bool keep_place_in_line(const struct program *prog, struct function *function)
{
    struct block *first = function->first;
    if (first->alignment >= LINE_BITS)
        return false;
    for_each_block(block, function)
        for_each_insn(insn, block)
            if (is_prefixed(form_of(prog, insn))) {
                first->alignment = LINE_BITS;
                first->address = function->section->in.sh_addr + (first->origin - function->section->in.sh_offset);
                return true;
            }
    return false;
}

bool ppc64_add_padding(struct program *prog, struct function *function)
{
    if (function->rigid)
        return keep_place_in_line(prog, function);
    u64 growth = 0;
    bool has_changed = false;
    for_each_block(block, function) {
        if (block->alignment && growth)
            break; /* Layout knows where it will be. */
        has_changed |= !block->is_data && pad_block(prog, block, &growth);
    }
    return has_changed;
}

bool ppc64_meets_erratum(const struct spot *spot, u64 available)
{
    return spot->address % LINE == LINE - 4 && available >= 8 && is_prefix(word_in(spot->bytes));
}
