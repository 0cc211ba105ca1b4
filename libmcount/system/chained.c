#include "system/chained.h"

#include <stdbool.h>

#include "system/symbol_table.h"

static struct chained_hooks hooks;
static bool are_known;

/* libc's hooks do nothing, and are known by being one and the same function. */
struct chained_hooks chained_hooks(void)
{
	if (!__atomic_load_n(&are_known, __ATOMIC_ACQUIRE) && symbol_table_can_search()) {
		const uintptr_t enter = symbol_table_find_next("__cyg_profile_func_enter");
		const uintptr_t leave = symbol_table_find_next("__cyg_profile_func_exit");

		if (enter && leave && enter != leave)
			hooks = (struct chained_hooks){ (cyg_hook *)enter, (cyg_hook *)leave };
		__atomic_store_n(&are_known, true, __ATOMIC_RELEASE);
	}
	return hooks;
}
