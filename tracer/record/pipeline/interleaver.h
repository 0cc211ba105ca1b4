/*
 * Nests a thread's synthetic calls among its machine calls. It stands between stack repair and that
 * one's sink, from the thread's first synthetic call on, so other threads pay nothing.
 *
 * An interpreter announces a call from inside some functions of its own, and the return from
 * inside others. So the call's host is the innermost machine call that outlives it, which shows
 * within a few events, and both ends are put off until the calls above the host have returned. If
 * the host returns first after all, the synthetic call is suspended, and resumed further out.
 *
 * A region needs no search: its host is the call that begins it.
 */
#pragma once

#include "record/pipeline/shadow.h"

/* How many events after an entry are searched for its host. */
#define HOST_LOOKAHEAD 512

struct synthetic_frame {
	uint32_t site; /* in the trace */
	uint32_t host; /* how many machine calls are around it */
	uint8_t exit_flags;
	uint8_t resumptions;
	bool is_region;
	bool is_left; /* its exit has been put off */
};

typedef VECTOR(struct synthetic_frame) synthetic_stack;

/* All zero is idle. */
struct interleaver {
	struct shadow output; /* only its context, sink and time */
	uint32_t depth; /* of machine calls, in the output */
	synthetic_stack open; /* in the output, outermost first */
	synthetic_stack waiting; /* entries that have been put off, outermost first */
	synthetic_stack displaced; /* to be resumed, innermost first */
	VECTOR(struct event) held; /* input, from an entry whose host is not known yet */
	byte_buffer annotations; /* of those */
};

void interleaver_deinit(struct interleaver *interleaver);

/* At the shadow's time. The interleaver and the shadow must not move from then on. */
void interleaver_enter(struct interleaver *interleaver, struct shadow *shadow, uint32_t site);
void interleaver_leave(struct interleaver *interleaver, struct shadow *shadow, uint32_t site);
void interleaver_begin_region(struct interleaver *interleaver, struct shadow *shadow,
			      uint32_t site);
void interleaver_end_region(struct interleaver *interleaver, struct shadow *shadow, uint32_t site);

/* Outputs all that is held back, so that the open calls are up to date. */
void interleaver_settle(struct interleaver *interleaver, struct shadow *shadow);

/* As shadow_inherit and shadow_unwind, for both kinds of call. */
void interleaver_inherit(struct interleaver *interleaver, struct shadow *shadow,
			 const struct shadow *parent, const synthetic_stack *synthetic);
void interleaver_unwind(struct interleaver *interleaver, struct shadow *shadow);

/* Gives the sites of the innermost open calls of both kinds, and returns how many are open. */
size_t interleaver_stack(struct interleaver *interleaver, struct shadow *shadow, uint64_t *sites,
			 size_t most);
