/* What --my-code hides: code that came with the system, the toolchain or a package manager. */
#pragma once

#include "filter/rules.h"

bool is_foreign(const struct function_facts *function);
