/* Looking up addresses of the input in the address map. */
#include "layout/map.h"

const struct span *first_span(const struct address_map *map, struct range input)
{
    u32 before = count_while(i, map->spans.count, map->spans.at[i].reach <= input.start);
    return before < map->spans.count ? next_span(map, input, &map->spans.at[before]) : nullptr;
}

const struct span *next_span(const struct address_map *map, struct range input, const struct span *from)
{
    for (; from <= &last_of(&map->spans) && from->input.start < input.end; from++)
        if (from->input.end > input.start)
            return from;
    return nullptr;
}

struct range span_share(const struct address_map *map, const struct span *span, struct range input)
{
    if (span->stand_in) {
        bool is_in = in_range(input, stand_in_of(map, span)->site);
        return (struct range){ span->address, span->address + (is_in ? span->size : 0) };
    }
    u64 shift = span->address - span->input.start;
    return (struct range){ MAX(input.start, span->input.start) + shift, MIN(input.end, span->input.end) + shift };
}

static void add_range(range_vec *out, struct range range)
{
    if (out->count && last_of(out).end == range.start)
        last_of(out).end = range.end;
    else if (range.start < range.end)
        push(out, range);
}

void map_code(const struct address_map *map, struct range input, range_vec *out)
{
    for_each_span(span, map, input)
        add_range(out, span_share(map, span, input));
}

/* A debugger looks for a caller's variables at the last byte of the call, so that byte has a state of its own. */
void map_state(const struct address_map *map, struct range input, bool needs_memory, range_vec *out)
{
    for_each_span(span, map, input) {
        const struct stand_in *stand_in = stand_in_of(map, span);
        bool holds = !needs_memory || !span->has_stale_memory;
        if (!stand_in) {
            if (holds)
                add_range(out, span_share(map, span, input));
            continue;
        }
        u64 end = span->address + span->size,
            split = stand_in->return_to ? span->address + stand_in->return_offset - 1 : end;
        if (holds && in_range(input, stand_in->origin) && !stand_in->has_no_line)
            add_range(out, (struct range){ span->address, split });
        if (holds && in_range(input, stand_in->return_to - 1) && !(needs_memory && stand_in->stores))
            add_range(out, (struct range){ split, end });
    }
}

u64 map_insn(const struct address_map *map, u64 address)
{
    struct range input = { address, address + 1 };
    u64 first = UINT64_MAX;
    for_each_span(span, map, input) {
        const struct stand_in *stand_in = stand_in_of(map, span);
        if (!stand_in)
            first = MIN(first, span_share(map, span, input).start);
        else if (!stand_in->has_no_line && (stand_in->origin == address || stand_in->site == address))
            first = MIN(first, span->address);
    }
    return first == UINT64_MAX ? 0 : first;
}

u64 map_return(const struct address_map *map, u64 address)
{
    struct range input = { address - 1, address };
    for_each_span(span, map, input) {
        if (span->stand_in && stand_in_of(map, span)->return_to != address)
            continue;
        return span->stand_in ? span->address + stand_in_of(map, span)->return_offset
                              : span_share(map, span, input).end;
    }
    return 0;
}

static int compare_with_symbol(const void *address, const void *symbol)
{
    return COMPARE(*(const u64 *)address, ((const struct moved_symbol *)symbol)->from);
}

u64 map_address(const struct address_map *map, u64 address)
{
    const struct section *section = section_at(&map->prog->elf, address);
    if (!section || section->role != SECTION_CODE)
        return place_address(map->prog, input_place(map->prog, address));

    /* Only its symbol knows where a folded function went. */
    const struct moved_symbol *symbol =
        map->symbols.count ? bsearch(&address, map->symbols.at, map->symbols.count, sizeof *symbol, compare_with_symbol)
                           : nullptr;
    return symbol ? symbol->to : map_insn(map, address);
}

static int compare_ranges(const void *a, const void *b)
{
    return COMPARE(((const struct range *)a)->start, ((const struct range *)b)->start);
}

void tidy_ranges(range_vec *ranges)
{
    if (ranges->count < 2)
        return;
    sort(ranges, compare_ranges);
    u32 kept = 1;
    for (u32 i = 1; i < ranges->count; i++) {
        struct range *last = &ranges->at[kept - 1];
        if (ranges->at[i].start <= last->end)
            last->end = MAX(last->end, ranges->at[i].end);
        else
            ranges->at[kept++] = ranges->at[i];
    }
    ranges->count = kept;
}
