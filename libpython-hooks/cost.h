/*
 * Measures what reporting a call costs the interpreter, so that it can be taken out. Probes of
 * empty calls are timed before and after the reports are turned on. All of this needs the GIL.
 */
#pragma once

#include "api.h"

#pragma GCC visibility push(hidden)

#define PROBES 2 /* of a Python function, and of a built-in */

struct cost_probes {
	struct object *codes[PROBES];
	uint64_t times[PROBES]; /* in the runtime's ticks */
};

/* The first goes before the reports are turned on, and the second after that. */
struct cost_probes cost_begin(void);
void cost_end(struct cost_probes *probes);

#pragma GCC visibility pop
