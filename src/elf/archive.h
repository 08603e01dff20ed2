/* Static libraries. */
#pragma once

#include "support/vec.h"

#include <libelf.h>

struct member {
    char *name;
    u64 offset, size; /* Of its contents. */
};

typedef vec(struct member) member_vec;

/* The members that rewrite_archive() will ask about, in the same order. */
member_vec list_elf_members(int descriptor);

/* Returns a memory file with the member's new contents, or -1 to keep the old. It must keep the global symbols. */
typedef int member_rewriter(Elf *member, const char *name, const void *context);

/* Returns a memory file: the archive with each ELF member rewritten, and its symbol index pointing at them. */
int rewrite_archive(int descriptor, member_rewriter *rewrite, const void *context);
