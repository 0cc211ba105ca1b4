#include "record/ptrace/stops.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/proc.h"
#include "base/text.h"
#include "base/units.h"
#include "record/ptrace/call_registers.h"
#include "symbols/program/program.h"

#define SYSCALL_STOP (SIGTRAP | 0x80)
#define OPTIONS                                                                                  \
	(PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | \
	 PTRACE_O_TRACEVFORK)
/* A thread in an uninterruptible sleep cannot be let go, except by our own end. */
#define PATIENCE_NS NS_PER_SECOND

static long request(enum __ptrace_request what, pid_t tid, uintptr_t address, uintptr_t data)
{
	return ptrace(what, tid, (void *)address, (void *)data);
}

bool explain_ptrace_refusal(pid_t tid, int error, bool is_running)
{
	const long scope = proc_kernel_setting("yama/ptrace_scope", 0);
	const struct proc_lineage lineage = proc_lineage(tid);
	AUTO_FREE char *what = is_running ?
				       text_format("trace process %d", lineage.process ?: tid) :
				       text_copy("record system calls");

	if (lineage.tracer)
		return fail(
			"cannot %s: process %d, a debugger or another tracer, already traces the program, and it can have only one%s",
			what, lineage.tracer, is_running ? "; detach that first" : "");
	if (scope >= 3 || (geteuid() && scope >= (is_running ? 1 : 2)))
		return fail(
			"cannot %s: kernel.yama.ptrace_scope is %ld, which %s", what, scope,
			scope >= 3 ?
				"forbids ptrace until the next boot" :
			is_running ?
				"keeps attaching for CAP_SYS_PTRACE; run ftr with sudo, or set it to 0" :
				"keeps ptrace for CAP_SYS_PTRACE; set it to 1");
	if (is_running && !proc_may_inspect(tid))
		return fail(
			"cannot %s: it is %s, which takes CAP_SYS_PTRACE; run ftr as root (Docker: --cap-add SYS_PTRACE)",
			what,
			proc_user(tid) == geteuid() ? "not dumpable, or has capabilities" :
						      "another user's");
	if (prctl(PR_GET_SECCOMP) > 0)
		return fail(
			"cannot %s: ptrace: %s; a seccomp filter is in force, as in a container, and must allow it (Docker: --cap-add SYS_PTRACE)",
			what, strerror(error));
	return fail("cannot %s: ptrace: %s; a security module or a sandbox may forbid it", what,
		    strerror(error));
}

bool stops_seize(struct tracees *tracees, pid_t pid, const char *libraries)
{
	tracees->libraries = libraries;
	waiters_observe(tracees->streams->waiters, tracee_runs, tracees);
	return !request(PTRACE_SEIZE, pid, 0, OPTIONS) || explain_ptrace_refusal(pid, errno, false);
}

/*
 * A group stop has a job-control signal. Such an event with SIGTRAP is a new or interrupted thread.
 */
static bool is_group_stop(int status)
{
	return status >> 16 == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP;
}

/* The signal that a stop has held up, or 0. */
static int signal_of(int status)
{
	return status >> 16 || WSTOPSIG(status) == SYSCALL_STOP ? 0 : WSTOPSIG(status);
}

uint64_t stops_await_exec(pid_t pid)
{
	siginfo_t child_state;
	int status;

	while (!waitid(P_PID, (id_t)pid, &child_state, WEXITED | WNOWAIT) &&
	       child_state.si_code == CLD_TRAPPED &&
	       child_state.si_status >> 8 != PTRACE_EVENT_EXEC && waitpid(pid, &status, 0) > 0)
		request(is_group_stop(status) ? PTRACE_LISTEN : PTRACE_CONT, pid, 0,
			signal_of(status));
	return monotonic_ns();
}

static void resume(struct tracees *tracees, struct tracee *tracee, int signal)
{
	tracee_resuming(tracees, tracee);
	request(PTRACE_SYSCALL, tracee->tid, 0, signal);
}

