/* Shorter instructions that do the same, but for registers and flags that are dead. Memory is accessed just as it was,
 * since it may be a device. Each rule edits a request to the encoder, and the shortest result wins. */
#include "x86_64/encode.h"

struct site {
    struct decoded d;
    struct leeway leeway;

    ZydisEncoderRequest request;
    u8 field;
    u8 to, from; /* The general registers that are the first two operands, or NO_REG. */
    u8 width;
};

#define FLAG(name) X86_BIT(X86_##name)

static bool is(const struct site *s, ZydisMnemonic name)
{
    return s->d.insn.mnemonic == name;
}

static bool are_dead(const struct site *s, u64 regs)
{
    return !(s->leeway.live & regs);
}

static bool has_number(const struct site *s, i64 low, i64 high)
{
    const ZydisDecodedOperand *number = &s->d.operands[1];
    if (s->d.insn.operand_count_visible != 2 || !is_immediate(number) || s->field >= X86_IMM32)
        return false;
    i64 value = sign_extend(number->imm.value.u, s->width);
    return value >= low && value <= high;
}

static bool become(struct site *s, ZydisMnemonic name, ZydisEncoderOperand to, ZydisEncoderOperand from)
{
    s->request.mnemonic = name;
    s->request.operand_count = !!to.type + !!from.type;
    s->request.operands[0] = to;
    s->request.operands[1] = from;
    s->request.operand_size_hint = ZYDIS_OPERAND_SIZE_HINT_NONE;
    return true;
}

/* Drops idle prefixes, and picks the smallest displacement and immediate. */
static bool same_again(struct site *)
{
    return true;
}

/* Writing 32 bits clears the rest. */
static bool half_width(struct site *s)
{
    if (s->to == NO_REG || s->width != 64)
        return false;
    if ((is(s, ZYDIS_MNEMONIC_XOR) || is(s, ZYDIS_MNEMONIC_SUB)) && s->from == s->to)
        return become(s, s->request.mnemonic, register_operand(s->to, 32), register_operand(s->to, 32));
    if (is(s, ZYDIS_MNEMONIC_MOV) && has_number(s, 0, UINT32_MAX))
        return become(s, ZYDIS_MNEMONIC_MOV, register_operand(s->to, 32),
                      immediate_operand(sign_extend(s->request.operands[1].imm.u, 32)));
    bool is_masked = (is(s, ZYDIS_MNEMONIC_AND) || is(s, ZYDIS_MNEMONIC_TEST)) && has_number(s, 0, INT32_MAX);
    return (is_masked || is(s, ZYDIS_MNEMONIC_MOVZX)) &&
           become(s, s->request.mnemonic, register_operand(s->to, 32), s->request.operands[1]);
}

static bool test_low_byte(struct site *s)
{
    return is(s, ZYDIS_MNEMONIC_TEST) && s->to != NO_REG && s->width > 8 &&
           has_number(s, 0, are_dead(s, FLAG(SF)) ? UINT8_MAX : INT8_MAX) &&
           become(s, ZYDIS_MNEMONIC_TEST, register_operand(s->to, 8),
                  immediate_operand(sign_extend(s->request.operands[1].imm.u, 8)));
}

static bool test_for_zero(struct site *s)
{
    return is(s, ZYDIS_MNEMONIC_CMP) && s->to != NO_REG && has_number(s, 0, 0) && are_dead(s, FLAG(AF)) &&
           become(s, ZYDIS_MNEMONIC_TEST, s->request.operands[0], s->request.operands[0]);
}

static bool clear_by_xor(struct site *s)
{
    return is(s, ZYDIS_MNEMONIC_MOV) && s->to != NO_REG && s->width >= 32 && has_number(s, 0, 0) &&
           are_dead(s, X86_FLAGS) &&
           become(s, ZYDIS_MNEMONIC_XOR, register_operand(s->to, 32), register_operand(s->to, 32));
}

static bool mask_by_extension(struct site *s)
{
    if (!is(s, ZYDIS_MNEMONIC_AND) || s->to == NO_REG || s->width < 32 || !are_dead(s, X86_FLAGS))
        return false;
    unsigned kept = has_number(s, UINT8_MAX, UINT8_MAX) ? 8 : has_number(s, UINT16_MAX, UINT16_MAX) ? 16 : 0;
    return kept && become(s, ZYDIS_MNEMONIC_MOVZX, register_operand(s->to, 32), register_operand(s->to, kept));
}

static bool step_by_one(struct site *s)
{
    bool adds = is(s, ZYDIS_MNEMONIC_ADD), is_one = has_number(s, 1, 1);
    return (adds || is(s, ZYDIS_MNEMONIC_SUB)) && (is_one || has_number(s, -1, -1)) && s->to != X86_RSP && !s->field &&
           are_dead(s, FLAG(CF) | FLAG(AF)) &&
           become(s, adds == is_one ? ZYDIS_MNEMONIC_INC : ZYDIS_MNEMONIC_DEC, s->request.operands[0], NO_OPERAND);
}

