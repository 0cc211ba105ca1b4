/*
 * A run that samples a process which is running already. It is never stopped, traced or signalled.
 */
#pragma once

#include "base/proc.h"
#include "record/launch/run.h"

/* Zero but for the run's parts and record, the pid and the duration to begin with. */
struct attachment {
	struct run run;
	pid_t pid;
	uint64_t duration; /* 0 is until the process ends */
	int pidfd;
	struct proc_status status; /* at the start */
	uint64_t usage_read_at;
	bool has_ended;
};

/* Begins the first run of the recording, and the sampling. Needs deinit either way. */
bool attachment_start(struct attachment *attachment);
void attachment_deinit(struct attachment *attachment);
