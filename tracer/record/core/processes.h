/* The traced processes, as their notices and exit statuses describe them. */
#pragma once

#include <sys/types.h>

#include "base/map.h"
#include "record/pipeline/suspended.h"
#include "record/core/thread_names.h"
#include "trace/records.h"

struct recording;

/* One program image in one pid. */
struct process {
	uint32_t number; /* in the trace */
	struct trace_process record;
	uint32_t module; /* shared index of its executable */
	bool foreign_pids;
	bool is_sandboxed; /* so its tracing ended at ended_at, and it cannot tell of its exit */
	int forbidden_call; /* if so: the system call's number, or -1 for all */
	bool gone; /* so its threads write no more */
	uint64_t ended_at; /* ticks; 0 while there is no sign of an end */
	size_t streams; /* that have not ended */
	struct suspended suspended;
	struct thread_names thread_names;
};

/* The programs that a pid was to run. They are untraced if they were announced and never came. */
struct exec_count {
	pid_t pid;
	int64_t missing;
	bool awaited; /* the pid itself has announced one, and nothing has come since */
	int64_t spawns; /* announced by a parent, perhaps late, less those that came unannounced */
	char *program; /* the last */
};

/* All zero is empty. */
struct processes {
	VECTOR(struct process *) all;
	struct process retired; /* stands in that list for each that has been forgotten */
	size_t first_of_run;
	struct map by_id, by_pid; /* values are numbers; the latest for a pid */
	VECTOR(struct exec_count) execs;
	struct map exec_numbers; /* by pid */
	size_t sandboxes; /* that have stopped tracing */
	char *isolated_library; /* the first that was loaded so as not to see the hooks, or NULL */
};

void processes_deinit(struct processes *processes);

/* Frees one that has ended, and that nothing points to any more. */
void processes_retire(struct processes *processes, uint32_t number);

/* The process with the runtime's id, made if need be. */
struct process *processes_get(struct recording *recording, uint32_t id, pid_t pid,
			      bool foreign_pids);

/* One that the kernel has told of. The record is copied. */
struct process *processes_add_sampled(struct recording *recording, struct trace_process record);

void processes_take_notice(struct recording *recording, const struct ftr_notice *notice);
void processes_expect_exec(struct processes *processes, pid_t pid, const char *program);

/* The recorder has waited for this pid. */
void processes_note_reaped(struct recording *recording, pid_t pid, int status, uint64_t ticks);

/* Writes how each of this run ended. With all_gone, those that gave no notice ended abruptly. */
void processes_finish(struct recording *recording, bool all_gone);
