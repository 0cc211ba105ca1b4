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

#define CALIBRATION_SLOTS 64

/*
 * Takes one sample, of each kind that is in use in turn. Writing to shared memory is part of the
 * cost, so it fills the slots that follow the thread's last event, unless they are NULL.
 */
void calibrate_again(struct ftr_event *slots);
