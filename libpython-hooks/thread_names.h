/* The names that the threading module gives. The kernel gets none before 3.14, and only a part
 * then. */
#pragma once

#include "api.h"

#pragma GCC visibility push(hidden)

/* For a call of CALL_NAMES_THREAD code that has just begun. This needs the GIL. */
void thread_names_take(struct object *code);

/* For a thread that was running already. This is the tracer's own work. */
void thread_names_take_own(void);

#pragma GCC visibility pop
