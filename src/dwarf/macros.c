/* .debug_macro holds no addresses, but its headers name line tables, which move. */
#include "dwarf/rewriter.h"

enum { MACRO_WIDE = 1, MACRO_HAS_LINES = 2, MACRO_HAS_OPCODES = 4 };

static void skip_macros(struct reader *in, u8 offset_size)
{
    /* Operands: u is a LEB128 number, s a string and o an offset. */
    static const char *const operands[] = {
        [DW_MACRO_define] = "us",    [DW_MACRO_undef] = "us",       [DW_MACRO_start_file] = "uu",
        [DW_MACRO_end_file] = "",    [DW_MACRO_define_strp] = "uo", [DW_MACRO_undef_strp] = "uo",
        [DW_MACRO_import] = "o",     [DW_MACRO_define_sup] = "uo",  [DW_MACRO_undef_sup] = "uo",
        [DW_MACRO_import_sup] = "o", [DW_MACRO_define_strx] = "uu", [DW_MACRO_undef_strx] = "uu",
    };
    for (u8 opcode; (opcode = read_uint(in, 1));) {
        if (opcode >= COUNT_OF(operands))
            bad_dwarf("a macro is of an unknown kind");
        for (const char *letter = operands[opcode]; *letter; letter++) {
            if (*letter == 'u')
                read_uleb(in);
            else
                skip_bytes(in, *letter == 'o' ? offset_size : strnlen((const char *)in->at, in->end - in->at) + 1);
        }
    }
}

void rewrite_macros(struct rewriter *r)
{
    struct part *part = &r->parts[DEBUG_MACRO];
    struct reader in = part->in;
    copy_input(r, part, part, in.at, in.end - in.at);
    while (in.at < in.end) {
        skip_bytes(&in, 2); /* The version. */
        u8 flags = read_uint(&in, 1), offset_size = flags & MACRO_WIDE ? 8 : 4;
        u32 at = in.at - part->in.at;
        u64 lines = flags & MACRO_HAS_LINES ? read_uint(&in, offset_size) : 0;
        if (in.failed || (flags & MACRO_HAS_OPCODES))
            bad_dwarf("a table of macros has an unknown header");
        if (flags & MACRO_HAS_LINES)
            patch_uint(part, at, offset_size, rewrite_line_table(r, lines));
        skip_macros(&in, offset_size);
    }
}
