/* The kernel's samples of a program, with its perf records of threads and of mapped code. */
#pragma once

#include "base/map.h"
#include "base/proc.h"
#include "record/perf/counters.h"

/* A decoded record. A COMM has a name, and a FORK or an EXIT has a parent. */
struct perf_record {
	enum perf_event_type type;
	bool is_exec; /* of a COMM */
	uint64_t time; /* CLOCK_MONOTONIC */
	pid_t pid, tid;
	union {
		struct {
			uint64_t address; /* in user space; 0 if the thread is exiting */
			uint64_t kernel_address; /* 0 if it was not in the kernel */
			uint64_t weight;
			uint32_t counter; /* its index */
			uint32_t root; /* which call of sample_rings_follow it is due to, from 1 */
		} sample;
		struct mapped_code code;
		const char *name;
		struct {
			pid_t pid, tid;
		} parent;
	};
};

/* Zero but for the counters to begin with, and when closed. */
struct sample_rings {
	const struct counters *counters;
	struct rings kernel;
	uint32_t roots;
	size_t opened; /* of the counters; the kernel may refuse those that nobody asked for */
	struct map origins; /* by event id: a root times MAX_COUNTERS, plus a counter's index */
	VECTOR(struct taken_record) taken;
	byte_buffer bodies;
};

enum following {
	FOLLOWING,
	FOLLOWING_TOO_LATE, /* the thread has ended */
	FOLLOWING_REFUSED, /* a counter that was asked for, and the reason has been given */
};

/* Samples a thread and all that it starts: at once if it runs, and else from its exec. */
enum following sample_rings_follow(struct sample_rings *rings, pid_t tid, bool is_running);

/* Starts or stops the counter with that role, in all threads. */
void sample_rings_enable(const struct sample_rings *rings, enum counter_role role, bool enables);

/* Returns how many records were lost, at least. */
uint64_t sample_rings_close(struct sample_rings *rings);

/* Replaces the records that were taken by those up to a time that has passed, in order of time. */
void sample_rings_take(struct sample_rings *rings, uint64_t until);

/* Decodes one of the records that were taken. False if it is to be ignored. */
bool sample_rings_decode(const struct sample_rings *rings, size_t index,
			 struct perf_record *record);
