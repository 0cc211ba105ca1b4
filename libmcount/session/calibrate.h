/*
 * Measures what the hooks cost, by timing calls of a probe: an empty function with one kind of
 * hook. A CPU's speed changes with its load, so this is done in the traced thread and all through
 * the run.
 *
 * The probe is reached through the same jumps as a program's functions, and its events go to the
 * thread's chunk. Writing lines that another core has just read is a tenth of the cost, and a probe
 * in private memory would miss that.
 */
#pragma once

#include <stdbool.h>

#include <ftr/protocol.h>

/* Whether calibrate_first_use has done its work for this kind of hook, in this process. */
bool calibrate_knows(enum ftr_site_kind kind);

/*
 * Takes a few samples with the probe, and adds the kind to those that calibrate_again measures. A
 * NULL probe says that the kind cannot be measured. Use it through thread_calibrate.
 */
void calibrate_first_use(enum ftr_site_kind kind, void (*probe)(void));

#define CALIBRATION_SLOTS 64

/*
 * Takes one sample; the kinds that are in use take turns. Writing to shared memory is part of the
 * cost, so the probe's events fill the CALIBRATION_SLOTS that follow the thread's last event,
 * unless slots is NULL. Signals must be blocked, and the thread must have a stream.
 */
void calibrate_again(struct ftr_event *slots);

/* The ticks that are added to each sample of the kind; see ftr_synthetic_add_cost. */
void calibrate_set_callers_cost(enum ftr_site_kind kind, uint32_t whole, uint32_t inside);
