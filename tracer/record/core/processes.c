#include "record/core/processes.h"
#include "record/output/ring.h"
#include "record/stream/api.h"
#include "record/stream/named.h"

#include <errno.h>
#include <inttypes.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "base/text.h"
#include "base/units.h"
#include "record/core/notes.h"
#include "record/recording.h"

void processes_retire(struct processes *processes, uint32_t number)
{
	struct process *process = processes->all.items[number - 1];

	if (process == &processes->retired)
		return;
	processes->retired = (struct process){ .module = process->module, .gone = true };
	processes->all.items[number - 1] = &processes->retired;
	words_destroy(process->record.command);
	suspended_deinit(&process->suspended);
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
	vector_deinit(&processes->execs);
	map_deinit(&processes->by_id);
	map_deinit(&processes->by_pid);
	map_deinit(&processes->exec_numbers);
}

static struct process *find(const struct processes *processes, const struct map *map, uint32_t key)
{
	uint32_t number = map_get(map, key);
	struct process *process = number ? processes->all.items[number - 1] : NULL;

	return process == &processes->retired ? NULL : process;
}

static struct process *add(struct recording *recording, struct trace_process record)
{
	struct process *process = NEW(struct process);

	process->record = record;
	process->record.run = recording->run;
	process->record.command = words_copy(record.command);
	process->number = trace_writer_add(&recording->writer, BLOCK_PROCESSES, &process->record);
	vector_push(&recording->processes.all, process);
	return process;
}

struct process *processes_get(struct recording *recording, uint32_t id, pid_t pid,
			      bool foreign_pids)
{
	struct processes *processes = &recording->processes;
	struct process *process = find(processes, &processes->by_id, id);

	if (process)
		return process;
	if (!foreign_pids)
		process = tracees_claim_process(&recording->tracees, pid) ?:
				  sampler_claim_process(&recording->sampler, pid);
	if (!process)
		process = add(recording, (struct trace_process){ .pid = (uint32_t)pid });
	recording->sampler.has_foreigners |= foreign_pids;
	map_put(&processes->by_id, id, process->number);
	return process;
}

static struct exec_count *execs_of(struct processes *processes, pid_t pid)
{
	if (!map_get(&processes->exec_numbers, (uint32_t)pid)) {
		vector_push(&processes->execs, (struct exec_count){ .pid = pid });
		map_put(&processes->exec_numbers, (uint32_t)pid, (uint32_t)processes->execs.count);
	}
	return &processes->execs.items[map_get(&processes->exec_numbers, (uint32_t)pid) - 1];
}

static void count_missing(struct exec_count *exec)
{
	exec->missing = exec->awaited + MAX(exec->spawns, 0);
}

static void name_program(struct exec_count *exec, const char *program)
{
	free(exec->program);
	exec->program = text_copy(program);
}

void processes_expect_exec(struct processes *processes, pid_t pid, const char *program)
{
	struct exec_count *exec = execs_of(processes, pid);

	exec->awaited = true;
	name_program(exec, program);
	count_missing(exec);
}

static void expect_spawn(struct exec_count *exec, const char *program)
{
	exec->spawns++;
	if (!exec->awaited)
		name_program(exec, program);
	count_missing(exec);
}

static void settle_exec(struct exec_count *exec, bool started)
{
	exec->spawns -= started && !exec->awaited;
	exec->awaited = false;
	count_missing(exec);
}

/* A pid runs one image at a time, so its last one is over. */
static void take_over_pid(struct processes *processes, struct process *process, bool by_exec)
{
	struct process *previous =
		find(processes, &processes->by_pid, (uint32_t)process->record.pid);

	if (previous && previous != process) {
		previous->gone = true;
		if (!previous->record.ending && by_exec)
			previous->record.ending = ENDING_EXEC;
	}
	map_put(&processes->by_pid, process->record.pid, process->number);
}

struct process *processes_add_sampled(struct recording *recording, struct trace_process record)
{
	const struct processes *processes = &recording->processes;
	const struct process *previous = find(processes, &processes->by_pid, (uint32_t)record.pid);
	bool by_exec = previous && previous->record.parent_pid == record.parent_pid;
	struct process *process = add(recording, record);

	take_over_pid(&recording->processes, process, by_exec);
	return process;
}

static void take_start(struct recording *recording, const struct ftr_notice *notice, char **words)
{
	struct processes *processes = &recording->processes;
	struct process *process =
		processes_get(recording, notice->process, notice->pid, notice->foreign_pids);
	const struct process *parent = notice->kind == FTR_NOTICE_FORKED ?
					       find(processes, &processes->by_id, notice->value) :
					       NULL;
	char **command = words_copy(parent ? parent->record.command : words);

	if (notice->kind == FTR_NOTICE_STARTED) {
		process->module = notice->value;
		settle_exec(execs_of(processes, notice->pid), true);
	} else if (parent) {
		process->module = parent->module;
	}
	words_destroy(process->record.command);
	process->record.command = command;
	process->record.parent_pid = (uint32_t)notice->id;
	process->record.module = symbolizer_module(&recording->symbolizer, process->module)->number;
	process->record.start = timebase_ns(&recording->timebase, notice->time);
	process->foreign_pids = notice->foreign_pids;
	if (!process->foreign_pids)
		take_over_pid(processes, process, notice->kind == FTR_NOTICE_STARTED);
	trace_writer_replace(&recording->writer, BLOCK_PROCESSES, process->number,
			     &process->record);
}

