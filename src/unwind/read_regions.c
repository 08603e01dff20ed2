/* An LSDA is a header, a table of call sites, a table of actions, and a table of types that is indexed backwards
 * from its end, after which come the exception specifications. Only the call sites and the types hold addresses. */
#include "support/diag.h"
#include "unwind/cfi.h"
#include "unwind/read.h"

enum { LONGEST_ACTION_CHAIN = 1 << 16 };

struct lsda {
    struct program *prog;
    const struct section *section;
    struct handler_table *table;
    struct reader whole; /* The section. */
    u8 type_encoding;
    u64 type_count;
    bool failed;
};

static struct reader reader_at(const struct lsda *lsda, const u8 *base, i64 offset)
{
    struct reader in = lsda->whole;
    skip_bytes(&in, (u64)(base - in.at) + offset);
    return in;
}

static void measure_specification(struct lsda *lsda, i64 offset)
{
    struct handler_table *table = lsda->table;
    struct reader in = reader_at(lsda, table->specifications, offset);
    for (u64 type; (type = read_uleb(&in));)
        lsda->type_count = MAX(lsda->type_count, type);
    table->specifications_size = MAX(table->specifications_size, in.at - table->specifications);
    lsda->failed |= in.failed;
}

/* No table records its size, so we keep as much of each as some call site can reach. */
static void measure_actions(struct lsda *lsda, u64 action)
{
    struct handler_table *table = lsda->table;
    struct reader in = reader_at(lsda, table->actions, (i64)(action - 1));
    for (int length = 0; !lsda->failed; length++) {
        lsda->failed |= in.at < table->actions || length == LONGEST_ACTION_CHAIN;
        i64 filter = read_sleb(&in);
        const u8 *link = in.at;
        i64 next = read_sleb(&in);
        lsda->failed |= in.failed;
        table->actions_size = MAX(table->actions_size, in.at - table->actions);
        if (table->has_types && filter > 0)
            lsda->type_count = MAX(lsda->type_count, (u64)filter);
        if (table->has_types && filter < 0)
            measure_specification(lsda, ~filter);
        if (!next)
            break;
        in = reader_at(lsda, link, next);
    }
}

static target pointer_target(struct program *prog, u64 address)
{
    return address ? input_target(prog, input_place(prog, address)) : 0;
}

static void read_types(struct lsda *lsda)
{
    i64 size = (i64)encoded_size(lsda->type_encoding);
    for (i64 i = 1; (u64)i <= lsda->type_count && !lsda->failed; i++) {
        struct reader in = reader_at(lsda, lsda->table->specifications, -i * size);
        push(&lsda->table->types, pointer_target(lsda->prog, read_pointer(&in, lsda->section, lsda->type_encoding)));
        lsda->failed |= in.failed || !size;
    }
}

static u32 add_region(struct program *prog, struct region region)
{
    /* Equal regions of one function get one id. Looking a short way back finds nearly all. */
    enum { LOOK_BACK = 8 };
    for (u32 id = prog->regions.count - 1; id && id + LOOK_BACK >= prog->regions.count; id--)
        if (memcmp(&prog->regions.at[id], &region, sizeof region) == 0)
            return id;
    push(&prog->regions, region);
    return prog->regions.count - 1;
}

/* The parts of a function that Clang has split share one action table, and each part's call-site table claims to
 * reach all the way to it, across the headers of the later parts. */
static const u8 *next_lsda(const struct lsda *lsda, const struct frames *frames, u32 offset)
{
    u32 next = count_while(i, frames->lsdas.count, frames->lsdas.at[i] <= offset);
    return next < frames->lsdas.count ? lsda->whole.at + frames->lsdas.at[next] : lsda->whole.end;
}

static void read_lsda(struct lsda *lsda, const struct frames *frames, const struct fde *fde, change_vec *changes)
{
    struct handler_table *table = lsda->table;
    u32 offset = fde->lsda - lsda->section->in.sh_addr, unlisted = changes->at->id;
    struct reader in = reader_at(lsda, lsda->whole.at, offset);

    u8 encoding = read_uint(&in, 1);
    bool is_split = encoding != DW_EH_PE_omit;
    u64 pad_base = is_split ? read_pointer(&in, lsda->section, encoding) : fde->start;
    lsda->type_encoding = read_uint(&in, 1);
    table->has_types = lsda->type_encoding != DW_EH_PE_omit;
    if (table->has_types) {
        i64 distance = (i64)read_uleb(&in);
        table->specifications = reader_at(lsda, in.at, distance).at;
        table->types_are_indirect = lsda->type_encoding & DW_EH_PE_indirect;
    }
    encoding = read_uint(&in, 1);
    u64 size = read_uleb(&in);
    struct reader sites = in;
    skip_bytes(&in, size);
    table->actions = in.at;
    sites.end = MAX(sites.at, MIN(in.at, next_lsda(lsda, frames, offset)));

    while (sites.at < sites.end) {
        u64 start = fde->start + read_pointer(&sites, lsda->section, encoding);
        u64 end = start + read_pointer(&sites, lsda->section, encoding);
        u64 pad = read_pointer(&sites, lsda->section, encoding), action = read_uleb(&sites);
        start = MAX(start, last_of(changes).address);
        if (sites.failed || start >= end)
            continue;
        struct region region = { lsda->prog->handler_tables.count - 1, .is_listed = true };
        if (pad) {
            region.pad = pointer_target(lsda->prog, pad_base + pad);
            region.action = action;
        }
        /* No FDE tells where the table of an empty part starts, so we may have read on into its header. */
        bool is_lost = pad && kind_of(region.pad) != TARGET_ORIGIN;
        if (is_split && (is_lost || start >= fde->end))
            break;
        lsda->failed |= is_lost;
        if (region.action)
            measure_actions(lsda, action);
        push(changes, (struct change){ start, add_region(lsda->prog, region) });
        push(changes, (struct change){ end, unlisted });
    }
    read_types(lsda);
    lsda->failed |= in.failed || (sites.failed && sites.end == in.at);
}

void read_regions(struct program *prog, const struct frames *frames, const struct fde *fde, change_vec *changes)
{
    const struct cie *cie = &frames->cies.at[fde->cie];
    changes->count = 0;
    push(changes, (struct change){ fde->start, 0 });
    if (!cie->personality && !fde->lsda)
        return;

    const struct section *section = fde->lsda ? section_at(&prog->elf, fde->lsda) : nullptr;
    struct handler_table table = { .personality = pointer_target(prog, cie->personality),
                                   .is_indirect = cie->personality_encoding & DW_EH_PE_indirect,
                                   .is_opaque = !section || section->role != SECTION_EXCEPTIONS };
    table.heeds_pad_base =
        cie->personality == (table.is_indirect ? frames->cxx_personality_word : frames->cxx_personality);
    if (table.is_opaque)
        table.opaque_lsda = pointer_target(prog, fde->lsda);
    push(&prog->handler_tables, table);
    changes->at->id = add_region(prog, (struct region){ .table = prog->handler_tables.count - 1 });
    if (table.is_opaque)
        return;

    struct lsda lsda = { prog, section, &last_of(&prog->handler_tables),
                         .whole = { section->bytes, section->bytes + section->in.sh_size, prog->elf.big_endian,
                                    false } };
    read_lsda(&lsda, frames, fde, changes);
    if (lsda.failed)
        refuse("cannot read the exception table at %#llx; link it again, or leave it as it is",
               (unsigned long long)fde->lsda);
}
