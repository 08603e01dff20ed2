/* Spells a zone's code as a string of integers. It runs on across labels and branches; whether a repeat can really be
 * cut out is decided later, from what each position records. */
#include "analysis/atomics.h"
#include "layout/layout.h"
#include "passes/outline/outline.h"
#include "support/bitset.h"
#include "support/parallel.h"

enum { MANY_JUMPS = 3 };

enum { AHEAD = 32 }; /* Pairs to prefetch. */

/* A letter before it has a symbol. A hop takes the place of the target, as a kind that no pass meets. One that has no
 * form is unique. */
struct draft {
    u32 form;
    target target;
};

/* What one task spells. */
struct page {
    vec(struct draft) drafts;
    vec(struct passage) passages;
    u32 *pairs; /* By draft: a hash of it and the next, or 0 if no repeat could hold both. */
    u32 first;  /* How many drafts come before it. */
};

struct speller {
    const struct round *round;
    struct jump_forms *jump_forms; /* Null where jumps have one length. */
    u32 *first_index;              /* By block: how many instructions of its function come before it. */
    u64 *reserved, *has_short_branch;
    u8 *jumps_to; /* By block: from its own function, up to MANY_JUMPS. */

    /* Of the text at hand. */
    struct text *text;
    slice_vec slices;
    struct page *pages;
    u64 *sightings; /* Two bits for each hash of a pair of neighbours: once, and twice. */
    int shift;

    /* One more than a letter's symbol, or 0: by its form if it has no target, by the block that it calls, or else by
     * its id in `others`. */
    u32 *by_form, *by_callee;
    struct interner others;
    u32_vec by_other;
};

struct speller *new_speller(struct round *round)
{
    struct program *prog = round->prog;
    struct speller *s = allocate(1, sizeof *s);
    *s = (struct speller){ round, prog->arch->resize_jump ? find_jump_forms(prog) : nullptr,
                           allocate(prog->blocks.count, sizeof(u32)), find_reservations(prog),
                           .has_short_branch = new_bitset(prog->blocks.count) };
    s->jumps_to = allocate(prog->blocks.count, 1);
    s->by_form = allocate(prog->forms.count, sizeof *s->by_form);
    s->by_callee = allocate(prog->blocks.count, sizeof *s->by_callee);
    return s;
}

void free_speller(struct speller *s)
{
    free(s->jump_forms);
    free(s->first_index);
    free(s->jumps_to);
    free(s->reserved);
    free(s->has_short_branch);
    free(s->by_form);
    free(s->by_callee);
    free_interner(&s->others);
    free(s->by_other.at);
    free(s);
}

static bool reaches_from_anywhere(const struct program *prog, const struct block *block, const struct insn *insn)
{
    const struct field *field = field_of(prog->arch, gist_of(prog, insn).field);
    return field->reach >= prog->arch->branch_reach || field->origin == FROM_ANCHOR ||
           field->origin == FROM_ANCHOR_PAGE || is_near_section(prog, block, insn->target, field->reach);
}

/* A jump gets into a body only as a hop. Layout can widen what leaves its result in a general register. */
static bool can_move(const struct program *prog, const struct block *block, const struct insn *insn)
{
    struct gist gist = gist_of(prog, insn);
    return !(gist.flags & FORM_PINNED) && gist.kind != INSN_DATA && gist.kind != INSN_INVALID &&
           gist.kind != INSN_TRAP && kind_of(insn->target) != TARGET_TABLE &&
           (!gist.field || gist.kind == INSN_JUMP || form_of(prog, insn)->dest != NO_REG ||
            reaches_from_anywhere(prog, block, insn));
}

/* An unconditional jump lies inside a repeat, as in an if-else or a loop, unless many go where it does. Then it more
 * often ends a shared tail. */
static i32 hop_of(const struct speller *s, const struct block *block, u32 index)
{
    const struct program *prog = s->round->prog;
    const struct insn *insn = &block->insns[index];
    const struct block *to = is_direct_jump(prog, insn) ? prog->blocks.at[insn->target] : nullptr;
    if (!to || to->function != block->function || !to->count ||
        (gist_of(prog, insn).is_terminator && s->jumps_to[to->id] == MANY_JUMPS))
        return 0;
    i64 hop = (i64)s->first_index[to->id] - (s->first_index[block->id] + index);
    return hop >= -LONGEST_HOP && hop <= LONGEST_HOP ? (i32)hop : 0;
}

static struct draft draft_of(const struct speller *s, const struct insn *insn, i32 hop)
{
    const struct round *round = s->round;
    struct gist gist = gist_of(round->prog, insn);
    struct draft draft = { insn->form, hop ? make_target(TARGET_ORIGIN, hop + LONGEST_HOP) : insn->target };
    if (gist.kind == INSN_JUMP && gist.is_terminator && !hop)
        draft.form = round->call;
    else if (gist.kind == INSN_JUMP && s->jump_forms && s->jump_forms[insn->form].near)
        draft.form = hop ? s->jump_forms[insn->form].near : s->jump_forms[insn->form].far;
    return draft;
}

