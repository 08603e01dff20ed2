/* Files in memory. Each step that makes a file makes one of these, and only the last is put on disk. */
#pragma once

#include "support/base.h"

int new_memory_file();
u64 size_of_file(int descriptor);

/* Adds to a memory file. */
void append_bytes(int to, const void *bytes, size_t size);
void append_file(int to, int from);

/* Writes all of `from` at the position of `to`. Returns false, with errno set, if it cannot. */
bool copy_file(int to, int from);
