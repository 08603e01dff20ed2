/* Runs integer instructions on known values. Each flag is a register that holds 0 or 1. */
#include "x86_64/encode.h"
#include "x86_64/values.h"

struct machine {
    const struct known *known;
    struct decoded d;
    int width;
    bool is_sure; /* Until it reads something that is not known. */

    bool sets_flags, carries, overflows;
};

static u64 low_bits(u64 value, int width)
{
    return value & UINT64_MAX >> (64 - width);
}

static u64 read_register(struct machine *cpu, unsigned reg)
{
    cpu->is_sure &= has_reg(cpu->known->regs, reg);
    return cpu->is_sure ? cpu->known->values[reg] : 0;
}

static bool is_high_byte(const ZydisDecodedOperand *operand)
{
    return is_register(operand) && operand->reg.value >= ZYDIS_REGISTER_AH && operand->reg.value <= ZYDIS_REGISTER_BH;
}

static u64 operand(struct machine *cpu, int index)
{
    const ZydisDecodedOperand *operand = &cpu->d.operands[index];
    if (is_immediate(operand))
        return low_bits(operand->imm.value.u, cpu->width);
    if (is_memory(operand)) {
        cpu->is_sure &= cpu->known->has_loaded;
        return cpu->is_sure ? cpu->known->loaded : 0;
    }
    u64 value = read_register(cpu, general_register(operand));
    return cpu->is_sure ? low_bits(value >> (is_high_byte(operand) ? 8 : 0), operand->size) : 0;
}

static u64 effective_address(struct machine *cpu)
{
    const ZydisDecodedOperandMem *memory = &cpu->d.operands[1].mem;
    u64 base = memory->base ? read_register(cpu, x86_register(memory->base)) : 0;
    u64 index = memory->index ? read_register(cpu, x86_register(memory->index)) : 0;
    return low_bits(base + index * memory->scale + memory->disp.value, cpu->d.insn.address_width);
}

static bool holds(struct machine *cpu, unsigned condition)
{
    static const u8 flags[] = { X86_OF, X86_CF, X86_ZF, X86_CF, X86_SF, X86_PF, X86_SF, X86_SF };
    unsigned test = condition % 16 / 2;
    u64 result = read_register(cpu, flags[test]);
    if (test >= 6) /* less, less or equal */
        result ^= read_register(cpu, X86_OF);
    if (test == 3 || test == 7) /* below or equal, less or equal */
        result |= read_register(cpu, X86_ZF);
    return result != condition % 2;
}

static u64 add(struct machine *cpu, u64 a, u64 b, bool subtracts)
{
    u64 result = low_bits(subtracts ? a - b : a + b, cpu->width);
    cpu->sets_flags = true;
    cpu->carries = subtracts ? a < b : result < a;
    cpu->overflows = ((a ^ result) & (subtracts ? a ^ b : ~(a ^ b))) >> (cpu->width - 1) & 1;
    return result;
}

static u64 logic(struct machine *cpu, u64 result)
{
    cpu->sets_flags = true;
    return result;
}

static unsigned shift_count(struct machine *cpu)
{
    return operand(cpu, 1) % (cpu->width == 64 ? 64 : 32);
}

