/* Zydis, set up for 64-bit code. */
#include "x86_64/decode.h"

static ZydisDecoder new_decoder(bool is_minimal)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, is_minimal);
    return decoder;
}

bool x86_decode(const u8 *code, size_t available, struct decoded *out)
{
    ZydisDecoder decoder = new_decoder(false);
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, available, &out->insn, out->operands));
}

bool x86_skips_lock(const u8 *code, size_t available)
{
    return available > 3 && code[0] == 0x74 && code[1] == 1 && code[2] == 0xf0;
}

bool x86_scan_known(const u8 *code, size_t available, ZydisDecodedInstruction *out)
{
    ZydisDecoder decoder = new_decoder(true);
    return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, nullptr, code, available, out));
}

void x86_lengthen(ZydisDecodedInstruction *insn, u8 bytes)
{
    insn->length += bytes;
    insn->raw.disp.offset += bytes;
    insn->raw.imm[0].offset += bytes;
}

bool x86_scan(const u8 *code, size_t available, ZydisDecodedInstruction *out)
{
    u8 skipped = x86_skips_lock(code, available) ? 2 : 0;
    if (!x86_scan_known(code + skipped, MIN(available, MAX_INSN_SIZE) - skipped, out))
        return x86_scan_newer(code, available, out);
    x86_lengthen(out, skipped);
    return true;
}

/* The bytes before an instruction's displacement and immediate settle its length, and programs use few such heads. */
struct head {
    u32 bytes;
    u8 size, length, field;
};

static struct head *slot_for_head(u32 bytes)
{
    enum { SLOT_BITS = 13 };
    static thread_local struct head heads[1 << SLOT_BITS];
    return &heads[bytes * 0x9e3779b1U >> (32 - SLOT_BITS)];
}

size_t x86_measure(const u8 *code, size_t available, u8 *field)
{
    bool is_usual = available >= MAX_INSN_SIZE && !x86_skips_lock(code, available);
    for (u32 size = 1, bytes = 0; is_usual && size <= sizeof bytes; size++) {
        bytes |= (u32)code[size - 1] << 8 * (size - 1);
        const struct head *head = slot_for_head(bytes);
        if (head->size == size && head->bytes == bytes) {
            *field = head->field;
            return head->length;
        }
    }
    ZydisDecodedInstruction insn;
    if (!x86_scan(code, available, &insn))
        return 1;
    *field = x86_relative_field(&insn);
    u8 size = insn.raw.disp.size ? insn.raw.disp.offset : insn.raw.imm[0].size ? insn.raw.imm[0].offset : insn.length;
    if (is_usual && size <= sizeof(u32) && insn.encoding != ZYDIS_INSTRUCTION_ENCODING_3DNOW) {
        u32 bytes = load_uint(code, size, false);
        *slot_for_head(bytes) = (struct head){ bytes, size, insn.length, *field };
    }
    return insn.length;
}

u8 x86_register(ZydisRegister reg)
{
    switch (ZydisRegisterGetClass(reg)) {
    case ZYDIS_REGCLASS_GPR8:
    case ZYDIS_REGCLASS_GPR16:
    case ZYDIS_REGCLASS_GPR32:
    case ZYDIS_REGCLASS_GPR64:
        return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg) - ZYDIS_REGISTER_RAX;
    case ZYDIS_REGCLASS_XMM:
    case ZYDIS_REGCLASS_YMM:
    case ZYDIS_REGCLASS_ZMM:
        return X86_XMM0 + ZydisRegisterGetId(reg);
    case ZYDIS_REGCLASS_MASK:
        return X86_K0 + ZydisRegisterGetId(reg);
    case ZYDIS_REGCLASS_X87:
    case ZYDIS_REGCLASS_MMX:
        return X86_X87;
    default:
        return NO_REG;
    }
}

ZydisRegister x86_part(unsigned reg, unsigned width)
{
    /* Zydis lists %ah to %bh between %bl and %spl. */
    if (width == 8)
        return ZYDIS_REGISTER_AL + reg + (reg >= X86_RSP ? 4 : 0);
    return reg + (width == 16 ? ZYDIS_REGISTER_AX : width == 32 ? ZYDIS_REGISTER_EAX : ZYDIS_REGISTER_RAX);
}
