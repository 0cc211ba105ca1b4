/*
 * The part of a trace that a command looks at, with the names to show it by. It does not change
 * once it is made, and a copy with other threads, another depth or another clock is as good as the
 * original.
 */
#pragma once

#include "analysis/read/clock_map.h"
#include "analysis/read/corrections.h"
#include "analysis/read/names.h"
#include "base/units.h"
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

/* The samples that a command can show. If the trace has none of that kind, none are used. */
enum sample_use {
	SAMPLES_UNUSED,
	SAMPLES_OF_COUNTING, /* none, but the time of counting calls is taken out by them */
	SAMPLES_OF_TIME,
	SAMPLES_OF_TIME_OR_FAULTS,
	SAMPLES_OF_ANY_EVENT
};

/* All zero is every call. */
struct selection_request {
	struct rules rules;
	struct time_range range;
	tid_list tids;
	bool compensates; /* timelines and filters too, and not only durations */
	bool no_compensation;
	bool no_waits;
	bool locates_calls; /* so a call below hidden ones is told apart by the outermost of those
			     */
	bool joins_coroutines; /* so -t is left to whole_calls.h */
	bool begins_at_script; /* unless -r or a trigger says where to begin, Python's start-up is
				* dropped
				*/
	enum sample_use samples;
	bool no_samples;
	const char *counter; /* the event to show; NULL for time, or else the first */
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
	VECTOR(uint32_t) threads; /* those that have events, or samples that are used */
	uint32_t counter; /* the event whose samples are shown; 0 if no samples are used */
	/*
	 * The samples of time that give counted functions their self time, asked for or not; or 0.
	 */
	uint32_t counted_clock;
	bool hides_counted; /* those samples only take the time of counting out */
	bool has_samples; /* some chosen thread has, whether they are used or not */
	uint32_t depth; /* the time of deeper calls counts as their callers' own */
	uint64_t origin; /* of elapsed times: as a rule, that of the first event or else sample */
	uint64_t least_whole_time; /* the -t of a request that joins coroutines */
	char **filters; /* the filters' words; never NULL */
	struct filter_setup *setup; /* NULL if no filter but the depth applies */
	struct clock_choice clock; /* of durations */
	struct clock_choice
		timeline; /* the clock of timestamps, and of the filters that go by time */
	struct corrector *corrector; /* of sums; NULL if no samples correct them */
	struct rules *rules; /* whoever has made the selection may give it these to keep; or NULL */
	enum unit unit; /* unless it is UNIT_TIME, readers give sums of weights for times */
	bool has_waits; /* the trace has waits, and the user has not left them out */
};

/*
 * Takes over the trace and the request's words. An absent tid fails, and a pattern that matches
 * nothing gives a warning. Needs deinit either way.
 */
bool selection_init(struct selection *selection, struct trace *trace,
		    struct selection_request *request);
void selection_deinit(struct selection *selection);

/* Whether timestamps and filters have left the recorded clock. */
static inline bool selection_is_retimed(const struct selection *selection)
{
	return !clock_is_recorded(&selection->timeline);
}

/* What the rules make of a function that samples have found. */
static inline uint32_t selection_sampled_actions(const struct selection *selection,
						 uint32_t function)
{
	return selection->setup ? selection->setup->sampled_actions.items[function] : 0;
}

/* What a reader gives besides entries and exits, and on which clock if not the timeline's. */
enum read_flag {
	READ_WAITS = 1 << 0, /* blocked and preempted pauses, if the selection has them */
	READ_ANNOTATIONS = 1 << 1,
	READ_MARKS = 1 << 2, /* needs READ_ANNOTATIONS, since a mark's text is one */
	READ_ALL = READ_WAITS | READ_ANNOTATIONS | READ_MARKS,
	READ_DURATIONS = 1 << 3, /* the clock of durations */
	/* That clock as the samples correct it. Only one such reader may be open at a time. */
	READ_SUMS = 1 << 4,
};

/* Reads the selected calls of one thread. It must not move. */
struct selection_reader {
	const struct selection *selection;
	uint32_t thread;
	unsigned flags;
	struct event_stream stream;
	struct filter filter;
	struct clock_map *map; /* to the clock of durations; NULL until it is needed */
	bool converts; /* its events go through the map, after the filter */
	struct event spilt[RETIME_SLACK]; /* the end of a batch that the retimer made too long */
	size_t spilt_count;
	uint64_t weight; /* so far */
	byte_buffer annotations; /* the annotations of the last batch */
};

/* The trace must not be an aggregate, which has no events; see aggregate.h. */
void selection_reader_init(struct selection_reader *reader, const struct selection *selection,
			   uint32_t thread, unsigned flags);
void selection_reader_deinit(struct selection_reader *reader);

/* The plan for one of the selection's clocks, before any filter but the depth. */
struct read_plan selection_plan_on(const struct selection *selection,
				   const struct clock_choice *clock, unsigned flags);

/* The plan for durations or for sums, for a thread and for the others of its run. */
struct read_plan selection_plan(const struct selection *selection, uint32_t thread, unsigned flags);

/*
 * Whether sums are best made by stretches.h, with no selection_reader. A filter needs the events in
 * order, and on the recorded clock a limit on the depth spares reading most of them.
 */
static inline bool selection_sums_by_stretch(const struct selection *selection)
{
	return !selection->setup &&
	       (selection->depth == DEPTH_UNLIMITED || !clock_is_recorded(&selection->clock));
}

/* How many of the selected threads, from this place on, are of one run. */
size_t selection_threads_in_run(const struct selection *selection, size_t first);

/* Reads a batch of events, as reader_next does. */
size_t selection_read_sites(struct selection_reader *reader, struct event events[EVENT_BATCH]);

/*
 * For a reader on the timeline's clock: what the clock of durations read at the time of an event
 * that it gave. The times that are asked for must not fall.
 */
uint64_t selection_duration_time(struct selection_reader *reader, uint64_t time);

/*
 * Likewise, what is left of a pause that it gave. A wait within the tracer is none of the
 * program's.
 */
uint64_t selection_wait_duration(struct selection_reader *reader, struct event wait);

/* As selection_read_sites, with functions for sites. */
size_t selection_read(struct selection_reader *reader, struct event events[EVENT_BATCH]);
