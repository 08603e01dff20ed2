/* Builds instructions that make values, and changes the registers of others. */
#include "x86_64/values.h"

#include "x86_64/encode.h"

static u32 move(struct program *prog, unsigned to, unsigned from)
{
    if (to > X86_R15 || from > X86_R15)
        return 0;
    return x86_build(prog, ZYDIS_MNEMONIC_MOV, register_operand(to, 64), register_operand(from, 64));
}

static u32 constant(struct program *prog, unsigned to, u64 value)
{
    bool is_narrow = fits_unsigned(value, 32);
    return x86_build(prog, ZYDIS_MNEMONIC_MOV, register_operand(to, is_narrow ? 32 : 64),
                     immediate_operand(is_narrow ? (i32)value : (i64)value));
}

static bool address(struct emitter *out, unsigned to, target what)
{
    const u8 lea[7] = { 0x48 | (to / 8) << 2, 0x8d, (to % 8) << 3 | 5 }; /* lea 0(%rip), to */
    emit(out, intern_form(out->prog, lea, sizeof lea, X86_NEXT32), what);
    return true;
}

static u32 invert(struct program *prog, u32 jump)
{
    struct form form = prog->forms.at[jump];
    int byte = x86_condition_byte(&form);
    if (byte < 0)
        return 0;
    form.bytes[byte] ^= 1;
    return intern_form(prog, form.bytes, form.size, form.field);
}

/* Where an operand's register is named in a decoded instruction. */
struct naming {
    struct operands operands;
    ZydisRegister *names[MAX_OPERANDS];
};

static void add_name(struct naming *naming, ZydisRegister *name, bool is_read, bool is_written)
{
    u8 reg = x86_register(*name);
    struct operands *operands = &naming->operands;
    if (reg > X86_R15 || (*name >= ZYDIS_REGISTER_AH && *name <= ZYDIS_REGISTER_BH) ||
        operands->count == MAX_OPERANDS) {
        operands->fixed |= reg_bit(reg);
        return;
    }
    naming->names[operands->count] = name;
    operands->at[operands->count++] = (struct reg_operand){ reg, is_read, is_written };
}

/* `xor %eax,%eax` has one operand, which it only writes. */
static bool names_one_twice(const struct form *form, const struct decoded *d)
{
    u8 reg = d->insn.operand_count_visible == 2 ? general_register(&d->operands[1]) : NO_REG;
    return reg != NO_REG && reg == general_register(&d->operands[0]) && !has_reg(form->reads, reg);
}

static struct naming find_names(const struct form *form, struct decoded *d)
{
    struct naming naming = {};
    for (int i = 0; i < d->insn.operand_count; i++) {
        ZydisDecodedOperand *operand = &d->operands[i];
        bool is_hidden = i >= d->insn.operand_count_visible;
        if (is_memory(operand) && is_hidden) {
            naming.operands.fixed |= reg_bit(x86_register(operand->mem.base));
        } else if (is_memory(operand)) {
            add_name(&naming, &operand->mem.base, true, false);
            add_name(&naming, &operand->mem.index, true, false);
        } else if (is_register(operand) && is_hidden) {
            naming.operands.fixed |= reg_bit(x86_register(operand->reg.value));
        } else if (is_register(operand) && !(i == 1 && names_one_twice(form, d))) {
            bool is_read = operand->actions != ZYDIS_OPERAND_ACTION_WRITE || operand->size < 32;
            add_name(&naming, &operand->reg.value, is_read && has_reg(form->reads, general_register(operand)),
                     operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE);
        }
    }
    return naming;
}

static struct operands decode_operands(const struct form *form)
{
    struct decoded d;
    if (form->flags & FORM_PINNED || !x86_open(form, &d))
        return (struct operands){ .fixed = ALL_REGS };
    struct operands found = find_names(form, &d).operands;
    regset reads = form->reads, writes = form->writes;
    for (u32 i = 0; i < found.count; i++) {
        reads &= ~reg_bit(found.at[i].is_read ? found.at[i].reg : NO_REG);
        writes &= ~reg_bit(found.at[i].is_written ? found.at[i].reg : NO_REG);
    }
    found.fixed |= reads | writes;
    return found;
}

/* Decoding is slow, and the same few thousand forms make up most of any program. */
static struct operands operands(const struct form *form)
{
    enum { SLOTS = 4096, KEY_SIZE = offsetof(struct form, flags) - offsetof(struct form, bytes) };
    static thread_local struct {
        u8 key[KEY_SIZE];
        struct operands operands;
    } recent[SLOTS];
    const u8 *key = (const u8 *)form + offsetof(struct form, bytes);
    auto slot = &recent[hash_bytes(key, KEY_SIZE) % SLOTS];
    if (memcmp(slot->key, key, KEY_SIZE) != 0) {
        memcpy(slot->key, key, KEY_SIZE);
        slot->operands = decode_operands(form);
    }
    return slot->operands;
}

static u32 with_operands(struct program *prog, u32 id, const u8 *regs)
{
    const struct form *form = &prog->forms.at[id];
    struct decoded d;
    ZydisEncoderRequest request;
    if (!x86_open(form, &d))
        return 0;
    bool is_named_twice = names_one_twice(form, &d);
    struct naming naming = find_names(form, &d);
    for (u32 i = 0; i < naming.operands.count; i++) {
        if (regs[i] > X86_R15)
            return 0;
        *naming.names[i] = x86_part(regs[i], ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, *naming.names[i]));
    }
    if (is_named_twice)
        d.operands[1].reg.value = d.operands[0].reg.value;
    return x86_request(&d, &request) ? x86_encode(prog, &request, form->field) : 0;
}

static unsigned moved_registers(const struct form *form, u8 regs[MAX_MOVED])
{
    struct decoded d;
    unsigned flags = form->flags & ~FORM_INDEXED;
    if ((flags != FORM_LOADS && flags != FORM_STORES) || form->width != 8 || !x86_open(form, &d))
        return 0;
    ZydisMnemonic name = d.insn.mnemonic;
    regs[0] = general_register(&d.operands[name == ZYDIS_MNEMONIC_MOV && flags == FORM_STORES]);
    return regs[0] != NO_REG &&
           (name == ZYDIS_MNEMONIC_MOV || name == ZYDIS_MNEMONIC_PUSH || name == ZYDIS_MNEMONIC_POP);
}

static bool uses_target(const struct form *form, u8 *high)
{
    struct decoded d;
    *high = NO_REG;
    if (form->field >= X86_IMM64_FROM_GOT || form->flags & FORM_INDEXED)
        return false;
    if (form->flags & (FORM_LOADS | FORM_STORES))
        return !has_immediate_field(form);
    if (any_reg(form->reads) || form->dest == NO_REG || !x86_open(form, &d))
        return false;
    return d.insn.mnemonic == ZYDIS_MNEMONIC_MOV || (d.insn.mnemonic == ZYDIS_MNEMONIC_LEA && d.operands[0].size == 64);
}

const struct semantics x86_semantics = {
    .general = { X86_GENERAL & ~X86_BIT(X86_RSP) },
    .conditions = { X86_FLAGS },
    .arguments = (const u8[]){ X86_RDI, X86_RSI, X86_RDX, X86_RCX, X86_R8, X86_R9, NO_REG },
    .frame_pointer = X86_RBP,
    .move = move,
    .constant = constant,
    .address = address,
    .invert = invert,
    .operands = operands,
    .with_operands = with_operands,
    .moved_registers = moved_registers,
    .uses_target = uses_target,
    .evaluate = x86_evaluate,
    .decide = x86_decide,
};
