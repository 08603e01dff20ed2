/* Calls and jumps, short and near. */
#include "x86_64/encode.h"

enum {
    ESCAPE = 0x0f,
    JCC_SHORT = 0x70,
    JCC_NEAR = 0x80, /* After ESCAPE. */
    NOP = 0x90,
    RET = 0xc3,
    CALL = 0xe8,
    JMP_NEAR = 0xe9,
    JMP_SHORT = 0xeb,
    CONDITION = 0x0f,
};

static u32 near_branch(struct program *prog, u8 opcode)
{
    return intern_form(prog, (u8[5]){ opcode }, 5, X86_NEXT32);
}

static u32 short_branch(struct program *prog, u8 opcode)
{
    return intern_form(prog, (u8[2]){ opcode }, 2, X86_NEXT8);
}

u32 x86_make(struct program *prog, enum insn_kind kind)
{
    if (kind == INSN_CALL || kind == INSN_JUMP)
        return near_branch(prog, kind == INSN_CALL ? CALL : JMP_NEAR);
    return intern_form(prog, (u8[]){ kind == INSN_RETURN ? RET : NOP }, 1, FIELD_NONE);
}

u32 x86_call_as_jump(struct program *prog, u32 call)
{
    struct form form = prog->forms.at[call];
    ZydisDecodedInstruction insn;
    if (form.kind == INSN_CALL)
        return near_branch(prog, JMP_NEAR);
    if (form.kind != INSN_CALL_INDIRECT || !x86_scan(form.bytes, form.size, &insn))
        return 0;
    form.bytes[insn.raw.modrm.offset] += 2 << 3; /* ff /2 becomes ff /4. */
    return intern_form(prog, form.bytes, form.size, form.field);
}

/* Prefixes go: on a direct jump they are only hints and padding. */
u32 x86_resize_jump(struct program *prog, u32 form, bool is_short)
{
    const struct form *jump = &prog->forms.at[form];
    if (jump->kind != INSN_JUMP || !jump->field)
        return 0;
    u8 opcode = jump->bytes[x86_field_offset(jump->field, jump->size) - 1], condition = opcode & CONDITION;
    if (opcode == JMP_SHORT || opcode == JMP_NEAR)
        return is_short ? short_branch(prog, JMP_SHORT) : near_branch(prog, JMP_NEAR);
    if (opcode - condition != JCC_SHORT && opcode - condition != JCC_NEAR)
        return 0;
    return is_short ? short_branch(prog, JCC_SHORT | condition)
                    : intern_form(prog, (u8[6]){ ESCAPE, JCC_NEAR | condition }, 6, X86_NEXT32);
}

bool x86_widen(struct emitter *out, const struct insn *insn, target next)
{
    struct program *prog = out->prog;
    struct form form = *form_of(prog, insn);
    if (form.field != X86_NEXT8)
        return false;
    u32 near = x86_resize_jump(prog, insn->form, false);

    /* jrcxz and loop have neither a near form nor an opposite, so they skip a jump to what follows. */
    if (!near) {
        form.bytes[form.size - 1] = 2;
        emit(out, intern_form(prog, form.bytes, form.size, FIELD_NONE), 0);
        emit(out, short_branch(prog, JMP_SHORT), next);
    }
    emit(out, near ? near : near_branch(prog, JMP_NEAR), insn->target);
    return true;
}
