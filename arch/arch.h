/* What shared code knows of a CPU. A back end states facts; the lifter, the passes and layout decide. */
#pragma once

#include "ir/ir.h"

struct frame_hooks;
struct lifter;
struct pass_run;
struct row;
struct semantics;

/* What an emitted relocation says about the field that the instruction really has. */
enum reloc_role {
    RELOC_UNKNOWN,
    RELOC_IGNORED,   /* A marker, a constant, or an instruction that the linker relaxed away. */
    RELOC_DIRECT,    /* The field holds the symbol's address, or that of its PLT entry. */
    RELOC_BRANCH,    /* The same, or that of a veneer. */
    RELOC_SLOT,      /* It holds the address of a GOT slot that holds the symbol's. */
    RELOC_CALL_SLOT, /* The same, for a slot that serves only calls. */

    /* It holds the address of a slot for thread-local storage. One symbol may have one of each kind. */
    RELOC_TLS_OFFSET_SLOT,
    RELOC_TLS_DESCRIPTOR_SLOT,
    RELOC_TLS_INDEX_SLOT,
    RELOC_TLS_MODULE_SLOT,
};

struct reloc_use {
    enum reloc_role role;
    u8 field;
    u8 bias;            /* The address meant is this much above symbol plus addend. */
    bool may_be_second; /* The field is a 32-bit address, and the instruction may have another. */
    bool is_size;       /* The bytes hold the size of the symbol. */
    const char *rigid;  /* Why the function may not change inside, or null. */
};

struct new_reloc {
    u32 type;
    u8 offset; /* Inside the instruction. */
};

struct reloc_site {
    u32 type;
    const u8 *insn; /* The instruction that the relocation lies in; null in a data section. */
    size_t size;    /* Its length. */
    size_t offset;  /* Of the relocation, inside it. */
    size_t after;   /* Bytes of the section that follow it. */
};

/* A jump through a table of distances. Instructions are named by their index in the lifter. */
struct switch_shape {
    target table, base; /* Control goes to base + (entry << shift). */
    u8 width, shift;
    bool is_signed;
    u32 base_insn;  /* Takes the address `base`. */
    u64 most_cases; /* What the code lets the index reach; UINT64_MAX if nothing limits it. */
};

/* Where the link register waits while an outlined body runs: a register, or one of these. */
enum { ON_STACK = NO_REG, PAST_RED_ZONE = NO_REG - 1 };

/* How a body ends by jumping in place of a call that does something more once its callee has returned. */
struct thunk_forms {
    u32 call;  /* For the sites, so that they still do it. 0 if the call is an ordinary one. */
    u32 guard; /* Starts the body, unless it is 0. */
};

struct arch {
    const char *name;

    /* Registers. */
    u8 stack_pointer, link_register;
    regset preserved;       /* By every function that follows the ABI. */
    regset reserved;        /* Those of them that even a leaf may use without saving them. */
    regset results;         /* May hold what such a function returns. */
    regset never_passed;    /* No call through a pointer or a PLT entry passes anything in these. */
    regset never_kept;      /* No such call expects to find these as they were. */
    regset last_arguments;  /* One of these is set for any call that passes arguments on the stack. */
    bool stacks_structures; /* Or it passes a structure there, whose first word is at the stack pointer. */
    regset temporaries;     /* Can hold the link register. All are below 32. */

    const struct semantics *semantics;
    const struct frame_hooks *frames; /* Optional. */

    /* Unwinding. */
    bool has_wide_type_pointers; /* Some linkers accept no others in an object's exception tables. */
    const struct row *entry_row;
    regset presumed_lost; /* A debugger does not look for these in a caller, unless the CIE says that they are kept. */
    u8 (*column_register)(u32 column); /* NO_REG for one that we do not track. */

    /* Encoding. */
    u8 insn_alignment;
    u8 call_size;    /* If not 0, a call returns this far from its start, and a longer form then runs the rest. */
    u8 branch_reach; /* A call or jump covers less than 2^branch_reach bytes. */
    const char *code_mark, *data_mark; /* Mapping symbols, or null. */
    u8 valgrind_marker[16];            /* The four rotations that begin a client request. */
    const struct field *fields;
    i64 (*read_field)(unsigned field, const struct spot *spot);
    bool (*write_field)(unsigned field, const struct spot *spot, i64 value);
    void (*describe)(struct form *form);
    int capstone_arch, capstone_mode;

    /* Lifting. */
    u32 relative_reloc, irelative_reloc;
    u32 irelative_call_reloc; /* If PLT slots have a type of their own. */
    const i64 *address_tags;  /* The CPU's own dynamic tags that hold an address, ending with DT_NULL. */

    /* If not 0, PLT entries may be removed, and each is a multiple of this long. Its slot and relocation go with it,
     * since they are matched by position, unless an entry holds the number of its relocation. */
    u8 plt_unit;
    bool numbers_imports;
    u32 import_reloc;

