/* An ELF file: what was read, and beside it what will be written. */
#pragma once

#include "elf/word.h"
#include "support/bytes.h"
#include "support/intern.h"
#include "support/names.h"

#include <gelf.h>
#include <sys/stat.h>

enum { SMALLEST_PAGE = 4096 };

/* What becomes of a section. */
enum section_role {
    SECTION_COPIED, /* Moves whole, with the addresses in it patched. */
    SECTION_CODE,
    SECTION_FRAMES,        /* .eh_frame */
    SECTION_FRAME_INDEX,   /* .eh_frame_hdr */
    SECTION_EXCEPTIONS,    /* .gcc_except_table */
    SECTION_SIMPLE_FRAMES, /* .sframe */
    SECTION_RELR,          /* Packed relative relocations. */
    SECTION_RELRO_PADDING, /* Empty space that ends RELRO on a page boundary. */
    SECTION_EVIDENCE,      /* Relocations for the linker; consumed, unless we write them anew. */
    SECTION_DEBUG,         /* Dropped, unless we find it still true or write it anew. */
    SECTION_REMOVED,
};

/* A word that we wrote, and that needs a static relocation if the output has those. */
struct loose_word {
    u64 value;
    const Elf64_Rela *original; /* If not null, the word means what this says, and has no value. */
    u32 offset;
    u16 section; /* The value is an offset in this, or else an address. */
    u8 field;
};

typedef vec(struct loose_word) word_vec;

struct section {
    Elf64_Shdr in;
    const char *name;
    u8 *bytes; /* A private copy, in the file's byte order. Null for SHT_NOBITS. */
    u32 index, new_index;
    u32 symbol; /* Its own in the output, if that has relocations. */
    enum section_role role;

    /* The input's until layout gives new ones. */
    u64 address, offset, size;
    struct buffer output; /* The new contents, unless the section is copied. */

    /* The offsets, in order, of the entries that a copied table has lost. */
    vec(u64) gaps;
    u32 gap_size;

    word_vec words; /* In the new contents. */
};

struct symbol_table {
    struct section *section, *strings; /* Null if the file has no such table. */
    const Elf64_Sym *at;
    u32 count;
};

struct relocations {
    const Elf64_Rela *at;
    u32 count;
};

struct elf_file {
    int descriptor;
    struct stat status;
    Elf *handle;
    u8 *image;
    bool big_endian;

    Elf64_Ehdr header;
    vec(Elf64_Phdr) segments;
    vec(struct section) sections;     /* By index, with room for the ones we add, so they never move. */
    vec(struct section *) by_address; /* The allocated ones. */
    struct symbol_table symtab, dynsym;

    /* See unlinked.h. */
    struct section *externals;
    struct interner external_ids;

    vec(Elf64_Phdr) new_segments; /* Set by layout. */
};

/* The note that marks our output. */
#define MARK_SECTION ".note.pleat"

/* Opens a 64-bit file and checks its structure, or refuses it. */
void read_elf(struct elf_file *elf, int descriptor);

/* Refuses a file that lacks what we need, or that holds addresses where we cannot see them. */
void require_movable(const struct elf_file *elf);

struct section *add_section(struct elf_file *elf, const char *name, Elf64_Shdr header, enum section_role role);

/* write.c, in order. Layout comes after the first, and the symbols before the last. */
void add_mark(struct elf_file *elf);
void number_sections(struct elf_file *elf);
void write_elf(struct elf_file *elf, u64 entry, int descriptor);

/* gaps.c */
u32 gaps_before(const struct section *section, i64 offset);
void close_up_tables(struct elf_file *elf);

/* query.c */

/* Where the value of a dynamic tag is stored, or null. */
u8 *dynamic_field(const struct elf_file *elf, i64 tag);

/* These return null if there is none. */
struct section *section_named(const struct elf_file *elf, const char *name);
struct section *section_with_role(const struct elf_file *elf, enum section_role role);
const Elf64_Phdr *segment_of_type(const struct elf_file *elf, u32 type);

/* The last section that occupies memory and starts at or before an input address. */
struct section *section_before(const struct elf_file *elf, u64 address);

/* The section that holds an input address. */
struct section *section_at(const struct elf_file *elf, u64 address);

/* The same as section_before(), for an address of the output. */
struct section *new_section_before(const struct elf_file *elf, u64 address);

struct reader contents_of_section(const struct elf_file *elf, const struct section *section);

/* The static relocations of a section, or null. */
struct section *relocations_for(const struct elf_file *elf, const struct section *section);
void sort_relocations(Elf64_Rela *relocations, u32 count);
struct relocations relocations_in(const struct elf_file *elf, const struct section *section);

/* How many of the loader's relocations are of a type. */
u64 count_dynamic_relocations(const struct elf_file *elf, u32 type);

const char *symbol_name(const struct symbol_table *table, const Elf64_Sym *symbol);

/* The value of a 32-bit GNU property, or 0. */
u32 gnu_property(const struct elf_file *elf, u32 type);

/* The description of the first GNU note of a type, inside its section's bytes, or an empty reader. */
struct reader gnu_note(const struct elf_file *elf, u32 type);

static inline bool is_unlinked(const struct elf_file *elf)
{
    return elf->header.e_type == ET_REL;
}

static inline bool is_allocated(const struct section *section)
{
    return section->in.sh_flags & SHF_ALLOC;
}

static inline bool holds_dynamic_relocations(const struct section *section)
{
    return is_allocated(section) && section->in.sh_type == SHT_RELA;
}

/* .tbss has an address, but the next section has the same one. */
static inline bool occupies_memory(const struct section *section)
{
    return is_allocated(section) && !(section->in.sh_type == SHT_NOBITS && (section->in.sh_flags & SHF_TLS));
}

/* Whether the file holds a page or more of zeroes for a section, only because the next has contents. */
static inline bool is_large_hole(const struct section *section, const struct section *next)
{
    return section->in.sh_type == SHT_NOBITS && section->in.sh_size >= SMALLEST_PAGE && next->in.sh_type != SHT_NOBITS;
}

static inline bool is_dropped(const struct section *section)
{
    return section->role >= SECTION_EVIDENCE;
}

/* Whether offsets into the section mean nothing in the output. */
static inline bool is_rebuilt(const struct section *section)
{
    return section->role != SECTION_COPIED;
}

/* Whether all its bytes keep their distances. */
static inline bool moves_whole(const struct section *section)
{
    return !is_rebuilt(section) && !section->gaps.count;
}

static inline u64 input_end(const struct section *section)
{
    return section->in.sh_addr + section->in.sh_size;
}