void stops_begin(struct tracees *tracees, pid_t pid, uint64_t start, uint64_t end)
{
	siginfo_t child_state = { 0 };

	if (waitid(P_PID, (id_t)pid, &child_state, WEXITED | WNOWAIT | WNOHANG) ||
	    child_state.si_code != CLD_TRAPPED)
		return;

	struct tracee *tracee = tracees_add_image(tracees, pid, start);

	tracee->call.kind = syscall_kind_of(&tracees->kinds, seccomp_arch_native(), SYS_execve);
	tracee->stopped_at = start;
	tracee_enter(tracees, tracee);
	/* Its arguments went with the old image. */
	tracee->items.count = 0;
	tracee_stopped(tracees, tracee, end);
	tracee_leave(tracees, tracee, 0, false);
	resume(tracees, tracee, 0);
}

void stops_adopt(struct tracees *tracees, struct process *process, const struct own_code *own,
		 const pid_list *threads)
{
	waiters_observe(tracees->streams->waiters, tracee_runs, tracees);
	tracees_add_running(tracees, process, own, threads);
	vector_each(tid, threads) {
		request(PTRACE_SETOPTIONS, *tid, 0, OPTIONS);
		resume(tracees, tracees_find(tracees, *tid), 0);
	}
}

/* Whether the thread with the id, or any of the process with it, has yet to be let go. */
static bool is_leaving(const struct tracees *tracees, pid_t id)
{
	vector_each(entry, &tracees->all) {
		const struct tracee *tracee = *entry;

		if (tracee->is_leaving && !tracee->awaits &&
		    (tracee->tid == id || tracee->image->pid == id))
			return true;
	}
	return false;
}

static void detach(struct tracees *tracees, struct tracee *tracee, int signal)
{
	request(PTRACE_DETACH, tracee->tid, 0, signal);
	tracee->image->process->is_let_go = true;
	tracees_remove(tracees, tracee);
}

static void release_held(struct tracees *tracees)
{
	for (size_t i = 0; tracees->held && i < tracees->all.count; i++) {
		struct tracee *tracee = tracees->all.items[i];

		if (!tracee->awaits || is_leaving(tracees, tracee->awaits))
			continue;
		tracee->awaits = 0;
		tracees->held--;
		if (tracee->is_leaving)
			detach(tracees, tracee, 0);
		else
			resume(tracees, tracee, 0);
	}
}

static void ask_to_leave(struct tracee *tracee)
{
	tracee->is_leaving = true;
	request(PTRACE_INTERRUPT, tracee->tid, 0, 0);
}

static void tell_of_leaving(struct tracees *tracees, pid_t tid, const char *reason)
{
	AUTO_FREE char *name = proc_name(tid);

	if (tracees->warnings++ < MAX_WARNINGS_OF_A_KIND)
		note(tracees->notes, "no more system calls of %s (tid %d) or of what it starts: %s",
		     name, tid, reason);
}

static void hold(struct tracees *tracees, struct tracee *tracee, pid_t awaited)
{
	tracee->awaits = awaited;
	tracees->held++;
}

/* Under ptrace, the kernel would run such a program without its privileges. */
static bool execs_privileged(const struct tracee *tracee)
{
	const struct syscall *call = &tracee->call;
	const int directory = *call->kind->arguments == 'd' ? (int)call->arguments[0] : AT_FDCWD;
	AUTO_FREE char *path = syscall_path(call, tracee->tid);

	/* A process that is not dumpable keeps its memory from us, so it may be any file. */
	if (!path)
		return errno == EPERM;

	AUTO_FREE char *base = *path == '/'	     ? text_copy("root") :
			       directory == AT_FDCWD ? text_copy("cwd") :
						       text_format("fd/%d", directory);
	AUTO_FREE char *place =
		text_format("/proc/%d/%s%s%s", tracee->tid, base, *path ? "/" : "", path);

	return program_is_privileged(place);
}

