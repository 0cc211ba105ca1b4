/* The signatures of common functions of libc, libm and the C++ runtime, which seldom have DWARF. */
#pragma once

#include "values/abi/signature.h"

/*
 * Fills in a signature that is all zero. The signature stays unknown if the name is not in the
 * table.
 */
void find_libc_signature(const char *name, struct signature *signature);
