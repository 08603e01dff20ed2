/* The walk through a unit's entries. */
#pragma once

#include "dwarf/rewriter.h"

/* What an entry's children inherit. */
struct scope {
    u32 first_input, end_input;   /* Its code in the input, */
    u32 first_output, end_output; /* and in the output. For a call site, the last byte of the call. */
    regset frame_base;            /* The registers that this needs. */
    bool is_gone;                 /* It had code, and has none now. */
};

struct walker {
    struct rewriter *r;
    vec(struct scope) scopes;
    range_vec inputs, outputs; /* Of all the open scopes. */

    /* The entry at hand. */
    int tag;
    vec(Dwarf_Attribute) attributes;
    struct scope scope;
    range_vec code; /* In the output; the range with its entry point first. */
    bool has_code;
};

/* attributes.c */

/* A reader from the value on; and one for just its bytes, without the length of a block. */
struct reader read_value(const struct rewriter *r, const Dwarf_Attribute *attribute);
struct reader contents_of(const struct rewriter *r, const Dwarf_Attribute *attribute);
u64 constant_of(Dwarf_Attribute *attribute);
bool is_address(unsigned form);
u64 address_in(struct rewriter *r, const Dwarf_Attribute *attribute);

void copy_attribute(struct rewriter *r, Dwarf_Attribute *attribute);
void rewrite_reference(struct rewriter *r, Dwarf_Attribute *attribute);
void write_address_attribute(struct rewriter *r, unsigned name, Dwarf_Attribute *old, u64 address);

/* Leaves out an address that is gone. */
void replace_address(struct rewriter *r, Dwarf_Attribute *attribute, u64 address);

/* locations.c */

void rewrite_location_list(struct walker *w, Dwarf_Attribute *attribute);
void rewrite_expression(struct walker *w, Dwarf_Attribute *attribute);
