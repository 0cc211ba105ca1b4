/*
 * A -F with a condition on the result must know, at a call's entry, how the call will end. So the
 * events of such a call wait here until it has returned: in memory at first, and then in a file.
 */
#pragma once

#include "filter/rules.h"
#include "trace/event.h"

/* All zero is empty. Offsets count the bytes since it was last empty. */
struct lookahead {
	byte_buffer written; /* the newest events, which follow the spilt ones */
	uint64_t spilt, taken;
	int file; /* or 0 */
	byte_buffer read; /* of the file */
	size_t depth;
	VECTOR(struct awaited_call) calls; /* outermost first */
	/* These are of the outermost of those calls, so far. */
	VECTOR(struct event) pauses;
	uint64_t events;
	bool has_chosen;
};

void lookahead_deinit(struct lookahead *ahead);

/* The tests of a site's -F that are still open after its entry, which has these items. */
typedef uint64_t entry_judge(const void *context, uint32_t site, const struct cursor *items);
/* Whether one of those tests holds of the exit. */
typedef bool exit_judge(const void *context, uint32_t site, uint64_t tests,
			const struct cursor *items);

struct judges {
	entry_judge *entry;
	exit_judge *exit;
	const void *context;
	bool are_all; /* so an outermost call with no chosen call in it can be forgotten at once */
};

/* Returns how many events it has forgotten. */
uint64_t lookahead_put(struct lookahead *ahead, const struct event *events, size_t count,
		       struct cursor annotations, const struct judges *judges);

/*
 * Gives the next events that need wait no longer, with their annotations, or returns 0. The entry
 * of a call whose result has passed has EVENT_CHOSEN.
 */
size_t lookahead_take(struct lookahead *ahead, struct event events[EVENT_BATCH],
		      byte_buffer *annotations);
