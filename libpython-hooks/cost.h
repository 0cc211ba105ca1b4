/*
 * Measures what reporting a call costs the interpreter, for --compensate. A probe of empty calls is
 * timed before and after the reports are turned on. All of this needs the GIL.
 */
#pragma once

#include "api.h"

#pragma GCC visibility push(hidden)

/* A new reference, or NULL. */
struct object *cost_probe_create(void);

/* The best of several times, in the runtime's ticks. The probe's calls are not recorded. */
uint64_t cost_probe_time(struct object *probe);

void cost_report(uint64_t time_before, uint64_t time_after);

#pragma GCC visibility pop
