/* Decides what a repeat is worth: how long a piece of it to take, at which occurrences, and how each gets to the body.
 * Everything that makes outlining safe is checked here. */
#include "ir/unwind.h"
#include "passes/outline/outline.h"
#include "support/bitset.h"

#include <math.h>

/* Bytes of .eh_frame. */
enum { FRAME_ROWS_SIZE = 9, PARKED_ROWS_SIZE = 6, PROLOGUE_ROWS_SIZE = 20, PUSH_ROW_SIZE = 3 };

enum { AHEAD = 8 }; /* Occurrences to prefetch. */

/* What the first so many letters of the repeat have in common at every occurrence. */
struct prefix {
    regset writes, uses;
    u32 size;
    u16 growth, framed_growth; /* Bytes that it takes to reach the sites' frames from a body. */
    u32 depth;                 /* How far it lowers the stack pointer. */
    u8 calls;
    u8 references;  /* Hops of the repeat that land on the letter that comes next. */
    u8 hops_to_end; /* Those of them that start inside the prefix. */
    bool is_closed; /* No hop leads in or out, except to its start or its end. */
    bool may_fault, can_rebase, names_stack;
};

struct occurrence {
    u32 start;
    u32 length; /* How much of the repeat could be a call here. */
    u64 rows;   /* A hash, for tails. */
};

struct scales {
    const struct text *text;
    const struct round *round;
    u32 model, depth; /* Where one occurrence starts, and how much of the repeat matters. */
    u32 callable;     /* How much of it could be in a body that is called. */
    bool is_prologue;
    bool keeps_last_call; /* In the bodies now being weighed. */
    struct prefix prefixes[LONGEST_REPEAT + 1];
    vec(struct occurrence) occurrences;
    u32_vec starts;
    struct choice best, trial;
};

struct scales *new_scales(const struct text *text)
{
    struct scales *s = allocate(1, sizeof *s);
    s->text = text;
    s->round = text->round;
    return s;
}

void free_scales(struct scales *s)
{
    free(s->occurrences.at);
    free(s->starts.at);
    free(s->best.sites.at);
    free(s->trial.sites.at);
    free(s);
}

/* A system call may come back on another stack, or after a child has used this one. */
static bool can_be_called(const struct program *prog, const struct letter *letter, const struct form *form)
{
    const struct arch *arch = prog->arch;
    const struct block *callee = is_call(form) ? target_block(prog, letter->target) : nullptr;
    regset used = form->reads | (is_call(form) ? NO_REGS : form->writes);
    return !has_reg(used, arch->link_register) && !has_reg(form->writes, arch->stack_pointer) &&
           (letter->hop || !ends_block(form)) && !(is_call(form) && (form->flags & FORM_CONDITIONAL)) &&
           !(arch->call_depth && (form->flags & FORM_SYSCALL)) && !(callee && callee->function->frame_size);
}

/* Returns false if the letter cannot reach its site's frame from a body. */
static bool add_growth(const struct scales *s, u32 form, enum body_kind kind, u16 *growth)
{
    const struct program *prog = s->round->prog;
    u32 rebased = rebased_form(s->round, form, stack_shift(prog->arch, kind));
    if (rebased && prog->forms.at[rebased].size > prog->forms.at[form].size)
        *growth += prog->forms.at[rebased].size - prog->forms.at[form].size;
    return rebased;
}

static void follow_hops(struct scales *s)
{
    int open[LONGEST_REPEAT + 2]; /* Its running sum counts the hops that a cut would sever. */
    memset(open, 0, (s->depth + 2) * sizeof *open);
    for (u32 i = 0; i < s->depth; i++) {
        i32 hop = letter_at(s->text, s->model + i)->hop;
        i64 to = (i64)i + hop;
        if (!hop)
            continue;
        if (to < 0 || to > s->depth) {
            open[i + 1]++;
            continue;
        }
        s->prefixes[to].references++;
        s->prefixes[to].hops_to_end += hop > 0;
        open[MIN(i, to) + 1] += to != 0;
        open[hop > 0 ? to : i + 1] -= to != 0;
    }
    for (u32 length = 1; length <= s->depth; length++) {
        open[length] += open[length - 1];
        s->prefixes[length].is_closed = !open[length];
    }
}

