/* The kernel's samples of a program, with its perf records of threads and of mapped code. */
#pragma once

#include "base/map.h"
#include "base/proc.h"
#include "record/perf/counters.h"
#include "record/perf/sample_queue.h"
#include "symbols/program/stack_walk.h"

/* A thread's registers, and the bytes from its stack pointer up. */
struct stack_copy {
	uint64_t registers[WALK_REGISTERS];
	uint32_t known; /* as in struct stack_walk; 0 if there is no copy */
	struct cursor bytes;
};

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
			struct stack_copy stack;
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
	VECTOR(enum counter_role) roles; /* of each of the kernel's events */
	struct map origins; /* by event id: a root times MAX_COUNTERS, plus a counter's index */
	size_t ring_size; /* that the stacks are meant for */
	struct sample_queue queue;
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

/* As sample_queue_take. Returns how many there are. */
size_t sample_rings_take(struct sample_rings *rings, uint64_t until);

/* Decodes one of the records that were taken. False if it is to be ignored. */
bool sample_rings_decode(const struct sample_rings *rings, size_t index,
			 struct perf_record *record);
