/* Reading and writing the integers that binary tables are made of. */
#pragma once

#include "support/vec.h"

/* Reading past the end sets `failed` and gives zeroes, so a parser need only check once. */
struct reader {
    const u8 *at, *end;
    bool big_endian, failed;
};

u64 read_uint(struct reader *in, size_t size);
u64 read_uleb(struct reader *in);
i64 read_sleb(struct reader *in);

/* Returns where the skipped bytes begin. */
const u8 *skip_bytes(struct reader *in, u64 size);

struct buffer {
    u8 *at;
    u32 count, capacity;
    bool big_endian;
};

void write_bytes(struct buffer *out, const void *bytes, size_t size);
void write_uint(struct buffer *out, size_t size, u64 value);
void write_uleb(struct buffer *out, u64 value);
void write_sleb(struct buffer *out, i64 value);

/* Returns the offset of the string, which is written with its terminator. */
u32 write_string(struct buffer *out, const char *string);
