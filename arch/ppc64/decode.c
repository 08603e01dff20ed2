/* Describes Power instructions from the mask tables in insns-*.def.
 *
 * A row matches a word if `word & mask == value`, and the first match wins. Then come the operands that the
 * instruction writes, those that it reads, and its flags. The summary-overflow bit, which every comparison copies, is
 * no register here: whatever sets it is unknown. */
#include "ppc64/decode.h"

/* Operands are named by their field: T is bits 25..21, A 20..16, B 15..11 and C 10..6. Each of the first five kinds
 * has one bit for each field. */
enum { GENERAL = 0, FLOAT = 4, VECTOR = 8, VSX = 12, CONDITION = 16, OTHER = 20 };

/* clang-format off */
#define RT  BIT(GENERAL + 0)
#define RA  BIT(GENERAL + 1)
#define RB  BIT(GENERAL + 2)
#define RC  BIT(GENERAL + 3)
#define FT  BIT(FLOAT + 0)
#define FA  BIT(FLOAT + 1)
#define FB  BIT(FLOAT + 2)
#define FC  BIT(FLOAT + 3)
#define VT  BIT(VECTOR + 0)
#define VA  BIT(VECTOR + 1)
#define VB  BIT(VECTOR + 2)
#define VC  BIT(VECTOR + 3)
#define XT  BIT(VSX + 0)
#define XA  BIT(VSX + 1)
#define XB  BIT(VSX + 2)
#define XC  BIT(VSX + 3)
#define CRT BIT(CONDITION + 0)
#define CRA BIT(CONDITION + 1)
#define CRB BIT(CONDITION + 2)
#define CRC BIT(CONDITION + 3)

#define RA0        BIT(OTHER + 0)  /* RA, where 0 is zero. */
#define RT_PAIR    BIT(OTHER + 1)
#define XT_PAIR    BIT(OTHER + 2)
#define CR0        BIT(OTHER + 3)
#define CR6        BIT(OTHER + 4)
#define DOT        BIT(OTHER + 5)  /* cr0, if the lowest bit is set. */
#define DOT1       BIT(OTHER + 6)  /* cr1, likewise. */
#define CR_MASK    BIT(OTHER + 7)  /* The fields that bits 19..12 choose. */
#define ALL_CRS    BIT(OTHER + 8)
#define LR         BIT(OTHER + 9)
#define CTR        BIT(OTHER + 10)
#define CA         BIT(OTHER + 11)
#define BO         BIT(OTHER + 12) /* What a branch tests. */
#define VOLATILE   BIT(OTHER + 13) /* What the kernel may change. */
#define ALL_BUT_LR BIT(OTHER + 14)
#define EVERYTHING BIT(OTHER + 15)
/* clang-format on */
#define BIT(n) ((u64)1 << (n))

/* Short names for the flags column. */
enum {
    ADDS = FORM_ADDS,
    EFFECT = FORM_EFFECT,
    LOADS = FORM_LOADS,
    PINNED = FORM_PINNED,
    STORES = FORM_STORES,
    RESERVES = FORM_RESERVES | FORM_EFFECT,
    RELEASES = FORM_RELEASES | FORM_EFFECT,
    SIGNS = FORM_SIGNS_RETURN | FORM_PINNED | FORM_EFFECT,
    SYSCALL = FORM_SYSCALL | FORM_PINNED | FORM_LOADS | FORM_STORES | FORM_EFFECT,
    ANYTHING = FORM_UNKNOWN | FORM_PINNED | FORM_LOADS | FORM_STORES | FORM_EFFECT,
};

/* The architecture's names: a displacement of 16 bits, one in words, one in quadwords, one of 34 bits, an index. */
enum addressing { NO_ADDRESS, D, DS, DQ, D34, X, UPDATE = 8, D_UPDATE, DS_UPDATE, X_UPDATE = X | UPDATE };

struct encoding {
    u32 mask, value;
    u64 writes, reads;
    u16 flags;
    u8 kind, addressing, width;
};

#define INSN(mask, value, writes, reads, flags) FLOW(mask, value, INSN_PLAIN, writes, reads, flags)
#define UNKNOWN(mask, value) FLOW(mask, value, INSN_PLAIN, EVERYTHING, EVERYTHING, ANYTHING)
#define INVALID(mask, value) FLOW(mask, value, INSN_INVALID, EVERYTHING, EVERYTHING, ANYTHING)
#define FLOW(mask, value, kind, writes, reads, flags) { mask, value, writes, reads, flags, kind, NO_ADDRESS, 0 },
#define ACCESS(mask, value, addressing, width, writes, reads, flags) \
    { mask, value, writes, reads, flags, INSN_PLAIN, addressing, width },

