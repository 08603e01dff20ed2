#include "support/bytes.h"

const u8 *skip_bytes(struct reader *in, u64 size)
{
    const u8 *start = in->at;
    in->failed |= size > (u64)(in->end - start);
    in->at = in->failed ? in->end : start + size;
    return start;
}

u64 read_uint(struct reader *in, size_t size)
{
    const u8 *start = skip_bytes(in, size);
    return in->failed ? 0 : load_uint(start, size, in->big_endian);
}

static u64 read_leb(struct reader *in, int *width)
{
    u64 value = 0;
    for (*width = 0;;) {
        u64 byte = read_uint(in, 1);
        if (*width < 64)
            value |= (byte & 0x7f) << *width;
        *width = MIN(*width + 7, 64);
        if (!(byte & 0x80))
            return value;
    }
}

u64 read_uleb(struct reader *in)
{
    int width;
    return read_leb(in, &width);
}

i64 read_sleb(struct reader *in)
{
    int width;
    u64 value = read_leb(in, &width);
    return sign_extend(value, width);
}

void write_bytes(struct buffer *out, const void *bytes, size_t size)
{
    if (!size)
        return;
    reserve(out, out->count + size);
    memcpy(out->at + out->count, bytes, size);
    out->count += size;
}

void write_uint(struct buffer *out, size_t size, u64 value)
{
    reserve(out, out->count + size);
    store_uint(out->at + out->count, size, out->big_endian, value);
    out->count += size;
}

void write_uleb(struct buffer *out, u64 value)
{
    for (; !fits_unsigned(value, 7); value >>= 7)
        push(out, value | 0x80);
    push(out, value);
}

void write_sleb(struct buffer *out, i64 value)
{
    for (; !fits_signed(value, 7); value >>= 7)
        push(out, value | 0x80);
    push(out, value & 0x7f);
}

u32 write_string(struct buffer *out, const char *string)
{
    u32 offset = out->count;
    write_bytes(out, string, strlen(string) + 1);
    return offset;
}
