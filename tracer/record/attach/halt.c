#include "record/attach/halt.h"

#include <errno.h>
#include <ftr/attach.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/units.h"
#include "record/ptrace/interruptible.h"

#define SYSCALL_STOP (SIGTRAP | 0x80)
/* A thread in vfork or in an uninterruptible sleep may take any time to stop. */
#define STRAGGLER_NS (50 * NS_PER_MS)
/* The end of a process's first thread is not signalled while others live. */
#define LOOK_NS NS_PER_MS
#define FIRST_PAUSE_NS (100 * NS_PER_US)
#define MAX_DOUBLINGS 8

static void resume(pid_t tid, enum stop_kind wanted, uintptr_t signal)
{
	/* Any other stop cancels the request for this one. */
	if (wanted == STOP_HALTED)
		ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
	ptrace(wanted == STOP_AT_CALL ? PTRACE_SYSCALL : PTRACE_CONT, tid, NULL, (void *)signal);
}

/* Returns true if the thread has come to that stop. Its tid becomes 0 if it has ended. */
static bool look_at(struct held_thread *thread, enum stop_kind wanted)
{
	const id_t tid = (id_t)thread->tid;
	siginfo_t state = { 0 };

	if (waitid(P_PID, tid, &state, WEXITED | WNOHANG | WNOWAIT | __WALL) ||
	    (state.si_pid && state.si_code != CLD_TRAPPED)) {
		waitid(P_PID, tid, &state, WEXITED | WNOHANG | __WALL);
		thread->tid = 0;
		return false;
	}
	if (!state.si_pid)
		return false;

	const enum stop_kind kind = state.si_status >> 8	    ? STOP_HALTED :
				    state.si_status == SYSCALL_STOP ? STOP_AT_CALL :
								      STOP_NONE;

	thread->is_stopped = kind && kind == wanted;
	if (!thread->is_stopped)
		resume(thread->tid, wanted, kind ? 0 : (uintptr_t)state.si_status);
	return thread->is_stopped;
}

static bool await(struct halt *halt, struct held_thread *thread, enum stop_kind wanted,
		  uint64_t deadline)
{
	struct shared_segment *segment = halt->plans->segment;

	for (uint64_t looked_at = monotonic_ns(); thread->tid;) {
		const uint32_t ticket = segment_ticket(segment);

		if (look_at(thread, wanted))
			return true;

		const uint64_t now = monotonic_ns();

		if (now - looked_at > LOOK_NS) {
			looked_at = now;
			if (thread->tid == halt->target->pid && !proc_status(thread->tid).is_alive)
				thread->tid = 0;
		}
		if (now > deadline)
			break;
		plans_answer(halt->plans);
		if (thread->tid)
			segment_sleep(segment, ticket, LOOK_NS);
	}
	return false;
}

bool halt_run_until(struct halt *halt, struct held_thread *thread, enum stop_kind kind)
{
	thread->is_stopped = false;
	resume(thread->tid, kind, 0);
	return await(halt, thread, kind, halt->deadline);
}

bool halt_run_until_set(struct halt *halt, struct held_thread *thread, uint64_t flag)
{
	uint8_t is_set = 0;

	thread->is_stopped = false;
	resume(thread->tid, STOP_NONE, 0);
	for (uint64_t start = monotonic_ns(), now = start; thread->tid && now < halt->deadline;
	     now = monotonic_ns()) {
		const uint32_t ticket = segment_ticket(halt->plans->segment);

		if (!target_read(halt->target, flag, &is_set, 1) || is_set)
			break;
		look_at(thread, STOP_NONE);
		plans_answer(halt->plans);
		segment_sleep(halt->plans->segment, ticket, MIN((now - start) / 8, LOOK_NS));
	}
	if (!is_set)
		return false;
	ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL);
	return await(halt, thread, STOP_HALTED, halt->deadline);
}

/* Some calls fail with EINTR after any stop. This has them begin again, unless a handler runs. */
static bool take_registers(struct halt *halt, struct held_thread *thread)
{
	struct registers *registers = &thread->registers;

	if (!registers_get(thread->tid, registers))
		return false;
	if ((int64_t)registers->call_number < 0)
		return true;

	const struct syscall call = registers_call(registers, &halt->kinds);

	if (registers->rax == (uint64_t)-ERESTART_RESTARTBLOCK &&
	    call.number != SYS_restart_syscall)
		map_put(&halt->restarted_calls, (uint32_t)thread->tid, (uint32_t)call.number + 1);
	if (!call.kind->rule)
		return true;
	if (!syscall_rest(&call, thread->tid, (int64_t)registers->rax, registers->rax,
			  &thread->rest))
		thread->rest.kind = NULL;
	if (registers->rax != (uint64_t)-EINTR ||
	    !syscall_was_interrupted(&call, thread->tid, -EINTR))
		return true;
	registers->rax = (uint64_t)-ERESTARTNOHAND;
	return registers_set(thread->tid, registers);
}

