/* Turns what Zydis knows of an instruction into a form, and corrects it where programs rely on more. */
#include "x86_64/decode.h"

static regset low_regs(u64 mask)
{
    return (regset){ mask, 0 };
}

static regset flag_regs(ZydisAccessedFlagsMask mask)
{
    static const ZydisAccessedFlagsMask flags[] = { ZYDIS_CPUFLAG_CF, ZYDIS_CPUFLAG_PF, ZYDIS_CPUFLAG_AF,
                                                    ZYDIS_CPUFLAG_ZF, ZYDIS_CPUFLAG_SF, ZYDIS_CPUFLAG_OF };
    regset regs = NO_REGS;
    for (unsigned i = 0; i < COUNT_OF(flags); i++)
        if (mask & flags[i])
            regs |= reg_bit(X86_CF + i);
    return regs;
}

static bool is_repeated(const struct decoded *d)
{
    return d->insn.attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE);
}

/* A shift or a repetition by zero leaves the flags alone. */
static bool may_keep_flags(const struct decoded *d)
{
    if (d->insn.meta.category != ZYDIS_CATEGORY_SHIFT && d->insn.meta.category != ZYDIS_CATEGORY_ROTATE)
        return is_repeated(d);
    const ZydisDecodedOperand *count = &d->operands[d->insn.operand_count_visible - 1];
    return !is_immediate(count) || !(count->imm.value.u & 31) || d->insn.meta.category == ZYDIS_CATEGORY_ROTATE;
}

static void describe_flags(struct form *form, const struct decoded *d)
{
    const ZydisAccessedFlags *flags = d->insn.cpu_flags;
    if (!flags)
        return;
    regset written = flag_regs(flags->modified | flags->set_0 | flags->set_1 | flags->undefined);

    /* A vector test or comparison sets them all, although Zydis lists only two for some. */
    if (any_reg(written) && is_register(&d->operands[0]) && general_register(&d->operands[0]) == NO_REG &&
        d->insn.operand_count_visible)
        written = low_regs(X86_FLAGS);
    form->writes |= written;
    form->reads |= flag_regs(flags->tested) | (may_keep_flags(d) ? written : NO_REGS);
}

/* Whether a write leaves nothing of the register's old value. */
static bool overwrites(const struct decoded *d, const ZydisDecodedOperand *operand)
{
    /* These leave their result alone when the source is zero. Old CPUs run the last two as the first two. */
    ZydisMnemonic name = d->insn.mnemonic;
    if (name == ZYDIS_MNEMONIC_BSF || name == ZYDIS_MNEMONIC_BSR || name == ZYDIS_MNEMONIC_TZCNT ||
        name == ZYDIS_MNEMONIC_LZCNT)
        return false;
    if (!(operand->actions & ZYDIS_OPERAND_ACTION_WRITE))
        return false;
    if (general_register(operand) != NO_REG)
        return ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value) >= 32;
    return d->insn.encoding == ZYDIS_INSTRUCTION_ENCODING_VEX && d->insn.meta.isa_ext != ZYDIS_ISA_EXT_AVX2GATHER;
}

/* Whether the result is the same whatever the register held, as in `xor %eax,%eax`. */
static bool ignores_old_value(const struct decoded *d)
{
    const ZydisDecodedOperand *to = &d->operands[0], *from = &d->operands[1];
    if (d->insn.operand_count_visible != 2 || general_register(to) == NO_REG || to->size < 32)
        return false;
    switch (d->insn.mnemonic) {
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_SBB:
        return is_register(from) && from->reg.value == to->reg.value;
    case ZYDIS_MNEMONIC_OR:
        return is_immediate(from) && from->imm.value.s == -1;
    default:
        return false;
    }
}

