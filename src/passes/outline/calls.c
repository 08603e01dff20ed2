/* Weighs a repeat as a body that is called: how long a piece of it to take, and how each site gets there. */
#include "passes/outline/scales.h"

/* Bytes of .eh_frame. */
enum { FRAME_ROWS_SIZE = 9, PARKED_ROWS_SIZE = 6, PROLOGUE_ROWS_SIZE = 20, PUSH_ROW_SIZE = 3 };

/* The call that replaces the code has one unwind row and one exception region, which must be true for all of it. */
static u32 callable_length(const struct scales *s, u32 start)
{
    const struct program *prog = s->round->prog;
    const struct position *site = &s->text->positions[start];
    if (s->is_prologue && (site->row != s->round->entry_row || site->spare == NO_REG))
        return 0;
    regset needed = s->is_prologue ? NO_REGS : prog->row_needs.at[site->row];
    const struct insn *handled = nullptr;
    u32 free = free_length(s->text, start, s->callable);
    bool needs_scratch = false;
    for (u32 i = 0; i < free; i++) {
        const struct prefix *p = &s->prefixes[i + 1];
        needs_scratch |= site[i].flags & NEEDS_SCRATCH;
        if (needs_scratch && p[-1].calls)
            return i;
        if ((site[i].flags & (IS_HOST | IN_RED_ZONE)) || is_foreign_label(s, site, i) || any_reg(p->writes & needed))
            return i;
        u32 row = site[i].row;
        if (s->is_prologue && !has_depth(prog, row, p[-1].depth))
            return i;
        if (site[i].flags & HAS_HANDLING) {
            if (handled && !same_handling(prog, handled->region, site[i].insn->region))
                return i;
            handled = site[i].insn;
        }
        if (p->calls == p[-1].calls)
            continue;
        if ((site[i].flags & IS_JUMP) || !(site->flags & LINK_IS_DEAD) || !row != !site->row ||
            (row != site->row && row_of(prog, row)->args_size != row_of(prog, site->row)->args_size))
            return i;
        /* The first row may count on a register that the callee overwrites. A fragment may do that to any. */
        if (any_reg(needed & ~prog->row_needs.at[row]))
            return i;
        if (!(site[i].flags & IS_SHIFTABLE))
            return i + 1;
    }
    return free;
}

static bool ends_in_call(const struct scales *s, u32 length)
{
    return s->prefixes[length].calls > s->prefixes[length - 1].calls;
}

static u32 framed_length(const struct scales *s, u32 start, u32 length)
{
    const struct position *site = &s->text->positions[start];
    if (!length || !ends_in_call(s, length))
        return length;
    bool can_frame = site[length - 1].flags & IS_SHIFTABLE;
    for (u32 i = 0; i < length; i++)
        can_frame &= !(site[i].flags & NEEDS_SCRATCH);
    return can_frame ? length : length - 1;
}

/* What it takes to end the prefix with a jump, if it ends in a call that is not an ordinary one. */
static struct thunk_forms thunk_forms(const struct scales *s, u32 length)
{
    struct program *prog = s->round->prog;
    if (!prog->arch->thunk_forms || !ends_in_call(s, length))
        return (struct thunk_forms){};
    return prog->arch->thunk_forms(prog, letter_at(s->text, s->model + length - 1)->form,
                                   s->prefixes[length - 1].may_fault);
}

static bool ends_in_jump(const struct scales *s, u32 length)
{
    return ends_in_call(s, length) && !s->keeps_last_call;
}

static u32 site_size(const struct scales *s, u32 length)
{
    u32 call = s->keeps_last_call ? 0 : thunk_forms(s, length).call;
    return call ? s->round->prog->forms.at[call].size : s->round->call_size;
}

/* Returns false if no body could hold the prefix. */
static bool choose_body(const struct scales *s, u32 length, enum body_kind *kind)
{
    struct program *prog = s->round->prog;
    const struct prefix *p = &s->prefixes[length];
    bool closes_with_jump = ends_in_jump(s, length), is_unusual = thunk_forms(s, length).call;
    bool is_endless = !p->hops_to_end && is_terminator(letter_form(s->text, s->model + length - 1));
    if (is_endless)
        return false;
    if (s->keeps_last_call ? !is_unusual : is_unusual && (p->calls > 1 || p->hops_to_end))
        return false;
    *kind = p->calls > closes_with_jump ? BODY_FRAMED : closes_with_jump ? BODY_THUNK : BODY_PLAIN;
    *kind = s->is_prologue ? BODY_PROLOGUE : *kind;
    return p->is_closed && (*kind != BODY_FRAMED || (p->can_rebase && !(closes_with_jump && p->hops_to_end))) &&
           (!closes_with_jump || prog->arch->call_as_jump(prog, letter_at(s->text, s->model + length - 1)->form));
}

