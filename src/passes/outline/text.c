/* Spells a zone's code as a string of integers. It runs on across labels and branches; whether a repeat can really be
 * cut out is decided later, from what each position records. */
#include "analysis/atomics.h"
#include "analysis/graph.h"
#include "analysis/reachable.h"
#include "analysis/red_zone.h"
#include "analysis/stack_arguments.h"
#include "layout/layout.h"
#include "passes/outline/outline.h"
#include "support/bitset.h"
#include "unwind/unwind.h"

static bool is_direct_jump(const struct program *prog, const struct insn *insn)
{
    return insn && form_of(prog, insn)->kind == INSN_JUMP && kind_of(insn->target) == TARGET_BLOCK;
}

static bool reaches_from_anywhere(const struct program *prog, const struct block *block, const struct insn *insn)
{
    const struct field *field = field_of(prog->arch, form_of(prog, insn)->field);
    return field->reach >= prog->arch->branch_reach || field->origin == FROM_ANCHOR ||
           field->origin == FROM_ANCHOR_PAGE || is_near_section(prog, block, insn->target, field->reach);
}

void count_references(struct round *round)
{
    struct program *prog = round->prog;
    round->references = allocate(prog->blocks.count, 1);
    round->is_pinned_label = find_labels_besides_jumps(prog);
    for_each_function(function, prog) {
        set_bit(round->is_pinned_label, function->first->id);
        for_each_block(block, function) {
            const struct insn *last = last_insn(block);
            if (!is_direct_jump(prog, last))
                continue;
            round->references[last->target] += round->references[last->target] < MANY_REFERENCES - 1;
            if (function->rigid)
                set_bit(round->is_pinned_label, last->target);
        }
    }
}

struct speller {
    struct text *text;
    u32 *first_index; /* By block: how many instructions of its function come before it. */
    u64 *has_short_branch;
    u32_vec plain_symbols; /* By form, for instructions without a target: one more than the symbol. */
};

/* A jump gets into a body only as a hop. Layout can widen what leaves its result in a general register. */
static bool can_move(const struct program *prog, const struct block *block, const struct insn *insn)
{
    const struct form *form = form_of(prog, insn);
    return !(form->flags & FORM_PINNED) && form->kind != INSN_DATA && form->kind != INSN_INVALID &&
           form->kind != INSN_TRAP && kind_of(insn->target) != TARGET_TABLE &&
           (!form->field || form->kind == INSN_JUMP || form->dest != NO_REG ||
            reaches_from_anywhere(prog, block, insn));
}

static i32 hop_of(const struct speller *s, const struct block *block, u32 index)
{
    const struct program *prog = s->text->round->prog;
    const struct insn *insn = &block->insns[index];
    const struct block *to = is_direct_jump(prog, insn) ? prog->blocks.at[insn->target] : NULL;
    if (!to || to->function != block->function || !to->count)
        return 0;

    /* An unconditional jump more often ends a shared tail than lies inside a repeat. */
    i64 hop = (i64)s->first_index[to->id] - (s->first_index[block->id] + index);
    return hop >= -LONGEST_HOP && hop <= LONGEST_HOP && !is_terminator(form_of(prog, insn)) ? (i32)hop : 0;
}

static u32 symbol_for(struct speller *s, struct position *position, i32 hop)
{
    struct text *text = s->text;
    const struct round *round = text->round;
    const struct insn *insn = position->insn;
    const struct form *form = form_of(round->prog, insn);
    struct letter letter = { insn->form, hop ? 0 : insn->target, hop };
    if (form->kind == INSN_JUMP && is_terminator(form) && !hop) {
        letter.form = round->call;
        position->flags |= IS_JUMP;
    } else if (form->kind == INSN_JUMP && round->prog->arch->resize_jump) {
        u32 resized = round->prog->arch->resize_jump(round->prog, insn->form, hop);
        letter.form = resized ? resized : letter.form;
    }
    if (insn->target)
        return intern(&text->letters, &letter, sizeof letter) - 1;
    extend(&s->plain_symbols, insn->form + 1);
    u32 *known = &s->plain_symbols.at[insn->form];
    if (!*known)
        *known = intern(&text->letters, &letter, sizeof letter);
    return *known - 1;
}

static void separate(struct text *text)
{
    if (text->symbols.count && last_of(&text->symbols) == UNIQUE_SYMBOL)
        return;
    push(&text->symbols, UNIQUE_SYMBOL);
    push(&text->positions, (struct position){ .flags = IS_TAKEN });
}

static void note_free_registers(const struct round *round, const struct block *block, struct position *positions)
{
    const struct program *prog = round->prog;
    regset live = live_out(round->liveness, block);
    for (u32 i = block->count; i--;) {
        const struct insn *insn = &block->insns[i];
        regset after = live;
        live = live_before(round->liveness, insn, live);
        u64 spares = (prog->arch->temporaries & ~live)[0];
        positions[i] =
            (struct position){ &block->insns[i], block->id, .spare = spares ? 63 - __builtin_clzll(spares) : NO_REG };
        positions[i].flags = (has_reg(live, prog->arch->link_register) ? 0 : LINK_IS_DEAD) |
                             (!insn->row || is_frameless(prog, insn->row) ? IS_FRAMELESS : 0) |
                             (may_push_at(prog, round->red_zone, block, insn) ? 0 : IN_RED_ZONE) |
                             (any_reg((live | after) & prog->arch->link_scratch) ? NEEDS_SCRATCH : 0);
    }
}

