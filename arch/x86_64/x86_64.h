/* The x86-64 back end. */
#pragma once

#include "arch.h"

extern const struct arch x86_64;
