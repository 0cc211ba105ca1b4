/* The __cyg hooks of one of the program's libraries, which the runtime's hide. Safe in hooks. */
#pragma once

#include <stdint.h>

typedef void cyg_hook(uintptr_t function, uintptr_t caller);

/* Both are NULL, or neither. */
struct chained_hooks {
	cyg_hook *enter, *leave;
};

struct chained_hooks chained_hooks(void);
