/* The traced processes, as their notices and exit statuses describe them. */
#pragma once

#include "record/core/foreign_pids.h"
#include "record/core/notes.h"
#include "record/core/thread_names.h"

struct suspended;

/* One program image in one pid. */
struct process {
	uint32_t number; /* in the trace */
	struct trace_process record;
	uint32_t module; /* shared index of its executable */
	bool foreign_pids; /* it is in another PID namespace, so its ids are not the kernel's */
	bool is_from_kernel; /* perf or ptrace told of it first, and may still point to it */
	bool awaits_runtime; /* ptrace holds it, and its runtime has yet to tell of it */
	bool is_let_go; /* by ptrace, which may have been all that could tell of its exit */
	bool is_sandboxed; /* its tracing ended at ended_at, and it cannot tell of its exit */
	int forbidden_call; /* in a sandbox: the system call's number, or -1 for all */
	bool gone; /* its threads write no more */
	uint64_t ended_at; /* ticks; 0 while there is no sign of an end */
	size_t streams; /* that have not ended */
	struct suspended *suspended; /* its fibers' stacks; NULL or empty while it has no streams */
	struct thread_names thread_names;
};

/* The programs that a pid was to run. They are untraced if they were announced and never came. */
struct exec_count {
	pid_t pid;
	bool awaited; /* the pid itself has announced one, and nothing has come since */
	int64_t spawns; /* announced by a parent, perhaps late, less those that came unannounced */
	char *program; /* the last */
	uint64_t announced_at; /* CLOCK_MONOTONIC */
	bool may_be_starting; /* when the recording was cut short */
};

static inline bool exec_is_missing(const struct exec_count *exec)
{
	return exec->awaited || exec->spawns > 0;
}

/* Zero but for the first two fields to begin with, and after deinit. */
struct processes {
	struct trace_writer *writer;
	struct timebase *timebase;
	uint32_t run; /* its number in the trace; 0 for a warm-up */
	VECTOR(struct process *) all;
	struct process retired; /* takes the place of each process that has been forgotten */
	size_t first_of_run;
	struct map by_id, by_pid; /* values are numbers; the latest for a pid */
	KEYED_VECTOR(struct exec_count) execs; /* by pid */
	struct foreign_pids foreign;
	bool has_foreigners; /* some process has foreign_pids */
	size_t sandboxes; /* that have stopped tracing */
	char *isolated_library; /* the first that was loaded so as not to see the hooks, or NULL */
};

void processes_deinit(struct processes *processes);

/* Frees a process that has ended, and that nothing points to any more. */
void processes_retire(struct processes *processes, uint32_t number);

/* Later processes belong to the run with this number. */
void processes_begin_run(struct processes *processes, uint32_t run);

/* The process with the runtime's id, and the latest one with the pid; or NULL. */
struct process *processes_find(const struct processes *processes, uint32_t id);
struct process *processes_find_pid(const struct processes *processes, pid_t pid);

/* These copy the record and write it. A process from the kernel ends the last one with its pid. */
struct process *processes_add(struct processes *processes, struct trace_process record);
struct process *processes_add_from_kernel(struct processes *processes, struct trace_process record);

/* Takes a notice of a start or a fork. The module is the executable's number, for a start. */
void processes_take_start(struct processes *processes, struct process *process,
			  const struct ftr_notice *notice, char **words, uint32_t module);

/* Takes any other notice about a process's life. False if the notice is of no such kind. */
bool processes_take_notice(struct processes *processes, const struct ftr_notice *notice,
			   const char *text);

void processes_expect_exec(struct processes *processes, pid_t pid, const char *program);

/* The run ends before its processes do, so the latest programs have had no time to answer. */
void processes_cut_short(struct processes *processes);

/* The recorder has waited for this pid. */
void processes_note_reaped(struct processes *processes, pid_t pid, int status, uint64_t ticks);

/* Asks the kernel whether the process is gone. */
void process_check_gone(struct process *process);
void processes_check_gone(struct processes *processes);

/*
 * Writes how the process ended. With expects_notice, one that is gone without any ended abruptly.
 */
void processes_write_end(struct processes *processes, struct process *process, bool expects_notice);

/* Does that for each process of this run. */
void processes_finish(struct processes *processes, struct notes *notes, bool all_gone,
		      bool expects_notice);
