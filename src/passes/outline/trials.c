/* Adds up what one way of outlining a repeat would save. */
#include "passes/outline/scales.h"

void begin_trial(struct scales *s, u32 length, enum body_kind kind)
{
    s->trial.sites.count = 0;
    s->trial.length = length;
    s->trial.size = s->prefixes[length].size;
    s->trial.kind = kind;
    s->trial.keeps_last_call = s->keeps_last_call;
    s->trial.thunk = (struct thunk_forms){};
    s->trial.host = NO_HOST;
    s->trial.benefit = 0;
}

/* `added` instructions will run each time that the site does. */
void offer_site(struct scales *s, struct site site, float saved, u32 added)
{
    float heat = s->text->positions[site.start].heat;
    float benefit = saved - heat * (float)added;
    if (benefit > 0) {
        push(&s->trial.sites, site);
        s->trial.benefit += benefit;
    }
}

void offer_jump(struct scales *s, u32 start, u32 added)
{
    bool is_free = s->text->positions[start].flags & IS_BYPASSABLE;
    offer_site(s, (struct site){ start, SITE_JUMP }, (float)s->trial.size - (float)(is_free ? 0 : s->round->jump_size),
               is_free ? 0 : added);
}

void end_trial(struct scales *s, u32 body_size)
{
    struct choice *trial = &s->trial;
    trial->benefit -= (float)body_size;
    if (trial->benefit > s->best.benefit && trial->sites.count > (trial->host == NO_HOST)) {
        struct choice loser = s->best;
        s->best = *trial;
        *trial = loser;
    }
}

/* Whether an exception from any of it would simply go on to the caller, and its rows are `row`, unless that is 0. */
bool is_plain_code(const struct scales *s, u32 start, u32 length, u32 row, bool is_host)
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