static void describe_registers(struct form *form, const struct decoded *d)
{
    for (const ZydisDecodedOperand *operand = d->operands; operand < d->operands + d->insn.operand_count; operand++) {
        if (is_memory(operand))
            form->reads |= reg_bit(x86_register(operand->mem.base)) | reg_bit(x86_register(operand->mem.index));
        if (!is_register(operand))
            continue;
        regset reg = reg_bit(x86_register(operand->reg.value));
        if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            form->writes |= reg;
        if ((operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) || !overwrites(d, operand))
            form->reads |= reg;
    }
    if (ignores_old_value(d))
        form->reads = NO_REGS;
    describe_flags(form, d);

    /* Zydis leaves these out. */
    regset hidden = NO_REGS;
    if (d->insn.meta.category == ZYDIS_CATEGORY_STRINGOP)
        hidden = form->reads & (reg_bit(X86_RSI) | reg_bit(X86_RDI));
    else if (d->insn.mnemonic == ZYDIS_MNEMONIC_VZEROUPPER || d->insn.mnemonic == ZYDIS_MNEMONIC_VZEROALL)
        hidden = low_regs(X86_RANGE(X86_XMM0, X86_XMM0 + 15));
    else if (d->insn.meta.isa_ext == ZYDIS_ISA_EXT_X87 || d->insn.meta.category == ZYDIS_CATEGORY_X87_ALU ||
             d->insn.mnemonic == ZYDIS_MNEMONIC_EMMS || d->insn.mnemonic == ZYDIS_MNEMONIC_FEMMS)
        hidden = reg_bit(X86_X87);
    form->reads |= hidden;
    form->writes |= hidden;
}

static bool is_bit_string(const struct decoded *d)
{
    return d->insn.meta.category == ZYDIS_CATEGORY_BITBYTE && d->insn.operand_count_visible == 2 &&
           is_register(&d->operands[1]);
}

static void describe_address(struct form *form, const struct decoded *d, const ZydisDecodedOperand *operand)
{
    bool is_thread_local = operand->mem.segment == ZYDIS_REGISTER_FS || operand->mem.segment == ZYDIS_REGISTER_GS;
    bool is_relocated = form->field && !has_immediate_field(form);
    form->base = x86_register(operand->mem.base);
    form->offset = (i32)operand->mem.disp.value;
    form->width = operand->mem.type == ZYDIS_MEMOP_TYPE_MEM && operand->size <= 512 ? operand->size / 8 : 0;
    if (operand->mem.index || is_thread_local || d->insn.address_width != 64 || is_bit_string(d) ||
        d->insn.meta.category == ZYDIS_CATEGORY_STRINGOP || is_relocated == (form->base != NO_REG))
        form->flags |= FORM_INDEXED;
}

static void describe_memory(struct form *form, const struct decoded *d)
{
    int accesses = 0;
    for (const ZydisDecodedOperand *operand = d->operands; operand < d->operands + d->insn.operand_count; operand++) {
        bool is_return_address = is_call(form) && operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
        if (!is_memory(operand) || is_return_address)
            continue;
        describe_address(form, d, operand);
        form->flags |= (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ ? FORM_LOADS : 0) |
                       (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? FORM_STORES : 0);
        accesses++;
    }
    if (accesses > 1)
        form->flags |= FORM_INDEXED;
    if (accesses > 1 || is_repeated(d))
        form->width = 0;
}

static void describe_stack(struct form *form, const struct decoded *d)
{
    const ZydisDecodedOperand *first = &d->operands[0], *second = &d->operands[1];
    ZydisMnemonic name = d->insn.mnemonic;
    if (name == ZYDIS_MNEMONIC_PUSH || name == ZYDIS_MNEMONIC_POP) {
        int size = d->insn.operand_width / 8;
        form->base = X86_RSP;
        form->step = name == ZYDIS_MNEMONIC_PUSH ? -size : size;
        form->offset = MIN(form->step, 0);
    } else if ((name == ZYDIS_MNEMONIC_ADD || name == ZYDIS_MNEMONIC_SUB) && is_register(first) &&
               first->reg.value == ZYDIS_REGISTER_RSP && is_immediate(second) && second->imm.value.s != INT32_MIN) {
        form->base = X86_RSP;
        form->step = (i32)(name == ZYDIS_MNEMONIC_ADD ? second->imm.value.s : -second->imm.value.s);
    }
}

static bool only_copies(ZydisMnemonic name)
{
    return name == ZYDIS_MNEMONIC_MOV || name == ZYDIS_MNEMONIC_MOVZX || name == ZYDIS_MNEMONIC_MOVSX ||
           name == ZYDIS_MNEMONIC_MOVSXD || name == ZYDIS_MNEMONIC_POP;
}

