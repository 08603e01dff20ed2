/* Instructions that are newer than Zydis, such as those of APX and AVX10.2. We never learn what one does, so its
 * function is rigid. But we must find its end and its operand relative to %rip, or we would misread all that follows.
 * The new encodings are regular, so each has an old instruction that ends alike, and Zydis scans that in its place. */
#include "x86_64/decode.h"

#include <string.h>

enum {
    ESCAPE = 0x0f,
    REX = 0x40,
    REX_W = 0x48,
    EVEX = 0x62,
    OPERAND_SIZE = 0x66,
    VEX3 = 0xc4,
    VEX2 = 0xc5,
    REX2 = 0xd5
};

/* Old opcodes that take a ModRM byte, and then an immediate of no, one or four bytes. */
enum { WITH_NOTHING = 0x8b, WITH_BYTE = 0x6b, WITH_WORD = 0x69 };

/* After ESCAPE. VIA and Zhaoxin tell their instructions apart by the ModRM byte. */
enum { PADLOCK_HASH = 0xa6, PADLOCK_CIPHER = 0xa7 };

enum { MAP_0F = 1, MAP_0F38, MAP_0F3A, MAP_PROMOTED, MAP_MSR = 7 };

struct stand_in {
    u8 bytes[3], size;
    u8 replaces; /* How many bytes of the new instruction. */
};

static bool is_among(u8 byte, const char *bytes)
{
    return byte && strchr(bytes, byte);
}

static u8 old_opcode(unsigned map, u8 opcode)
{
    if (map == MAP_0F3A || (map == MAP_0F && is_among(opcode, "\x70\x71\x72\x73\xc2\xc4\xc5\xc6")) ||
        (map == MAP_PROMOTED && is_among(opcode, "\x24\x2c")))
        return WITH_BYTE;
    if (map == MAP_PROMOTED && is_among(opcode, "\x69\x6b\x80\x81\x83\xc0\xc1\xf6\xf7"))
        return opcode;
    return map == MAP_MSR ? WITH_WORD : WITH_NOTHING;
}

static struct stand_in stand_in_for(const u8 *code)
{
    switch (code[0]) {
    case REX2:
        return (struct stand_in){ { REX | (code[1] & 0x0f), ESCAPE }, code[1] & 0x80 ? 2 : 1, 2 };
    case VEX2:
        return (struct stand_in){ { old_opcode(MAP_0F, code[2]) }, 1, 3 };
    case VEX3:
        return (struct stand_in){ { old_opcode(code[1] & 0x1f, code[3]) }, 1, 4 };
    case EVEX: {
        bool is_narrow = (code[2] & 0x83) == 1;
        u8 prefix = is_narrow ? OPERAND_SIZE : code[2] & 0x80 ? REX_W : REX;
        return (struct stand_in){ { prefix, old_opcode(code[1] & 7, code[4]) }, 2, 5 };
    }
    case ESCAPE:
        if (code[1] == PADLOCK_HASH || code[1] == PADLOCK_CIPHER)
            return (struct stand_in){ { WITH_NOTHING }, 1, 2 };
        if (code[1] == 0x38 || code[1] == 0x3a)
            return (struct stand_in){ { old_opcode(code[1] == 0x38 ? MAP_0F38 : MAP_0F3A, code[2]) }, 1, 3 };
        [[fallthrough]];
    default:
        return (struct stand_in){};
    }
}

bool x86_scan_newer(const u8 *code, size_t available, ZydisDecodedInstruction *out)
{
    u8 bytes[2 * MAX_INSN_SIZE] = {};
    memcpy(bytes, code, MIN(available, MAX_INSN_SIZE));
    u8 *head = bytes;
    while (is_among(*head, "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3") || (*head & 0xf0) == REX)
        head++;
    struct stand_in old = stand_in_for(head);
    u8 dropped = old.replaces - old.size;
    memcpy(head, old.bytes, old.size);
    memmove(head + old.size, head + old.replaces, MAX_INSN_SIZE - old.replaces);
    if (!old.size || !x86_scan_known(bytes, MAX_INSN_SIZE, out) ||
        out->length + dropped > MIN(available, MAX_INSN_SIZE))
        return false;
    x86_lengthen(out, dropped);
    if (out->mnemonic != ZYDIS_MNEMONIC_LEA)
        out->mnemonic = ZYDIS_MNEMONIC_INVALID;
    return true;
}
