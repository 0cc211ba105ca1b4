/* The recorder's main loop: drains until the program and all that it started have ended. */
#pragma once

#include "base/units.h"
#include "record/launch/children.h"
#include "record/recording.h"

/* Waking the recorder costs a thread microseconds, so while chunks keep coming it polls. */
#define POLL_NS (250 * NS_PER_US)
#define DOZE_AFTER_NS (20 * NS_PER_MS)
#define CHECK_THREADS_NS (100 * NS_PER_MS)
/* The kernel's records ring no doorbell, and can fill a ring in twice this time. */
#define CHECK_RINGS_NS (10 * NS_PER_MS)
#define FLUSH_NS NS_PER_SECOND

struct supervision {
	pid_t program; /* 0 once it has been waited for */
	int wait_status;
	bool all_gone; /* false if the user ended the wait for a daemon */
	bool asked_to_end; /* by a signal */
	uint64_t ended_at; /* ticks: when the last process was waited for, or the wait ended */
	struct trace_end usage; /* only the times and the memory */
	struct trace_end reaped; /* the times of all our children so far, strangers too */
};

/*
 * Strangers are the children from before the launch, which are not waited for. A shell that
 * replaces itself with the recorder leaves it its background jobs, and the reader in "> >(tee
 * log)".
 */
void supervise(struct recording *recording, struct supervision *supervision, pid_list *strangers);

/* Waits for a program whose trace has been finished, and returns its status as a shell would. */
int supervise_survivor(struct recording *recording);
