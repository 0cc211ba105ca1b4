/*
 * A run of a program that the recorder launches. It lasts until all that the program started has
 * ended.
 */
#pragma once

#include "base/proc.h"
#include "record/launch/launch.h"
#include "record/launch/run.h"

/* Zero but for the run's parts and record to begin with. */
struct supervision {
	struct run run;
	pid_t program; /* 0 once it has been waited for; it may outlive its trace */
	int wait_status;
	bool asked_to_end; /* by a signal */
	/*
	 * Our children from before the launch, which are not waited for. A shell that replaces
	 * itself with the recorder leaves it its background jobs, and the reader of a process
	 * substitution.
	 */
	pid_list strangers;
	bool adopts_orphans; /* emulators and sandboxes may refuse that */
	bool is_childless, has_announced_wait;
	uint64_t loaded_at; /* when its exec ended, if ptrace holds it; otherwise 0 */
	uint64_t program_ended_at;
	struct trace_end reaped; /* the times of all our children so far, strangers too */
};

enum launch_outcome {
	LAUNCHED,
	LAUNCH_FAILED, /* errno says why */
	LAUNCH_REFUSED, /* the reason has been given, and nothing was run */
};

/* Needs deinit either way. */
enum launch_outcome supervision_launch(struct supervision *supervision,
				       const struct launch *launch);
void supervision_deinit(struct supervision *supervision);

/* After the run's record has been written, and before the main loop. */
void supervision_begin(struct supervision *supervision);

/* Waits for a program whose trace has been finished, and returns its status as a shell would. */
int supervise_survivor(const struct toggles *toggles, pid_t program);