static void measure_prefixes(struct scales *s)
{
    struct program *prog = s->round->prog;
    const struct arch *arch = prog->arch;
    s->prefixes[0] = (struct prefix){ .can_rebase = s->round->stack_arguments };
    s->callable = s->depth;
    for (u32 i = 0; i < s->depth; i++)
        __builtin_prefetch(letter_form(s->text, s->model + i));
    s->is_prologue = arch->call_depth && letter_form(s->text, s->model)->step < 0;
    for (u32 i = 0; i < s->depth; i++) {
        const struct letter *letter = letter_at(s->text, s->model + i);
        const struct form *form = &prog->forms.at[letter->form];
        struct prefix *p = &s->prefixes[i + 1];
        *p = s->prefixes[i];
        p->writes |= is_call(form) ? NO_REGS : form->writes;
        p->uses |= form->reads | form->writes;
        p->size += form->size;
        p->calls += is_call(form);
        p->may_fault |= may_throw(prog, form);
        p->names_stack |=
            has_reg(form->reads, arch->stack_pointer) && !is_call(form) && form->kind != INSN_RETURN && !form->step;
        p->names_stack |= form->kind != INSN_PLAIN && (form->flags & FORM_LOADS) && !form->field && arch->call_depth;
        p->depth -= form->base == arch->stack_pointer ? form->step : 0;
        if (s->is_prologue ? !fits_prologue(arch, form) || any_reg(p->uses & arch->temporaries)
                           : !can_be_called(prog, letter, form))
            s->callable = MIN(s->callable, i);
        if (i >= s->callable || s->is_prologue)
            continue;

        /* The frame puts back what it saved, which the body must therefore leave alone. */
        if (any_reg(s->round->link_writes) &&
            any_reg(may_write(s->round->liveness, s->text->positions[s->model + i].insn) & s->round->link_writes))
            p->can_rebase = false;
        if (!add_growth(s, letter->form, BODY_PLAIN, &p->growth))
            s->callable = i;
        p->can_rebase = p->can_rebase && add_growth(s, letter->form, BODY_FRAMED, &p->framed_growth);
    }
    follow_hops(s);
}

static void prefetch_occurrence(const struct scales *s, u32 start)
{
    __builtin_prefetch(&s->text->positions[start]);
    __builtin_prefetch(&s->text->positions[start + s->depth / 2]);
    __builtin_prefetch(&s->text->positions[start + s->depth]);
}

static u32 free_length(const struct text *text, u32 start, u32 most)
{
    return next_bit(text->taken, start, start + most) - start;
}

static bool is_foreign_label(const struct scales *s, const struct position *site, u32 i)
{
    return i && site[i].references != s->prefixes[i].references;
}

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
        if ((site[i].flags & (IS_HOST | IS_JUMP | IN_RED_ZONE)) || is_foreign_label(s, site, i) ||
            any_reg(p->writes & needed))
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
        if (!(site->flags & LINK_IS_DEAD) || !row != !site->row ||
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
           !((site->flags | site[length - 1].flags) & NEEDS_SCRATCH) &&
           can_save_link(s->round, site, s->round->push_place);
}

static void begin_trial(struct scales *s, u32 length, enum body_kind kind)
{
    s->trial.sites.count = 0;
    s->trial.length = length;
    s->trial.size = s->prefixes[length].size;
    s->trial.kind = kind;
    s->trial.keeps_last_call = s->keeps_last_call;
    s->trial.thunk = kind == BODY_THUNK ? thunk_forms(s, length) : (struct thunk_forms){};
    s->trial.host = NO_HOST;
    s->trial.benefit = 0;
}

static bool overlaps_trial(const struct choice *trial, u32 start)
{
    return (trial->sites.count && start < last_of(&trial->sites).start + trial->length) ||
           (trial->host != NO_HOST && start + trial->length >= trial->host && start <= trial->host + trial->length);
}

/* `added` instructions will run each time that the site does. */
static void offer_site(struct scales *s, struct site site, u32 size, u32 added)
{
    float heat = s->text->positions[site.start].heat;
    float benefit = (float)s->trial.size - (float)size - heat * (float)added;
    if (s->trial.kind == BODY_PROLOGUE)
        benefit += (float)saved_rows_size(s, s->trial.length);
    if (benefit > 0) {
        push(&s->trial.sites, site);
        s->trial.benefit += benefit;
    }
}

static void offer_jump(struct scales *s, u32 start, u32 added)
{
    bool is_free = s->text->positions[start].flags & IS_BYPASSABLE;
    offer_site(s, (struct site){ start, SITE_JUMP }, is_free ? 0 : s->round->jump_size, is_free ? 0 : added);
}

static void end_trial(struct scales *s)
{
    struct choice *trial = &s->trial;
    if (trial->host == NO_HOST)
        trial->benefit -= (float)body_size(s, trial->length, trial->kind);
    if (trial->benefit > s->best.benefit && trial->sites.count > (trial->host == NO_HOST)) {
        struct choice loser = s->best;
        s->best = *trial;
        *trial = loser;
    }
}

/* Whether an exception from any of it would simply go on to the caller, and its rows are `row`, unless that is 0. */
static bool is_plain_code(const struct scales *s, u32 start, u32 length, u32 row, bool is_host)
{
    const struct program *prog = s->round->prog;
    const struct position *site = &s->text->positions[start];
    if (free_length(s->text, start, length) < length)
        return false;
    for (u32 i = 0; i < length; i++) {
        if (!is_host && ((site[i].flags & IS_HOST) || is_foreign_label(s, site, i)))
            return false;
        if ((row && site[i].row != row) ||
            ((site[i].flags & HAS_HANDLING) && !passes_through(prog, site[i].insn->region)))
            return false;
    }
    return true;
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
    s->trial.host = ignores_depth(s, length) ? find_called_host(s, length, kind) : NO_HOST;
    u32 call_size = site_size(s, length);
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
            offer_site(s, site, call_size + (saves ? link_size + PARKED_ROWS_SIZE : 0), added + 2 * saves);
        } else if (kind == BODY_THUNK && (at[length - 1].flags & IS_JUMP) && !s->prefixes[length].hops_to_end &&
                   ignores_depth(s, length) && is_plain_code(s, site.start, length, round->entry_row, false)) {
            offer_jump(s, site.start, added);
        }
    }
    end_trial(s);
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

