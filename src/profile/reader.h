/* What the readers of the three formats share. Each turns lines into records, and says whether they fit the program.
 *
 * A profile may cover several modules: a program, its libraries, the kernel. Files get copied and renamed, so ours is
 * known by its records and never by its path. */
#pragma once

#include "ir/ir.h"

/* What a count says of a block. */
enum evidence {
    EVIDENCE_ARRIVALS,   /* Control came to its start. */
    EVIDENCE_DEPARTURES, /* Control left by its last instruction. */
    EVIDENCE_SAMPLES,    /* It was caught running, which is likelier the longer it is. */
    EVIDENCE_KINDS,
};

struct count {
    u32 module, block; /* An index in `blocks`. */
    double values[EVIDENCE_KINDS];
};

struct module {
    u64 fits, misfits, first_misfit; /* Two numbers of records, and the number of a line. */
};

/* A symbol in code. */
struct code_symbol {
    const char *name;
    const char *file; /* The source of a local symbol; null for any other. */
    u64 address, origin, size;
};

typedef vec(struct code_symbol) code_symbol_vec;

struct profile {
    struct program *prog;
    const char *path;
    u64 line;
    vec(char *) words; /* Of that line. */

    vec(struct block *) blocks;             /* In order of origin. */
    u32_vec origins, blocks_before_stretch; /* To find one with few cache misses. */
    struct interner module_ids, count_ids;
    vec(struct module) modules; /* By id, from 1. */
    vec(struct count) counts;   /* The same. */
    u32 module;                 /* Of the record being read. */

    /* Each format's own. */
    const u8 *image;
    code_symbol_vec symbols;
    struct interner names, answer_ids;
    vec(const struct code_symbol *) answers; /* What was found for each name, from id 1. */
    bool has_samples, in_call_chain, awaits_frame;
};

/* Reading a line. Each returns false if it is not of that format. */
bool read_trace_line(struct profile *p);
bool read_fdata_line(struct profile *p);
bool read_perf_line(struct profile *p);

/* places.c */

void list_blocks(struct profile *p);
void list_symbols(struct profile *p, int (*compare)(const void *, const void *));

/* The index of the first symbol that `compare` does not put before `key`. */
u32 first_symbol_from(const struct profile *p, const struct code_symbol *key,
                      int (*compare)(const void *, const void *));

/* How many blocks start before an offset in the file. */
u32 blocks_before(const struct profile *p, u64 origin);

/* The last block that starts at or before an offset in the file, and the instruction that starts at it. Or null. */
const struct block *block_at_origin(const struct profile *p, u64 origin);
const struct insn *insn_starting_at(const struct profile *p, u64 origin);

/* Whether code can run from this far into a symbol, which may be null. In rigid code, any place will do. */
bool starts_insn(const struct profile *p, const struct code_symbol *symbol, u64 offset);

/* records.c */

bool parse_count(const char *word, int base, u64 *value);

/* The words from `first` up to `end` as one string, with single spaces. It takes the place of the first. */
char *join_words(struct profile *p, u32 first, u32 end);

void choose_module(struct profile *p, const char *name);

/* Notes whether a record fits the program, and returns that. */
bool judge_record(struct profile *p, bool fits);

/* Counts for the block that holds an offset in the file. */
void add_count(struct profile *p, u64 origin, enum evidence kind, u64 value);
