#include "record/attach/takeover.h"

#include <errno.h>

#include "record/attach/injection.h"
#include "record/attach/refusals.h"
#include "record/attach/restoring.h"
#include "record/launch/signals.h"
#include "record/ptrace/stops.h"

/* So many attempts take over a second, and no loader leaves a slot unrelocated for so long. */
#define LOADER_ATTEMPTS 64

/* A recorder that was killed, or that finished a program's trace early, has left its changes. */
static bool end_earlier_session(struct takeover *takeover)
{
	const pid_t pid = takeover->target.pid;
	struct session_facts facts;

	if (!session_facts_read(&facts, &takeover->target))
		return true;
	if (facts.recorder)
		return fail(
			"cannot trace process %d: ftr (pid %d) is recording it; steer that with 'ftr control', or end it with 'ftr control %d finish'",
			pid, facts.recorder, pid);
	halt_be_patient(&takeover->halt);
	return restore_process(&takeover->halt) == RESTORED_ALL ||
	       explain_halt(&takeover->halt, "free to drop what an earlier recording has left");
}

static void plan_files(struct takeover *takeover)
{
	struct symbolizer *symbolizer = takeover->plans->symbolizer;

	vector_each(file, &takeover->target.files) {
		if (!file->binary || !file->inode || file->role == FILE_LOADER ||
		    is_tracer_library(file->path))
			continue;
		file->module = plans_foresee(
			takeover->plans, file->binary, file->is_executable,
			(struct ftr_mapping){ file->start, .pid = takeover->target.tid });
		if (symbolizer->shared->rebinds_hooks && binary_imports_hooks(file->binary))
			object_file_hooks(symbolizer_module(symbolizer, file->module));
	}
}

bool takeover_prepare(struct takeover *takeover, pid_t pid)
{
	takeover->halt = (struct halt){ &takeover->target, .plans = takeover->plans };
	if (!target_init(&takeover->target, pid))
		return errno == ESRCH ? fail("cannot trace process %d: it has ended", pid) :
					explain_ptrace_refusal(pid, errno, true);
	if (!check_machine(pid))
		return false;
	if (!takeover->needs_runtime)
		return true;
	if (!check_target(&takeover->target, &takeover->libc) || !end_earlier_session(takeover))
		return false;
	if (takeover->with_python && !python_in(&takeover->target))
		return fail("cannot trace process %d: it has no CPython; leave out --python", pid);
	plan_files(takeover);
	if (signals_relay(0))
		return fail("interrupted; process %d is unchanged", pid);
	halt_be_patient(&takeover->halt);
	return inject_runtime(&takeover->halt, takeover->libc, takeover->with_python);
}

/* Returns a thread to borrow, at a moment when the journals are complete; or NULL. */
static struct held_thread *halt_for_changes(struct halt *halt, struct changes *changes)
{
	for (unsigned attempt = 0; halt_all(halt); attempt++) {
		target_refresh(halt->target);

		struct held_thread *helper = borrowable_thread(halt);

		if (helper && changes_read(changes, halt->target) && !changes->state.is_updating &&
		    (attempt >= LOADER_ATTEMPTS || changes_fit_slots(changes, halt->target)))
			return helper;
		if (!halt_pause(halt, attempt))
			break;
	}
	return NULL;
}

static bool make_changes(struct takeover *takeover, struct held_thread *helper,
			 const struct changes *changes, struct open_calls *open)
{
	struct target *target = &takeover->target;
	AUTO_FREE char *obstacle = sandbox_obstacle(helper->tid);
	CLEANUP(borrowed_end) struct borrowed borrowed = { 0 };

	if (obstacle)
		return fail("cannot trace process %d: %s", target->pid, obstacle);
	halt_each(thread, &takeover->halt)
	{
		AUTO_FREE struct thread_stack stack = thread_stack_walk(target, &thread->registers);

		open_calls_find(open, changes, target, thread, &stack);
		changes_move_thread(changes, target, thread, &stack);
	}

	const size_t size = open->calls.count * sizeof(*open->calls.items);

	if (!borrowed_begin(&borrowed, &takeover->halt, helper, takeover->libc, size))
		return fail("cannot trace process %d: it could not map a page of code: %m",
			    target->pid);
	changes_make(changes, &takeover->halt, &borrowed);

	const uint64_t calls = borrowed_put(&borrowed, open->calls.items, size);

	if (!borrowed_call(&borrowed,
			   target_export(target_file_as(target, FILE_RUNTIME), "ftr_attach"),
			   FTR_ATTACH_BEGIN, calls, open->calls.count) ||
	    !target_read(target, calls, open->calls.items, size))
		return explain_halt(&takeover->halt, "able to start the runtime");
	open_calls_hook_returns(open, target);
	return true;
}

static bool start_runtime(struct takeover *takeover, struct streams *streams,
			  struct open_calls *open)
{
	CLEANUP(changes_deinit) struct changes changes = { 0 };
	struct held_thread *helper = halt_for_changes(&takeover->halt, &changes);

	if (!helper)
		return explain_halt(&takeover->halt, "on a stack of its own");
	vector_each(journal, &changes.journals)
		if (journal->trampoline_area.size)
			sampler_note_trampoline_area(streams->sampler, takeover->target.pid,
						     journal->trampoline_area.start,
						     journal->trampoline_area.size);
	return make_changes(takeover, helper, &changes, open);
}

static void hand_over(struct takeover *takeover, struct tracees *tracees, struct process *process)
{
	struct own_code own;
	AUTO_FREE pid_list threads = halt_give_up(&takeover->halt);

	own_code_init(&own, takeover->target.tid);
	vector_each(file, &takeover->target.files)
		if (is_tracer_library(file->path) && own.span_count < MAX_OWN_SPANS)
			own.spans[own.span_count++] =
				(struct ftr_span){ file->start, file->end - file->start };
	stops_adopt(tracees, process, &own, &threads);
}

bool takeover_begin(struct takeover *takeover, struct tracees *tracees, struct process *process)
{
	struct symbolizer *symbolizer = takeover->plans->symbolizer;
	CLEANUP(open_calls_deinit)
	struct open_calls open = { symbolizer, .has_hooks = symbolizer->shared->rebinds_hooks };

	halt_be_patient(&takeover->halt);
	if (takeover->needs_runtime ?
		    !start_runtime(takeover, tracees->streams, &open) :
		    !halt_all(&takeover->halt) && !explain_halt(&takeover->halt, "alive"))
		return false;

	const uint64_t time = timebase_now(tracees->processes->timebase);

	if (!takeover->with_syscalls)
		halt_end(&takeover->halt);
	open_calls_resume(&open, tracees->streams, process, time);
	if (takeover->with_syscalls)
		hand_over(takeover, tracees, process);
	return true;
}

bool takeover_awaits_python(const struct takeover *takeover)
{
	const uint64_t flag = target_export(target_file_as(&takeover->target, FILE_PYTHON_RUNTIME),
					    "ftr_python_is_starting");
	uint8_t is_set = 0;

	return takeover->with_python && target_read(&takeover->target, flag, &is_set, 1) && is_set;
}

void takeover_deinit(struct takeover *takeover)
{
	if (!takeover->halt.target)
		return;
	halt_deinit(&takeover->halt);
	target_deinit(&takeover->target);
}
