/* Describes AArch64 instructions from the mask tables in insns-*.def.
 *
 * A row matches a word if `word & mask == value`, and the first match wins. Then come the operands that the
 * instruction writes, those that it reads, and its flags. Rows leave out the unallocated encodings near them, because
 * later versions of the architecture give those other meanings. */
#include "aarch64/decode.h"

/* Operands are named by their field: D is bits 4..0, N 9..5, A 14..10 and M 20..16. */
enum operand {
    XD = 1 << 0, /* A general register, where 31 is zero. */
    XN = 1 << 1,
    XA = 1 << 2,
    XM = 1 << 3,
    SPD = 1 << 4, /* A general register, where 31 is sp. */
    SPN = 1 << 5,
    SPM = 1 << 6,
    XD_PAIR = 1 << 7,
    XM_PAIR = 1 << 8,
    VD = 1 << 9,
    VN = 1 << 10,
    VA = 1 << 11,
    VM = 1 << 12,
    VM_LOW = 1 << 13, /* v0 to v15: the field's top bit chooses the lane. */
    VE = 1 << 14,     /* The vector that holds an element: VM_LOW for halfwords, else VM. */
    VD2 = 1 << 15,    /* Lists of registers, which wrap around from v31 to v0. */
    VD3 = 1 << 16,
    VD4 = 1 << 17,
    VN2 = 1 << 18,
    VN3 = 1 << 19,
    VN4 = 1 << 20,
    NZCV = 1 << 21,
    ARGUMENTS = 1 << 22,
    X16 = 1 << 23,
    X17 = 1 << 24,
    LR = 1 << 25,
    SP = 1 << 26,
    ALL_BUT_LR = 1 << 27,
    EVERYTHING = 1 << 28,
};

/* Short names for the flags column. */
enum {
    ADDS = FORM_ADDS,
    CONDITIONAL = FORM_CONDITIONAL,
    EFFECT = FORM_EFFECT,
    LOADS = FORM_LOADS,
    PINNED = FORM_PINNED,
    STORES = FORM_STORES,
    ATOMIC = FORM_LOADS | FORM_STORES | FORM_EFFECT,
    RESERVES = FORM_RESERVES | FORM_EFFECT,
    RELEASES = FORM_RELEASES | FORM_EFFECT,
    SIGNS = FORM_SIGNS_RETURN | FORM_PINNED,
    SYSCALL = FORM_SYSCALL | FORM_PINNED | ATOMIC,
    ANYTHING = FORM_UNKNOWN | FORM_PINNED | ATOMIC,
};

/* The values of size (bits 23..22) and Q (bit 30) that a SIMD row allows: one bit for each `size * 2 + Q`. */
enum shape {
    B = 0x03,
    H = 0x0c,
    S = 0x30,
    D = 0xc0,
    H4 = 0x04,
    H8 = 0x08,
    S4 = 0x20,
    D2 = 0x80,
    HS = H | S,
    BHS = B | H | S,
    BHSD = B | H | S | D2,
    ANY = B | H | S | D,
    SD = B | H8 | S | D2, /* Bit 22 alone asks for doublewords, which need a whole vector. */
    SINGLE = B,           /* Scalar floating point has its type in the same bits. */
    DOUBLE = H,
    HALF = D,
    FTYPE = SINGLE | DOUBLE | HALF,
};

enum addressing {
    NO_ADDRESS,
    BASE,        /* [xn] */
    SCALED,      /* [xn, #imm12 * width] */
    UNSCALED,    /* [xn, #imm9] */
    PRE_INDEX,   /* [xn, #imm9]! */
    POST_INDEX,  /* [xn], #imm9 */
    REGISTER,    /* [xn, xm] */
    PAIR_OFFSET, /* [xn, #imm7 * width / 2] */
    PAIR_PRE_INDEX,
    PAIR_POST_INDEX,
    STRUCTURE, /* [xn], then perhaps a step of the width or of xm */
    LITERAL,
    SIGNED_BASE,
    CACHE_LINE, /* The block around xd. */
};

/* A width of 1, 2, 4 or 8, by the top two bits of the word. */
enum { SIZED = 0xff };

struct encoding {
    u32 mask, value;
    u32 writes, reads; /* enum operand */
    u16 flags;
    u8 kind, shapes, addressing, width;
};

#define INSN(mask, value, writes, reads, flags) FLOW(mask, value, INSN_PLAIN, writes, reads, flags)
#define UNKNOWN(mask, value) FLOW(mask, value, INSN_PLAIN, EVERYTHING, EVERYTHING, ANYTHING)
#define INVALID(mask, value) FLOW(mask, value, INSN_INVALID, EVERYTHING, EVERYTHING, ANYTHING)
#define FLOW(mask, value, kind, writes, reads, flags) { mask, value, writes, reads, flags, kind, ANY, NO_ADDRESS, 0 },
#define SIMD(mask, value, shapes, writes, reads, flags) \
    { mask, value, writes, reads, flags, INSN_PLAIN, shapes, NO_ADDRESS, 0 },
