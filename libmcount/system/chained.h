/*
 * If one of the program's libraries defines the __cyg hooks, the runtime's hide them, and so must
 * call them in turn. Safe in hooks.
 */
#pragma once

#include <stdint.h>

typedef void cyg_hook(uintptr_t function, uintptr_t caller);

/* Both are NULL, or neither. */
struct chained_hooks {
	cyg_hook *enter, *leave;
};

struct chained_hooks chained_hooks(void);
