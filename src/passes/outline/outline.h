/* What the files of the outliner share. outline.c tells the whole story. */
#pragma once

#include "analysis/liveness.h"
#include "arch.h"
#include "passes/pass.h"
#include "support/suffix_tree.h"

enum {
    LONGEST_REPEAT = 255,
    LONGEST_HOP = 64, /* A jump over at most this many instructions matches others by its distance. */
    MANY_REFERENCES = UINT8_MAX,
};

/* A letter of the text: what equal instructions have in common. A call and a jump to one place are one letter. */
struct letter {
    u32 form;
    target target;
    i32 hop; /* If not 0, the instruction jumps to the one that is this far away, and has no target. */
};

enum position_flag {
    LINK_IS_DEAD = 1 << 0,
    IS_FRAMELESS = 1 << 1,
    IS_SHIFTABLE = 1 << 2,  /* A call that would work from a frame of our own. */
    IS_JUMP = 1 << 3,       /* Although its letter, unless it is a hop, is a call. */
    IS_BYPASSABLE = 1 << 4, /* Only branches lead here, and they could as well go straight to a body. */
    HAS_HANDLING = 1 << 5,  /* It may throw, and its function has a personality. */
    IS_HOST = 1 << 6,       /* Serves as a body, so it must stay. */
    IN_RED_ZONE = 1 << 7,   /* The stack may not be pushed here. */
    NEEDS_SCRATCH = 1 << 8, /* The arch's link_scratch is live before or after. */
};

/* Where a letter of the text came from. */
struct position {
    struct insn *insn;
    u32 block;
    u32 row; /* This and the heat are copies, to spare cache misses. */
    float heat;
    u16 flags;     /* enum position_flag */
    u8 spare;      /* A dead temporary, or NO_REG. */
    u8 references; /* How many things other than the instruction before lead here. */
};

/* What holds for the whole program in one round. */
struct round {
    struct pass_run *run;
    struct program *prog;
    struct liveness *liveness;
    struct stack_arguments *stack_arguments; /* Null unless a body may have a frame. */
    u64 *is_pinned_label, *has_feeder;       /* By block. A feeder is a function that could fall into it. */
    u64 *red_zone;
    u8 *references;
    struct speller *speller;
    vec(struct text) texts;
    regset link_writes;                               /* What a body's frame saves and restores. */
    u32 call, jump, ret, entry_row;                   /* Forms, and a row. */
    u32 call_size, jump_size, return_size, link_size; /* The last is for saving the link register and restoring it. */
    u32 park_size, pushed_insns;
    unsigned push_place; /* Where a site pushes the link register. */
    u32 first_fresh; /* If not 0, blocks from this id on are new, and only code near them or their sites is searched. */
    float saved;
};

/* A block, and where its letters are. */
struct passage {
    struct block *block;
    u32 spelled; /* Its first, before lone letters were dropped. */
    u32 end;     /* The position after its last. */
    bool is_entered_by_long_branches;
};

/* A node of the suffix tree, cut to what a body could hold. */
struct repeat {
    u32 first_leaf, leaf_count;
    u8 length;
    u8 shortest; /* A shorter prefix occurs more often, and is another repeat's business. */
    u8 callable; /* How many of its letters could be in a body that is called. */
};

typedef vec(struct repeat) repeat_vec;

enum { RANK_COUNT = 256 };

/* The code of one zone: functions of one section, all within reach of each other. */
struct text {
    struct round *round;
    struct function *first, *last, *newest; /* New bodies go after `newest`. */
    vec(struct letter) letters;
    u32_vec symbols; /* By position: an index in `letters`, or UNIQUE_SYMBOL. */
    vec(struct passage) passages;
    u64 *has_position; /* By what was spelled. */

    u32 *leaves;       /* Of the suffix tree. */
    repeat_vec *ranks; /* The repeats that wait for their turn. Null if there are none. */

    struct position *positions; /* Undefined where there is no letter. */
    u64 *taken;                 /* By position: outlined already, or no letter. */
};

/* How a body is entered and left. */
enum body_kind {
    BODY_PLAIN,    /* Called, and returns. */
    BODY_THUNK,    /* Called, and ends in a jump that was a call. */
    BODY_FRAMED,   /* Called, and saves the link register because it makes calls. */
    BODY_PROLOGUE, /* Called, and takes its return address off the stack to make its caller's frame. */
    BODY_TAIL,     /* Jumped to, and ends as its sites did. */
};

enum site_kind { SITE_CALL, SITE_PARKED, SITE_PUSHED, SITE_JUMP };

struct site {
    u32 start;
    enum site_kind kind;
};

enum { NO_HOST = UINT32_MAX };

/* One way to outline a repeat. */
struct choice {
    u32 length, size;
    enum body_kind kind;
    vec(struct site) sites;
    bool keeps_last_call; /* In a framed body, and does not make it a jump. */
    struct thunk_forms thunk;
    u32 host; /* An occurrence that is already as good as a body. */
    float benefit;
};

static inline const struct letter *letter_at(const struct text *text, u32 position)
{
    return &text->letters.at[text->symbols.at[position]];
}

static inline const struct form *letter_form(const struct text *text, u32 position)
{
    return &text->round->prog->forms.at[letter_at(text, position)->form];
}

static inline bool starts_prologue(const struct text *text, u32 position)
{
    return text->round->prog->arch->call_depth && letter_form(text, position)->step < 0;
}

static inline bool is_direct_jump(const struct program *prog, const struct insn *insn)
{
    return insn && gist_of(prog, insn).kind == INSN_JUMP && kind_of(insn->target) == TARGET_BLOCK;
}

/* stack.c */

/* How much lower the stack pointer is inside a body than at its sites. */
int stack_shift(const struct arch *arch, enum body_kind kind);

/* The form that does the same when the stack pointer is `shift` lower, or 0. */
u32 rebased_form(struct program *prog, u32 form, int shift);

/* Whether an instruction can be part of a shared prologue, and whether its row says how deep the frame is by now. */
bool fits_prologue(const struct arch *arch, const struct form *form);
bool has_depth(const struct program *prog, u32 row, i64 depth);
struct function *make_prologue(const struct text *text, const struct choice *choice);

/* text.c: fills in letters, symbols and passages. It may run beside other tasks. */
struct speller *new_speller(struct round *round);
void spell_text(struct speller *speller, struct text *text);
void free_speller(struct speller *speller);

/* positions.c */
void count_references(struct round *round);
void describe_positions(struct text *text);

/* repeats.c */
void find_repeats(struct text *text);

/* Going by the share of its bytes that a choice saves, not by their number, keeps short and common repeats from
 * breaking up long ones. A few bytes more for each occurrence hold the shortest back a little longer. */
static inline u32 rank_of(float benefit, u32 size, u32 occurrences)
{
    enum { HANDICAP = 4 };
    return (u32)MIN(RANK_COUNT * benefit / ((float)(size + HANDICAP) * (float)occurrences), RANK_COUNT - 1);
}

/* queue.c */
void outline_repeats(struct text *text);

/* weigh.c: the best way to outline the repeat at those of its occurrences that are still free. */
struct scales *new_scales(const struct text *text);
void free_scales(struct scales *scales);
const struct choice *weigh_repeat(struct scales *scales, const struct repeat *repeat);

/* rewrite.c */
void outline_choice(struct text *text, const struct choice *choice);
void close_gaps(const struct text *text);

/* schedule.c */
void schedule(struct pass_run *run, int rounds);

/* feed.c */
void find_feeders(struct round *round);
void place_feeders(struct pass_run *run);