static void separate(struct page *page)
{
    if (!page->drafts.count || last_of(&page->drafts).form)
        push(&page->drafts, (struct draft){});
}

static void spell_block(const struct speller *s, struct page *page, struct block *block, bool is_fallen_into)
{
    const struct program *prog = s->round->prog;
    push(&page->passages, (struct passage){ block, page->drafts.count, page->drafts.count + block->count,
                                            .is_entered_by_long_branches = !is_fallen_into });
    reserve(&page->drafts, page->drafts.count + block->count);
    bool is_reserved = test_bit(s->reserved, block->id);
    for (u32 i = 0; i < block->count; i++) {
        const struct insn *insn = &block->insns[i];
        bool was_reserved = is_reserved;
        is_reserved = stays_reserved(gist_of(prog, insn), is_reserved);
        i32 hop = i + 1 == block->count ? hop_of(s, block, i) : 0;
        bool is_unique = is_reserved || was_reserved || !can_move(prog, block, insn);
        page->drafts.at[page->drafts.count++] = is_unique ? (struct draft){} : draft_of(s, insn, hop);
    }
}

/* What the last round did not change, it has searched already. */
static bool is_fresh(const struct round *round, const struct block *block)
{
    for_each_insn(insn, block)
        if (insn->target >= round->first_fresh && kind_of(insn->target) == TARGET_BLOCK)
            return true;
    return block->id >= round->first_fresh;
}

static bool has_fresh_block(const struct round *round, const struct function *function)
{
    for_each_block(block, function)
        if (is_fresh(round, block))
            return true;
    return false;
}

static void spell_function(const struct speller *s, struct page *page, const struct function *function)
{
    const struct program *prog = s->round->prog;
    u32 index = 0;
    for_each_block(block, function) {
        s->first_index[block->id] = index;
        index += block->count;
        const struct insn *last = last_insn(block);
        if (!is_direct_jump(prog, last))
            continue;
        if (prog->blocks.at[last->target]->function == function)
            s->jumps_to[last->target] += s->jumps_to[last->target] < MANY_JUMPS;
        if (!reaches_from_anywhere(prog, block, last))
            set_shared_bit(s->has_short_branch, last->target);
    }
    bool is_fallen_into = true, follows_fresh = false, is_this_fresh = is_fresh(s->round, function->first);
    for_each_block(block, function) {
        bool is_next_fresh = block->next && is_fresh(s->round, block->next);
        bool is_spelled = block->count && !block->is_data && (follows_fresh || is_this_fresh || is_next_fresh);
        if (is_spelled)
            spell_block(s, page, block, is_fallen_into);
        is_fallen_into = fall_through(prog, block);
        if (!is_spelled || !block->next || !(is_fallen_into || hop_of(s, block, block->count - 1)))
            separate(page);
        follows_fresh = is_this_fresh;
        is_this_fresh = is_next_fresh;
    }
}

static u64 draft_hash(const struct speller *s, struct draft draft)
{
    return (u64)form_hash(s->round->prog, draft.form) << 32 | draft.target;
}

/* At -Os, no body goes on after a call. */
static u32 pair_hash(const struct speller *s, const struct draft *pair)
{
    bool is_pair =
        (pair[0].form != 0) & (pair[1].form != 0) & (s->round->run->smallest | (pair[0].form != s->round->call));
    u64 first = draft_hash(s, pair[0]) * HASH_FACTOR;
    return is_pair * (((first ^ first >> 29) + draft_hash(s, pair[1])) * HASH_FACTOR >> 32 | 1);
}

/* A page starts and ends with a unique draft. */
static void spell_page(void *context, u32 index)
{
    const struct speller *s = context;
    struct page page = {};
    separate(&page);
    for_each_function_in(function, &s->slices.at[index])
        if (!function->rigid && has_fresh_block(s->round, function))
            spell_function(s, &page, function);
    page.pairs = allocate(page.drafts.count + AHEAD, sizeof *page.pairs);
    for (u32 i = 0; i + 1 < page.drafts.count; i++)
        page.pairs[i] = pair_hash(s, &page.drafts.at[i]);
    s->pages[index] = page;
}

/* The first of a pair's two bits. Collisions only keep more letters. */
static u64 sighting_bit(const struct speller *s, const u32 *pair)
{
    __builtin_prefetch(&s->sightings[((u64)pair[AHEAD] >> s->shift << 1) / 64]);
    return (u64)*pair >> s->shift << 1;
}

