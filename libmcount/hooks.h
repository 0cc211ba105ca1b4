/* What the hooks leave out. */
#pragma once

#include <stdint.h>

/* A library call or patched function that is called just after this return address. */
void hooks_ignore_next_call(uintptr_t return_address);