#define MEMORY(mask, value, addressing, width, writes, reads, flags) \
    { mask, value, writes, reads, flags, INSN_PLAIN, ANY, addressing, width },

/* Each table ends in a row that matches every word. */
static const struct encoding integer_rows[] = {
#include "aarch64/insns-integer.def"
    UNKNOWN(0, 0)
};

static const struct encoding memory_rows[] = {
#include "aarch64/insns-memory.def"
    UNKNOWN(0, 0)
};

static const struct encoding control_rows[] = {
#include "aarch64/insns-control.def"
    UNKNOWN(0, 0)
};

static const struct encoding vector_rows[] = {
#include "aarch64/insns-float.def"
#include "aarch64/insns-simd.def"
    UNKNOWN(0, 0)
};

/* By bits 28..25. SVE and SME, at 2 and 0, match nothing in their table. */
static const struct encoding *const tables[16] = {
    control_rows, control_rows, control_rows, control_rows, memory_rows, integer_rows, memory_rows, vector_rows,
    integer_rows, integer_rows, control_rows, control_rows, memory_rows, integer_rows, memory_rows, vector_rows,
};

static const struct encoding *find_row(u32 word)
{
    unsigned shape = 1U << (bits(word, 23, 22) * 2 + bits(word, 30, 30));
    const struct encoding *row = tables[bits(word, 28, 25)];
    while ((word & row->mask) != row->value || !(row->shapes & shape))
        row++;
    return row;
}

static regset general(unsigned number)
{
    return reg_bit(number == 31 ? NO_REG : number);
}

static regset vectors(unsigned first, unsigned count)
{
    regset set = NO_REGS;
    for (unsigned i = 0; i < count; i++)
        set |= reg_bit(A64_V0 + (first + i) % 32);
    return set;
}

static regset operand_regs(u32 word, enum operand operand)
{
    unsigned d = bits(word, 4, 0);
    unsigned n = bits(word, 9, 5);
    unsigned a = bits(word, 14, 10);
    unsigned m = bits(word, 20, 16);

    /* clang-format off */
    switch (operand) {
    case XD:         return general(d);
    case XN:         return general(n);
    case XA:         return general(a);
    case XM:         return general(m);
    case SPD:        return reg_bit(d);
    case SPN:        return reg_bit(n);
    case SPM:        return reg_bit(m);
    case XD_PAIR:    return general(d) | general(d + 1);
    case XM_PAIR:    return general(m) | general(m + 1);
    case VD:         return vectors(d, 1);
    case VN:         return vectors(n, 1);
    case VA:         return vectors(a, 1);
    case VM:         return vectors(m, 1);
    case VM_LOW:     return vectors(m % 16, 1);
    case VE:         return vectors(bits(word, 23, 23) ? m : m % 16, 1);
    case VD2:        return vectors(d, 2);
    case VD3:        return vectors(d, 3);
    case VD4:        return vectors(d, 4);
    case VN2:        return vectors(n, 2);
    case VN3:        return vectors(n, 3);
    case VN4:        return vectors(n, 4);
    case NZCV:       return reg_bit(A64_FLAGS);
    case ARGUMENTS:  return (regset){ 0xff };
    case X16:        return reg_bit(16);
    case X17:        return reg_bit(17);
    case LR:         return reg_bit(A64_LR);
    case SP:         return reg_bit(A64_SP);
    case ALL_BUT_LR: return ~reg_bit(A64_LR);
    case EVERYTHING: break;
    }
    /* clang-format on */
    return ALL_REGS;
}

static regset regs_of(u32 word, u32 operands)
{
    regset set = NO_REGS;
    for (; operands; operands &= operands - 1)
        set |= operand_regs(word, operands & -operands);
    return set;
}

/* The bytes that ld1 to st4 move for each register of their list. */
static unsigned structure_width(u32 word)
{
    if (!bits(word, 24, 24))
        return 8U << bits(word, 30, 30);
    unsigned scale = bits(word, 15, 14);
    if (scale == 3)
        return 1U << bits(word, 11, 10);
    return 1U << (scale == 2 ? 2 + bits(word, 10, 10) : scale);
}

static void step_base(struct form *form, i32 step)
{
    form->step = step;
    form->writes |= reg_bit(form->base);
}

static void describe_structure(struct form *form, u32 word)
{
    unsigned index = bits(word, 20, 16);
    form->width *= structure_width(word);
    if (!bits(word, 23, 23))
        return;
    step_base(form, index == 31 ? form->width : 0);
    if (index != 31) {
        form->reads |= reg_bit(index);
        form->flags |= FORM_INDEXED;
    }
}