/* A load has a `dest` only if that receives just what was loaded. */
static void describe_result(struct form *form, const struct decoded *d)
{
    const ZydisDecodedOperand *to = &d->operands[0], *from = &d->operands[1];
    u64 written = form->writes[0] & X86_GENERAL;
    if (d->insn.mnemonic == ZYDIS_MNEMONIC_POP)
        written &= ~X86_BIT(X86_RSP);
    if (!d->insn.operand_count || general_register(to) == NO_REG || to->size < 32 ||
        written != X86_BIT(general_register(to)) || ((form->flags & FORM_LOADS) && !only_copies(d->insn.mnemonic)))
        return;
    form->dest = general_register(to);
    if (to->size != 64)
        return;
    if (d->insn.mnemonic == ZYDIS_MNEMONIC_MOV && general_register(from) != NO_REG) {
        form->base = general_register(from);
        form->flags |= FORM_ADDS;
    } else if (d->insn.mnemonic == ZYDIS_MNEMONIC_LEA && form->base != NO_REG && !(form->flags & FORM_INDEXED)) {
        form->flags |= FORM_ADDS;
    }
}

static bool is_floating(const ZydisDecodedOperand *operand)
{
    return operand->element_type == ZYDIS_ELEMENT_TYPE_FLOAT16 || operand->element_type == ZYDIS_ELEMENT_TYPE_FLOAT32 ||
           operand->element_type == ZYDIS_ELEMENT_TYPE_FLOAT64;
}

static bool uses_floating_mode(const struct decoded *d)
{
    if (d->insn.meta.category == ZYDIS_CATEGORY_DATAXFER || d->insn.meta.category == ZYDIS_CATEGORY_LOGICAL_FP)
        return false;
    for (int i = 0; i < d->insn.operand_count; i++)
        if (is_floating(&d->operands[i]) ||
            (is_register(&d->operands[i]) && d->operands[i].reg.value == ZYDIS_REGISTER_MXCSR))
            return true;
    return d->insn.meta.category == ZYDIS_CATEGORY_CONVERT && d->insn.operand_count_visible;
}

static bool has_effect(const struct form *form, const struct decoded *d)
{
    switch (d->insn.mnemonic) {
    case ZYDIS_MNEMONIC_LEA:
    case ZYDIS_MNEMONIC_LEAVE:
        return false;
    case ZYDIS_MNEMONIC_DIV:
    case ZYDIS_MNEMONIC_IDIV:
    case ZYDIS_MNEMONIC_ROUNDSD: /* Zydis takes the operands of these two for integers. */
    case ZYDIS_MNEMONIC_ROUNDSS:
        return true;
    case ZYDIS_MNEMONIC_XCHG:
        return form->flags & FORM_LOADS;
    default:
        return (d->insn.attributes & ZYDIS_ATTRIB_HAS_LOCK) || d->insn.meta.category == ZYDIS_CATEGORY_MISC ||
               d->insn.meta.category == ZYDIS_CATEGORY_PREFETCH || d->insn.meta.category == ZYDIS_CATEGORY_STRINGOP ||
               has_reg(form->writes, X86_X87) || uses_floating_mode(d);
    }
}

static bool has_odd_register(const struct decoded *d)
{
    for (int i = 0; i < d->insn.operand_count_visible; i++)
        if (is_register(&d->operands[i]) && x86_register(d->operands[i].reg.value) == NO_REG)
            return true;
    return false;
}

