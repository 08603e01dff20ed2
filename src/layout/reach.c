/* Mends instructions that no longer reach their targets. Whatever we add leaves every register as it is. */
#include "analysis/graph.h"
#include "arch.h"
#include "ir/slices.h"
#include "ir/unwind.h"
#include "layout/plan.h"

/* Leaves room for a little growth, and for the pages that may come between segments. */
static u64 safe_distance(const struct program *prog, unsigned reach, bool crosses_segments)
{
    u64 slack = crosses_segments ? 2 * segment_of_type(&prog->elf, PT_LOAD)->p_align : 0, distance = (u64)1 << reach;
    return distance - MIN(distance, slack + distance / 64);
}

static u64 distance_between(u64 a, u64 b)
{
    return a > b ? a - b : b - a;
}

static bool shares_section(const struct program *prog, const struct block *from, target to)
{
    const struct block *block = block_holding(prog, to);
    const struct place *place = target_place(prog, to);
    return block ? block->function->section == from->function->section
                 : place && place->section == from->function->section->index;
}

static bool is_distance(const struct field *field)
{
    return (field->origin == FROM_PC || field->origin == FROM_NEXT_PC) && field->part == PART_WHOLE;
}

bool is_within_section(const struct program *prog, const struct block *block, const struct insn *insn)
{
    return is_distance(field_of(prog->arch, gist_of(prog, insn).field)) && shares_section(prog, block, insn->target);
}

static bool is_near_address(const struct program *prog, const struct block *from, u64 address, target to,
                            unsigned reach)
{
    const struct place *place = target_place(prog, to);
    bool is_fixed = place && !place->block && !place->section, is_inside = shares_section(prog, from, to);
    if (is_unlinked(&prog->elf) && !is_inside)
        return false;
    return !is_fixed && distance_between(address, address_of(prog, to)) < safe_distance(prog, reach, !is_inside);
}

bool is_near(const struct program *prog, const struct block *from, target to, unsigned reach)
{
    return is_near_address(prog, from, from->address, to, reach);
}

bool is_near_section(const struct program *prog, const struct block *from, target to, unsigned reach)
{
    const struct section *section = from->function->section;
    return is_near_address(prog, from, section->address, to, reach) &&
           is_near_address(prog, from, section->address + section->size, to, reach);
}

bool is_all_near(const struct program *prog, unsigned reach)
{
    const struct elf_file *elf = &prog->elf;
    if (is_unlinked(elf)) {
        /* There, only rigid code has a short field that leaves its section. */
        for_each(section, &elf->sections)
            if (section->role == SECTION_CODE && section->in.sh_size >= safe_distance(prog, reach, false))
                return false;
        return true;
    }
    return input_end(last_of(&elf->by_address)) - segment_of_type(elf, PT_LOAD)->p_vaddr <
           safe_distance(prog, reach, true);
}

/* Ends the block after instruction `index`, and returns what control runs on into. */
static struct block *block_after(struct program *prog, struct block *block, u32 index)
{
    struct block *next = index + 1 < block->count ? nullptr : fall_through(prog, block);
    if (next)
        return next;
    bool is_last = index + 1 == block->count;
    next = split_block(prog, block, index + 1);
    next->is_dead_end |= is_last;
    return next;
}

static void split_at_branches(struct program *prog, struct block *block)
{
    for (u32 i = block->count - 1; i--;)
        if (ends_block(form_of(prog, &block->insns[i])))
            split_block(prog, block, i + 1);
}

static struct function *add_veneer(struct emitter *code, struct function *after)
{
    struct function *veneer = function_from(code, after->section, FUNCTION_VENEER);
    veneer->first->address = veneer->end = after->end;
    insert_function(after, veneer);
    split_at_branches(code->prog, veneer->first);
    return veneer;
}

/* Runs the emitted code in place of an instruction that is as long as a jump, and comes back to `next`. */
static void detour(struct emitter *code, struct block *block, u32 index, const struct block *next)
{
    struct program *prog = code->prog;
    u32 jump = prog->arch->make(prog, INSN_JUMP);
    if (!gist_of(prog, &last_of(&code->insns)).is_terminator) {
        code->model.row = next->count && next->insns->row && code->model.row ? next->insns->row : code->model.row;
        emit(code, jump, next->id);
    }
    block->insns[index].target = add_veneer(code, block->function)->first->id;
    block->insns[index].form = jump;
}

void move_out_of_line(struct program *prog, struct block *block, u32 index)
{
    struct emitter code = { prog, .model = block->insns[index] };
    emit(&code, code.model.form, code.model.target);
    detour(&code, block, index, block_after(prog, block, index));
    free(code.insns.at);
}

struct mender {
    struct program *prog;
    bool is_code_near;                 /* A call can go from anywhere to anywhere. */
    vec(struct function *) by_address; /* Made when first needed, as are the hops. */
    struct interner hop_ids;
    u32_vec hops;
};

/* The last function that ends at or before the address, or the first. */
static struct function *function_before(struct mender *m, u64 address)
{
    if (!m->by_address.count)
        for_each_function(function, m->prog)
            if (!function->falls_through && function->kind != FUNCTION_PLT)
                push(&m->by_address, function);
    u32 ended = count_while(i, m->by_address.count, m->by_address.at[i]->end <= address);
    return m->by_address.at[ended ? ended - 1 : 0];
}