static void describe_access(struct form *form, u32 word, const struct encoding *row)
{
    form->base = bits(word, 9, 5);
    form->width = row->width == SIZED ? 1 << bits(word, 31, 30) : row->width;
    i32 imm9 = (i32)sign_extend(bits(word, 20, 12), 9);
    i32 imm7 = (i32)sign_extend(bits(word, 21, 15), 7) * (form->width / 2);

    switch ((enum addressing)row->addressing) {
    case NO_ADDRESS:
    case BASE:
        break;
    case SCALED:
        form->offset = (i32)bits(word, 21, 10) * form->width;
        break;
    case UNSCALED:
        form->offset = imm9;
        break;
    case PRE_INDEX:
        form->offset = imm9;
        [[fallthrough]];
    case POST_INDEX:
        step_base(form, imm9);
        break;
    case PAIR_OFFSET:
        form->offset = imm7;
        break;
    case PAIR_PRE_INDEX:
        form->offset = imm7;
        [[fallthrough]];
    case PAIR_POST_INDEX:
        step_base(form, imm7);
        break;
    case STRUCTURE:
        describe_structure(form, word);
        break;
    case REGISTER:
        form->reads |= operand_regs(word, XM);
        form->flags |= FORM_INDEXED;
        break;
    case LITERAL:
        form->base = NO_REG;
        form->flags |= FORM_INDEXED;
        break;
    case CACHE_LINE:
        form->base = first_reg(operand_regs(word, XD));
        [[fallthrough]];
    case SIGNED_BASE:
        form->flags |= FORM_INDEXED;
        break;
    }
    form->reads |= reg_bit(form->base);
    if (form->field)
        form->flags |= FORM_INDEXED;
}

/* For `mov xd, xm`, and for `add` and `sub` with an immediate. */
static void describe_sum(struct form *form, u32 word, const struct encoding *row)
{
    if (form->field || form->dest == NO_REG || !any_reg(form->reads)) {
        form->flags &= ~FORM_ADDS;
        return;
    }
    form->base = first_reg(form->reads);
    if (row->reads == SPN) {
        i32 amount = (i32)bits(word, 21, 10) << (bits(word, 22, 22) * 12);
        form->offset = bits(word, 30, 30) ? -amount : amount;
    }
}

/* The architecture does not say what happens when a load or store changes one register twice, or stores its own base
 * while it steps it. */
static bool is_unpredictable(u32 word, const struct encoding *row)
{
    bool steps = row->addressing == PRE_INDEX || row->addressing == POST_INDEX || row->addressing == PAIR_PRE_INDEX ||
                 row->addressing == PAIR_POST_INDEX;
    if (steps && has_reg(regs_of(word, row->reads | row->writes), bits(word, 9, 5)))
        return true;
    return (row->writes & (XA | VA)) && bits(word, 4, 0) == bits(word, 14, 10);
}

void aarch64_describe(struct form *form)
{
    static const struct encoding unknown[] = { UNKNOWN(0, 0) };
    u32 word = load_uint(form->bytes, 4, false);
    const struct encoding *row = find_row(word);
    if (is_unpredictable(word, row))
        row = unknown;

    form->kind = row->kind;
    form->flags = row->flags;
    form->reads = regs_of(word, row->reads);
    form->writes = regs_of(word, row->writes);

    u32 results = row->writes & ~NZCV;
    if (results == XD || results == SPD || results == XM)
        form->dest = first_reg(operand_regs(word, results));

    if (row->addressing != NO_ADDRESS)
        describe_access(form, word, row);
    else if (row->flags & FORM_ADDS)
        describe_sum(form, word, row);
    else if (row->kind == INSN_RETURN || row->kind == INSN_JUMP_INDIRECT || row->kind == INSN_CALL_INDIRECT)
        form->base = first_reg(regs_of(word, row->reads & (XN | LR)));
}

struct operands aarch64_operands(const struct form *form, u8 positions[MAX_OPERANDS])
{
    static const struct {
        u32 kinds;
        u8 position;
    } fields[MAX_OPERANDS] = {
        { XD | SPD | VD, 0 },
        { XN | SPN | VN, 5 },
        { XM | SPM | VM, 16 },
        { XA | VA, 10 },
    };
    u32 word = load_uint(form->bytes, 4, false);
    const struct encoding *row = find_row(word);
    if (form->flags & FORM_UNKNOWN)
        return (struct operands){ .fixed = ALL_REGS };

    u32 reads = row->reads, writes = row->writes;
    if (row->addressing != NO_ADDRESS && row->addressing != LITERAL && row->addressing != CACHE_LINE) {
        bool steps_by_register = row->addressing == STRUCTURE && bits(word, 23, 23);
        reads |= SPN | (row->addressing == REGISTER || steps_by_register ? XM : 0);
        writes |= form->step || steps_by_register ? SPN : 0;
    }

    struct operands operands = {};
    u32 others = reads | writes;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        u32 kinds = fields[i].kinds;
        unsigned reg = first_reg(regs_of(word, others & kinds));
        others &= ~kinds;
        if (reg == NO_REG)
            continue;
        positions[operands.count] = fields[i].position;
        operands.at[operands.count++] = (struct reg_operand){ reg, reads & kinds, writes & kinds };
    }
    operands.fixed = regs_of(word, others);
    return operands;
}
