/* Spells a zone's code as a string of integers. It runs on across labels and branches; whether a repeat can really be
 * cut out is decided later, from what each position records. */
#include "analysis/atomics.h"
#include "layout/layout.h"
#include "passes/outline/outline.h"
#include "support/bitset.h"

/* A letter first gets a code, which for most needs no table: its form if it has no target; after those, the block that
 * it calls; after those, its id in `others`. Only the letters that stay get symbols. */
struct speller {
    const struct round *round;
    struct text *text;
    u32 first_call, first_other;
    struct interner others;
    struct jump_forms *jump_forms; /* Null where jumps have one length. */
    u32 *first_index;              /* By block: how many instructions of its function come before it. */
    u64 *reserved, *has_short_branch;
    u32_vec symbols; /* By code: one more than its symbol in this text, or 0. */
};

/* A hop takes the place of the target, as a kind that no pass meets. */
struct other_letter {
    u32 form;
    target target;
};

struct speller *new_speller(struct round *round)
{
    struct program *prog = round->prog;
    struct speller *s = allocate(1, sizeof *s);
    *s = (struct speller){ round, .first_index = allocate(prog->blocks.count, sizeof(u32)),
                           .has_short_branch = new_bitset(prog->blocks.count) };
    s->jump_forms = prog->arch->resize_jump ? find_jump_forms(prog) : nullptr;
    s->first_call = prog->forms.count;
    s->first_other = s->first_call + prog->blocks.count;
    return s;
}

