/* What the files that weigh a repeat share. weigh.c tells how. */
#pragma once

#include "ir/unwind.h"
#include "passes/outline/outline.h"
#include "support/bitset.h"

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

/* Bytes that a letter takes more in a body, since it reaches its site's frame from there. */
struct growth {
    u8 plain, framed;
    bool is_known;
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
    struct growth *growths; /* By symbol. */
    struct choice best, trial;
};

static inline void prefetch_occurrence(const struct scales *s, u32 start)
{
    __builtin_prefetch(&s->text->positions[start]);
    __builtin_prefetch(&s->text->positions[start + s->depth / 2]);
    __builtin_prefetch(&s->text->positions[start + s->depth]);
}

static inline u32 free_length(const struct text *text, u32 start, u32 most)
{
    return next_bit(text->taken, start, start + most) - start;
}

static inline bool is_foreign_label(const struct scales *s, const struct position *site, u32 i)
{
    return i && site[i].references != s->prefixes[i].references;
}

/* prefixes.c */
void measure_prefixes(struct scales *s, u32 callable);

/* trials.c: a trial gathers the sites that pay, and replaces the best choice so far if it beats that. */
void begin_trial(struct scales *s, u32 length, enum body_kind kind);
void offer_site(struct scales *s, struct site site, float saved, u32 added);
void offer_jump(struct scales *s, u32 start, u32 added);
void end_trial(struct scales *s, u32 body_size);
bool is_plain_code(const struct scales *s, u32 start, u32 length, u32 row, bool is_host);

/* calls.c and tails.c */
void weigh_called_bodies(struct scales *s, u32 shortest);
void weigh_tails(struct scales *s);
