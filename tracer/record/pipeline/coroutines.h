/* Numbers one thread's coroutines and their tasks, which the runtime knows only by addresses. */
#pragma once

#include <ftr/synthetic.h>

#include "base/map.h"
#include "trace/annotation.h"

/* All zero is empty. Addresses are used again, so this grows only as the program's memory does. */
struct coroutines {
	KEYED_VECTOR(struct coroutine_entry) known; /* by address */
	uint64_t last_call;
};

/* For an entry of the coroutine. All threads share the number of the last task. */
struct coroutine_entry coroutines_enter(struct coroutines *coroutines,
					struct ftr_synthetic_coroutine addresses,
					bool is_resumption, _Atomic uint64_t *last_task);
