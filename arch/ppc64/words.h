/* What the parts of the back end share: the ABI of the file, its fields, and the words that we recognise or build. */
#pragma once

#include "arch.h"
#include "ppc64/decode.h"

/* A process rewrites one file. */
extern struct abi {
    bool big_endian;
    bool has_descriptors; /* ELFv1: a function's address is that of three words in .opd. */
    u32 save_toc, restore_toc;
    bool is_unlinked;
} ppc64_abi;

enum {
    FIELD_BRANCH = FIELD_ARCH,
    FIELD_SHORT_BRANCH,
    FIELD_PC34,
    FIELD_ENTRY, /* Both words of a global entry. */
    FIELD_FIXED_ENTRY,
    FIELD_TOC,
    FIELD_TOC_HIGH,
    FIELD_TOC_LOW,
    FIELD_PC,
    FIELD_PC_HIGH,
    FIELD_PC_LOW,
    FIELD_PC4_LOW, /* Measured from so many bytes before the instruction. */
    FIELD_PC8,
    FIELD_PC8_HIGH,
    FIELD_PC12_LOW,
    FIELD_FIXED,
    FIELD_FIXED_HIGH,
    FIELD_FIXED_LOW,
    FIELD_FIXED_HIGHER,
    FIELD_FIXED_HIGHEST,
    FIELD_SLICE_HIGH, /* For parts that are joined by `or`, so that none borrows from the next. */
    FIELD_SLICE_HIGHER,
    FIELD_SLICE_HIGHEST,
    FIELD_COUNT,
};

/* Relocations that <elf.h> may lack. */
enum {
    REL24_NOTOC = 116,
    ADDR64_LOCAL = 117,
    FIRST_MARKER = 118, /* ENTRY, PLTSEQ, PLTCALL, their NOTOC twins, PCREL_OPT */
    LAST_MARKER = 123,
    REL24_P9NOTOC = 124,
    PCREL34 = 132,
    GOT_PCREL34 = 133,
    PLT_PCREL34 = 134,
    PLT_PCREL34_NOTOC = 135,
    TPREL34 = 146,
    DTPREL34 = 147,
    GOT_TLSGD_PCREL34 = 148,
    GOT_DTPREL_PCREL34 = 151,
};

enum { LINK_COLUMN = 65, CONDITION_SLOT = 8, LINK_SLOT = 16, RED_ZONE = 288, THREAD_POINTER = 13 };

/* r2 points this far into .got. */
enum { TOC_BIAS = 0x8000 };

enum opcode {
    OP_ADDI = 14,
    OP_ADDIS = 15,
    OP_BC = 16,
    OP_B = 18,
    OP_ORI = 24,
    OP_LWZ = 32,
    OP_STW = 36,
    OP_LD = 58,
    OP_STD = 62
};

/* Those that take operands have zeroes in their place. */
enum word_value {
    NOP = 0x60000000,
    TRAP = 0x7fe00008,
    B = 0x48000000,
    BL = 0x48000001,
    BLR = 0x4e800020,
    BCTR = 0x4e800420,
    BCTRL = 0x4e800421,
    BCL_NEXT = 0x429f0005, /* bcl 20,31,.+4 */
    MFLR = 0x7c0802a6,
    MFCTR = 0x7c0902a6,
    MTLR = 0x7c0803a6,
    MTCTR = 0x7c0903a6,
    ADD = 0x7c000214,
    XOR = 0x7c000278,
    OR = 0x7c000378,
    EXTSW = 0x7c0007b4,
    LWAX = 0x7c0002aa,
    LWZX = 0x7c00002e,
    PC_RELATIVE = 1 << 20, /* In a prefix. */
    UPDATES = 1,           /* In ld and std. */
};

static inline u32 word_in(const u8 *bytes)
{
    return ppc64_abi.big_endian ? load_uint(bytes, 4, true) : load_uint(bytes, 4, false);
}

static inline void put_word(u8 *bytes, u32 word)
{
    store_uint(bytes, 4, ppc64_abi.big_endian, word);
}

static inline u32 d_form(enum opcode opcode, unsigned rt, unsigned ra, i64 displacement)
{
    return (u32)opcode << 26 | rt << 21 | ra << 16 | (u16)displacement;
}

