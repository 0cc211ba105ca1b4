#include "session/clones.h"

#include "system/kernel.h"

#define MAX_CLONES 1024
#define STARTING (-1)

/* Asking the kernel at every use would cost more than the rest of a hook. */
#define CACHED_STACKS 64
#define STACK_PIECE 256

struct clones {
	/*
	 * An entry is the number of a piece of stack times ANSWERS, plus what ask_kernel said
	 * there.
	 */
	uint64_t cache[CACHED_STACKS];
	struct clone items[MAX_CLONES];
};

#define ANSWERS (MAX_CLONES + 1)

static uint64_t ask_kernel(const struct clones *clones)
{
	const pid_t tid = (pid_t)SYSCALL(SYS_gettid);

	for (uint64_t i = 0; i < MAX_CLONES; i++)
		if (__atomic_load_n(&clones->items[i].tid, __ATOMIC_RELAXED) == tid)
			return i + 1;
	return 0;
}

struct thread *clones_find_thread(void)
{
	struct clones *clones = own_thread.clones;
	const uint64_t piece = (uintptr_t)__builtin_frame_address(0) / STACK_PIECE;
	uint64_t *place = &clones->cache[(piece * 0x9e3779b97f4a7c15 >> 32) % CACHED_STACKS];
	uint64_t entry = __atomic_load_n(place, __ATOMIC_RELAXED);

	if (entry / ANSWERS != piece) {
		entry = piece * ANSWERS + ask_kernel(clones);
		__atomic_store_n(place, entry, __ATOMIC_RELAXED);
	}
	return entry % ANSWERS ? &clones->items[entry % ANSWERS - 1].thread : &own_thread;
}

/* A stack may change hands when a child starts or ends. */
static void forget_stacks(void)
{
	for (size_t i = 0; i < CACHED_STACKS; i++)
		__atomic_store_n(&own_thread.clones->cache[i], 0, __ATOMIC_RELAXED);
}

/* A child that has made an exec or been killed cannot free its entry, so ask the kernel. */
static bool is_free(pid_t tid)
{
	return !tid || (tid != STARTING && SYSCALL(SYS_kill, tid, 0) == -ESRCH);
}

struct clone *clones_add(bool is_process)
{
	own_thread.clones = own_thread.clones ?: kernel_allocate(sizeof(struct clones));
	if (!own_thread.clones)
		return NULL;
	own_thread.fast_path_id = own_thread.unmuted_fast_path_id = FAST_PATH_CLOSED;
	own_thread.counts = process_page.count_blocks;
	for (struct clone *clone = own_thread.clones->items;
	     clone < own_thread.clones->items + MAX_CLONES; clone++) {
		pid_t tid = __atomic_load_n(&clone->tid, __ATOMIC_RELAXED);

		if (is_free(tid) &&
		    __atomic_compare_exchange_n(&clone->tid, &tid, STARTING, false,
						__ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
			clone->thread = (struct thread){ .vfork_depth = is_process };
			return clone;
		}
	}
	return NULL;
}

void clones_start(struct clone *clone)
{
	__atomic_store_n(&clone->tid, (pid_t)SYSCALL(SYS_gettid), __ATOMIC_RELAXED);
	forget_stacks();
}

void clones_remove(struct clone *clone)
{
	__atomic_store_n(&clone->tid, 0, __ATOMIC_RELEASE);
	forget_stacks();
}

void clones_end_if_none(void)
{
	struct clones *clones = own_thread.clones;

	for (size_t i = 0; i < MAX_CLONES; i++)
		if (__atomic_load_n(&clones->items[i].tid, __ATOMIC_ACQUIRE))
			return;
	own_thread.clones = NULL;
	kernel_free(clones, sizeof(*clones));
	thread_allow_fast_paths(true);
}