/* Each table ends in a row that matches every word. */
static const struct encoding unknown[] = { UNKNOWN(0, 0) };

static const struct encoding primary_rows[] = {
#include "ppc64/insns-primary.def"
    UNKNOWN(0, 0)
};

static const struct encoding extended_rows[] = {
#include "ppc64/insns-extended.def"
    UNKNOWN(0, 0)
};

static const struct encoding vector_rows[] = {
#include "ppc64/insns-float.def"
#include "ppc64/insns-vector.def"
#include "ppc64/insns-vsx.def"
    UNKNOWN(0, 0)
};

static const struct encoding new_access_rows[] = {
#define PREFIX 0
#include "ppc64/insns-prefixed.def"
    UNKNOWN(0, 0)
};

static const struct encoding new_vector_rows[] = {
#define PREFIX 1
#include "ppc64/insns-prefixed.def"
    UNKNOWN(0, 0)
};

static const struct encoding longer_rows[] = {
#define PREFIX 2
#include "ppc64/insns-prefixed.def"
    UNKNOWN(0, 0)
};

static const struct encoding *table_for(u32 prefix, u32 word)
{
    if (!prefix) {
        unsigned opcode = opcode_of(word);
        bool is_vector = opcode == 4 || opcode == 59 || opcode == 60 || opcode == 63;
        return is_vector ? vector_rows : opcode == 31 ? extended_rows : primary_rows;
    }
    if ((prefix & 0xfdec0000) == 0x04000000)
        return bits(prefix, 25, 25) ? longer_rows : new_access_rows;
    return (prefix & 0xffff0000) == 0x05000000 ? new_vector_rows : unknown;
}

static const struct encoding *find_row(u32 prefix, u32 word)
{
    const struct encoding *row = table_for(prefix, word);
    while ((word & row->mask) != row->value)
        row++;
    return row;
}

static unsigned field_register(u32 word, unsigned kind, unsigned field)
{
    static const u8 sixth_bits[] = { 0, 2, 1, 3 };
    unsigned number = word >> (21 - 5 * field) & 31;
    switch (kind) {
    case FLOAT:
        return PPC_F0 + number;
    case VECTOR:
        return PPC_V0 + number;
    case VSX:
        return PPC_F0 + number + 32 * (word >> sixth_bits[field] & 1);
    case CONDITION:
        return PPC_CR0 + number / 4;
    default:
        return number;
    }
}

static regset pair_from(unsigned first)
{
    return reg_bit(first) | reg_bit(first + 1);
}

/* The highest bit of the mask is cr0. */
static regset condition_fields(unsigned mask)
{
    regset set = NO_REGS;
    for (unsigned field = 0; field < 8; field++)
        set |= reg_bit(mask >> (7 - field) & 1 ? PPC_CR0 + field : NO_REG);
    return set;
}

static regset tested_by_branch(u32 word)
{
    return reg_bit(bits(word, 25, 25) ? NO_REG : field_register(word, CONDITION, 1)) |
           reg_bit(bits(word, 23, 23) ? NO_REG : PPC_CTR);
}

static regset operand_regs(u32 word, u64 operand)
{
    unsigned index = __builtin_ctzll(operand);
    if (index < OTHER)
        return reg_bit(field_register(word, index & ~3U, index & 3));

    /* clang-format off */
    switch (operand) {
    case RA0:        return reg_bit(ra_of(word) ? ra_of(word) : NO_REG);
    case RT_PAIR:    return pair_from(rt_of(word));
    case XT_PAIR:    return pair_from(PPC_F0 + (rt_of(word) & 30) + 32 * (rt_of(word) & 1));
    case CR0:        return reg_bit(PPC_CR0);
    case CR6:        return reg_bit(PPC_CR0 + 6);
    case DOT:        return reg_bit(word & 1 ? PPC_CR0 : NO_REG);
    case DOT1:       return reg_bit(word & 1 ? PPC_CR0 + 1 : NO_REG);
    case CR_MASK:    return condition_fields(bits(word, 19, 12));
    case ALL_CRS:    return condition_fields(0xff);
    case LR:         return reg_bit(PPC_LR);
    case CTR:        return reg_bit(PPC_CTR);
    case CA:         return reg_bit(PPC_CARRY);
    case BO:         return tested_by_branch(word);
    case VOLATILE:   return (regset){ 0x1ff9, 0 } | condition_fields(0xc7) | pair_from(PPC_CTR);
    case ALL_BUT_LR: return ~reg_bit(PPC_LR);
    default:         return ALL_REGS;
    }
    /* clang-format on */
}

