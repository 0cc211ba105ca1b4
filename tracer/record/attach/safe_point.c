#include "record/attach/safe_point.h"

#include <linux/audit.h>
#include <linux/futex.h>
#include <sys/syscall.h>

#include "record/attach/borrowed.h"
#include "record/ptrace/interruptible.h"

/* syscall() is about this long. */
#define SYSCALL_FUNCTION_SIZE 64

static bool has_role(const struct target *target, const struct thread_frame *frame,
		     enum file_role role)
{
	const struct target_file *file = frame_file(target, frame);

	return file && file->role == role;
}

/* libc waits for its locks in this way, and for conditions, semaphores and threads in another. */
static bool may_wait_for_lock(const struct target *target, const struct registers *registers)
{
	return registers->call_number == SYS_futex &&
	       (registers->rsi & FUTEX_CMD_MASK) != FUTEX_WAIT_BITSET &&
	       registers->rip - target_export(target_file_as(target, FILE_LIBC), "syscall") >=
		       SYSCALL_FUNCTION_SIZE;
}

/*
 * libc may have started the thread, and the thread may be blocked in it, since neither the loader
 * nor malloc blocks but for a lock. Any other frame of libc may be malloc's or fork's.
 */
static bool is_safe(struct target *target, const struct held_thread *thread)
{
	const struct registers *registers = &thread->registers;
	const bool is_blocked =
		held_thread_was_blocked(thread) && !may_wait_for_lock(target, registers);
	const bool surely_outside_malloc = is_blocked && registers->call_number != SYS_futex;
	AUTO_FREE struct thread_stack stack = thread_stack_walk(target, registers);

	/* An earlier recording may have left its stubs between libc's frames. */
	vector_filter(each, &stack.frames,
		      !each->is_caller || !has_role(target, each, FILE_RUNTIME));

	const struct thread_frame *frame = stack.frames.items, *end = frame + stack.frames.count;

	if (!can_borrow(target, thread) || !stack.is_whole)
		return false;
	/* The outermost frame is the program's entry point, or libc's start of a thread. */
	for (end--; end > frame && has_role(target, end - 1, FILE_LIBC);)
		end--;
	/* libc's own frames alone may be the start or the end of a thread, or of the process. */
	if (end == frame)
		return is_blocked;
	while (is_blocked && frame < end && has_role(target, frame, FILE_LIBC))
		frame++;
	for (; frame < end; frame++)
		if (has_role(target, frame, FILE_LIBC) || has_role(target, frame, FILE_LOADER) ||
		    (has_role(target, frame, FILE_ALLOCATOR) && !surely_outside_malloc))
			return false;
	return true;
}

enum preference {
	PREFER_BLOCKED,
	PREFER_IN_FUTEX,
	PREFER_RUNNING,
	PREFER_IN_TRANSFER, /* a stop may cut it short */
	PREFERENCES
};

static enum preference preference_for(struct halt *halt, const struct proc_blocked *blocked)
{
	if (blocked->call_number < 0)
		return PREFER_RUNNING;
	if (blocked->call_number == SYS_futex)
		return PREFER_IN_FUTEX;
	return syscall_may_end_short(syscall_kind_of(&halt->kinds, AUDIT_ARCH_X86_64,
						     (uint64_t)blocked->call_number)) ?
		       PREFER_IN_TRANSFER :
		       PREFER_BLOCKED;
}

struct candidate {
	pid_t tid;
	enum preference preference;
	uint64_t place; /* where it is blocked, or 0 */
};

static int by_preference(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return COMPARE(a->preference, b->preference) ?: COMPARE(b->tid, a->tid);
}

static struct held_thread *try_each(struct halt *halt, struct map *unsafe_places)
{
	AUTO_FREE pid_list threads = proc_threads(halt->target->pid);
	AUTO_FREE VECTOR(struct candidate) candidates = { 0 };

	vector_each(tid, &threads) {
		const struct proc_blocked blocked = proc_blocked(*tid);
		const uint64_t place = blocked.sp ? map_key_of(&blocked, sizeof(blocked), 0) : 0;

		/* Each stop would make its timeout begin again. */
		if (!map_get(unsafe_places, place))
			vector_push(
				&candidates,
				(struct candidate){ *tid, preference_for(halt, &blocked), place });
	}
	vector_sort(&candidates, by_preference);
	target_refresh(halt->target);
	vector_each(candidate, &candidates) {
		/* Waiting for that one could take all the time that there is for the others. */
		if (threads.count > 1 && proc_status(candidate->tid).is_uninterruptible)
			continue;

		struct held_thread *thread =
			halt->refusal ? NULL : halt_thread(halt, candidate->tid);

		if (thread && is_safe(halt->target, thread))
			return thread;
		if (thread && candidate->place && registers_show_blocked(&thread->registers) &&
		    !may_wait_for_lock(halt->target, &thread->registers))
			map_put(unsafe_places, candidate->place, 1);
		halt_end(halt);
	}
	return NULL;
}

struct held_thread *safe_point_find(struct halt *halt)
{
	CLEANUP(map_deinit) struct map unsafe_places = { 0 };
	struct held_thread *thread;

	/* Most of a thread's time may be spent in libc, so the first attempts come quickly. */
	for (unsigned attempt = 0;
	     !(thread = try_each(halt, &unsafe_places)) && halt_pause(halt, attempt / 64);
	     attempt++)
		continue;
	return thread;
}
