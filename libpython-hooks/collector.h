/* Garbage collections are recorded as calls, through a function in gc.callbacks. */
#pragma once

#pragma GCC visibility push(hidden)

/* Call this once in each interpreter, with the GIL. */
void collector_watch(void);
void collector_unwatch(void);

#pragma GCC visibility pop