static inline u32 x_form(u32 value, unsigned rt, unsigned ra, unsigned rb)
{
    return value | rt << 21 | ra << 16 | rb << 11;
}

static inline bool is_x_form(u32 word, u32 value)
{
    return (word & 0xfc0007ff) == value;
}

static inline bool is_ld(u32 word)
{
    return opcode_of(word) == OP_LD && !(word & 3);
}

static inline u32 with_base(u32 word, unsigned ra)
{
    return (word & ~(31U << 16)) | ra << 16;
}

static inline i64 displacement_of(u32 word)
{
    return sign_extend(word & ~displacement_tag(word), 16);
}

/* Whether two words have the same opcode and registers. */
static inline bool same_but_displacement(u32 word, u32 model)
{
    return word >> 16 == model >> 16;
}

static inline bool is_global_entry(const struct form *form)
{
    return form->field == FIELD_ENTRY || form->field == FIELD_FIXED_ENTRY;
}

static inline bool restores_toc(const struct form *form)
{
    return is_call(form) && form->size == 8;
}

/* fields.c */

extern const struct field ppc64_fields[FIELD_COUNT];
i64 ppc64_read_field(unsigned field, const struct spot *spot);
bool ppc64_write_field(unsigned field, const struct spot *spot, i64 value);

/* units.c */

size_t ppc64_measure(const u8 *code, size_t available, u8 *field);
void ppc64_describe_unit(struct form *form);
bool ppc64_is_filler(const u8 *code, size_t size);
size_t ppc64_trailer_size(const u8 *code, size_t size);

/* prepare.c, repair.c, relocs.c, stubs.c, survey.c, rows.c and switch.c */

void ppc64_prepare(struct program *prog);
void ppc64_repair_relocs(struct program *prog);
struct reloc_use ppc64_classify_reloc(const struct reloc_site *site);
struct new_reloc ppc64_reloc_for(const struct form *form, u32 old_type);
void ppc64_find_stubs(struct lifter *l);
void ppc64_survey(struct lifter *l);
void ppc64_find_stub_references(struct lifter *l, const struct section *section);
void ppc64_correct_rows(struct program *prog, struct block *block);
bool ppc64_match_switch(struct lifter *l, u32 jump, struct switch_shape *shape);

/* build.c */

u32 ppc64_form(struct program *prog, u32 word, unsigned field);
void emit_word(struct emitter *out, u32 word);
u32 ppc64_make(struct program *prog, enum insn_kind kind);
u32 ppc64_call_as_jump(struct program *prog, u32 call);
struct thunk_forms ppc64_thunk_forms(struct program *prog, u32 call, bool may_fault);
u32 ppc64_rebase_stack(struct program *prog, u32 id, int bytes);
u32 ppc64_invert(struct program *prog, u32 jump);

/* link.c */

/* Below whatever a leaf keeps under r1, with one slot of its own. */
enum { DEEP_FRAME = RED_ZONE + 16, DEEP_SLOT = 8 };

bool push_deep_frame(struct emitter *out);
bool ppc64_save_link(struct emitter *out, unsigned where);
void ppc64_restore_link(struct emitter *out, unsigned where);
void ppc64_open_frame(struct emitter *out, unsigned saved);
void ppc64_close_frame(struct emitter *out, unsigned saved);

/* widen.c */

bool ppc64_widen(struct emitter *out, const struct insn *insn, target next);

/* For an instruction that uses r2 directly: a register that it may take as its base instead, or NO_REG; and the two
 * instructions that do so. */
unsigned own_scratch(const struct form *form);
void emit_toc_pair(struct emitter *out, const struct insn *insn, unsigned scratch);

/* toc.c, frames/, tables.c, relax.c and padding.c */

void ppc64_settle_toc(struct pass_run *run);
void ppc64_share_frames(struct pass_run *run);
void ppc64_narrow_tables(struct pass_run *run);
void ppc64_relax(struct pass_run *run);
void ppc64_adjust_symbol(const struct program *prog, Elf64_Sym *symbol, const struct block *block);
bool ppc64_meets_erratum(const struct spot *spot, u64 available);
bool ppc64_add_padding(struct program *prog, struct function *function);