static regset regs_of(u32 word, u64 operands)
{
    regset set = NO_REGS;
    for (; operands; operands &= operands - 1)
        set |= operand_regs(word, operands & -operands);
    return set;
}

unsigned displacement_tag(u32 word)
{
    switch (opcode_of(word)) {
    case 6:
    case 56:
        return 15;
    case 61:
        return (word & 3) == 1 ? 15 : 3;
    case 57:
    case 58:
    case 62:
        return 3;
    default:
        return 0;
    }
}

static void describe_access(struct form *form, u32 prefix, u32 word, unsigned addressing)
{
    form->base = first_reg(operand_regs(word, RA0));
    form->reads |= reg_bit(form->base);
    if ((addressing & ~UPDATE) == X)
        form->reads |= reg_bit(rb_of(word));
    i64 offset = prefix ? long_displacement(prefix, word) : sign_extend(word & ~displacement_tag(word), 16);
    if ((addressing & ~UPDATE) == X || form->field || form->base == NO_REG || !fits_signed(offset, 32))
        form->flags |= FORM_INDEXED;
    else
        form->offset = (i32)offset;
    if (addressing & UPDATE) {
        form->step = form->offset;
        form->writes |= reg_bit(form->base);
    }
}

/* For addi, addis, `or`, and the moves to and from LR and CTR. */
static void describe_sum(struct form *form, u32 word)
{
    unsigned base = first_reg(form->reads);
    if (form->field || base == NO_REG || !same_regs(form->reads, reg_bit(base))) {
        form->flags &= ~FORM_ADDS;
        return;
    }
    form->base = base;
    form->dest = first_reg(form->writes);
    if (opcode_of(word) != 31) {
        form->offset = (i32)sign_extend(word, 16) * (opcode_of(word) == 15 ? 0x10000 : 1);
    } else if (form->dest == base) {
        /* `or r,r,r` is a hint about the thread's priority. */
        form->flags = FORM_EFFECT;
        form->reads = form->writes = NO_REGS;
        form->base = form->dest = NO_REG;
    }
}

static void describe_branch(struct form *form, u32 word, const struct encoding *row)
{
    regset tested = tested_by_branch(word);
    if (any_reg(tested))
        form->flags |= FORM_CONDITIONAL;
    form->writes |= tested & reg_bit(PPC_CTR);
    form->base = first_reg(regs_of(word, row->reads & (LR | CTR)));
}

/* The architecture does not say what happens when an access updates register 0, or the one that it loads, or
 * when mfocrf or mtocrf names more or less than one field. */
static bool is_invalid_form(u32 word, const struct encoding *row)
{
    if (row->addressing & UPDATE)
        return !ra_of(word) || has_reg(regs_of(word, row->writes), ra_of(word));
    return ((row->writes | row->reads) & CR_MASK) && bits(word, 20, 20) && __builtin_popcount(bits(word, 19, 12)) != 1;
}

struct general_fields ppc64_general_fields(u32 prefix, u32 word)
{
    const u64 general = RT | RA | RB | RC;
    const struct encoding *row = find_row(prefix, word);
    if (is_invalid_form(word, row))
        row = unknown;
    u64 reads = row->reads | (row->addressing ? RA0 : 0) | ((row->addressing & ~UPDATE) == X ? RB : 0);
    u64 writes = row->writes | (row->addressing & UPDATE ? RA : 0);
    u64 base = (reads & RA0) && ra_of(word) ? RA : 0;
    return (struct general_fields){ (reads & general) | base, writes & general, base,
                                    regs_of(word, (reads | writes) & ~(general | RA0)) };
}

void ppc64_describe(struct form *form, bool big_endian)
{
    u32 word = load_uint(form->bytes, 4, big_endian), prefix = 0;
    if (is_prefix(word) && form->size == 8) {
        prefix = word;
        word = load_uint(form->bytes + 4, 4, big_endian);
    }
    const struct encoding *row = find_row(prefix, word);
    if (is_invalid_form(word, row))
        row = unknown;

    form->kind = row->kind;
    form->flags = row->flags;
    form->width = row->width;
    form->reads = regs_of(word, row->reads);
    form->writes = regs_of(word, row->writes);
    if (row->writes & (RT | RA))
        form->dest = first_reg(regs_of(word, row->writes & (RT | RA)));

    if (row->addressing)
        describe_access(form, prefix, word, row->addressing);
    else if (row->flags & FORM_ADDS)
        describe_sum(form, word);
    else if (row->reads & BO)
        describe_branch(form, word, row);
}
