/* Static libraries. */
#pragma once

#include <libelf.h>

/* Returns a memory file with the member's new contents, or -1 to keep the old. It must keep the global symbols. */
typedef int member_rewriter(Elf *member, const char *name, const void *context);

/* Returns a memory file: the archive with each ELF member rewritten, and its symbol index pointing at them. */
int rewrite_archive(int descriptor, member_rewriter *rewrite, const void *context);
