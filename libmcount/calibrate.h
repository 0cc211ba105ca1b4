/*
 * Measuring what the hooks cost, in the traced thread and all through the run, since a CPU's speed
 * changes with its load. Signals must be blocked, and the thread must have a stream.
 */
#pragma once

#include <stdbool.h>

#include <ftr/protocol.h>

/* Takes a few samples, if the process has not used this kind of hook before. */
void calibrate_first_use(enum ftr_site_kind kind);
bool calibrate_knows(enum ftr_site_kind kind);

/* Takes one sample, of each kind that is in use in turn. */
void calibrate_again(void);
