/* A run that samples a process which is running already. It is never stopped, traced or signalled.
 */
#pragma once

#include "base/proc.h"
#include "record/run.h"

struct attachment {
	struct program_run run;
	int pidfd;
	struct proc_status status; /* at the start */
};

/* Begins sampling, and gives the request the process's command. Needs deinit either way. */
bool attachment_init(struct attachment *attachment, struct recording *recording,
		     struct record_request *request);
void attachment_deinit(struct attachment *attachment);

/* Writes the run until the process ends, the time is up or we are asked to end. Returns its end. */
struct trace_end attachment_follow(struct attachment *attachment, struct recording *recording,
				   const struct record_request *request);
