/* The recorder's side of the shared memory: making it, sleeping on it, and its pools of chunks. */
#pragma once

#include <stdbool.h>

#include <ftr/protocol.h>

#include "base/memory.h"

struct shared_segment {
	struct ftr_shared *shared;
	int id;
	uint64_t nonce;
	uint32_t granted[FTR_POOLS]; /* how many chunks circulate */
	_Atomic uint32_t held[FTR_POOLS]; /* how many of them are some thread's current one */
	_Atomic uint32_t fresh[FTR_POOLS]; /* how many have been freed since threads were woken */
};

/*
 * Only this user can attach to it, and it vanishes with the last process that has. The guest, if it
 * is not 0, is a running process that must be able to as well, whatever its user and namespaces.
 */
bool segment_init(struct shared_segment *segment, enum ftr_clock clock, pid_t guest);
/* False if the program has overwritten the words that let runtimes trace. Ask before stopping. */
bool segment_is_intact(const struct shared_segment *segment);

/* Whether any other process has it mapped. */
bool segment_is_attached(const struct shared_segment *segment);
/* Tells any runtime that is still attached to stop tracing. */
void segment_stop(struct shared_segment *segment);
void segment_deinit(struct shared_segment *segment);

typedef VECTOR(uint32_t) index_list;

/*
 * Clears one of the segment's bitmaps of posts, of this many bits, and appends what was posted in
 * it. A chunk's post may be stale, so it is only a hint.
 */
void segment_collect(uint64_t *bitmap, uint32_t size, index_list *posts);

/* These answer a module's post, and wake the threads that wait for that. */
void segment_set_module_state(struct shared_segment *segment, uint32_t index,
			      enum ftr_module_state state);
void segment_set_plan(struct shared_segment *segment, uint32_t index, uint32_t plan);

/* Clears a chunk, of which only the first used events have been touched, and frees it. */
void segment_release(struct shared_segment *segment, uint32_t chunk, size_t used);

/*
 * One worker may have released the chunk that another is about to read. The program has ordered the
 * two, and this repeats that within the recorder, where ThreadSanitizer can see it.
 */
static inline void segment_acquire(const struct shared_segment *segment, uint32_t chunk)
{
	(void)__atomic_load_n(&segment->shared->free_chunks[chunk / 64], __ATOMIC_ACQUIRE);
}

/* Lets a thread take a block of counts, which must be all zero. */
void segment_free_counts(struct ftr_shared *shared, uint32_t block);

/* Whether threads wait for a pool that has nothing free and nothing more to grant. */
bool segment_is_starved(const struct shared_segment *segment);

/* Grants chunks, and wakes waiting threads. With idle, no more chunks are about to be released. */
void segment_answer(struct shared_segment *segment, bool idle);

/* Take a ticket, look for work, and sleep with it. Ringing is safe in a signal handler. */
uint32_t segment_ticket(const struct shared_segment *segment);
void segment_ring(struct shared_segment *segment);
void segment_sleep(struct shared_segment *segment, uint32_t ticket, uint64_t ns);

/* While dozing, every post rings. Look for work once more after turning it on. */
void segment_set_dozing(struct shared_segment *segment, bool dozing);

/* Answers an FTR_NOTICE_ACTIONS. */
void segment_set_synthetic_actions(struct shared_segment *segment, uint32_t index, uint32_t flags);
