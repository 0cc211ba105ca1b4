/*
 * Takes the kernel's samples, and writes them as their threads'. It does nothing between runs.
 * Times are CLOCK_MONOTONIC.
 */
#pragma once

#include "record/output/output.h"
#include "record/perf/counters.h"

struct sampler;

/* Of all runs. */
struct sampler_totals {
	uint64_t samples, faults, throttles, blocked;
	uint64_t of_time, in_tracer; /* samples, whether asked for or not; and a part of those */
	uint64_t threads; /* that have records, and that no stream has claimed */
};

/* The arguments must outlive the sampler. */
struct sampler *sampler_create(const struct counters *counters, struct output *output);
void sampler_destroy(struct sampler *sampler);

bool sampler_is_on(const struct sampler *sampler);
struct sampler_totals sampler_totals(const struct sampler *sampler);

/* After the last run: names the sampled addresses in the kernel. */
void sampler_name_kernel(struct sampler *sampler);

/* Each begins a run: of a process that has yet to exec the command, or of one that is running. */
bool sampler_await(struct sampler *sampler, pid_t pid, char *const *command);
bool sampler_attach(struct sampler *sampler, pid_t pid);

/* Writes all that is left of the run, and returns how many samples were lost, at least. */
uint64_t sampler_finish(struct sampler *sampler);

/*
 * Takes the records up to a time that has passed. All that the runtime posted before it must have
 * been taken. True if it came fast enough to need polling for.
 */
bool sampler_drain(struct sampler *sampler, uint64_t until);

/* After a drain up to now: samples the threads that are blocked, if that is wanted and due. */
void sampler_find_blocked(struct sampler *sampler, uint64_t now);

/* Stops the default samples while tracing is off. True if nothing is being sampled now. */
bool sampler_suspend(struct sampler *sampler);

/* The observer, which may be NULL, is told of each sample of time, with the numbers in the trace.
 */
typedef void sample_observer(void *context, uint32_t thread, uint32_t function,
			     const struct sample *sample);
void sampler_observe(struct sampler *sampler, sample_observer *observer, void *context);

void sampler_flush(struct sampler *sampler);

/* For a process or a thread that the runtime tells of, once the records up to then are taken. */
struct process *sampler_claim_process(struct sampler *sampler, pid_t pid);
/* The number of its record, for the caller to write; or 0 if nothing is sampled. */
uint32_t sampler_claim_thread(struct sampler *sampler, const struct ftr_chunk *first);
void sampler_note_trampoline_area(struct sampler *sampler, pid_t pid, uint64_t start,
				  uint64_t size);