/* Shorter prefixes than `shortest` are the parent node's business. */
static void weigh_called_bodies(struct scales *s, u32 shortest)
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

static int compare_tails(const void *a, const void *b)
{
    const struct occurrence *x = a, *y = b;
    return x->rows != y->rows ? COMPARE(x->rows, y->rows) : COMPARE(x->start, y->start);
}

static bool have_same_rows(const struct scales *s, u32 a, u32 b)
{
    const struct position *positions = s->text->positions;
    for (u32 i = 0; i < s->depth; i++)
        if (positions[a + i].row != positions[b + i].row)
            return false;
    return true;
}

/* One occurrence stays where it is, and the others jump to it. Best is one that could not have gone anyway. */
static void weigh_tail_group(struct scales *s, const struct occurrence *first, const struct occurrence *end)
{
    const struct occurrence *host = first;
    float best = -2;
    for (const struct occurrence *o = first; o < end; o++) {
        const struct position *at = &s->text->positions[o->start];
        float merit = !o->length ? INFINITY : at->flags & IS_BYPASSABLE ? -1 : at->heat;
        if (merit > best) {
            best = merit;
            host = o;
        }
    }
    begin_trial(s, s->depth, BODY_TAIL);
    s->trial.host = host->start;
    for (const struct occurrence *o = first; o < end; o++)
        if (o != host && o->length && have_same_rows(s, o->start, host->start))
            offer_jump(s, o->start, 1);
    end_trial(s);
}

/* A body that is jumped to runs in its sites' frames, so they must agree on every unwind row. */
static void weigh_tails(struct scales *s)
{
    const struct prefix *p = &s->prefixes[s->depth];
    const struct form *last = letter_form(s->text, s->model + s->depth - 1);
    bool may_be_jump = letter_at(s->text, s->model + s->depth - 1)->form == s->round->call;
    if (!(may_be_jump || is_terminator(last)) || !p->is_closed || p->hops_to_end ||
        (p->calls > may_be_jump && !s->round->run->smallest))
        return;
    s->occurrences.count = 0;
    for_each(start, &s->starts) {
        const struct position *site = &s->text->positions[*start];
        if ((may_be_jump && !(site[s->depth - 1].flags & IS_JUMP)) || !is_plain_code(s, *start, s->depth, 0, true))
            continue;

        /* A leaf's use of the red zone must stay where find_red_zone() sees it. */
        if (p->names_stack && test_bit(s->round->red_zone, site->block))
            continue;
        struct occurrence tail = { *start, .length = is_plain_code(s, *start, s->depth, 0, false) ? s->depth : 0 };
        for (u32 i = 0; i < s->depth; i++)
            tail.rows = tail.rows * 1000003 + site[i].row;
        push(&s->occurrences, tail);
    }
    sort(&s->occurrences, compare_tails);
    const struct occurrence *stop = s->occurrences.at + s->occurrences.count;
    for (const struct occurrence *first = s->occurrences.at, *end = first; first < stop; first = end) {
        while (end < stop && end->rows == first->rows)
            end++;
        if (end - first > 1)
            weigh_tail_group(s, first, end);
    }
}

/* Periodic code repeats at every offset. Weighing them all would take its length times the repeat's. */
static void drop_overlaps(u32_vec *starts, u32 length)
{
    enum { LONG = 16 };
    u32 kept = 0;
    for_each(start, starts)
        if (!kept || length < LONG || *start >= starts->at[kept - 1] + length)
            starts->at[kept++] = *start;
    starts->count = kept;
}

const struct choice *weigh_repeat(struct scales *s, const struct suffix_node *node)
{
    const struct text *text = s->text;
    s->best.benefit = 0;
    s->starts.count = 0;
    for (const u32 *leaf = text->leaves + node->first_leaf; leaf < text->leaves + node->first_leaf + node->leaf_count;
         leaf++)
        if (free_length(text, *leaf, node->parent_depth + 1) > node->parent_depth)
            push(&s->starts, *leaf);
    if (s->starts.count < 2)
        return nullptr;
    sort_numbers(&s->starts);
    drop_overlaps(&s->starts, node->parent_depth + 1);
    s->depth = MIN(node->depth, LONGEST_REPEAT);

    for (u32 i = 0; i < MIN(s->starts.count, AHEAD); i++)
        prefetch_occurrence(s, s->starts.at[i]);
    s->model = s->starts.at[0];
    measure_prefixes(s);
    if (s->callable > node->parent_depth)
        weigh_called_bodies(s, node->parent_depth + 1);
    weigh_tails(s);
    return s->best.benefit > 0 ? &s->best : nullptr;
}
