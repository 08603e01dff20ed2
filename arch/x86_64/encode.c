/* Zydis's encoder, between forms. */
#include "x86_64/encode.h"

static i64 placeholder(unsigned field)
{
    return x86_fields[field].reach > 31 ? (i64)X86_PLACEHOLDER << 32 : X86_PLACEHOLDER;
}

/* Passes ask about the same few forms again and again, and a copy costs far less than decoding. */
static bool decode_again(const u8 bytes[MAX_INSN_SIZE], u8 size, struct decoded *out)
{
    enum { SLOTS = 128, ALWAYS_COPIED = 2 }; /* Callers look at so many operands before they count them. */
    static thread_local struct {
        u8 bytes[MAX_INSN_SIZE], size;
        struct decoded d;
    } recent[SLOTS];
    u32 hash = 0;
    for (int i = 0; i < size; i++)
        hash = hash * 31 + bytes[i];
    auto slot = &recent[hash % SLOTS];
    if (slot->size != size || memcmp(slot->bytes, bytes, size) != 0) {
        memcpy(slot->bytes, bytes, size);
        slot->size = x86_decode(bytes, size, &slot->d) ? size : 0;
    }
    size_t used = slot->size ? MAX(slot->d.insn.operand_count, ALWAYS_COPIED) : 0;
    memcpy(out, &slot->d, offsetof(struct decoded, operands) + used * sizeof *out->operands);
    return slot->size;
}

bool x86_open(const struct form *form, struct decoded *out)
{
    u8 bytes[MAX_INSN_SIZE];
    struct spot spot = { .bytes = memcpy(bytes, form->bytes, form->size), .size = form->size };
    if (form->field && !x86_write_field(form->field, &spot, placeholder(form->field)))
        return false;
    return form->kind != INSN_DATA && decode_again(bytes, form->size, out);
}

bool x86_request(const struct decoded *d, ZydisEncoderRequest *request)
{
    /* Of the vector encodings, only the plain ones are worth trusting to a round trip. */
    if (d->insn.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY && d->insn.encoding != ZYDIS_INSTRUCTION_ENCODING_VEX)
        return false;
    return ZYAN_SUCCESS(
        ZydisEncoderDecodedInstructionToEncoderRequest(&d->insn, d->operands, d->insn.operand_count_visible, request));
}

/* Zydis saves a byte on `mov %fs:40,%rax` by a prefix that makes the address short. That stalls Intel's decoders, and
 * Valgrind misreads it. Returns the size of the usual spelling, or 0 if there is none. */
static size_t avoid_short_address(u8 bytes[MAX_INSN_SIZE], size_t size)
{
    enum { ADDRESS_SIZE = 0x67, MOV_ABSOLUTE = 0xa0, MOV_LOAD = 0x8a };
    ZydisDecodedInstruction insn;
    if (size < 6 || (bytes[size - 5] & ~3) != MOV_ABSOLUTE || !x86_scan(bytes, size, &insn) ||
        insn.raw.prefix_count + 5U != size || insn.raw.disp.size != 32)
        return size;
    u8 *prefix = memchr(bytes, ADDRESS_SIZE, size), *opcode = bytes + size - 5;
    u8 usual[7] = { MOV_LOAD ^ (*opcode & 3), 0x04, 0x25 }; /* No base and no index. */
    memcpy(usual + 3, opcode + 1, 4);
    memmove(prefix, prefix + 1, opcode - prefix);
    memcpy(opcode - 1, usual, sizeof usual);
    return usual[6] & 0x80 ? 0 : size + 1;
}

u32 x86_encode(struct program *prog, const ZydisEncoderRequest *request, unsigned field)
{
    u8 bytes[MAX_INSN_SIZE];
    ZyanUSize size = sizeof bytes;
    if (!ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(request, bytes, &size)))
        return 0;
    size = avoid_short_address(bytes, size);
    if (!size)
        return 0;
    if (field && (x86_field_offset(field, size) >= size ||
                  x86_read_field(field, &(struct spot){ .bytes = bytes, .size = size }) != placeholder(field)))
        return 0;
    return intern_form(prog, bytes, size, field);
}

u32 x86_build(struct program *prog, ZydisMnemonic name, ZydisEncoderOperand to, ZydisEncoderOperand from)
{
    ZydisEncoderRequest request = { .machine_mode = ZYDIS_MACHINE_MODE_LONG_64,
                                    .mnemonic = name,
                                    .operand_count = !!to.type + !!from.type,
                                    .operands = { to, from } };
    return x86_encode(prog, &request, FIELD_NONE);
}
