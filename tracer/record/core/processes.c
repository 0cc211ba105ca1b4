#include "record/core/processes.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "base/text.h"
#include "base/units.h"

/* A large program on a busy machine can take this long from its exec to the runtime. */
#define START_UP_NS (2 * NS_PER_SECOND)

void processes_retire(struct processes *processes, uint32_t number)
{
	struct process *process = processes->all.items[number - 1];

	if (process == &processes->retired)
		return;
	assert(!process->streams);
	processes->retired = (struct process){ .module = process->module, .gone = true };
	processes->all.items[number - 1] = &processes->retired;
	words_destroy(process->record.command);
	free(process->suspended);
	thread_names_deinit(&process->thread_names);
	free(process);
}

void processes_deinit(struct processes *processes)
{
	for (uint32_t number = 1; number <= processes->all.count; number++)
		processes_retire(processes, number);
	vector_each(exec, &processes->execs)
		free(exec->program);
	free(processes->isolated_library);
	vector_deinit(&processes->all);
	keyed_deinit(&processes->execs);
	foreign_pids_deinit(&processes->foreign);
	map_deinit(&processes->by_id);
	map_deinit(&processes->by_pid);
	*processes = (struct processes){ processes->writer, .timebase = processes->timebase };
}

void processes_begin_run(struct processes *processes, uint32_t run)
{
	processes->run = run;
	processes->first_of_run = processes->all.count;
}

static struct process *find(const struct processes *processes, const struct map *map, uint32_t key)
{
	uint32_t number = map_get(map, key);
	struct process *process = number ? processes->all.items[number - 1] : NULL;

	return process == &processes->retired ? NULL : process;
}

struct process *processes_find(const struct processes *processes, uint32_t id)
{
	return find(processes, &processes->by_id, id);
}

struct process *processes_find_pid(const struct processes *processes, pid_t pid)
{
	return find(processes, &processes->by_pid, (uint32_t)pid);
}

struct process *processes_add(struct processes *processes, struct trace_process record)
{
	struct process *process = NEW(struct process);

	process->record = record;
	process->record.run = processes->run;
	process->record.command = words_copy(record.command);
	process->number = trace_writer_add(processes->writer, BLOCK_PROCESSES, &process->record);
	vector_push(&processes->all, process);
	return process;
}

static struct exec_count *execs_of(struct processes *processes, pid_t pid)
{
	struct exec_count *exec = keyed_get(&processes->execs, (uint32_t)pid);

	exec->pid = pid;
	return exec;
}

static void name_program(struct exec_count *exec, const char *program)
{
	free(exec->program);
	exec->program = text_copy(program);
	exec->announced_at = monotonic_ns();
}

void processes_expect_exec(struct processes *processes, pid_t pid, const char *program)
{
	struct exec_count *exec = execs_of(processes, pid);

	exec->awaited = true;
	name_program(exec, program);
}

static void expect_spawn(struct exec_count *exec, const char *program)
{
	exec->spawns++;
	if (!exec->awaited)
		name_program(exec, program);
}

static void settle_exec(struct exec_count *exec, bool started)
{
	exec->spawns -= started && !exec->awaited;
	exec->awaited = false;
}

/* A pid runs one image at a time, so its last one is over. */
static void take_over_pid(struct processes *processes, struct process *process, bool by_exec)
{
	struct process *previous = processes_find_pid(processes, (pid_t)process->record.pid);

	if (previous && previous != process) {
		previous->gone = true;
		if (!previous->record.ending && by_exec)
			previous->record.ending = ENDING_EXEC;
	}
	map_put(&processes->by_pid, process->record.pid, process->number);
}

struct process *processes_add_from_kernel(struct processes *processes, struct trace_process record)
{
	const struct process *previous = processes_find_pid(processes, (pid_t)record.pid);
	bool by_exec = previous && previous->record.parent_pid == record.parent_pid;
	struct process *process = processes_add(processes, record);

	process->is_from_kernel = true;
	take_over_pid(processes, process, by_exec);
	return process;
}

void processes_take_start(struct processes *processes, struct process *process,
			  const struct ftr_notice *notice, char **words, uint32_t module)
{
	const bool is_fork = notice->kind == FTR_NOTICE_FORKED;
	const struct process *parent = is_fork ? processes_find(processes, notice->value) : NULL;
	/* A runtime that was loaded late does not know the arguments. */
	char **command = words_copy(parent ? parent->record.command :
				    *words ? words :
					     process->record.command);

	if (!is_fork) {
		process->module = notice->value;
		settle_exec(execs_of(processes, notice->pid), true);
	} else if (parent) {
		process->module = parent->module;
	}
	words_destroy(process->record.command);
	process->record.command = command;
	process->record.parent_pid = (uint32_t)notice->id ?: process->record.parent_pid;
	process->record.module = parent ? parent->record.module : module;
	process->record.start = timebase_ns(processes->timebase, notice->time);
	process->foreign_pids = notice->foreign_pids;
	if (!process->foreign_pids)
		take_over_pid(processes, process, !is_fork);
	trace_writer_replace(processes->writer, BLOCK_PROCESSES, process->number, &process->record);
}