    /* Refuses what this CPU's linkers get wrong, sets the anchor, and undoes the linker's patches. */
    void (*prepare)(struct program *prog);

    /* Optional. Lists the linker's code in the lifter's `stubs`, where no function symbol shows it. */
    void (*find_stubs)(struct lifter *lifter);

    /* Optional. How many of a function's last bytes only describe it. They go the way of padding. */
    size_t (*trailer_size)(const u8 *code, size_t size);

    /* Returns the length of the instruction, from 1 to `available`, and its pc-relative field if it has one. */
    size_t (*measure)(const u8 *code, size_t available, u8 *field);
    bool (*is_filler)(const u8 *code, size_t size);
    struct reloc_use (*classify_reloc)(const struct reloc_site *site);

    /* The relocation for a form's field, or for a word if that is its field; type 0 if there is none. `old_type` is
     * that of the instruction from which a pass made it, or 0. */
    struct new_reloc (*reloc_for)(const struct form *form, u32 old_type);

    /* Reports the references in linker-made code, which has no relocations. Optional if decoding finds them all. */
    void (*find_stub_references)(struct lifter *lifter, const struct section *section);
    void (*correct_rows)(struct program *prog, struct block *block); /* Optional. */

    /* Optional. For an object file, in place of that: notes what the compiler's and the assembler's code needs. */
    void (*survey_object)(struct lifter *lifter);
    bool (*match_switch)(struct lifter *lifter, u32 jump, struct switch_shape *shape);

    /* Building. Those that return a form return 0 if there is none. */
    u32 (*make)(struct program *prog, enum insn_kind kind); /* A nop, or a direct call, jump or return. */
    u32 (*call_as_jump)(struct program *prog, u32 call);
    struct thunk_forms (*thunk_forms)(struct program *prog, u32 call, bool may_fault); /* Optional. */
    u32 (*rebase_stack)(struct program *prog, u32 form, int bytes); /* For a stack pointer `bytes` lower. */

    /* Move the link register to `where` and back, keeping the emitter's row true. save_link returns false if it
     * cannot. On the stack, it lowers the stack pointer by link_frame_size. Where a call pushes its return address,
     * a register takes that off the stack, and a frame only restores the stack's alignment. */
    bool (*save_link)(struct emitter *out, unsigned where);
    void (*restore_link)(struct emitter *out, unsigned where);
    u8 link_frame_size;
    u8 call_depth;           /* Bytes that a call pushes; 0 if there is a link register. */
    u8 linkage_size;         /* Bytes at the bottom of each frame that belong to its callees. */
    u8 first_stack_argument; /* If not 0, a caller reserves the frame up to here for the arguments in registers. */
    u8 home_size;            /* A callee of another convention owns this much above its return address. */
    bool skips_red_zone;     /* A site pushes with PAST_RED_ZONE. */
    regset link_scratch;     /* What the link register passes through on its way to the stack. */

    /* Optional, for `merge`. A frame from which a function can call, and that saves one preserved register. Both keep
     * the emitter's row true, if it starts as the entry row. */
    void (*open_frame)(struct emitter *out, unsigned saved);
    void (*close_frame)(struct emitter *out, unsigned saved);
    u32 (*call_through)(struct program *prog, unsigned reg);

    /* Relaxing. Only the first is required. */
    void (*relax)(struct pass_run *run);
    target (*veneer_target)(const struct program *prog, const struct block *block); /* 0 unless it is a linker's. */
    bool (*must_separate)(const struct form *first, const struct form *second);     /* By a nop. */

    /* Layout. */

    /* Pads with nops if the padding is run, and otherwise with what traps. */
    void (*fill)(u8 *code, size_t size, bool is_run);

    /* Optional. The short or the long form of a direct jump; 0 unless it has both. */
    u32 (*resize_jump)(struct program *prog, u32 jump, bool is_short);

    /* Emits instructions that do the same as `insn` and reach farther, or returns false. A jump to `next` skips
     * the rest of them. */
    bool (*widen)(struct emitter *out, const struct insn *insn, target next);

    /* Optional. Cures the first instruction that would meet a hardware fault at the function's present address, and
     * returns whether there was one. */
    bool (*avoid_errata)(struct program *prog, struct function *function);

    /* Optional, for the output check. Whether finished code meets such a fault at this instruction. */
    bool (*meets_erratum)(const struct spot *spot, u64 available);

    /* Optional. Corrects what a symbol says of the code that now starts at `block`. */
    void (*adjust_symbol)(const struct program *prog, Elf64_Sym *symbol, const struct block *block);
};

/* From the start of a call of that size to its return address. */
static inline u64 return_offset(const struct arch *arch, u64 size)
{
    return arch->call_size ? MIN(arch->call_size, size) : size;
}

/* Refuses a file for any other CPU. */
const struct arch *arch_of(const struct elf_file *elf);