/* Sends a far call or jump to a jump that lies nearer its target. Those from one area share it. */
static bool add_hop(struct mender *m, struct insn *insn, u64 address)
{
    struct program *prog = m->prog;
    u64 area = prog->branch_reach / 4, to = address_of(prog, insn->target), start = address & -area;
    struct function *host = function_before(m, to > address ? start + 3 * area : start - MIN(start, 2 * area));
    if (distance_between(host->end, address) >= prog->branch_reach ||
        distance_between(host->end, to) >= distance_between(address, to))
        return false;

    struct emitter code = { prog, .model = *insn };
    if (gist_of(prog, insn).is_call)
        code.model = (struct insn){ .row = insn->row ? entry_row(prog) : 0, .origin = insn->origin };
    u32 key[] = { host->id, insn->target, code.model.row, code.model.region };
    u32 id = intern(&m->hop_ids, key, sizeof key);
    if (id > m->hops.count) {
        emit(&code, prog->arch->make(prog, INSN_JUMP), insn->target);
        u32 hop = add_veneer(&code, host)->first->id;
        push(&m->hops, hop);
    }
    insn->target = m->hops.at[id - 1];
    free(code.insns.at);
    return true;
}

static bool widen(struct program *prog, struct block *block, u32 index)
{
    const struct function *function = block->function;
    struct insn insn = block->insns[index];
    struct emitter code = { prog, .model = insn };
    struct block *next = block_after(prog, block, index);
    bool can_widen = prog->arch->widen(&code, &insn, next->id);
    bool can_detour = prog->forms.at[prog->arch->make(prog, INSN_JUMP)].size == gist_of(prog, &insn).size;
    if (can_widen && can_detour && (function->rigid || function->has_tables)) {
        detour(&code, block, index, next);
    } else if (can_widen && !function->rigid) {
        splice(block, index, 1, &code);
        split_at_branches(prog, block);
    } else {
        can_widen = false;
    }
    free(code.insns.at);
    return can_widen;
}

static bool is_long_branch(const struct program *prog, struct gist gist)
{
    return (gist.kind == INSN_CALL || gist.kind == INSN_JUMP) &&
           field_of(prog->arch, gist.field)->reach >= prog->arch->branch_reach;
}

static bool reaches(const struct program *prog, const struct block *block, const struct insn *insn, u64 address)
{
    const struct form *form = form_of(prog, insn);
    const struct field *field = field_of(prog->arch, form->field);
    if (is_unlinked(&prog->elf) && !is_within_section(prog, block, insn))
        return block->function->rigid || !is_distance(field) || field->reach >= prog->arch->branch_reach;
    u64 to = address_of(prog, insn->target);
    if (is_long_branch(prog, gist_of(prog, insn)))
        return distance_between(address, to) < prog->branch_reach;
    u8 bytes[MAX_INSN_SIZE];
    struct spot spot = spot_at(prog, memcpy(bytes, form->bytes, sizeof bytes), form->size, address);
    return write_address(prog->arch, form->field, &spot, to);
}

/* Goes backwards, since mending an instruction splits the block after it. */
static enum reach_result mend_block(struct mender *m, struct block *block)
{
    struct program *prog = m->prog;
    enum reach_result result = ALL_IN_REACH;
    u64 address = block->address + block_size(prog, block);
    for (u32 i = block->count; i-- && result != BEYOND_REACH;) {
        struct insn *insn = &block->insns[i];
        const struct form *form = form_of(prog, insn);
        address -= form->size;
        if (form->field && !reaches(prog, block, insn, address))
            result = (is_long_branch(prog, gist_of(prog, insn)) ? add_hop(m, insn, address) : widen(prog, block, i))
                         ? MENDED
                         : BEYOND_REACH;
    }
    return result;
}

static bool needs_mending(const void *context, const struct block *block)
{
    const struct mender *m = context;
    u64 address = block->address;
    for_each_insn(insn, block) {
        struct gist gist = gist_of(m->prog, insn);
        bool is_sure =
            !gist.field || (m->is_code_near && branch_target_id(m->prog, insn) && is_long_branch(m->prog, gist));
        if (!is_sure && !reaches(m->prog, block, insn, address))
            return true;
        address += gist.size;
    }
    return false;
}

static bool is_code_near(const struct program *prog)
{
    u64 start = UINT64_MAX, end = 0;
    for_each(section, &prog->elf.sections)
        if (section->role == SECTION_CODE) {
            start = MIN(start, section->address);
            end = MAX(end, section->address + section->size);
        }
    return end - start < prog->branch_reach;
}

enum reach_result mend_reach(struct program *prog)
{
    struct mender m = { prog, .is_code_near = is_code_near(prog) };
    enum reach_result worst = ALL_IN_REACH;
    block_vec blocks = blocks_where(prog, needs_mending, &m);
    for_each(block, &blocks) {
        enum reach_result result = mend_block(&m, *block);
        worst = MAX(worst, result);
    }
    free(blocks.at);
    free(m.by_address.at);
    free_interner(&m.hop_ids);
    free(m.hops.at);
    return worst;
}