/* Lets go of the threads that the call needs to be free: a thread can have only one tracer. */
static void make_way(struct tracees *tracees, struct tracee *tracee)
{
	const uint64_t *arguments = tracee->call.arguments;
	const enum syscall_role role = tracee->call.kind->role;
	struct tracee *target;

	if (role == SYSCALL_EXEC && execs_privileged(tracee)) {
		tell_of_leaving(
			tracees, tracee->tid,
			"it runs a program that may be setuid, setgid or have capabilities");
		tracee->is_leaving = true;
	} else if (role == SYSCALL_PTRACE && arguments[0] == PTRACE_TRACEME) {
		tell_of_leaving(tracees, tracee->tid, "it asks to be traced by its parent");
		tracee->is_leaving = true;
	} else if (role == SYSCALL_PTRACE &&
		   (arguments[0] == PTRACE_ATTACH || arguments[0] == PTRACE_SEIZE) &&
		   (target = tracees_find(tracees, (pid_t)arguments[1])) &&
		   target->image != tracee->image) {
		tell_of_leaving(tracees, target->tid, "the program traces it itself");
		ask_to_leave(target);
		hold(tracees, tracee, target->tid);
	} else if (role == SYSCALL_CLONE && arguments[0] & CLONE_UNTRACED) {
		tell_of_leaving(tracees, tracee->tid,
				"it starts a tracer of its own, as LeakSanitizer does");
		vector_each(other, &tracees->all)
			if ((*other)->image == tracee->image && *other != tracee)
				ask_to_leave(*other);
		tracee->is_leaving = true;
		hold(tracees, tracee, tracee->image->pid);
	}
}

/* The info is left empty if the thread has been killed. */
static void read_call(struct tracees *tracees, struct tracee *tracee,
		      struct __ptrace_syscall_info *info)
{
	if (request(PTRACE_GET_SYSCALL_INFO, tracee->tid, sizeof(*info), (uintptr_t)info) >= 0 ||
	    call_info_read(tracee->tid, tracee->call.kind, info) || errno == ESRCH)
		return;

	AUTO_FREE char *reason =
		text_format("the kernel does not let ptrace read them: %s", strerror(errno));

	tell_of_leaving(tracees, tracee->tid, reason);
	tracee->is_leaving = true;
}

static void take_call(struct tracees *tracees, struct tracee *tracee,
		      struct __ptrace_syscall_info *info, uint64_t noticed_at)
{
	if (info->op == PTRACE_SYSCALL_INFO_ENTRY) {
		tracee->call.kind = syscall_kind_of(&tracees->kinds, info->arch, info->entry.nr);
		tracee->call.number = info->entry.nr;
		memcpy(tracee->call.arguments, info->entry.args, sizeof(info->entry.args));
		tracee->owner =
			own_code_judge(&tracee->image->own, tracees->libraries, &tracee->call,
				       tracee->tid, info->instruction_pointer);
	}
	tracee_stopped(tracees, tracee, noticed_at);
	if (info->op == PTRACE_SYSCALL_INFO_ENTRY) {
		restart_enter(&tracee->restart, &tracee->call, tracee->tid);
		tracee_enter(tracees, tracee);
		make_way(tracees, tracee);
	} else if (info->op == PTRACE_SYSCALL_INFO_EXIT && tracee->call.kind) {
		call_info_set_exit(info, restart_leave(&tracee->restart, &tracee->call, tracee->tid,
						       info->exit.rval));
		tracee_leave(tracees, tracee, info->exit.rval, info->exit.is_error);
	}
}

/* The new thread's id, or after an exec the former one. */
static pid_t event_subject(pid_t tid)
{
	unsigned long subject = 0;

	request(PTRACE_GETEVENTMSG, tid, 0, (uintptr_t)&subject);
	return (pid_t)subject;
}

/* The thread that called exec has taken the leader's id. Returns what it has become. */
static struct tracee *take_exec(struct tracees *tracees, pid_t pid, uint64_t noticed_at)
{
	struct tracee *caller = tracees_find(tracees, event_subject(pid));
	bool was_leaving = caller && caller->is_leaving;
	uint64_t start = monotonic_ns();

	if (caller) {
		struct process *process = caller->image->process;

		tracee_stopped(tracees, caller, noticed_at);
		start = caller->stopped_at;
		if (caller->call.kind)
			tracee_leave(tracees, caller, 0, false);
		caller->stopped_at = 0;
		process->record.ending = ENDING_EXEC;
		process->ended_at = timebase_now(tracees->processes->timebase);
		tracees_remove(tracees, caller);
	}

	struct tracee *tracee = tracees_add_image(tracees, pid, start);

	tracee->is_leaving = was_leaving;
	return tracee;
}

