/*
 * A run of a process that is running already. For samples alone it is never stopped, traced or
 * signalled.
 */
#pragma once

#include "base/proc.h"
#include "record/attach/takeover.h"
#include "record/launch/run.h"

/* Zero up to the pidfd to begin with, but for the run's parts and record, and what the user wants.
 */
struct attachment {
	struct run run;
	pid_t pid;
	uint64_t duration; /* 0 is until the process ends */
	bool samples, waits;
	struct takeover takeover;
	struct notes *notes;
	int pidfd;
	struct proc_status status; /* at the start */
	int ready_fd; /* if it is not 0, it gets a byte in place of the first message */
	uint64_t began_at, looked_at;
	bool has_ended;
};

/* Begins the first run of the recording. Needs deinit either way. */
bool attachment_start(struct attachment *attachment);

/* Once the session has been stopped: puts the processes back as they were. */
void attachment_restore(struct attachment *attachment);
void attachment_deinit(struct attachment *attachment);