/* Whether the operands tell the whole story. */
static bool is_ordinary(const struct decoded *d)
{
    static const bool categories[ZYDIS_CATEGORY_MAX_VALUE + 1] = {
        [ZYDIS_CATEGORY_ADOX_ADCX] = true,  [ZYDIS_CATEGORY_AES] = true,        [ZYDIS_CATEGORY_AVX] = true,
        [ZYDIS_CATEGORY_AVX2] = true,       [ZYDIS_CATEGORY_AVX2GATHER] = true, [ZYDIS_CATEGORY_AVX512] = true,
        [ZYDIS_CATEGORY_BINARY] = true,     [ZYDIS_CATEGORY_BITBYTE] = true,    [ZYDIS_CATEGORY_BLEND] = true,
        [ZYDIS_CATEGORY_BMI1] = true,       [ZYDIS_CATEGORY_BMI2] = true,       [ZYDIS_CATEGORY_BROADCAST] = true,
        [ZYDIS_CATEGORY_CMOV] = true,       [ZYDIS_CATEGORY_CONVERT] = true,    [ZYDIS_CATEGORY_DATAXFER] = true,
        [ZYDIS_CATEGORY_FCMOV] = true,      [ZYDIS_CATEGORY_KMASK] = true,      [ZYDIS_CATEGORY_LOGICAL] = true,
        [ZYDIS_CATEGORY_LOGICAL_FP] = true, [ZYDIS_CATEGORY_LZCNT] = true,      [ZYDIS_CATEGORY_MMX] = true,
        [ZYDIS_CATEGORY_PCLMULQDQ] = true,  [ZYDIS_CATEGORY_PREFETCH] = true,   [ZYDIS_CATEGORY_ROTATE] = true,
        [ZYDIS_CATEGORY_SEMAPHORE] = true,  [ZYDIS_CATEGORY_SETCC] = true,      [ZYDIS_CATEGORY_SHA] = true,
        [ZYDIS_CATEGORY_SHIFT] = true,      [ZYDIS_CATEGORY_SSE] = true,        [ZYDIS_CATEGORY_STRINGOP] = true,
        [ZYDIS_CATEGORY_STTNI] = true,      [ZYDIS_CATEGORY_VFMA] = true,       [ZYDIS_CATEGORY_X87_ALU] = true,
    };
    switch (d->insn.mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_POP:
        return d->insn.operand_width == 64 && general_register(&d->operands[0]) != X86_RSP && !has_odd_register(d);
    case ZYDIS_MNEMONIC_LEA:
    case ZYDIS_MNEMONIC_LEAVE:
    case ZYDIS_MNEMONIC_CPUID:
    case ZYDIS_MNEMONIC_LFENCE:
    case ZYDIS_MNEMONIC_SFENCE:
    case ZYDIS_MNEMONIC_MFENCE:
    case ZYDIS_MNEMONIC_CLC:
    case ZYDIS_MNEMONIC_STC:
    case ZYDIS_MNEMONIC_CMC:
        return true;
    case ZYDIS_MNEMONIC_PAUSE:
        return d->insn.length == 2; /* With REX.B, CPUs exchange %rax and %r8. */
    case ZYDIS_MNEMONIC_FXSAVE:
    case ZYDIS_MNEMONIC_FXSAVE64:
    case ZYDIS_MNEMONIC_FXRSTOR:
    case ZYDIS_MNEMONIC_FXRSTOR64:
        return false;
    default:
        return categories[d->insn.meta.category] && !has_odd_register(d);
    }
}

static void describe_unknown(struct form *form, unsigned flags)
{
    form->reads = form->writes = ALL_REGS;
    form->flags |= flags | FORM_UNKNOWN | FORM_PINNED | FORM_EFFECT;
}

/* Its operand may be the only sign that a function keeps something below the stack pointer. */
static void describe_unusual(struct form *form, const struct decoded *d)
{
    for (int i = 0; i < d->insn.operand_count_visible; i++)
        if (is_memory(&d->operands[i]))
            describe_address(form, d, &d->operands[i]);
    form->width = 0;
    describe_unknown(form, FORM_INDEXED);
}

static void describe_plain(struct form *form, const struct decoded *d)
{
    describe_registers(form, d);
    describe_memory(form, d);
    describe_stack(form, d);
    describe_result(form, d);
    if (has_effect(form, d))
        form->flags |= FORM_EFFECT;

    /* `cmpq $f,(%rax)` takes the address f, and must not seem to load from there. */
    bool is_moffs = d->insn.raw.disp.size == 64;
    if (has_immediate_field(form) && !is_moffs && (form->flags & (FORM_LOADS | FORM_STORES)))
        form->flags = (form->flags & ~FORM_LOADS) | FORM_EFFECT | FORM_INDEXED;
}