static u64 compute(struct machine *cpu)
{
    const ZydisDecodedOperand *to = &cpu->d.operands[0], *from = &cpu->d.operands[1];
    bool is_same = is_register(to) && is_register(from) && to->reg.value == from->reg.value;
    if (cpu->d.insn.meta.category == ZYDIS_CATEGORY_CMOV)
        return operand(cpu, holds(cpu, cpu->d.insn.opcode));
    if (cpu->d.insn.meta.category == ZYDIS_CATEGORY_SETCC)
        return holds(cpu, cpu->d.insn.opcode);

    switch (cpu->d.insn.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
        return operand(cpu, 1);
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
        return sign_extend(operand(cpu, 1), from->size);
    case ZYDIS_MNEMONIC_LEA:
        return effective_address(cpu);
    case ZYDIS_MNEMONIC_ADD:
        return add(cpu, operand(cpu, 0), operand(cpu, 1), false);
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_CMP:
        return is_same ? logic(cpu, 0) : add(cpu, operand(cpu, 0), operand(cpu, 1), true);
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
        return add(cpu, operand(cpu, 0), 1, cpu->d.insn.mnemonic == ZYDIS_MNEMONIC_DEC);
    case ZYDIS_MNEMONIC_NEG:
        return add(cpu, 0, operand(cpu, 0), true);
    case ZYDIS_MNEMONIC_NOT:
        return ~operand(cpu, 0);
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_TEST:
        return logic(cpu, operand(cpu, 0) & operand(cpu, 1));
    case ZYDIS_MNEMONIC_OR:
        if (is_immediate(from) && from->imm.value.s == -1)
            return logic(cpu, operand(cpu, 1));
        return logic(cpu, operand(cpu, 0) | operand(cpu, 1));
    case ZYDIS_MNEMONIC_XOR:
        return logic(cpu, is_same ? 0 : operand(cpu, 0) ^ operand(cpu, 1));
    case ZYDIS_MNEMONIC_SHL:
        return operand(cpu, 0) << shift_count(cpu);
    case ZYDIS_MNEMONIC_SHR:
        return operand(cpu, 0) >> shift_count(cpu);
    case ZYDIS_MNEMONIC_SAR:
        return sign_extend(operand(cpu, 0), cpu->width) >> shift_count(cpu);
    default:
        cpu->is_sure = false;
        return 0;
    }
}

static u64 flag(struct machine *cpu, unsigned reg, u64 result)
{
    const bool flags[] = {
        cpu->carries,  !__builtin_parity(result & UINT8_MAX), false, result == 0, result >> (cpu->width - 1),
        cpu->overflows
    };
    cpu->is_sure &= cpu->sets_flags && reg != X86_AF;
    return flags[reg - X86_CF];
}

bool x86_evaluate(const struct form *form, const struct known *known, unsigned reg, u64 *result)
{
    struct machine cpu = { .known = known, .is_sure = true };
    if (form->kind != INSN_PLAIN || form->flags & FORM_EFFECT ||
        (form->field && (has_immediate_field(form) || !(form->flags & (FORM_LOADS | FORM_STORES)))) ||
        !x86_open(form, &cpu.d) || !cpu.d.insn.operand_count_visible)
        return false;
    const ZydisDecodedOperand *to = &cpu.d.operands[0];
    cpu.width = to->size;
    if (cpu.width < 8 || cpu.width > 64 || is_high_byte(to))
        return false;

    *result = low_bits(compute(&cpu), cpu.width);
    if (reg >= X86_CF && reg <= X86_OF)
        *result = flag(&cpu, reg, *result);
    else if (reg == NO_REG ? !is_memory(to) || !(form->flags & FORM_STORES) : reg != general_register(to))
        return false;
    else if (reg != NO_REG && cpu.width < 32)
        *result |= read_register(&cpu, reg) >> cpu.width << cpu.width;
    return cpu.is_sure;
}

int x86_condition_byte(const struct form *form)
{
    enum { JCC_SHORT = 0x70, JCC_NEAR = 0x80 };
    bool is_short = form->field == X86_NEXT8;
    int byte = form->size - (is_short ? 2 : 5);
    if (form->kind != INSN_JUMP || form->flags != FORM_CONDITIONAL || byte < 0)
        return -1;
    return (form->bytes[byte] & 0xf0) == (is_short ? JCC_SHORT : JCC_NEAR) ? byte : -1;
}

enum verdict x86_decide(const struct form *form, const struct known *known)
{
    struct machine cpu = { .known = known, .is_sure = true };
    int byte = x86_condition_byte(form);
    bool is_taken = byte >= 0 && holds(&cpu, form->bytes[byte]);
    return byte < 0 || !cpu.is_sure ? VERDICT_UNKNOWN : is_taken ? VERDICT_TAKEN : VERDICT_NOT_TAKEN;
}
