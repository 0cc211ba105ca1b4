/* clone, whose child starts in a function of its own and ends without exit. */
#include <sched.h>
#include <stdarg.h>

#include "session/clones.h"
#include "session/process.h"
#include "session/session.h"
#include "system/kernel.h"
#include "wrap/next.h"

static int run_copy(void *argument)
{
	const struct clone *clone = argument;

	kernel_restore_signals(clone->signal_mask);

	const int status = clone->function(clone->argument);

	process_notify_exit();
	return status;
}

static int run_sharing(void *argument)
{
	struct clone *clone = argument;

	clones_start(clone);
	kernel_restore_signals(clone->signal_mask);

	const int status = clone->function(clone->argument);

	kernel_block_signals();
	if (clone->thread.vfork_depth)
		process_notify_exit();
	else if (session_active() && thread_has_stream())
		thread_record(FTR_TAG_THREAD_END, 0);
	clones_remove(clone);
	return status;
}

EXPORT int clone(int (*function)(void *), void *stack, int flags, void *argument, ...)
{
	void *rest[3];
	va_list list;

	va_start(list, argument);
	for (int i = 0; i < 3; i++)
		rest[i] = va_arg(list, void *);
	va_end(list);
	/* A child with thread-local storage of its own is a thread like any other. */
	if (!function || flags & CLONE_SETTLS || !session_active())
		return NEXT(clone)(function, stack, flags, argument, rest[0], rest[1], rest[2]);

	const uint64_t mask = kernel_block_signals();
	struct clone copy, *sharing = flags & CLONE_VM ? clones_add(!(flags & CLONE_THREAD)) : NULL;
	struct clone *child = sharing ?: &copy;

	/*
	 * The child's fast_path_id is compared with its parent's process id, which must not be 0.
	 */
	process_announce();
	child->function = function;
	child->argument = argument;
	child->signal_mask = mask;
	if (flags & CLONE_VM && !sharing) {
		kernel_restore_signals(mask);
		return NEXT(clone)(function, stack, flags, argument, rest[0], rest[1], rest[2]);
	}

	const int result = NEXT(clone)(sharing ? run_sharing : run_copy, stack, flags, child,
				       rest[0], rest[1], rest[2]);

	if (sharing && (result < 0 || flags & CLONE_VFORK)) {
		clones_remove(sharing);
		clones_end_if_none();
	}
	kernel_restore_signals(mask);
	return result;
}
