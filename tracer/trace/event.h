/* One thread's calls, as every layer after stack repair sees them: balanced, and in time order. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* These values are stored in trace files. */
enum event_flag {
	EVENT_RESUMED = 1 << 0, /* an entry that is not a call: after a stack switch or a fork */
	EVENT_INFERRED = 1 << 1, /* an exit that no hook saw, as after longjmp */
	EVENT_SUSPENDED = 1 << 2, /* an exit at which a coroutine awaits; see EVENT_SWITCHED too */
	EVENT_UNFINISHED = 1 << 3, /* an inferred exit: the thread or the trace ended first */
	EVENT_ANNOTATED = 1 << 4, /* see annotation.h */
	EVENT_CLIPPED = 1 << 5, /* an exit at the end of a time range; never in a file */
	EVENT_CHOSEN = 1 << 6, /* only within the filter; see filter/lookahead.h */
	EVENT_MARK = 1 << 7, /* see EVENT_MARK_FLAGS; never in a file */
	EVENT_PAUSE = 1 << 8, /* neither entry nor exit; an enum pause_kind lies above this bit */
};

/* An exit has both of these if the thread switched to another stack. */
#define EVENT_SWITCHED (EVENT_INFERRED | EVENT_SUSPENDED)

static inline bool is_stack_switch(uint32_t flags)
{
	return (flags & EVENT_SWITCHED) == EVENT_SWITCHED;
}

#define EVENT_CALL_FLAGS 0x3f
/*
 * A program's mark is passed along as a pause of no length. Its annotation is its text, with no
 * items.
 */
#define EVENT_MARK_FLAGS (EVENT_MARK | EVENT_PAUSE | EVENT_ANNOTATED)
#define EVENT_PAUSE_KIND_SHIFT 9
/* Only before a retimer: an entry's or exit's flags count the events that were omitted after it. */
#define EVENT_OMITTED_SHIFT 16

/*
 * A pause is time in which a thread was not running its own code. Readers give the kinds after the
 * first only when asked.
 */
enum pause_kind {
	PAUSE_FOR_RECORDER,
	/* The runtime's slow paths, and the hooks of calls that were filtered out. */
	PAUSE_IN_TRACER,
	PAUSE_BLOCKED,
	PAUSE_PREEMPTED,
	PAUSE_KINDS,
	PAUSE_OF_WEIGHT = PAUSE_KINDS, /* only out of a filter: no time, but a call's weight */
};

struct event {
	uint64_t time; /* nanoseconds since the run began */
	union {
		struct {
			union {
				uint32_t site; /* 0 for an exit */
				uint32_t paused; /* nanoseconds, ending at time */
			};
			uint32_t flags;
		};
		/*
		 * Both at once: this equals the site if there are no flags, and else exceeds any
		 * site.
		 */
		uint64_t plain_site;
	};
};

/* A pause of more than four seconds takes several events. */
static inline struct event event_pause(enum pause_kind kind, uint64_t end, uint64_t ns)
{
	return (struct event){ .time = end,
			       .paused = ns < UINT32_MAX ? (uint32_t)ns : UINT32_MAX,
			       .flags = EVENT_PAUSE | (uint32_t)kind << EVENT_PAUSE_KIND_SHIFT };
}

static inline enum pause_kind event_pause_kind(const struct event *event)
{
	return event->flags >> EVENT_PAUSE_KIND_SHIFT;
}

/* Events move between layers in batches that fit in the first-level cache. */
#define EVENT_BATCH 512