static void sight_pairs(const struct speller *s, const struct page *page)
{
    for (const u32 *pair = page->pairs; pair < page->pairs + page->drafts.count; pair++) {
        u64 bit = sighting_bit(s, pair), *word = &s->sightings[bit / 64], once = (u64)(*pair != 0) << bit % 64;
        *word |= once | (*word & once) << 1;
    }
}

static bool stands_alone(const struct speller *s, struct draft draft)
{
    struct gist gist = s->round->prog->gists.at[draft.form];
    return (gist.size > s->round->call_size) | (gist.kind == INSN_RETURN);
}

/* A letter that has no pair of neighbours in common with another is in no repeat worth having. Many are like that, so
 * making them unique makes the tree far smaller. */
static void drop_lone_letters(void *context, u32 index)
{
    const struct speller *s = context;
    const struct page *page = &s->pages[index];
    bool ends_repeat = false;
    for (u32 i = 0; i < page->drafts.count; i++) {
        bool starts_repeat = (page->pairs[i] != 0) & test_bit(s->sightings, sighting_bit(s, &page->pairs[i]) + 1);
        page->drafts.at[i].form *= starts_repeat | ends_repeat | stands_alone(s, page->drafts.at[i]);
        ends_repeat = starts_repeat;
    }
    free(page->pairs);
}

static u32 *symbol_slot(struct speller *s, struct draft draft)
{
    if (!draft.target)
        return &s->by_form[draft.form];
    if (draft.form == s->round->call && kind_of(draft.target) == TARGET_BLOCK)
        return &s->by_callee[draft.target];
    u32 id = intern(&s->others, &draft, sizeof draft);
    extend(&s->by_other, id);
    return &s->by_other.at[id - 1];
}

static u32 symbol_for(struct speller *s, struct draft draft)
{
    u32 *slot = symbol_slot(s, draft);
    if (!*slot) {
        bool is_hop = kind_of(draft.target) == TARGET_ORIGIN;
        push(&s->text->letters, (struct letter){ draft.form, is_hop ? 0 : draft.target,
                                                 is_hop ? (i32)id_of(draft.target) - LONGEST_HOP : 0 });
        *slot = s->text->letters.count;
    }
    return *slot - 1;
}

/* A row of unique drafts gets one position, and a passage that has nothing else is left out. */
static void add_page(struct speller *s, const struct page *page)
{
    struct text *text = s->text;
    struct passage *passage = page->passages.at, *end = passage + page->passages.count;
    bool has_letters = false, follows_letter = !text->symbols.count;
    for (u32 i = 0; i < page->drafts.count; i++) {
        struct draft draft = page->drafts.at[i];
        has_letters |= draft.form;
        if (draft.form || follows_letter) {
            u32 symbol = draft.form ? symbol_for(s, draft) : UNIQUE_SYMBOL;
            set_bit(text->has_position, page->first + i);
            push(&text->symbols, symbol);
        }
        follows_letter = draft.form;
        if (passage == end || passage->end != i + 1)
            continue;
        if (has_letters)
            push(&text->passages, (struct passage){ passage->block, page->first + passage->spelled, text->symbols.count,
                                                    passage->is_entered_by_long_branches &&
                                                        !test_bit(s->has_short_branch, passage->block->id) });
        has_letters = false;
        passage++;
    }
}

static void forget_symbols(struct speller *s)
{
    for_each(letter, &s->text->letters)
        if (!letter->target && !letter->hop)
            s->by_form[letter->form] = 0;
        else if (kind_of(letter->target) == TARGET_BLOCK)
            s->by_callee[letter->target] = 0;
    free_interner(&s->others);
    s->by_other.count = 0;
}

void spell_text(struct speller *s, struct text *text)
{
    s->text = text;
    s->slices = find_slices(s->round->prog, text->first, text->last->next);
    s->pages = allocate(s->slices.count, sizeof *s->pages);
    parallel_for(s->slices.count, spell_page, s);

    struct page *end = s->pages + s->slices.count;
    u32 count = 0, passages = 0;
    for (struct page *page = s->pages; page < end; page++) {
        page->first = count;
        count += page->drafts.count;
        passages += page->passages.count;
    }
    s->shift = MAX(__builtin_clzll((u64)count * 4) - 32, 0);
    s->sightings = new_bitset((u64)2 << (32 - s->shift));
    for (const struct page *page = s->pages; page < end; page++)
        sight_pairs(s, page);
    parallel_for(s->slices.count, drop_lone_letters, s);
    free(s->sightings);

    text->has_position = new_bitset(count);
    reserve(&text->symbols, count);
    reserve(&text->passages, passages);
    for (struct page *page = s->pages; page < end; page++) {
        add_page(s, page);
        free(page->drafts.at);
        free(page->passages.at);
    }
    forget_symbols(s);
    free(s->pages);
    free(s->slices.at);
}
