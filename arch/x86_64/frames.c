/* Pushes and pops, and what the choice of a register adds to an encoding. */
#include "frame_hooks.h"
#include "x86_64/encode.h"

enum { REX = 0x40, REX_W = 8, REX_R = 4, REX_B = 1, ESCAPE = 0x0f, VEX2 = 0xc5, VEX3 = 0xc4, EVEX = 0x62 };
enum { MOV_TO_RM = 0x89, MOV_FROM_RM = 0x8b };

static u32 access_slots(struct program *prog, struct slot_access access)
{
    unsigned reg = access.regs[0];
    if (access.step) {
        const u8 bytes[] = { REX | REX_B, (access.is_store ? 0x50 : 0x58) + reg % 8 };
        return intern_form(prog, bytes + (reg < X86_R8), 1 + (reg >= X86_R8), FIELD_NONE);
    }
    ZydisEncoderOperand slot = memory_operand(access.base, access.offset), value = register_operand(reg, 64);
    return x86_build(prog, ZYDIS_MNEMONIC_MOV, access.is_store ? slot : value, access.is_store ? value : slot);
}

static u32 add(struct program *prog, unsigned to, unsigned from, i64 amount)
{
    return amount ? x86_build(prog, ZYDIS_MNEMONIC_LEA, register_operand(to, 64), memory_operand(from, amount))
                  : x86_build(prog, ZYDIS_MNEMONIC_MOV, register_operand(to, 64), register_operand(from, 64));
}

static u32 push_slot(struct program *prog, i32 offset)
{
    return x86_build(prog, ZYDIS_MNEMONIC_PUSH, memory_operand(X86_RSP, offset), NO_OPERAND);
}

/* Returns where the opcode is. These hooks run for most instructions, so they do without the decoder. */
static const u8 *skip_prefixes(const struct form *form, u8 *rex)
{
    const u8 *at = form->bytes;
    while (*at == 0x66 || *at == 0xf2 || *at == 0xf3 || *at == 0xf0)
        at++;
    *rex = (*at & 0xf0) == REX ? *at++ : 0;
    return at;
}

static unsigned copies_low_half(const struct form *form)
{
    u8 rex;
    const u8 *opcode = skip_prefixes(form, &rex);
    bool is_mov = (*opcode == MOV_TO_RM || *opcode == MOV_FROM_RM) && opcode[1] >> 6 == 3;
    return is_mov && !(rex & REX_W) && form->dest != NO_REG ? first_reg(form->reads) : NO_REG;
}

static bool reads_low_half(const struct form *form, unsigned reg)
{
    u8 rex;
    const u8 *opcode = skip_prefixes(form, &rex);
    bool is_address = (form->flags & (FORM_LOADS | FORM_STORES | FORM_EFFECT)) &&
                      (form->base == reg || (form->flags & FORM_INDEXED) || form->step);
    bool is_plain = *opcode != VEX2 && *opcode != VEX3 && *opcode != EVEX && (*opcode & 0xe7) != 0x26 &&
                    (*opcode & 0xfc) != 0x64; /* After another prefix, the REX may be yet to come. */
    return form->kind == INSN_PLAIN && is_plain && !(rex & REX_W) && !is_address;
}

static bool has_byte_operand(const u8 *opcode)
{
    if (*opcode == ESCAPE)
        return (opcode[1] & 0xf0) == 0x90 || opcode[1] == 0xb6 || opcode[1] == 0xbe;
    return (*opcode & 0xf8) == 0xb0 ||
           ((*opcode & 1) == 0 && (*opcode < REX || *opcode >= 0x80) && (*opcode & 0xf8) != 0xb8);
}

/* %r8 and up need a prefix, as does the low byte of %rbp. As a base, %r12 needs an index byte, and %rbp and %r13 need a
 * displacement. */
static unsigned register_cost(const struct form *form, unsigned reg, unsigned to)
{
    u8 rex;
    const u8 *opcode = skip_prefixes(form, &rex);
    u64 high = X86_RANGE(X86_R8, X86_R15) | X86_RANGE(X86_XMM0 + 8, X86_XMM0 + 15);
    bool has_prefix = (rex & REX_W) || ((form->reads | form->writes)[0] & high & ~X86_BIT(reg));
    bool is_base = form->base == reg && !form->step &&
                   ((form->flags & (FORM_LOADS | FORM_STORES)) || (form->kind == INSN_PLAIN && *opcode == 0x8d));
    unsigned cost = !has_prefix && (to >= X86_R8 || (to == X86_RBP && !is_base && has_byte_operand(opcode)));
    if (is_base && to == X86_R12)
        cost += !(form->flags & FORM_INDEXED);
    return cost + (is_base && to % 8 == X86_RBP && !form->offset && !form->field);
}

const struct frame_hooks x86_frames = {
    .access_slots = access_slots,
    .add = add,
    .copies_low_half = copies_low_half,
    .reads_low_half = reads_low_half,
    .saved_order = (const u8[]){ X86_RBX, X86_RBP, X86_R14, X86_R15, X86_R13, X86_R12, NO_REG },
    .push_slot = push_slot,
    .register_cost = register_cost,
};