/* A byte holds -128, but not 128. */
static bool negate_128(struct site *s)
{
    bool adds = is(s, ZYDIS_MNEMONIC_ADD);
    return (adds || is(s, ZYDIS_MNEMONIC_SUB)) && has_number(s, 128, 128) && !s->field &&
           are_dead(s, FLAG(CF) | FLAG(AF)) &&
           become(s, adds ? ZYDIS_MNEMONIC_SUB : ZYDIS_MNEMONIC_ADD, s->request.operands[0], immediate_operand(-128));
}

static bool extend_accumulator(struct site *s)
{
    return is(s, ZYDIS_MNEMONIC_MOVSXD) && s->to == X86_RAX && s->from == X86_RAX && s->width == 64 &&
           become(s, ZYDIS_MNEMONIC_CDQE, NO_OPERAND, NO_OPERAND);
}

static bool lea_as_arithmetic(struct site *s)
{
    const ZydisDecodedOperandMem *sum = &s->d.operands[1].mem;
    if (!is(s, ZYDIS_MNEMONIC_LEA) || s->field || s->width < 32 || s->d.insn.address_width != 64 || s->to == X86_RSP)
        return false;
    u8 base = x86_register(sum->base), index = x86_register(sum->index);
    ZydisEncoderOperand to = s->request.operands[0];
    if (base != NO_REG && index == NO_REG && !sum->disp.value)
        return become(s, ZYDIS_MNEMONIC_MOV, to, register_operand(base, s->width));
    if (!are_dead(s, X86_FLAGS))
        return false;
    if (base == s->to && index == NO_REG && (sum->disp.value == 1 || sum->disp.value == -1))
        return become(s, sum->disp.value == 1 ? ZYDIS_MNEMONIC_INC : ZYDIS_MNEMONIC_DEC, to, NO_OPERAND);
    if (sum->disp.value || index == NO_REG)
        return false;
    if (base == NO_REG)
        return index == s->to && become(s, ZYDIS_MNEMONIC_SHL, to, immediate_operand(__builtin_ctz(sum->scale)));
    return sum->scale == 1 && (base == s->to || index == s->to) &&
           become(s, ZYDIS_MNEMONIC_ADD, to, register_operand(base == s->to ? index : base, s->width));
}

/* An address with no base, or with %rbp or %r13 for one, must have a displacement. */
static bool avoid_displacement(struct site *s)
{
    for (int i = 0; i < s->request.operand_count && !s->field; i++) {
        struct ZydisEncoderOperandMem_ *address = &s->request.operands[i].mem;
        if (!is_memory(&s->d.operands[i]) || x86_register(address->index) > X86_R15)
            continue;
        if (!address->base && address->scale == 2) {
            address->base = address->index;
            address->scale = 1;
            return true;
        }
        if (address->scale == 1 && address->base != ZYDIS_REGISTER_RSP) {
            ZydisRegister index = address->index;
            address->index = address->base;
            address->base = index;
            address->scale = address->index ? 1 : 0;
            return true;
        }
    }
    return false;
}

static bool low_address(struct site *s)
{
    bool takes_address = (is(s, ZYDIS_MNEMONIC_LEA) && s->field == X86_NEXT32) ||
                         (is(s, ZYDIS_MNEMONIC_MOV) && is_immediate(&s->d.operands[1]) &&
                          (s->field == X86_IMM32_SIGNED || s->field == X86_IMM64));
    s->field = X86_IMM32;
    return takes_address && s->leeway.is_target_low && s->to != NO_REG && s->width == 64 &&
           become(s, ZYDIS_MNEMONIC_MOV, register_operand(s->to, 32), immediate_operand(X86_PLACEHOLDER));
}