static void spell_block(struct speller *s, const struct block *block, bool is_fallen_into)
{
    struct text *text = s->text;
    const struct round *round = text->round;
    const struct program *prog = round->prog;
    u32 start = text->positions.count;
    extend(&text->positions, start + block->count);
    struct position *positions = text->positions.at + start;
    note_free_registers(round, block, positions);

    bool is_pinned = test_bit(round->is_pinned_label, block->id);
    positions->references = is_pinned || block->alignment ? MANY_REFERENCES : round->references[block->id];
    if (!is_fallen_into && !is_pinned && !test_bit(s->has_short_branch, block->id))
        positions->flags |= IS_BYPASSABLE;

    bool is_reserved = test_bit(round->reserved, block->id);
    preparation prepared = round->stack_arguments ? prepared_at(round->stack_arguments, block) : 0;
    for (u32 i = 0; i < block->count; i++) {
        const struct insn *insn = &block->insns[i];
        bool was_reserved = is_reserved;
        is_reserved = stays_reserved(form_of(prog, insn), is_reserved);
        if (round->stack_arguments && passes_nothing_on_stack(round->stack_arguments, block, insn, &prepared) &&
            !(prog->arch->linkage_size && (positions[i].flags & IS_FRAMELESS)))
            positions[i].flags |= IS_SHIFTABLE;
        i32 hop = i + 1 == block->count ? hop_of(s, block, i) : 0;
        u32 symbol = is_reserved || was_reserved || !can_move(prog, block, insn) ? UNIQUE_SYMBOL
                                                                                 : symbol_for(s, &positions[i], hop);
        push(&text->symbols, symbol);
    }
}

static void spell_function(struct speller *s, const struct function *function)
{
    const struct round *round = s->text->round;
    const struct program *prog = round->prog;
    u32 index = 0;
    for_each_block(block, function) {
        s->first_index[block->id] = index;
        index += block->count;
        const struct insn *last = last_insn(block);
        if (is_direct_jump(prog, last) && !reaches_from_anywhere(prog, block, last))
            set_bit(s->has_short_branch, last->target);
    }
    bool is_fallen_into = true;
    for_each_block(block, function) {
        if (block->count && !block->is_data)
            spell_block(s, block, is_fallen_into);
        is_fallen_into = fall_through(prog, block);
        if (!is_fallen_into || !block->count || !block->next)
            separate(s->text);
    }
}

static u64 pair_hash(const u32 *pair)
{
    return ((u64)pair[0] << 32 | pair[1]) * 0x9e3779b97f4a7c15;
}

static bool stands_alone(const struct text *text, u32 position)
{
    const struct form *form = letter_form(text, position);
    return form->size > text->round->call_size || form->kind == INSN_RETURN;
}

/* A letter that has no pair of neighbours in common with another is in no repeat worth having. Most are like that, so
 * dropping them makes the tree far smaller. Hash collisions only keep more. */
static void drop_lone_letters(struct text *text)
{
    u32 count = text->symbols.count, *symbols = text->symbols.at;
    int shift = __builtin_clzll((u64)count * 8);
    u64 *seen = new_bitset((u64)1 << (64 - shift)), *repeated = new_bitset((u64)1 << (64 - shift));
    for (u32 i = 0; i + 1 < count; i++) {
        u64 slot = pair_hash(symbols + i) >> shift;
        if (symbols[i] != UNIQUE_SYMBOL && symbols[i + 1] != UNIQUE_SYMBOL && !claim_bit(seen, slot))
            set_bit(repeated, slot);
    }

    u32 kept = 0;
    bool pairs_with_previous = false;
    for (u32 i = 0; i < count; i++) {
        bool is_letter = symbols[i] != UNIQUE_SYMBOL;
        bool pairs_with_next =
            is_letter && symbols[i + 1] != UNIQUE_SYMBOL && test_bit(repeated, pair_hash(symbols + i) >> shift);
        bool is_kept = pairs_with_previous || pairs_with_next || (is_letter && stands_alone(text, i));
        pairs_with_previous = pairs_with_next;
        if (!is_kept && kept && symbols[kept - 1] == UNIQUE_SYMBOL)
            continue;
        text->positions.at[kept] = is_kept ? text->positions.at[i] : (struct position){ .flags = IS_TAKEN };
        symbols[kept++] = is_kept ? symbols[i] : UNIQUE_SYMBOL;
    }
    text->symbols.count = text->positions.count = kept;
    free(seen);
    free(repeated);
}

void make_text(struct text *text)
{
    const struct program *prog = text->round->prog;
    struct speller s = { text, allocate(prog->blocks.count, sizeof(u32)),
                         .has_short_branch = new_bitset(prog->blocks.count) };
    separate(text);
    for (const struct function *function = text->first; function != text->last->next; function = function->next)
        if (!function->rigid)
            spell_function(&s, function);
    drop_lone_letters(text);
    free(s.first_index);
    free(s.has_short_branch);
    free(s.plain_symbols.at);
}

void free_text(struct text *text)
{
    free(text->symbols.at);
    free(text->positions.at);
    free_interner(&text->letters);
}
