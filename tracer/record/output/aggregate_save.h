/* Writes an aggregate's file. Threads and processes are numbered afresh, since many are joined. */
#pragma once

#include "record/output/output.h"
#include "trace/path_counter.h"

/* One thread's paths, or a pool: the joined paths of many threads that have ended. */
struct counted_thread {
	struct path_counter counter;
	VECTOR(struct event) held; /* later than the waits that are known */
	bool is_busy; /* events have come since more waits were last known */
	const struct output_thread *live; /* NULL once it has ended */
	uint32_t number; /* of its record in the writer; 0 for a pool */
	uint32_t process; /* likewise; 0 for a pool of many processes */
	uint32_t run;
	uint64_t joined, tracer_time, start; /* of a pool */
	struct number_list counts; /* likewise; as in struct trace_thread */
};

typedef VECTOR(struct counted_thread *) counted_list;

/* Open calls count until the time. Without an end, the file says that it is incomplete. */
struct output_result aggregate_save(const struct output *output, const counted_list *threads,
				    uint64_t time, struct trace_end *end);