/* A call and its return cancel out, so neither is said to move the stack pointer. */
static void describe_branch(struct form *form, const struct decoded *d, enum insn_kind direct, enum insn_kind indirect)
{
    const ZydisDecodedOperand *to = &d->operands[0];
    form->kind = is_immediate(to) ? direct : indirect;
    describe_registers(form, d);
    describe_memory(form, d);
    form->writes &= ~reg_bit(X86_RSP);
    if (is_memory(to) && form->base != NO_REG)
        form->flags |= FORM_INDEXED;
    form->base = general_register(to);
    form->offset = 0;

    /* This looks like a tail call, but may be a switch with a case in its cold part, which may read any register. */
    if (form->kind == INSN_JUMP_INDIRECT && form->field == X86_DISP32)
        form->reads |= reg_bit(X86_R11);
}

static bool is_nop(const struct decoded *d)
{
    /* The other encodings are reserved, and have been given meanings before. */
    return d->insn.opcode == 0x90 || (d->insn.opcode == 0x1f && !x86_relative_field(&d->insn));
}

static bool describe_special(struct form *form, const struct decoded *d)
{
    switch (d->insn.mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
        form->kind = is_nop(d) ? INSN_NOP : INSN_PLAIN;
        return is_nop(d);
    case ZYDIS_MNEMONIC_ENDBR64:
        form->flags = FORM_PINNED;
        return true;
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
        form->kind = INSN_TRAP;
        form->flags = FORM_EFFECT;
        return true;
    case ZYDIS_MNEMONIC_SYSCALL:
        form->reads = low_regs(X86_BIT(X86_RAX) | X86_BIT(X86_RDX) | X86_BIT(X86_RSP) | X86_RANGE(X86_RSI, X86_R10));
        form->writes = low_regs(X86_BIT(X86_RAX) | X86_BIT(X86_RCX) | X86_BIT(X86_R11));
        form->flags = FORM_SYSCALL | FORM_EFFECT;
        return true;
    case ZYDIS_MNEMONIC_INT:
    case ZYDIS_MNEMONIC_SYSENTER:
        describe_unknown(form, FORM_SYSCALL);
        return true;
    case ZYDIS_MNEMONIC_XBEGIN:
        form->kind = INSN_JUMP;
        form->reads = form->writes = ALL_REGS;
        form->flags = FORM_CONDITIONAL | FORM_EFFECT | FORM_PINNED;
        return true;
    case ZYDIS_MNEMONIC_XEND:
    case ZYDIS_MNEMONIC_XABORT:
        describe_unknown(form, 0);
        return true;
    default:
        return false;
    }
}

/* CPUs disagree about a branch with a 16-bit operand. `ret $n` breaks the rule that calls keep the stack pointer. */
static bool goes_astray(const struct decoded *d)
{
    bool is_narrow = (d->insn.attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE) && !d->insn.raw.rex.W;
    if (d->insn.meta.category == ZYDIS_CATEGORY_RET)
        return d->insn.opcode != 0xc3 || is_narrow;
    return d->insn.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR || d->insn.meta.category == ZYDIS_CATEGORY_SYSRET ||
           ((d->insn.meta.branch_type || d->insn.raw.imm[0].is_relative) && is_narrow);
}

void x86_describe(struct form *form)
{
    struct decoded d;
    if (x86_skips_lock(form->bytes, form->size)) {
        describe_unknown(form, 0);
        return;
    }
    if (!x86_decode(form->bytes, form->size, &d) || d.insn.length != form->size || goes_astray(&d)) {
        form->kind = INSN_INVALID;
        form->reads = form->writes = ALL_REGS;
        return;
    }
    if (describe_special(form, &d))
        return;
    switch (d.insn.meta.category) {
    case ZYDIS_CATEGORY_CALL:
        describe_branch(form, &d, INSN_CALL, INSN_CALL_INDIRECT);
        break;
    case ZYDIS_CATEGORY_COND_BR:
        form->flags = FORM_CONDITIONAL;
        [[fallthrough]];
    case ZYDIS_CATEGORY_UNCOND_BR:
        describe_branch(form, &d, INSN_JUMP, INSN_JUMP_INDIRECT);
        break;
    case ZYDIS_CATEGORY_RET:
        form->kind = INSN_RETURN;
        form->reads = reg_bit(X86_RSP);
        break;
    default:
        if (is_ordinary(&d))
            describe_plain(form, &d);
        else
            describe_unusual(form, &d);
    }
}