void free_speller(struct speller *s)
{
    free_interner(&s->others);
    free(s->jump_forms);
    free(s->first_index);
    free(s->reserved);
    free(s->has_short_branch);
    free(s->symbols.at);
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

/* An unconditional jump more often ends a shared tail than lies inside a repeat. */
static i32 hop_of(const struct speller *s, const struct block *block, u32 index)
{
    const struct program *prog = s->round->prog;
    const struct insn *insn = &block->insns[index];
    bool is_branch = is_direct_jump(prog, insn) && !gist_of(prog, insn).is_terminator;
    const struct block *to = is_branch ? prog->blocks.at[insn->target] : nullptr;
    if (!to || to->function != block->function || !to->count)
        return 0;
    i64 hop = (i64)s->first_index[to->id] - (s->first_index[block->id] + index);
    return hop >= -LONGEST_HOP && hop <= LONGEST_HOP ? (i32)hop : 0;
}

static u32 code_for(struct speller *s, const struct insn *insn, i32 hop)
{
    const struct round *round = s->round;
    struct gist gist = gist_of(round->prog, insn);
    struct other_letter letter = { insn->form, hop ? make_target(TARGET_ORIGIN, hop + LONGEST_HOP) : insn->target };
    if (gist.kind == INSN_JUMP && gist.is_terminator)
        letter.form = round->call;
    else if (gist.kind == INSN_JUMP && s->jump_forms && s->jump_forms[insn->form].near)
        letter.form = hop ? s->jump_forms[insn->form].near : s->jump_forms[insn->form].far;
    if (!letter.target)
        return letter.form;
    if (letter.form == round->call && kind_of(letter.target) == TARGET_BLOCK)
        return s->first_call + letter.target;
    return s->first_other + intern(&s->others, &letter, sizeof letter);
}

static struct letter letter_for(const struct speller *s, u32 code)
{
    if (code < s->first_call)
        return (struct letter){ .form = code };
    if (code < s->first_other)
        return (struct letter){ s->round->call, .target = code - s->first_call };
    const struct other_letter *other = interned(&s->others, code - s->first_other)->key;
    if (kind_of(other->target) == TARGET_ORIGIN)
        return (struct letter){ other->form, .hop = (i32)id_of(other->target) - LONGEST_HOP };
    return (struct letter){ other->form, .target = other->target };
}

static void separate(struct text *text)
{
    if (!text->symbols.count || last_of(&text->symbols) != UNIQUE_SYMBOL)
        push(&text->symbols, UNIQUE_SYMBOL);
}

static void spell_block(struct speller *s, struct block *block, bool is_fallen_into)
{
    struct text *text = s->text;
    const struct program *prog = s->round->prog;
    push(&text->passages, (struct passage){ block, text->symbols.count,
                                            .is_entered_by_long_branches =
                                                !is_fallen_into && !test_bit(s->has_short_branch, block->id) });
    bool is_reserved = test_bit(s->reserved, block->id);
    for (u32 i = 0; i < block->count; i++) {
        const struct insn *insn = &block->insns[i];
        bool was_reserved = is_reserved;
        is_reserved = stays_reserved(gist_of(prog, insn), is_reserved);
        i32 hop = i + 1 == block->count ? hop_of(s, block, i) : 0;
        u32 code = is_reserved || was_reserved || !can_move(prog, block, insn) ? UNIQUE_SYMBOL : code_for(s, insn, hop);
        push(&text->symbols, code);
    }
    last_of(&text->passages).end = text->symbols.count;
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

static void spell_function(struct speller *s, const struct function *function)
{
    const struct program *prog = s->round->prog;
    u32 index = 0;
    for_each_block(block, function) {
        s->first_index[block->id] = index;
        index += block->count;
        const struct insn *last = last_insn(block);
        if (is_direct_jump(prog, last) && !reaches_from_anywhere(prog, block, last))
            set_bit(s->has_short_branch, last->target);
    }
    bool is_fallen_into = true, follows_fresh = false, is_this_fresh = is_fresh(s->round, function->first);
    for_each_block(block, function) {
        bool is_next_fresh = block->next && is_fresh(s->round, block->next);
        bool is_spelled = block->count && !block->is_data && (follows_fresh || is_this_fresh || is_next_fresh);
        if (is_spelled)
            spell_block(s, block, is_fallen_into);
        is_fallen_into = fall_through(prog, block);
        if (!is_fallen_into || !is_spelled || !block->next)
            separate(s->text);
        follows_fresh = is_this_fresh;
        is_this_fresh = is_next_fresh;
    }
}

static u64 pair_hash(const u32 *pair)
{
    return ((u64)pair[0] << 32 | pair[1]) * 0x9e3779b97f4a7c15;
}

/* A bit for each position whose letter and the next also occur as a pair elsewhere. Hash collisions only set more. */
static u64 *find_repeated_pairs(const u32 *codes, u32 count)
{
    int shift = __builtin_clzll((u64)count * 8);
    u64 *sightings = new_bitset((u64)2 << (64 - shift)), *pairs = new_bitset(count); /* Two bits each: once, twice. */

    /* With no branch in these loops, many cache misses are under way at once. */
    for (u32 i = 0; i + 1 < count; i++) {
        u64 bit = pair_hash(codes + i) >> shift << 1, *word = &sightings[bit / 64];
        u64 once = (u64)((codes[i] != UNIQUE_SYMBOL) & (codes[i + 1] != UNIQUE_SYMBOL)) << bit % 64;
        *word |= once | (*word & once) << 1;
    }
    for (u32 i = 0; i + 1 < count; i++) {
        bool is_pair = (codes[i] != UNIQUE_SYMBOL) & (codes[i + 1] != UNIQUE_SYMBOL);
        pairs[i / 64] |= (u64)(is_pair & test_bit(sightings, (pair_hash(codes + i) >> shift << 1) + 1)) << i % 64;
    }
    free(sightings);
    return pairs;
}

static bool stands_alone(const struct speller *s, u32 code)
{
    struct gist gist = s->round->prog->gists.at[code == UNIQUE_SYMBOL ? 0 : letter_for(s, code).form];
    return gist.size > s->round->call_size || gist.kind == INSN_RETURN;
}

/* A letter that has no pair of neighbours in common with another is in no repeat worth having. Many are like that, so
 * dropping them makes the tree far smaller. */
static void drop_lone_letters(struct speller *s, struct text *text)
{
    u32 count = text->symbols.count, *codes = text->symbols.at, kept = 0, kept_passages = 0;
    u64 *pairs = find_repeated_pairs(codes, count);
    const struct passage *passage = text->passages.at, *end = passage + text->passages.count;
    bool has_letters = false;
    text->has_position = new_bitset(count);
    for (u32 i = 0; i < count; i++) {
        bool is_kept = test_bit(pairs, i) || (i && test_bit(pairs, i - 1)) || stands_alone(s, codes[i]);
        has_letters |= is_kept;
        if (is_kept || !kept || codes[kept - 1] != UNIQUE_SYMBOL) {
            set_bit(text->has_position, i);
            codes[kept++] = is_kept ? codes[i] : UNIQUE_SYMBOL;
        }
        if (passage < end && passage->end == i + 1) {
            text->passages.at[kept_passages] = *passage++;
            text->passages.at[kept_passages].end = kept;
            kept_passages += has_letters;
            has_letters = false;
        }
    }
    text->symbols.count = kept;
    text->passages.count = kept_passages;
    free(pairs);
}

static void number_letters(struct speller *s, struct text *text)
{
    u32_vec codes = {};
    extend(&s->symbols, s->first_other + s->others.entries.count + 1);
    for_each(symbol, &text->symbols) {
        if (*symbol == UNIQUE_SYMBOL)
            continue;
        u32 *known = &s->symbols.at[*symbol];
        if (!*known) {
            push(&codes, *symbol);
            *known = codes.count;
        }
        *symbol = *known - 1;
    }
    for_each(code, &codes) {
        push(&text->letters, letter_for(s, *code));
        s->symbols.at[*code] = 0;
    }
    free(codes.at);
}

void spell_text(struct speller *s, struct text *text)
{
    s->text = text;
    s->reserved = s->reserved ? s->reserved : find_reservations(s->round->prog);
    separate(text);
    for (const struct function *function = text->first; function != text->last->next; function = function->next)
        if (!function->rigid && has_fresh_block(s->round, function))
            spell_function(s, function);
    drop_lone_letters(s, text);
    number_letters(s, text);
}
