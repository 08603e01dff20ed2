/* What x86-64 instructions are, and what they do to registers and memory. */
#pragma once

#include "ir/field.h"
#include "ir/form.h"

#include <Zydis/Zydis.h>

/* General registers have the numbers that encode them. The x87 and MMX state counts as one register. */
enum { X86_RAX, X86_RCX, X86_RDX, X86_RBX, X86_RSP, X86_RBP, X86_RSI, X86_RDI };
enum { X86_R8 = 8, X86_R9, X86_R10, X86_R11, X86_R12, X86_R13, X86_R14, X86_R15 };
enum { X86_XMM0 = 16, X86_K0 = 48, X86_CF = 56, X86_PF, X86_AF, X86_ZF, X86_SF, X86_OF, X86_X87 };

enum { X86_COLUMN_RSP = 7 }; /* In unwind rows. */

#define X86_BIT(reg) ((u64)1 << (reg))
#define X86_RANGE(first, last) (X86_BIT(last) * 2 - X86_BIT(first))
#define X86_GENERAL X86_RANGE(X86_RAX, X86_R15)
#define X86_FLAGS X86_RANGE(X86_CF, X86_OF)

/* A field is found from the end of its instruction. The number in a name is the size of the immediate after it. */
enum x86_field {
    X86_NEXT8 = FIELD_ARCH,
    X86_NEXT32,
    X86_NEXT32_1,
    X86_NEXT32_2,
    X86_NEXT32_4,
    X86_DISP32,
    X86_DISP32_1,
    X86_DISP32_2,
    X86_DISP32_4,
    X86_IMM32, /* Zero-extended. */
    X86_IMM32_SIGNED,
    X86_IMM64,
    X86_IMM64_FROM_GOT,
    X86_IMM64_FROM_PC,
    X86_FIELD_END,
};

struct decoded {
    ZydisDecodedInstruction insn;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* decode.c */

bool x86_decode(const u8 *code, size_t available, struct decoded *out);

/* glibc jumps over a prefix while it has one thread: `je 1f; lock; 1: cmpxchg`. That counts as one instruction. */
bool x86_skips_lock(const u8 *code, size_t available);

/* Faster: finds only where the parts of the encoding are. */
bool x86_scan(const u8 *code, size_t available, ZydisDecodedInstruction *out);

/* Faster still: gives only the length, or 1 if there is no instruction, and the field that counts from its end. */
size_t x86_measure(const u8 *code, size_t available, u8 *field);

/* x86_scan(), for an instruction that Zydis knows. */
bool x86_scan_known(const u8 *code, size_t available, ZydisDecodedInstruction *out);

/* Corrects a scan for bytes at the front that Zydis was not shown. */
void x86_lengthen(ZydisDecodedInstruction *insn, u8 bytes);

/* The register that holds this one, or NO_REG if we do not track it. */
u8 x86_register(ZydisRegister reg);

/* The low `width` bits of a general register. */
ZydisRegister x86_part(unsigned reg, unsigned width);

/* newer.c */

/* Gives no mnemonic, except for lea. */
bool x86_scan_newer(const u8 *code, size_t available, ZydisDecodedInstruction *out);

/* describe.c */

void x86_describe(struct form *form);

/* fields.c */

extern const struct field x86_fields[X86_FIELD_END];
i64 x86_read_field(unsigned field, const struct spot *spot);
bool x86_write_field(unsigned field, const struct spot *spot, i64 value);
size_t x86_field_offset(unsigned field, size_t insn_size);

/* The field that counts from the next instruction, or FIELD_NONE. */
u8 x86_relative_field(const ZydisDecodedInstruction *insn);

/* The field that the 32-bit displacement is, in the family that starts with X86_NEXT32 or X86_DISP32. */
u8 x86_displacement_field(const ZydisDecodedInstruction *insn, unsigned family);

static inline bool is_register(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER;
}

static inline bool is_memory(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY;
}

static inline bool is_immediate(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
}

/* NO_REG unless the operand is a general register. */
static inline u8 general_register(const ZydisDecodedOperand *operand)
{
    u8 reg = is_register(operand) ? x86_register(operand->reg.value) : NO_REG;
    return reg <= X86_R15 ? reg : NO_REG;
}

static inline bool has_immediate_field(const struct form *form)
{
    return form->field >= X86_IMM32;
}
