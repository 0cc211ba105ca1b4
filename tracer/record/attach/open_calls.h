/* The traced calls that are open in a stopped thread, which the trace shows as resumed. */
#pragma once

#include "record/attach/changes.h"
#include "record/stream/streams.h"

struct open_call_place {
	pid_t tid;
	uint64_t slot; /* of its return address */
	uint64_t position; /* the stack address that its events have */
	uint64_t return_address; /* as it was found */
};

/* Zero but for the first two fields to begin with. */
struct open_calls {
	struct symbolizer *symbolizer;
	bool has_hooks; /* those that were compiled in are to be switched on */
	/* These go together, thread by thread, and outermost first. */
	VECTOR(struct ftr_open_call) calls;
	VECTOR(struct open_call_place) places;
};

void open_calls_deinit(struct open_calls *open);

/* Adds those of a thread, as far as its stack is certain, and leaves out any signal handler's. */
void open_calls_find(struct open_calls *open, const struct changes *changes,
		     const struct target *target, const struct held_thread *thread,
		     const struct thread_stack *stack);

/* Once the runtime has answered: has the calls return through their stubs. */
void open_calls_hook_returns(const struct open_calls *open, const struct target *target);

/* Begins a stream with each thread's calls, at the time, in ticks. */
void open_calls_resume(const struct open_calls *open, struct streams *streams,
		       struct process *process, uint64_t time);