static void take_stop(struct tracees *tracees, struct tracee *tracee, int status,
		      uint64_t noticed_at)
{
	const int event = status >> 16;
	struct __ptrace_syscall_info info = { 0 };

	/* Either request returns only once the thread is off its CPU. */
	if (WSTOPSIG(status) == SYSCALL_STOP) {
		read_call(tracees, tracee, &info);
		take_call(tracees, tracee, &info, noticed_at);
		return;
	}

	const pid_t child = event_subject(tracee->tid);

	/* The time in a group stop is the program's own. */
	if (event == PTRACE_EVENT_STOP) {
		tracee_runs(tracees, tracee->tid, tracee->resumed_at);
		return;
	}
	tracee_stopped(tracees, tracee, noticed_at);
	if (event && child && !tracees_find(tracees, child))
		tracees_add_child(tracees, child, tracee);
}

void stops_release(pid_t tid, int status)
{
	request(PTRACE_DETACH, tid, 0, signal_of(status));
}

static void stops_take(struct tracees *tracees, pid_t tid, int status, uint64_t noticed_at)
{
	struct tracee *tracee = tracees_find(tracees, tid);

	if (!WIFSTOPPED(status)) {
		if (tracee) {
			tracee->stream->chunks.gone = true;
			tracees_remove(tracees, tracee);
			release_held(tracees);
		}
		return;
	}
	if (status >> 16 == PTRACE_EVENT_EXEC) {
		tracee = take_exec(tracees, tid, noticed_at);
	} else {
		/* A child may stop before its creator does. */
		tracee = tracee ?: tracees_add_child(tracees, tid, NULL);
		if (!tracee) {
			stops_release(tid, status);
			return;
		}
		take_stop(tracees, tracee, status, noticed_at);
	}
	tracee->is_leaving |= tracees->is_letting_go;
	if (tracee->awaits) {
		release_held(tracees);
		return;
	}

	/* Letting go at its entry would end such a call with EINTR, and nobody would hide that. */
	const bool is_in_fragile_call = tracee->call.kind && tracee->call.kind->rule;

	if (tracee->is_leaving && is_in_fragile_call)
		ask_to_leave(tracee);
	if (tracee->is_leaving && !is_in_fragile_call && !restart_is_midway(&tracee->restart))
		detach(tracees, tracee, signal_of(status));
	else if (is_group_stop(status))
		request(PTRACE_LISTEN, tid, 0, 0);
	else
		resume(tracees, tracee, signal_of(status));
	release_held(tracees);
}

uint64_t stops_take_end(struct tracees *tracees, struct child_change end)
{
	const uint64_t ticks = timebase_now(tracees->processes->timebase);

	drain_notices(tracees->drain);
	stops_take(tracees, end.pid, end.status, 0);
	processes_note_reaped(tracees->processes, end.pid, end.status, ticks);
	return ticks;
}

struct harvest {
	change_taker *take_end;
	void *context;
	VECTOR(struct child_change) stops;
};

static void take_change(void *context, struct child_change change)
{
	struct harvest *harvest = context;

	if (WIFSTOPPED(change.status))
		vector_push(&harvest->stops, change);
	else
		harvest->take_end(harvest->context, change);
}

bool stops_reap(struct tracees *tracees, pid_t signalled, uint64_t noticed_at,
		change_taker *take_end, void *context)
{
	struct harvest harvest = { take_end, .context = context };
	const bool has_children = reap_changes(tracees, signalled, take_change, &harvest);

	vector_each(stop, &harvest.stops)
		stops_take(tracees, stop->pid, stop->status, noticed_at);
	vector_deinit(&harvest.stops);
	return has_children;
}

void stops_let_go(struct tracees *tracees)
{
	if (tracees->is_letting_go)
		return;
	tracees->is_letting_go = true;
	vector_each(tracee, &tracees->all)
		if ((*tracee)->tid && !(*tracee)->is_leaving)
			ask_to_leave(*tracee);
}

void stops_finish(struct tracees *tracees)
{
	const uint64_t start = monotonic_ns();
	int status;

	while (tracees->living && monotonic_ns() - start < PATIENCE_NS) {
		pid_t tid = waitpid(-1, &status, WNOHANG);

		if (tid < 0)
			break;
		stops_let_go(tracees);
		if (tid)
			stops_take(tracees, tid, status, 0);
		else
			usleep(100);
	}
	tracees_finish(tracees);
}
