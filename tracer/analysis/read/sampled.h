/*
 * The selected samples one at a time, each with the calls that were shown at its instant.
 *
 * A sample goes where self time goes: to the innermost call that is shown, or nowhere if calls were
 * open and none is shown. A sample outside any call is kept unless a filter excludes it. Filters
 * see each frame of code with no hooks as a call, so -F can choose its samples.
 */
#pragma once

#include "analysis/read/aggregate.h"
#include "trace/samples.h"

/* A reader must not move. */
struct sample_reader {
	VECTOR(uint32_t) stack; /* the sites of the last sample's calls, outermost first */
	/*
	 * The functions that the sample found below those calls, and that are shown; outermost
	 * first.
	 */
	VECTOR(uint32_t) frames;
	size_t unchanged; /* how many of those calls have been open since the sample before */
	uint64_t count; /* of the samples that it stands for, which in an aggregate may be many */
	size_t thread; /* the index of that sample's thread in selection.threads */

	const struct selection *chosen;
	struct selection selection; /* a copy of the chosen one, on the recorded clock */
	struct filter_setup setup; /* the copy's setup, with its range on that clock */
	bool drops_tracer; /* its hooks' time has been taken out */
	bool is_reading;
	struct sideband_reader samples;
	struct selection_reader shown;
	struct reader outermost; /* tells a sample in hidden calls from one in no call */
	struct event_queue {
		struct event events[EVENT_BATCH];
		size_t next, count;
		bool ended;
	} shown_queue, outermost_queue;
	bool is_in_call, is_on;
	size_t next_toggle;
	/* These are for an aggregate. */
	shown_path_list paths;
	uint32_t *images;
	size_t next_sum;
};

void sample_reader_init(struct sample_reader *reader, const struct selection *selection);
void sample_reader_deinit(struct sample_reader *reader);

#define AUTO_SAMPLE_READER CLEANUP(sample_reader_deinit) struct sample_reader

/*
 * Goes through one thread after another, with the samples of all counters. Samples in the tracer
 * are left out if the selection compensates. The tracer's page faults are always left out.
 */
bool sample_reader_next(struct sample_reader *reader, struct sample *sample);

/* The innermost shown call of the sample that was given; 0 if it lay outside any. */
static inline uint32_t sample_reader_site(const struct sample_reader *reader)
{
	return reader->stack.count ? vector_last(&reader->stack) : 0;
}
