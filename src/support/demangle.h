/* C++ names as their authors wrote them. */
#pragma once

#include <string.h>

/* From the C++ runtime, whose header is for C++ only. */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

/* Null unless the symbol is a C++ name. The caller frees it. */
static inline char *demangle(const char *symbol)
{
    return strncmp(symbol, "_Z", 2) == 0 ? __cxa_demangle(symbol, nullptr, nullptr, nullptr) : nullptr;
}
