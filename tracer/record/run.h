/* One run of the program, among those that share a recording's segment, plans and sites. */
#pragma once

#include "record/launch/launch.h"
#include "record/recorder.h"
#include "record/launch/supervise.h"

struct program_run {
	struct supervision supervision;
	pid_list strangers;
	uint64_t start;
	bool is_held; /* with ptrace, for its system calls */
	uint64_t loaded_at; /* if so, when its exec ended, by CLOCK_MONOTONIC */
	char *directory; /* or NULL for ours */
	enum waits_state waits;
	char *waits_remark; /* or NULL */
};

enum launch_outcome {
	LAUNCHED,
	LAUNCH_FAILED, /* errno says why */
	LAUNCH_REFUSED, /* the reason has been given, and nothing was run */
};

/* Needs deinit either way. */
enum launch_outcome run_launch(struct program_run *run, struct recording *recording,
			       const struct launch *launch, const struct record_request *request,
			       bool warms_up);
void run_deinit(struct program_run *run);

void run_write_record(const struct program_run *run, struct recording *recording,
		      const struct record_request *request);

/* Fills in the calls that have been lost so far, and the time spent waiting for the recorder. */
void run_count_losses(const struct recording *recording, struct trace_end *end);

/* Writes its record, and drains until its processes have ended. */
void run_follow(struct program_run *run, struct recording *recording,
		const struct record_request *request);

/*
 * Writes all that is left of it but its end, which is returned. Unless it is the last, all its
 * processes must be gone, and the recording is made ready for another.
 */
struct trace_end run_finish(struct program_run *run, struct recording *recording,
			    const struct record_request *request, bool is_last);
