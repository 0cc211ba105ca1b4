/* The part of a trace that a command looks at, with the names to show it by. */
#pragma once

#include "analysis/read/names.h"
#include "analysis/read/retime.h"
#include "analysis/read/unfold.h"
#include "analysis/read/waiting.h"
#include "filter/filter.h"

typedef VECTOR(uint64_t) tid_list;

/* One end of a time range. All zero is open. */
struct time_mark {
	enum {
		MARK_NONE,
		MARK_ELAPSED,
		MARK_TIMESTAMP
	} kind;
	uint64_t ns;
};

struct time_range {
	struct time_mark from, until;
	const char *text; /* as it was given */
};

/* All zero is everything. */
struct selection_request {
	struct rules rules;
	struct time_range range;
	tid_list tids;
	bool compensates;
	bool no_waits;
	enum {
		TIME_WALL,
		TIME_CPU
	} time;
	enum demangling demangling;
	char **words; /* the filters as they were given; or NULL */
};

struct selection {
	struct trace *trace;
	struct names names;
	VECTOR(uint32_t) threads; /* those that have events */
	VECTOR(uint32_t) sampled_threads; /* those that have only samples */
	uint32_t depth; /* the time of deeper calls counts as their callers' own */
	uint64_t origin; /* the time of the trace's first event; with none, its first sample */
	char **filters; /* words; never NULL */
	struct filter_setup *setup; /* NULL if only the depth limits it */
	struct clock_choice clock;
	bool has_waits; /* the trace has them, and the user has not left them out */
	bool with_waits; /* to get blocked and preempted pauses; as the next, the caller's to set */
	bool with_marks; /* likewise; it needs the next */
	bool with_annotations; /* the caller's to set, before reading */
};

/*
 * Takes over the trace and the request's words. An absent tid fails, and a pattern that matches
 * nothing gives a warning. Needs deinit either way.
 */
bool selection_init(struct selection *selection, struct trace *trace,
		    struct selection_request *request);
void selection_deinit(struct selection *selection);

static inline bool selection_is_retimed(const struct selection *selection)
{
	return selection->clock.compensates || selection->clock.cpu_only;
}

/* Makes the threads that have only samples part of threads. */
void selection_include_samples(struct selection *selection);

/* Whether any of the chosen threads has samples, included or not. */
bool selection_has_samples(const struct selection *selection);

/* What the rules make of the function that a sampled address is in. */
static inline uint32_t selection_address_actions(const struct selection *selection,
						 uint32_t sampled_address)
{
	return selection->setup ? selection->setup->sampled_actions
					  .items[selection->names.by_address[sampled_address]] :
				  0;
}

/* Reads the selected calls of one thread. It must not move. */
struct selection_reader {
	const struct selection *selection;
	struct reader reader;
	struct wait_merger merger;
	struct retimer retimer;
	struct unfolding unfolding; /* of an aggregate, in place of those three */
	struct filter filter;
	byte_buffer annotations; /* of the last batch */
};

void selection_reader_init(struct selection_reader *reader, const struct selection *selection,
			   uint32_t thread);
void selection_reader_deinit(struct selection_reader *reader);

/* How many calls an entry with these flags stands for. */
static inline uint64_t selection_calls(const struct selection_reader *reader, uint32_t flags)
{
	if (__builtin_expect(flags >> EVENT_PATH_SHIFT, 0))
		return reader->unfolding.paths[flags >> EVENT_PATH_SHIFT].figures.calls;
	return !(flags & EVENT_RESUMED);
}

/* Like reader_next. */
size_t selection_read_sites(struct selection_reader *reader, struct event events[EVENT_BATCH]);

/*
 * The same, but each entry's site is replaced by its function, which is never 0. In a pass of their
 * own the look-ups overlap, instead of each holding up the work that depends on it.
 */
size_t selection_read(struct selection_reader *reader, struct event events[EVENT_BATCH]);
