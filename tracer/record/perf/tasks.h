/*
 * The threads and program images of a run, as the kernel's perf records tell of them. Each gets a
 * record in the trace with its first sample, and the runtime claims that record when it tells of
 * the same thread or process. Times are CLOCK_MONOTONIC.
 */
#pragma once

#include "record/core/processes.h"
#include "record/perf/resolver.h"
#include "trace/samples.h"

/* One program in one pid. */
struct image {
	pid_t pid, parent;
	uint32_t generation; /* how many came before it in this place */
	uint32_t tasks; /* that live */
	uint64_t start;
	char name[FTR_THREAD_NAME_SIZE];
	char **command; /* NULL until it is known */
	struct code_space space;
	struct process *process; /* NULL until it is needed */
	bool is_claimed;
};

/* One thread in one image. */
struct task {
	pid_t tid;
	struct image *image;
	uint32_t generation; /* the image's */
	uint32_t root; /* whose samples count: a thread born during an attach may have two */
	uint32_t thread; /* its number in the trace; 0 until it is needed */
	uint64_t start;
	char name[FTR_THREAD_NAME_SIZE];
	bool lives, is_claimed;
	bool is_early; /* the runtime has told of it, and the kernel has yet to */
	struct sideband_encoder encoder;
};

/* Zero but for the first two fields to begin with. An id keeps its place for the next that has it.
 */
struct tasks {
	struct processes *processes;
	struct resolver *resolver;
	KEYED_VECTOR(struct task *) all; /* by tid */
	KEYED_VECTOR(struct image *) images; /* by pid */
	pid_t program;
	char *const *command; /* the program's, until its exec */
	uint64_t unclaimed_threads; /* that have records, in all runs */
};

/* Forgets the run's tasks and images. */
void tasks_end(struct tasks *tasks);

/* Takes a record of a mapping, a name, a birth or an exit, and passes over any other. */
void tasks_take_record(struct tasks *tasks, const struct perf_record *record);

struct task *tasks_find(const struct tasks *tasks, pid_t tid);

/* Asks /proc about a thread that was running already, or whose birth was lost. */
struct task *tasks_get(struct tasks *tasks, pid_t pid, pid_t tid, uint64_t time);

/* These write a record in the trace. The first does so only once. */
struct process *tasks_process(struct tasks *tasks, struct image *image);
void tasks_write_thread(struct tasks *tasks, struct task *task);

/* These write the samples that are buffered. */
void tasks_flush(struct tasks *tasks);
void tasks_flush_one(struct tasks *tasks, struct task *task);

/* NULL if the image has been claimed already. */
struct process *tasks_claim_process(struct tasks *tasks, pid_t pid);
uint32_t tasks_claim_thread(struct tasks *tasks, pid_t pid, pid_t tid);

void tasks_note_trampoline_area(struct tasks *tasks, pid_t pid, struct range area);
