/*
 * Measures what the hooks cost, by timing calls of a probe: an empty function with one kind of
 * hook. A CPU's speed changes with its load, so this is done in the traced thread and all through
 * the run.
 */
#pragma once

#include <stdbool.h>

#include <ftr/protocol.h>

/* Takes a few samples, if the process has not used this kind of hook before. */
void calibrate_first_use(enum ftr_site_kind kind);
bool calibrate_knows(enum ftr_site_kind kind);

#define CALIBRATION_SLOTS 64

/*
 * Takes one sample; the kinds that are in use take turns. Writing to shared memory is part of the
 * cost, so the probe's events fill the CALIBRATION_SLOTS that follow the thread's last event,
 * unless slots is NULL. Signals must be blocked, and the thread must have a stream.
 */
void calibrate_again(struct ftr_event *slots);