/* Whether the body's last jump will vanish, because the body can lie just before where it leads. */
static bool can_feed(const struct scales *s, u32 length)
{
    const struct round *round = s->round;
    const struct letter *last = letter_at(s->text, s->model + length - 1);
    bool is_direct = round->prog->forms.at[last->form].kind == INSN_CALL && !s->keeps_last_call;
    const struct block *callee = is_direct ? target_block(round->prog, last->target) : nullptr;
    return callee && !s->prefixes[length].hops_to_end && !test_bit(round->has_feeder, callee->id);
}

/* A shared prologue leaves its sites with one change of row in place of one for each push. */
static u32 saved_rows_size(const struct scales *s, u32 length)
{
    u32 pushes = 0;
    for (u32 i = 0; s->is_prologue && i < length; i++)
        pushes += s->prefixes[i + 1].depth != s->prefixes[i].depth;
    return pushes ? (pushes - 1) * PUSH_ROW_SIZE : 0;
}

static u32 body_size(const struct scales *s, u32 length, enum body_kind kind)
{
    const struct round *round = s->round;
    const struct prefix *p = &s->prefixes[length];
    bool returns = kind != BODY_TAIL && (!ends_in_jump(s, length) || p->hops_to_end);
    u32 guard = kind == BODY_THUNK ? thunk_forms(s, length).guard : 0;
    if (kind == BODY_PROLOGUE)
        return p->size + round->call_size + PROLOGUE_ROWS_SIZE + 2 * saved_rows_size(s, length);
    return p->size + (kind == BODY_FRAMED ? p->framed_growth : p->growth) + (returns ? round->return_size : 0) -
           (can_feed(s, length) ? round->jump_size : 0) + round->prog->forms.at[guard].size -
           (site_size(s, length) - round->call_size) + (kind == BODY_FRAMED ? round->link_size + FRAME_ROWS_SIZE : 0);
}

static bool can_save_link(const struct round *round, const struct position *site, unsigned where)
{
    struct emitter probe = { round->prog, .model = *site->insn };
    bool can_save = round->prog->arch->save_link(&probe, where);
    free(probe.insns.at);
    return can_save;
}

/* A landing pad starts with the stack pointer as it was at the call. */
static bool may_reach_pad(const struct program *prog, const struct position *site, u32 length)
{
    for (u32 i = 0; i < length; i++)
        if ((site[i].flags & HAS_HANDLING) && landing_pad_id(prog, site[i].insn))
            return true;
    return false;
}

/* An unwinder tells frames apart by their stack pointer, so a function without one makes one before it calls anything
 * that may fault. */
static bool choose_site(const struct scales *s, const struct position *site, u32 length, enum site_kind *kind)
{
    const struct program *prog = s->round->prog;
    const struct prefix *p = &s->prefixes[length];
    bool needs_frame = p->may_fault && (site->flags & IS_FRAMELESS);
    *kind = SITE_CALL;
    if (site->flags & LINK_IS_DEAD)
        return !prog->arch->linkage_size || !site->row || !(site->flags & IS_FRAMELESS) ||
               !p[-(int)ends_in_jump(s, length)].may_fault;
    if (p->size <= s->round->call_size + s->round->park_size || length < 3)
        return false;
    *kind = SITE_PARKED;
    if (!needs_frame && site->spare != NO_REG && !has_reg(p->uses, site->spare) &&
        can_save_link(s->round, site, site->spare))
        return true;
    *kind = SITE_PUSHED;
    return !prog->signs_returns && !has_reg(p->uses, prog->arch->stack_pointer) && length >= s->round->pushed_insns &&
           !((site->flags | site[length - 1].flags) & NEEDS_SCRATCH) && !may_reach_pad(prog, site, length) &&
           can_save_link(s->round, site, s->round->push_place);
}

static bool overlaps_trial(const struct choice *trial, u32 start)
{
    return (trial->sites.count && start < last_of(&trial->sites).start + trial->length) ||
           (trial->host != NO_HOST && start + trial->length >= trial->host && start <= trial->host + trial->length);
}

/* Whether the code means the same in a body that is called as where it is jumped to. */
static bool ignores_depth(const struct scales *s, u32 length)
{
    return !s->round->prog->arch->call_depth || !(s->prefixes[length].names_stack || s->is_prologue);
}

