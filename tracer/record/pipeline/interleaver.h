/*
 * Nests a thread's named calls among its machine calls. It stands between stack repair and that
 * one's sink, from the thread's first named call on, so other threads pay nothing.
 *
 * An interpreter announces a call from inside some functions of its own, and the return from
 * inside others. So the call's host is the innermost machine call that outlives it, which shows
 * within a few events, and both ends are put off until the calls above the host have returned. If
 * the host returns first after all, the named call is suspended, and resumed further out.
 *
 * A region needs no search: its host is the call that begins it.
 */
#pragma once

#include "record/pipeline/shadow.h"

/* How many events after an entry are searched for its host. */
#define WEAVE_LOOKAHEAD 512

struct woven_call {
	uint32_t site; /* in the trace */
	uint32_t host; /* how many machine calls are around it */
	uint8_t exit_flags;
	uint8_t resumptions;
	bool is_region;
	bool is_left; /* its exit has been put off */
};

typedef VECTOR(struct woven_call) woven_list;

/* All zero is idle. */
struct weave {
	struct shadow output; /* only its context, sink and time */
	uint32_t depth; /* of machine calls, in the output */
	woven_list open; /* in the output, outermost first */
	woven_list waiting; /* entries that have been put off, outermost first */
	woven_list displaced; /* to be resumed, innermost first */
	VECTOR(struct event) held; /* input, from an entry whose host is not known yet */
	byte_buffer annotations; /* of those */
};

void weave_deinit(struct weave *weave);

/* At the shadow's time. The weave and the shadow must not move from then on. */
void weave_enter(struct weave *weave, struct shadow *shadow, uint32_t site);
void weave_leave(struct weave *weave, struct shadow *shadow, uint32_t site);
void weave_begin_region(struct weave *weave, struct shadow *shadow, uint32_t site);
void weave_end_region(struct weave *weave, struct shadow *shadow, uint32_t site);

/* Outputs all that is held back, so that the open calls are up to date. */
void weave_settle(struct weave *weave, struct shadow *shadow);

/* As shadow_inherit and shadow_unwind, for both kinds of call. */
void weave_inherit(struct weave *weave, struct shadow *shadow, const struct shadow *parent,
		   const woven_list *named);
void weave_unwind(struct weave *weave, struct shadow *shadow);

/* Gives the sites of the innermost open calls of both kinds, and returns how many are open. */
size_t weave_stack(struct weave *weave, struct shadow *shadow, uint64_t *sites, size_t most);
