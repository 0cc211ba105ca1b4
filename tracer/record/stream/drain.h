/*
 * Moves what the runtime has posted and the kernel has recorded into the output, in an order that
 * lets each context switch and each sample find its thread. The main loop decides when.
 */
#pragma once

#include "record/stream/notices.h"
#include "record/stream/streams.h"

struct drain;

struct drain *drain_create(struct streams *streams, struct notice_receivers receivers);
void drain_destroy(struct drain *drain);

/*
 * Takes notices and new streams in order of time, and the kernel's records. True if those come
 * fast. Besides the main loop, only the handling of a child's stop or end calls it, to learn what
 * came first.
 */
bool drain_notices(struct drain *drain);

/*
 * Serves the threads that wait, and takes some closed chunks of each stream. False if it was idle.
 */
bool drain_step(struct drain *drain);

/* Meets the needs, which are of enum drain_need. */
void drain_catch_up(struct drain *drain, unsigned needs);

/* Ends every stream and process of the run, and completes the end, which has its time. */
void drain_end_run(struct drain *drain, struct trace_end *end, bool all_gone, bool is_last);

/* After a run that is not the last: makes the shared memory and all counts ready for the next. */
void drain_restart(struct drain *drain);
