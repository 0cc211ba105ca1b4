/*
 * One run, whichever way it began: supervise.h launches a program, and attachment.h joins a process
 * that is running already. The main loop follows both through this interface. Times are
 * CLOCK_MONOTONIC.
 */
#pragma once

#include "record/ptrace/tracees.h"

/* What a way of starting has to set going, and to tell of the processes' ends. */
struct run_parts {
	struct shared_segment *segment;
	struct timebase *timebase;
	struct processes *processes;
	struct sampler *sampler;
	struct waiters *waiters;
	struct tracees *tracees;
	struct drain *drain;
	const struct output *output;
	bool has_budget;
};

struct run {
	/*
	 * Deals with what has happened to the processes. The last argument is 0 unless the user has
	 * asked.
	 */
	bool (*is_over)(struct run *run, uint64_t now, uint64_t finish_asked_at);
	/*
	 * Sleeps for at most so long, and less if the doorbell has rung since the ticket was taken.
	 */
	void (*sleep)(struct run *run, uint32_t ticket, uint64_t ns);
	struct run_parts parts;
	struct trace_run record; /* it owns the directory and the remark on waits */
	/* The rest are set by the time that it is over. */
	struct trace_end end; /* the time, the ending and the usage */
	bool all_gone; /* no traced process is left */
};

/* Completes the run's record with when and where it ran, and writes it. */
void run_write_record(const struct run *run);
void run_deinit(struct run *run);
