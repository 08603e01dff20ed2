/* A field is a way of storing an address, or part of one, in an instruction or a word of data. */
#pragma once

#include "elf/word.h"

/* What is subtracted from the address before it is stored. */
enum field_origin : u8 {
    FROM_ZERO,
    FROM_PC,
    FROM_NEXT_PC,
    FROM_PC_PAGE,
    FROM_ANCHOR, /* The program's base register: its GOT or TOC pointer. */
    FROM_ANCHOR_PAGE,
};

/* The parts of one address add up to it. */
enum field_part : u8 { PART_WHOLE, PART_LOW, PART_HIGH, PART_HIGHER, PART_HIGHEST, PART_COUNT };

struct field {
    enum field_origin origin;
    enum field_part part;
    u8 reach;      /* Holds any distance of less than 2^reach bytes. */
    bool is_slice; /* Its parts are 16-bit slices of the address, and never join with a page and an offset. */
};

/* One instruction or word, and where it is. */
struct spot {
    u8 *bytes;
    size_t size;
    u64 address;
    u64 anchor;
    bool big_endian;
};

struct arch;

const struct field *field_of(const struct arch *arch, unsigned field);

/* The address that the field holds, or its share of it. */
u64 read_address(const struct arch *arch, unsigned field, const struct spot *spot);

/* Returns false, and writes nothing, if the address does not fit. */
bool write_address(const struct arch *arch, unsigned field, const struct spot *spot, u64 address);

bool holds_address(const struct arch *arch, unsigned field, const struct spot *spot, u64 address);
