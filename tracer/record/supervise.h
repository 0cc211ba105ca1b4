/* The recorder's main loop: drains until the program and all that it started have ended. */
#pragma once

#include "record/recording.h"

struct supervision {
	pid_t program; /* 0 once it has been waited for */
	int wait_status;
	bool all_gone; /* false if the user ended the wait for a daemon */
	uint64_t ended_at; /* ticks: when the last process was waited for, or the wait ended */
	struct trace_end usage; /* only the times and the memory */
};

void supervise(struct recording *recording, struct supervision *supervision);
