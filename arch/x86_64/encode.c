/* Zydis's encoder, between forms. */
#include "x86_64/encode.h"

static i64 placeholder(unsigned field)
{
    return x86_fields[field].reach > 31 ? (i64)X86_PLACEHOLDER << 32 : X86_PLACEHOLDER;
}

bool x86_open(const struct form *form, struct decoded *out)
{
    u8 bytes[MAX_INSN_SIZE];
    struct spot spot = { .bytes = memcpy(bytes, form->bytes, form->size), .size = form->size };
    if (form->field && !x86_write_field(form->field, &spot, placeholder(form->field)))
        return false;
    return form->kind != INSN_DATA && x86_decode(bytes, form->size, out);
}

bool x86_request(const struct decoded *d, ZydisEncoderRequest *request)
{
    /* Of the vector encodings, only the plain ones are worth trusting to a round trip. */
    if (d->insn.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY && d->insn.encoding != ZYDIS_INSTRUCTION_ENCODING_VEX)
        return false;
    return ZYAN_SUCCESS(
        ZydisEncoderDecodedInstructionToEncoderRequest(&d->insn, d->operands, d->insn.operand_count_visible, request));
}

u32 x86_encode(struct program *prog, const ZydisEncoderRequest *request, unsigned field)
{
    u8 bytes[MAX_INSN_SIZE];
    ZyanUSize size = sizeof bytes;
    if (!ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(request, bytes, &size)))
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
