/*
 * The perf records that have left the rings and are yet to be decoded. A sample with a stack fills
 * a ring in milliseconds, and the recorder may be busy for longer, so a thread then empties the
 * rings.
 */
#pragma once

#include <pthread.h>

#include "record/perf/rings.h"

/* The layout that our attributes give; see perf_event_open(2). */
struct sample_body {
	uint64_t id, address;
	uint32_t pid, tid;
	uint64_t time, period;
};

struct queued_record {
	uint64_t time; /* CLOCK_MONOTONIC */
	size_t offset, size; /* in bodies */
	struct perf_event_header header;
};

struct record_batch {
	VECTOR(struct queued_record) records;
	byte_buffer bodies;
};

/* All zero but for the rings to begin with. It must not move. */
struct sample_queue {
	struct rings *rings;
	struct record_batch taken;
	/* The lock guards these, and the rings' contents. */
	pthread_mutex_t lock;
	struct record_batch waiting;
	bool is_pumping;
	pthread_cond_t stop;
	pthread_t pump;
};

/* For rings that have been mapped. They must stay so until deinit. */
void sample_queue_start_pump(struct sample_queue *queue);
void sample_queue_deinit(struct sample_queue *queue);

/* Replaces the records that were taken by those up to a time that has passed, in order of time. */
void sample_queue_take(struct sample_queue *queue, uint64_t until);
