/*
 * The stage that nests a thread's synthetic frames, which are Python calls and regions, among its
 * machine calls. It passes batches on untouched until the thread's first synthetic frame.
 *
 * An interpreter announces a call from inside some functions of its own, and the return from
 * inside others. So the call's host is the innermost machine call that outlives it, which shows
 * within a few events, and both ends are put off until the calls above the host have returned. If
 * the host returns first after all, the frame is suspended, and resumed further out.
 *
 * A region needs no search: its host is the call that begins it.
 *
 * Leaving a synthetic frame ends the synthetic frames within it. One that is left without having
 * been entered is a resumed call, and is not counted.
 */
#pragma once

#include "record/pipeline/shadow.h"

/* How many events after an entry are searched for its host. */
#define HOST_LOOKAHEAD 512

struct synthetic_frame {
	uint32_t site; /* in the trace */
	uint32_t host; /* how many machine calls are around it */
	/* The annotations of an entry or exit that has been put off: an offset plus one; or 0. */
	uint32_t items;
	uint8_t entry_flags, exit_flags;
	uint8_t resumptions;
	bool is_region;
	bool is_left; /* its exit has been put off */
};

typedef VECTOR(struct synthetic_frame) synthetic_stack;

/* Flags that carry synthetic events through the shadow's batches. They go no further. */
enum synthetic_event {
	REGION_BEGIN = 1 << 27,
	REGION_END = 1 << 28,
	SYNTHETIC_ENTER = 1 << 29,
	SYNTHETIC_LEAVE = 1 << 30,
};

/* Zero but for the shadow and the emitter's batch to begin with. */
struct interleaver {
	struct emitter out;
	struct shadow *shadow; /* the stage before */
	bool is_active;
	uint32_t depth; /* of machine calls, in the output */
	synthetic_stack open; /* in the output, outermost first */
	synthetic_stack waiting; /* entries that have been put off, outermost first */
	synthetic_stack displaced; /* to be resumed, innermost first */
	struct held_events held; /* from an entry whose host is not known yet */
	byte_buffer items; /* of the entries and exits that have been put off; each is counted */
	size_t frames_with_items;
};

stage_function interleaver_take;
void interleaver_deinit(struct interleaver *interleaver);

/*
 * Adds the event at the shadow's time. The flags are an enum synthetic_event, and any of the
 * event's own. If those have EVENT_ANNOTATED, the caller then adds the annotations to the batch.
 */
void interleaver_add(struct interleaver *interleaver, uint32_t flags, uint32_t site);

/*
 * Takes the runtime's events for as long as they are plain entries and exits, of known sites, that
 * need no search for a host. The sites are the trace's, by shared index. Returns how many it took.
 */
size_t interleaver_take_plain(struct interleaver *interleaver, const struct ftr_event *events,
			      size_t count, const uint32_t *sites, size_t site_count);

/* Outputs all that is held back, so that the open frames are up to date. */
void interleaver_settle(struct interleaver *interleaver);

/*
 * Follows the exit of a frame whose stack was switched from. The machine calls within it are
 * suspended too, which stack repair cannot tell where fibers take turns on one machine stack.
 */
void interleaver_suspend_above(struct interleaver *interleaver);

/* As shadow_inherit and shadow_unwind, for machine calls and synthetic frames together. */
void interleaver_inherit(struct interleaver *interleaver, const struct shadow *parent,
			 const synthetic_stack *synthetic);
void interleaver_unwind(struct interleaver *interleaver);

/* Gives the sites of the innermost open frames of both kinds, and returns how many are open. */
size_t interleaver_stack(struct interleaver *interleaver, uint64_t *sites, size_t max_sites);
