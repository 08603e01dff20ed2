/* A table of distances inside one function has no relocations, so a linker that folds equal sections may merge it with
 * another function's table, or with any constant array. We may write it anew only if nothing else names its bytes. */
#include "lift/lifter.h"
#include "support/bitset.h"
#include "support/range.h"

struct claim {
    struct range bytes;
    u32 table;
    const struct piece *owner;
};

typedef vec(struct claim) claim_vec;

static claim_vec list_claims(const struct lifter *l)
{
    const struct program *prog = l->prog;
    claim_vec claims = {};
    u64 *is_listed = new_bitset(prog->tables.count);
    for_each(jump, &l->indirect_jumps) {
        target to = l->insns.at[*jump].target;
        const struct jump_table *table = target_table(prog, to);
        if (!table || kind_of(table->base) != TARGET_ORIGIN ||
            prog->elf.sections.at[table->at.section].role == SECTION_CODE || !claim_bit(is_listed, id_of(to)))
            continue;
        u64 start = place_address(prog, table->at);
        struct range bytes = { start, start + (u64)table->targets.count * table->width };
        push(&claims, (struct claim){ bytes, id_of(to), piece_of(l, *jump) });
    }
    sort(&claims, compare_u64);
    free(is_listed);
    return claims;
}

/* By the id of a place: one more than the index of the claim that holds it, or 0. */
static u32 *claims_by_place(const struct lifter *l, const claim_vec *claims)
{
    u32 count = l->prog->places.entries.count, *by_place = allocate(count + 1, sizeof *by_place);
    for (u32 id = 1; id <= count; id++) {
        u64 address = input_address(l, make_target(TARGET_PLACE, id));
        const struct claim *claim = bsearch(&address, claims->at, claims->count, sizeof *claim, compare_with_range);
        by_place[id] = claim ? claim - claims->at + 1 : 0;
    }
    return by_place;
}

static u64 *find_contested_tables(const struct lifter *l, const claim_vec *claims)
{
    u64 *contested = new_bitset(l->prog->tables.count);
    u32 *by_place = claims_by_place(l, claims);
    for_each(piece, &l->pieces)
        for (u32 insn = piece->first; insn < piece->end; insn++) {
            target to = l->insns.at[insn].target;
            u32 id = kind_of(to) == TARGET_PLACE ? by_place[id_of(to)] : 0;
            if (id && claims->at[id - 1].owner != piece)
                set_bit(contested, claims->at[id - 1].table);
        }
    for_each(ref, &l->prog->data_refs)
        if (kind_of(ref->target) == TARGET_PLACE && by_place[id_of(ref->target)])
            set_bit(contested, claims->at[by_place[id_of(ref->target)] - 1].table);
    free(by_place);
    return contested;
}

void require_own_tables(struct lifter *l)
{
    claim_vec claims = list_claims(l);
    if (!claims.count)
        return;
    u64 *contested = find_contested_tables(l, &claims);
    for_each(jump, &l->indirect_jumps) {
        target to = l->insns.at[*jump].target;
        if (kind_of(to) == TARGET_TABLE && test_bit(contested, id_of(to)))
            make_rigid(piece_of(l, *jump), "jump table shared");
    }
    free(contested);
    free(claims.at);
}
