/*
 * Each thread's stream of events. Everything here is safe in signal handlers.
 *
 * A signal can land on any instruction of a hook, run traced code and never return. So a slot is
 * reserved in one step, whose result alone says whether the slot is valid, and its tag is stored
 * last. On x86-64 that step is an unlocked xadd. record/stream/chunks.h deals with slots that stay
 * empty.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <ftr/protocol.h>

#include "arch.h"
#include "session/process.h"

#pragma GCC visibility push(hidden)

/* A new thread's state is all zero but for its link, so its set-up is just the first refill. */
struct thread {
	uint64_t cursor; /* see CURSOR_STEP */
	uint32_t fast_path_id; /* the fast paths run while this equals process_page.id */
	uint32_t process; /* process_page.id when the stream began */
	struct ftr_count *const
		*counts; /* a link in process_page.count_blocks, which may be NULL */
	uint32_t count_block; /* the place of the thread's own link there, or 0 */
	uint32_t count_batches;
	uint32_t stream; /* 0 until the stream begins */
	uint32_t chunk;
	uint32_t chunks_taken;
	/* With fork_token, names the open calls that a child of this thread inherits. */
	uint32_t fork_stream;
	uint32_t fork_token;
	uint32_t vfork_depth;
	uint32_t
		/*
		 * The id of a child that shares its parent's memory, and so cannot use
		 * process_page.
		 */
		vfork_process;
	uint32_t unmuted_fast_path_id;
	bool in_runtime; /* the runtime is calling libc, so those calls are not the program's */
	bool has_entered; /* a slow path has recorded an entry in this stream */
	bool is_muted; /* see ftr_synthetic_mute; the fast paths are closed meanwhile */
	struct clones *clones; /* only in own_thread; see clones.h */
};

#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

extern THREAD_LOCAL struct thread own_thread;

/* The state of whichever task is running on this thread's storage; see clones.h. */
struct thread *clones_find_thread(void);

#define this_thread \
	(*(__builtin_expect(!own_thread.clones, 1) ? &own_thread : clones_find_thread()))

/* Returns false if there was no room for the event. The session must be active. */
bool thread_record(uint32_t tag, uint32_t position);

/*
 * The two halves of thread_record, for events that need several neighbouring slots. The first
 * returns NULL if there is no room.
 */
struct ftr_event *thread_reserve(uint32_t count);
void thread_fill(struct ftr_event *event, uint32_t tag, uint32_t position);

/*
 * Like thread_reserve, but never takes a new chunk. If the chunk has too little room, its remaining
 * slots become fillers.
 */
static inline struct ftr_event *thread_try_reserve(uint32_t count)
{
	uint64_t cursor = arch_local_fetch_add(&this_thread.cursor, count * CURSOR_STEP);
	struct ftr_event *slots = (struct ftr_event *)(cursor & ((1ULL << CURSOR_COUNT_SHIFT) - 1));
	int64_t room = (int64_t)cursor >> CURSOR_COUNT_SHIFT;

	if (room >= count)
		return slots;
	while (room-- > 0)
		__atomic_store_n(&slots++->tag, FTR_TAG_FILLER, __ATOMIC_RELEASE);
	return NULL;
}

/* Records the time since start as the tracer's overhead, unless the thread has no stream. */
void thread_record_overhead(uint64_t start);

/* Begins the stream if need be, and calls calibrate_first_use with signals blocked. */
void thread_calibrate(enum ftr_site_kind kind, void (*probe)(void));

uint64_t thread_cursor_over(struct ftr_event *slots, uint32_t count);

void thread_allow_fast_paths(bool allowed);

#define FAST_PATH_CLOSED UINT32_MAX

static inline void thread_mute(bool muted)
{
	this_thread.is_muted = muted;
	this_thread.fast_path_id = muted ? FAST_PATH_CLOSED : this_thread.unmuted_fast_path_id;
	this_thread.counts =
		&process_page
			 .count_blocks[muted || own_thread.clones ? 0 : this_thread.count_block];
}

/* Sends the thread's counted calls down their slow paths, which find it another block or none. */
static inline void thread_drop_counts(void)
{
	this_thread.count_block = 0;
	this_thread.counts = process_page.count_blocks;
}

/* Does nothing unless the recording has a budget. */
void thread_record_cpu_time(void);

/* This is false in a newly forked child too, whose this_thread still describes its parent. */
bool thread_has_stream(void);

/* From now on, each thread records its own end. Not for hooks. */
void thread_watch_ends(void);

#pragma GCC visibility pop