static bool await_halt(struct halt *halt, struct held_thread *thread, uint64_t deadline)
{
	if (!thread->is_stopped && await(halt, thread, STOP_HALTED, deadline) &&
	    !take_registers(halt, thread))
		*thread = (struct held_thread){ 0 };
	if (thread->tid && !thread->is_stopped)
		halt->refused = thread->tid;
	return thread->is_stopped;
}

void halt_abandon(struct halt *halt, struct held_thread *thread)
{
	if (!thread->tid)
		return;
	thread->is_stopped = false;
	resume(thread->tid, STOP_HALTED, 0);
	await_halt(halt, thread, monotonic_ns() + STRAGGLER_NS);
}

/* Returns true if the thread is newly held. */
static bool seize(struct halt *halt, pid_t tid)
{
	struct held_thread *thread = keyed_get(&halt->threads, (uint32_t)tid);

	if (thread->tid)
		return false;
	if (!ptrace(PTRACE_SEIZE, tid, NULL, (void *)PTRACE_O_TRACESYSGOOD)) {
		halt->began_at = halt->began_at ?: monotonic_ns();
		ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
		*thread = (struct held_thread){ .tid = tid };
		return true;
	}

	const int error = errno;

	/* The kernel refuses a thread that is ending, too. */
	if (error != ESRCH && proc_status(tid).is_alive) {
		halt->refusal = error;
		halt->refused = tid;
	}
	return false;
}

struct held_thread *halt_thread(struct halt *halt, pid_t tid)
{
	seize(halt, tid);

	struct held_thread *thread = keyed_get(&halt->threads, (uint32_t)tid);

	return await_halt(halt, thread, halt->deadline) ? thread : NULL;
}

/* Returns a thread that has not stopped by the deadline, or NULL. */
static struct held_thread *await_all(struct halt *halt, uint64_t deadline)
{
	struct held_thread *late = NULL;

	/* Those that stop must be seen to at once, so no one thread is awaited for long. */
	do {
		const uint64_t turn = MIN(monotonic_ns() + LOOK_NS, deadline);

		late = NULL;
		vector_each(thread, &halt->threads)
			if (!await_halt(halt, thread, turn) && thread->tid)
				late = thread;
	} while (late && monotonic_ns() < deadline);
	return late;
}

bool halt_all(struct halt *halt)
{
	/* Once all that were listed have stopped, no more can be born. */
	for (bool has_new = true; has_new;) {
		AUTO_FREE pid_list threads = proc_threads(halt->target->pid);

		has_new = false;
		vector_each(tid, &threads)
			has_new |= seize(halt, *tid);

		struct held_thread *late = await_all(halt, monotonic_ns() + STRAGGLER_NS);

		if (!late && !halt->refusal)
			continue;
		halt_end(halt);
		if (halt->refusal || await_all(halt, halt->deadline))
			return false;
		has_new = true;
	}
	halt_each(thread, halt)
	{
		halt->target->tid = thread->tid;
		return true;
	}
	return false;
}

/* Without the runtime, the program gets the short count, as after any other stop. */
static void finish_transfer(struct halt *halt, const struct held_thread *thread)
{
	const uint64_t finisher =
		target_export(target_file_as(halt->target, FILE_RUNTIME), "ftr_finish_transfer");
	struct registers r = thread->registers;
	struct ftr_transfer_frame frame = { r.rax, .return_address = r.rip };

	memcpy(frame.arguments, registers_call(&r, &halt->kinds).arguments,
	       sizeof(frame.arguments));
	registers_put_call(&r, thread->rest.number, thread->rest.arguments);
	r.rip = finisher;
	r.rsp -= RED_ZONE + sizeof(frame);
	if (finisher && target_write(halt->target, r.rsp, &frame, sizeof(frame)))
		registers_set(thread->tid, &r);
}

pid_list halt_give_up(struct halt *halt)
{
	pid_list stopped = { 0 };

	halt_each(thread, halt)
	{
		if (thread->rest.kind)
			finish_transfer(halt, thread);
		vector_push(&stopped, thread->tid);
		*thread = (struct held_thread){ 0 };
	}
	halt->stopped_ns += halt->began_at ? monotonic_ns() - halt->began_at : 0;
	halt->began_at = 0;
	return stopped;
}

void halt_end(struct halt *halt)
{
	AUTO_FREE pid_list stopped = halt_give_up(halt);

	vector_each(tid, &stopped)
		ptrace(PTRACE_DETACH, *tid, NULL, NULL);
}

void halt_be_patient(struct halt *halt)
{
	halt->deadline = monotonic_ns() + PATIENCE_SECONDS * NS_PER_SECOND;
}

bool halt_pause(struct halt *halt, unsigned attempt)
{
	const uint64_t ns = FIRST_PAUSE_NS << MIN(attempt, MAX_DOUBLINGS);

	halt_end(halt);
	plans_answer(halt->plans);
	nanosleep(&(struct timespec){ .tv_nsec = (long)ns }, NULL);
	return !halt->refusal && monotonic_ns() < halt->deadline && target_is_there(halt->target);
}

void halt_deinit(struct halt *halt)
{
	halt_end(halt);
	keyed_deinit(&halt->threads);
	syscall_kinds_deinit(&halt->kinds);
	map_deinit(&halt->restarted_calls);
}