/* The single-precision spelling of a move or a bitwise operation needs no prefix. */
static bool single_precision(struct site *s)
{
    static const ZydisMnemonic pairs[][2] = {
        { ZYDIS_MNEMONIC_MOVAPD, ZYDIS_MNEMONIC_MOVAPS }, { ZYDIS_MNEMONIC_MOVDQA, ZYDIS_MNEMONIC_MOVAPS },
        { ZYDIS_MNEMONIC_MOVUPD, ZYDIS_MNEMONIC_MOVUPS }, { ZYDIS_MNEMONIC_MOVDQU, ZYDIS_MNEMONIC_MOVUPS },
        { ZYDIS_MNEMONIC_XORPD, ZYDIS_MNEMONIC_XORPS },   { ZYDIS_MNEMONIC_PXOR, ZYDIS_MNEMONIC_XORPS },
        { ZYDIS_MNEMONIC_ANDPD, ZYDIS_MNEMONIC_ANDPS },   { ZYDIS_MNEMONIC_PAND, ZYDIS_MNEMONIC_ANDPS },
        { ZYDIS_MNEMONIC_ANDNPD, ZYDIS_MNEMONIC_ANDNPS }, { ZYDIS_MNEMONIC_PANDN, ZYDIS_MNEMONIC_ANDNPS },
        { ZYDIS_MNEMONIC_ORPD, ZYDIS_MNEMONIC_ORPS },     { ZYDIS_MNEMONIC_POR, ZYDIS_MNEMONIC_ORPS },
        { ZYDIS_MNEMONIC_MOVHPD, ZYDIS_MNEMONIC_MOVHPS }, { ZYDIS_MNEMONIC_MOVLPD, ZYDIS_MNEMONIC_MOVLPS },
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (is(s, pairs[i][0]))
            return become(s, pairs[i][1], s->request.operands[0], s->request.operands[1]);
    bool stores_low_half = (is(s, ZYDIS_MNEMONIC_MOVSD) || is(s, ZYDIS_MNEMONIC_MOVQ)) &&
                           is_memory(&s->d.operands[0]) && s->d.insn.operand_count_visible == 2;
    return stores_low_half && become(s, ZYDIS_MNEMONIC_MOVLPS, s->request.operands[0], s->request.operands[1]);
}

static bool fill_by_or(struct site *s)
{
    return is(s, ZYDIS_MNEMONIC_MOV) && s->to != NO_REG && s->width >= 32 && has_number(s, -1, -1) &&
           are_dead(s, X86_FLAGS) && become(s, ZYDIS_MNEMONIC_OR, s->request.operands[0], immediate_operand(-1));
}

/* An exchange with %rax has no ModRM byte. `xchg %eax,%eax` would be a nop. */
static bool move_by_exchange(struct site *s)
{
    if (!is(s, ZYDIS_MNEMONIC_MOV) || s->to == NO_REG || s->from == NO_REG || s->to == s->from || s->width < 32 ||
        s->to == X86_RSP || s->from == X86_RSP || (s->to != X86_RAX && s->from != X86_RAX))
        return false;
    return are_dead(s, X86_BIT(s->from)) && become(s, ZYDIS_MNEMONIC_XCHG, register_operand(s->to | s->from, s->width),
                                                   register_operand(X86_RAX, s->width));
}

static bool release_by_pop(struct site *s)
{
    static const u8 scratch[] = { X86_RCX, X86_RDX, X86_RSI, X86_RDI, X86_RAX, X86_R11 };
    if (!is(s, ZYDIS_MNEMONIC_ADD) || s->to != X86_RSP || s->width != 64 || !has_number(s, 8, 8))
        return false;
    for (size_t i = 0; i < COUNT_OF(scratch); i++)
        if (are_dead(s, X86_FLAGS | X86_BIT(scratch[i])))
            return become(s, ZYDIS_MNEMONIC_POP, register_operand(scratch[i], 64), NO_OPERAND);
    return false;
}

static bool reserve_by_push(struct site *s)
{
    return is(s, ZYDIS_MNEMONIC_SUB) && s->to == X86_RSP && s->width == 64 && has_number(s, 8, 8) &&
           are_dead(s, X86_FLAGS) && s->leeway.may_push &&
           become(s, ZYDIS_MNEMONIC_PUSH, register_operand(X86_RAX, 64), NO_OPERAND);
}

static const struct {
    bool (*apply)(struct site *s);
    enum shortening needs;
} rules[] = {
    { same_again, SHORTEN_FREELY },         { half_width, SHORTEN_FREELY },
    { test_low_byte, SHORTEN_FREELY },      { test_for_zero, SHORTEN_FREELY },
    { clear_by_xor, SHORTEN_FREELY },       { mask_by_extension, SHORTEN_FREELY },
    { step_by_one, SHORTEN_FREELY },        { negate_128, SHORTEN_FREELY },
    { extend_accumulator, SHORTEN_FREELY }, { lea_as_arithmetic, SHORTEN_FREELY },
    { avoid_displacement, SHORTEN_FREELY }, { low_address, SHORTEN_FREELY },
    { single_precision, SHORTEN_SLOWER },   { fill_by_or, SHORTEN_SLOWER },
    { move_by_exchange, SHORTEN_LAST },     { release_by_pop, SHORTEN_LAST },
    { reserve_by_push, SHORTEN_LAST },
};

u32 x86_shorten(struct program *prog, u32 id, struct leeway leeway)
{
    const struct form form = prog->forms.at[id];
    struct site site = { .leeway = leeway };
    ZydisEncoderRequest request;
    if (form.kind == INSN_TRAP || (form.flags & FORM_PINNED) || form.size == 1 || !x86_open(&form, &site.d) ||
        !x86_request(&site.d, &request))
        return 0;
    if (form.kind == INSN_CALL || form.kind == INSN_RETURN) {
        u32 plain = x86_make(prog, form.kind);
        return prog->forms.at[plain].size < form.size ? plain : 0;
    }
    if (form.kind != INSN_PLAIN)
        return 0;
    site.to = request.operand_count > 0 ? general_register(&site.d.operands[0]) : NO_REG;
    site.from = request.operand_count > 1 ? general_register(&site.d.operands[1]) : NO_REG;
    site.width = site.d.insn.operand_width;

    u32 best = id;
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        site.request = request;
        site.field = form.field;
        u32 other =
            rules[i].needs <= leeway.allowed && rules[i].apply(&site) ? x86_encode(prog, &site.request, site.field) : 0;
        if (other && prog->forms.at[other].kind == INSN_PLAIN && prog->forms.at[other].size < prog->forms.at[best].size)
            best = other;
    }
    return best == id ? 0 : best;
}