static void note_ending(struct process *process, enum ending ending, uint64_t ticks)
{
	if (process) {
		process->record.ending = ending;
		process->ended_at = ticks;
	}
}

bool processes_take_notice(struct processes *processes, const struct ftr_notice *notice,
			   const char *text)
{
	struct process *process = processes_find(processes, notice->process);

	/* A child that shares its parent's memory quotes its parent's id. */
	if (process && process->record.pid != (uint32_t)notice->pid)
		process = NULL;
	switch (notice->kind) {
	case FTR_NOTICE_EXITING:
		note_ending(process, ENDING_EXIT, notice->time);
		break;
	case FTR_NOTICE_EXEC:
		processes_expect_exec(processes, notice->pid, text);
		note_ending(process, ENDING_EXEC, notice->time);
		break;
	case FTR_NOTICE_SPAWNED:
		expect_spawn(execs_of(processes, notice->id), text);
		break;
	case FTR_NOTICE_EXEC_FAILED:
		settle_exec(execs_of(processes, notice->pid), false);
		note_ending(process, ENDING_UNKNOWN, 0);
		break;
	case FTR_NOTICE_THREAD_NAME:
		if (process)
			thread_names_add(&process->thread_names, notice->id, text, notice->time);
		break;
	case FTR_NOTICE_KILLED:
		if (!notice->foreign_pids && notice->value && notice->value < NSIG)
			processes_note_reaped(processes, notice->id,
					      W_EXITCODE(0, (int)notice->value), notice->time);
		break;
	case FTR_NOTICE_ISOLATED:
		if (!processes->isolated_library)
			processes->isolated_library = text_copy(text);
		break;
	case FTR_NOTICE_SANDBOXED:
	case FTR_NOTICE_SANDBOX_FAILED:
		if (process) {
			process->is_sandboxed = notice->kind == FTR_NOTICE_SANDBOXED;
			process->forbidden_call = notice->id;
			process->ended_at = process->is_sandboxed ? notice->time : 0;
		}
		break;
	default:
		return false;
	}
	return true;
}

void processes_note_reaped(struct processes *processes, pid_t pid, int status, uint64_t ticks)
{
	struct process *process = processes_find_pid(processes, pid);

	if (!process || (process->gone && process->record.ending))
		return;
	process->gone = true;
	if (process->record.ending == ENDING_EXEC)
		return;
	if (process->is_sandboxed)
		ticks = process->ended_at;
	if (WIFSIGNALED(status)) {
		note_ending(process, ENDING_SIGNAL, ticks);
		process->record.signal = (uint64_t)WTERMSIG(status);
	} else if (!process->ended_at || process->is_sandboxed) {
		note_ending(process, ENDING_EXIT, ticks);
	}
}

static void explain_sandbox(struct notes *notes, const struct process *process)
{
	AUTO_FREE char *call =
		seccomp_syscall_resolve_num_arch(seccomp_arch_native(), process->forbidden_call);

	note(notes,
	     "tracing of %s (pid %" PRIu64
	     ") stopped after %s, and it ran on: it entered a sandbox that forbids %s",
	     process->record.command[0] ?: "a process", process->record.pid,
	     duration_text(process->record.end - process->record.start).text,
	     call && process->forbidden_call >= 0 ? call : "the clock");
}

void process_check_gone(struct process *process)
{
	if (!process->gone && !process->foreign_pids)
		process->gone = kill((pid_t)process->record.pid, 0) && errno == ESRCH;
}

void processes_check_gone(struct processes *processes)
{
	for (size_t i = processes->first_of_run; i < processes->all.count; i++)
		if (processes->all.items[i] != &processes->retired)
			process_check_gone(processes->all.items[i]);
}

void processes_write_end(struct processes *processes, struct process *process, bool expects_notice)
{
	if (!process->record.ending && process->gone && expects_notice && !process->is_sandboxed &&
	    !process->is_let_go)
		process->record.ending = ENDING_ABRUPT;
	if (process->ended_at)
		process->record.end = timebase_ns(processes->timebase, process->ended_at);
	trace_writer_replace(processes->writer, BLOCK_PROCESSES, process->number, &process->record);
}

void processes_finish(struct processes *processes, struct notes *notes, bool all_gone,
		      bool expects_notice)
{
	for (size_t i = processes->first_of_run; i < processes->all.count; i++) {
		struct process *process = processes->all.items[i];

		if (process == &processes->retired)
			continue;
		process->gone |= all_gone;
		processes_write_end(processes, process, expects_notice);
		if (process->is_sandboxed && processes->sandboxes++ < MAX_WARNINGS_OF_A_KIND)
			explain_sandbox(notes, process);
	}
}

void processes_cut_short(struct processes *processes)
{
	const uint64_t now = monotonic_ns();

	vector_each(exec, &processes->execs)
		exec->may_be_starting = now - exec->announced_at < START_UP_NS;
}