/* Code that has no frame, and returns or jumps away just after the repeat, is a body already. */
static u32 find_called_host(const struct scales *s, u32 length, enum body_kind kind)
{
    const struct text *text = s->text;
    for_each(start, &s->starts) {
        const struct position *end = &text->positions[*start + length];
        bool fits = kind == BODY_THUNK ? (end[-1].flags & IS_JUMP) && !s->prefixes[length].hops_to_end
                                       : !test_bit(text->taken, *start + length) && end->row == s->round->entry_row &&
                                             end->insn->form == s->round->ret;
        if (fits && kind != BODY_FRAMED &&
            is_plain_code(s, *start, length + (kind == BODY_PLAIN), s->round->entry_row, true))
            return *start;
    }
    return NO_HOST;
}

static u32 usable_length(const struct scales *s, const struct occurrence *occurrence)
{
    return s->keeps_last_call ? framed_length(s, occurrence->start, occurrence->length) : occurrence->length;
}

static void weigh_calls(struct scales *s, u32 length, enum body_kind kind)
{
    const struct round *round = s->round;
    begin_trial(s, length, kind);
    if (kind == BODY_THUNK)
        s->trial.thunk = thunk_forms(s, length);
    s->trial.host = ignores_depth(s, length) ? find_called_host(s, length, kind) : NO_HOST;
    float saved = (float)(s->trial.size + saved_rows_size(s, length)) - (float)site_size(s, length);
    bool feeds = s->trial.host == NO_HOST && can_feed(s, length);
    u32 added = (s->trial.thunk.guard != 0) + (ends_in_jump(s, length) ? !feeds : 2) +
                (kind == BODY_FRAMED || kind == BODY_PROLOGUE ? 2 : 0);
    for_each(occurrence, &s->occurrences) {
        const struct position *at = &s->text->positions[occurrence->start];
        struct site site = { .start = occurrence->start };
        if (overlaps_trial(&s->trial, site.start))
            continue;
        if (usable_length(s, occurrence) >= length && choose_site(s, at, length, &site.kind)) {
            bool saves = site.kind != SITE_CALL;
            u32 link_size = site.kind == SITE_PARKED ? round->park_size : round->link_size;
            offer_site(s, site, saved - (float)(saves ? link_size + PARKED_ROWS_SIZE : 0), added + 2 * saves);
        } else if (kind == BODY_THUNK && (at[length - 1].flags & IS_JUMP) && !s->prefixes[length].hops_to_end &&
                   ignores_depth(s, length) && is_plain_code(s, site.start, length, round->entry_row, false)) {
            offer_jump(s, site.start, added);
        }
    }
    end_trial(s, s->trial.host == NO_HOST ? body_size(s, length, kind) : 0);
}

static void weigh_best_length(struct scales *s, u32 shortest)
{
    u32 able[LONGEST_REPEAT + 2]; /* How many occurrences could take each length. */
    memset(able, 0, (s->callable + 2) * sizeof *able);
    for_each(occurrence, &s->occurrences)
        able[usable_length(s, occurrence)]++;

    u32 best = 0;
    i64 most = INT64_MIN;
    enum body_kind kind, best_kind = BODY_PLAIN;
    for (u32 length = s->callable; length >= shortest; length--) {
        able[length] += able[length + 1];
        if (!able[length] || s->prefixes[length].size <= s->round->call_size || !choose_body(s, length, &kind))
            continue;
        i64 estimate =
            (i64)able[length] * (s->prefixes[length].size + saved_rows_size(s, length) - site_size(s, length)) -
            body_size(s, length, kind);
        if (estimate > most) {
            most = estimate;
            best = length;
            best_kind = kind;
        }
    }
    if (best)
        weigh_calls(s, best, best_kind);
}

void weigh_called_bodies(struct scales *s, u32 shortest)
{
    s->occurrences.count = 0;
    for_each(start, &s->starts) {
        if (start + AHEAD < s->starts.at + s->starts.count)
            prefetch_occurrence(s, start[AHEAD]);
        struct occurrence occurrence = { *start, .length = callable_length(s, *start) };
        if (occurrence.length >= shortest || (s->text->positions[*start + s->depth - 1].flags & IS_JUMP))
            push(&s->occurrences, occurrence);
    }
    weigh_best_length(s, shortest);
    s->keeps_last_call = s->round->prog->arch->thunk_forms && s->prefixes[s->callable].calls;
    if (s->keeps_last_call)
        weigh_best_length(s, shortest);
    s->keeps_last_call = false;
}
