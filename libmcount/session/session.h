/* The connection to the recorder. Safe in any thread or signal handler, before constructors too. */
#pragma once

#include <stdbool.h>

#include <ftr/toggles.h>

#define EXPORT __attribute__((visibility("default")))

#pragma GCC visibility push(hidden)

/* The segment. It is valid from the first time that session_active() returns true. */
extern struct ftr_shared *shared;

/*
 * Attaches to the segment on first use. Returns false if there is no recorder, or it has finished
 * or died.
 */
bool session_active(void);

/* Attaches to the segment that this FTR_SESSION entry names. The session is then pending. */
bool session_join(const char *variable);

/* Detaches, while no other thread is in the runtime, and clears all that is PER_SESSION. */
void session_leave(void);

/* The recorder has yet to make the changes in the journals, and nothing is recorded until then. */
extern bool session_is_pending;

/* How often session_leave has been called. It tells a thread that its own state is out of date. */
extern uint32_t sessions_left;

/*
 * The whole FTR_SESSION entry of the environment, and the part of it that belongs in LD_PRELOAD.
 * Both are empty if there is no such entry.
 */
const char *session_entry(void);
const char *session_preload(void);

/* These ring the recorder's doorbell. The second does so only if the recorder is not polling. */
void session_wake_recorder(void);
void session_wake_if_sleeping(void);

void session_count_loss(enum ftr_loss cause);

/* Whether the session is active and has begun, and no trigger has finished it. */
static inline bool session_is_recording(void)
{
	return session_active() && !session_is_pending &&
	       !__atomic_load_n(&shared->finished, __ATOMIC_RELAXED);
}

/* Unlike toggle_is_off, this is true even if the hooks must run while tracing is off. */
static inline bool session_is_toggled_off(void)
{
	return ftr_is_off_after(__atomic_load_n(&shared->toggles, __ATOMIC_RELAXED));
}

/* Sets a bit in one of the segment's posted_ arrays. */
static inline void session_post(uint64_t *bits, uint32_t index)
{
	__atomic_or_fetch(&bits[index / 64], 1ULL << (index % 64), __ATOMIC_SEQ_CST);
}

/*
 * Clears the lowest bit of a range in one of the free_ arrays. Returns its number, or UINT32_MAX.
 */
uint32_t session_take_bit(uint64_t *bits, uint32_t first, uint32_t count);

static inline uint32_t session_new_id(uint32_t *counter)
{
	return __atomic_add_fetch(counter, 1, __ATOMIC_RELAXED);
}

/* The program's arguments as the kernel laid them out. In a static program, NULL until set. */
char **session_arguments(void);
void session_set_arguments(char **argv);

#pragma GCC visibility pop
