#include "session/fork.h"

#include <errno.h>

#include "session/process.h"
#include "session/session.h"
#include "session/thread.h"
#include "system/kernel.h"

/* A vfork child runs on its parent's thread-local storage. */
static THREAD_LOCAL struct {
	struct thread thread;
	struct sandbox sandbox;
	void *exec_memory;
	size_t exec_memory_size;
} vfork_parent;

static THREAD_LOCAL uint32_t parent_id;

/* A thread that has no stream of its own passes on the calls that it inherited. */
void fork_prepare(void)
{
	parent_id = process_id();
	if (!session_active() || !thread_has_stream())
		return;
	this_thread.fork_stream = this_thread.stream;
	this_thread.fork_token = session_new_id(&shared->last_fork);
	thread_record(FTR_TAG_FORK, this_thread.fork_token);
}

void fork_finish_parent(void)
{
	if (thread_has_stream())
		this_thread.fork_stream = 0;
}

/* The kernel has done this already, but emulators and sandboxes may ignore MADV_WIPEONFORK. */
void fork_finish_child(void)
{
	/* A hook may have run first, and given the child an id of its own. */
	if (process_id() == parent_id) {
		process_page.id = 0;
		thread_drop_counts();
	}
}

void fork_init(void)
{
	pthread_atfork(fork_prepare, fork_finish_parent, fork_finish_child);
}

uint64_t vfork_prepare(void)
{
	uint64_t mask = kernel_block_signals();

	if (!this_thread.vfork_depth && session_active()) {
		/*
		 * The child's fast_path_id is compared with its parent's process id, which must not
		 * be 0.
		 */
		process_announce();
		fork_prepare();
	}
	if (!this_thread.vfork_depth++) {
		vfork_parent.thread = this_thread;
		vfork_parent.sandbox = sandbox;
		this_thread.cursor = 0;
		this_thread.stream = 0;
		thread_drop_counts();
	}
	return mask;
}

pid_t vfork_finish(long result, uint64_t mask)
{
	if (result && !--this_thread.vfork_depth) {
		this_thread = vfork_parent.thread;
		this_thread.vfork_depth = 0;
		sandbox = vfork_parent.sandbox;
		fork_finish_parent();
		if (vfork_parent.exec_memory)
			kernel_free(vfork_parent.exec_memory, vfork_parent.exec_memory_size);
		vfork_parent.exec_memory = NULL;
	}
	kernel_restore_signals(mask);
	if (result < 0) {
		errno = (int)-result;
		return -1;
	}
	return (pid_t)result;
}

void vfork_free_after_exec(void *memory, size_t size)
{
	if (this_thread.vfork_depth) {
		vfork_parent.exec_memory = memory;
		vfork_parent.exec_memory_size = size;
	}
}