static void note_ending(struct process *process, enum ending ending, uint64_t ticks)
{
	if (process) {
		process->record.ending = ending;
		process->ended_at = ticks;
	}
}

static void note_trampoline_area(struct recording *recording, const struct ftr_notice *notice)
{
	struct ftr_span span;

	memcpy(&span, notice->text, sizeof(span));
	if (!notice->foreign_pids)
		sampler_note_trampoline_area(&recording->sampler, notice->pid, span.start,
					     span.size);
}

void processes_take_notice(struct recording *recording, const struct ftr_notice *notice)
{
	struct processes *processes = &recording->processes;
	struct process *process = find(processes, &processes->by_id, notice->process);
	char **words = words_split(notice->text, MIN(notice->text_length, sizeof(notice->text)));

	/* A child that shares its parent's memory quotes its parent's id. */
	if (process && process->record.pid != (uint32_t)notice->pid)
		process = NULL;
	switch (notice->kind) {
	case FTR_NOTICE_STARTED:
	case FTR_NOTICE_FORKED:
		take_start(recording, notice, words);
		break;
	case FTR_NOTICE_EXITING:
		note_ending(process, ENDING_EXIT, notice->time);
		break;
	case FTR_NOTICE_EXEC:
		processes_expect_exec(processes, notice->pid, words[0] ?: "");
		note_ending(process, ENDING_EXEC, notice->time);
		break;
	case FTR_NOTICE_SPAWNED:
		expect_spawn(execs_of(processes, notice->id), words[0] ?: "");
		break;
	case FTR_NOTICE_EXEC_FAILED:
		settle_exec(execs_of(processes, notice->pid), false);
		note_ending(process, ENDING_UNKNOWN, 0);
		break;
	case FTR_NOTICE_THREAD_NAME:
		if (process)
			process_name_thread(process, notice->id, words[0] ?: "", notice->time);
		break;
	case FTR_NOTICE_SNAPSHOT:
		snapshot_request_soon(recording, "by ftr_snapshot()",
				      timebase_ns(&recording->timebase, notice->time));
		break;
	case FTR_NOTICE_REGION:
		api_answer_region(recording, notice->value);
		break;
	case FTR_NOTICE_WARNING:
		named_warn(recording, words[0] ?: "");
		break;
	case FTR_NOTICE_ISOLATED:
		if (!processes->isolated_library)
			processes->isolated_library = text_copy(words[0] ?: "");
		break;
	case FTR_NOTICE_UNAPPLIED:
		plans_note_failure(&recording->plans, notice->value, (uint32_t)notice->id);
		break;
	case FTR_NOTICE_SANDBOXED:
	case FTR_NOTICE_SANDBOX_FAILED:
		if (process) {
			process->is_sandboxed = notice->kind == FTR_NOTICE_SANDBOXED;
			process->forbidden_call = notice->id;
			process->ended_at = process->is_sandboxed ? notice->time : 0;
		}
		break;
	case FTR_NOTICE_TRAMPOLINE_AREA:
		note_trampoline_area(recording, notice);
		break;
	default:
		recording->overwritten++;
	}
	words_destroy(words);
}

void processes_note_reaped(struct recording *recording, pid_t pid, int status, uint64_t ticks)
{
	struct processes *processes = &recording->processes;
	struct process *process = find(processes, &processes->by_pid, (uint32_t)pid);

	if (!process || process->gone)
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

static void explain_sandbox(struct recording *recording, const struct process *process)
{
	AUTO_FREE char *call =
		seccomp_syscall_resolve_num_arch(seccomp_arch_native(), process->forbidden_call);

	if (recording->processes.sandboxes++ < MAX_WARNINGS_OF_A_KIND)
		note(recording,
		     "tracing of %s (pid %" PRIu64
		     ") stopped after %s, and it ran on: it entered a sandbox that forbids %s",
		     process->record.command[0] ?: "a process", process->record.pid,
		     duration_text(process->record.end - process->record.start).text,
		     call && process->forbidden_call >= 0 ? call : "the clock");
}

void processes_finish(struct recording *recording, bool all_gone)
{
	const struct processes *processes = &recording->processes;

	for (size_t i = processes->first_of_run; i < processes->all.count; i++) {
		struct process *process = processes->all.items[i];

		if (process == &processes->retired)
			continue;
		process->gone |=
			all_gone || (!process->foreign_pids &&
				     kill((pid_t)process->record.pid, 0) && errno == ESRCH);
		/* Past the limit, the kernel no longer tells of those that have no runtime. */
		if (!process->record.ending && process->gone && !recording->limit.stopped_at &&
		    !process->is_sandboxed)
			process->record.ending = ENDING_ABRUPT;
		if (process->ended_at)
			process->record.end = timebase_ns(&recording->timebase, process->ended_at);
		if (process->is_sandboxed)
			explain_sandbox(recording, process);
		trace_writer_replace(&recording->writer, BLOCK_PROCESSES, process->number,
				     &process->record);
	}
}
