/* The pieces of prologues and epilogues. */
#include "frame_hooks.h"

#include "aarch64/aarch64.h"

static u32 access_pair(struct program *prog, struct slot_access a, u32 word)
{
    i32 offset = a.step ? a.step : a.offset;
    u32 addressing = !a.step ? 2 : a.is_store ? 3 : 1;
    if (offset % 8 || !fits_signed(offset / 8, 7) || (a.regs[0] >= A64_V0) != (a.regs[1] >= A64_V0))
        return 0;
    word |= a.regs[0] >= A64_V0 ? 0x6c000000 : 0xa8000000; /* stp, ldp */
    return a64_form(prog, word | addressing << 23 | bits(offset / 8, 6, 0) << 15 | a.regs[1] % 32U << 10, FIELD_NONE);
}

static u32 access_slots(struct program *prog, struct slot_access a)
{
    u32 word = (a.is_store ? 0 : 1 << 22) | a.base << 5 | a.regs[0] % 32U;
    if (a.count == 2)
        return access_pair(prog, a, word);
    word |= a.regs[0] >= A64_V0 ? 0xfc000000 : 0xf8000000; /* str, ldr */
    if (a.step)
        return fits_signed(a.step, 9)
                   ? a64_form(prog, word | bits(a.step, 8, 0) << 12 | (a.is_store ? 3 : 1) << 10, FIELD_NONE)
                   : 0;
    return a.offset % 8 == 0 && fits_unsigned(a.offset / 8, 12)
               ? a64_form(prog, word | 1 << 24 | a.offset / 8 << 10, FIELD_NONE)
               : 0;
}

static u32 add(struct program *prog, unsigned to, unsigned from, i64 amount)
{
    u64 size = amount < 0 ? -amount : amount;
    u32 word = amount < 0 ? 0xd1000000 : 0x91000000; /* sub, add */
    return fits_unsigned(size, 12) ? a64_form(prog, word | size << 10 | from << 5 | to, FIELD_NONE) : 0;
}

static unsigned copies_low_half(const struct form *form)
{
    u32 word = a64_word(form->bytes);
    return (word & 0xffe0ffe0) == 0x2a0003e0 && a64_rm(word) != 31 ? a64_rm(word) : NO_REG; /* mov wd, wm */
}

static bool reads_low_half(const struct form *form, unsigned reg)
{
    u32 word = a64_word(form->bytes);
    bool is_wide = bits(word, 31, 31);
    if ((word & 0x1c000000) == 0x10000000) /* Arithmetic with an immediate. sxtw and its like take bits from 31 down. */
        return !is_wide || ((word & 0x3f800000) == 0x13000000 && bits(word, 15, 10) < 32);
    if ((word & 0x1f200000) == 0x0b200000) /* add and sub, with an extended register */
        return !is_wide || (a64_rn(word) != reg && bits(word, 14, 13) != 3);
    if ((word & 0xff600000) == 0x9b200000) /* smaddl, umaddl, smsubl, umsubl */
        return bits(word, 14, 10) != reg;
    if ((word & 0x0e000000) == 0x0a000000 || (word & 0x7c000000) == 0x34000000) /* Other arithmetic; cbz and tbz. */
        return !is_wide;
    if ((word & 0xff20fc00) == 0x1e200000) /* scvtf, ucvtf and fmov, from a word */
        return true;

    bool is_single =
        (word & 0x38000000) == 0x38000000 && form->flags == (form->flags & (FORM_LOADS | FORM_STORES | FORM_INDEXED));
    bool is_word_pair = (word & 0xfc000000) == 0x28000000;
    if ((!is_single && !is_word_pair) || form->base == reg)
        return false;
    bool is_long_index = is_single && (word & 0x01200c00) == 0x00200800 && a64_rm(word) == reg && bits(word, 13, 13);
    bool is_long_value = is_single && (form->flags & FORM_STORES) && a64_rd(word) == reg && bits(word, 31, 30) == 3;
    return !is_long_index && !is_long_value;
}

const struct frame_hooks aarch64_frames = { access_slots, add, copies_low_half, .reads_low_half = reads_low_half };
