/*
 * Cuts threads into stretches, and has other CPUs read those ahead of the thread's own reader. A
 * stretch that was read ahead is only a guess, until that reader arrives and adopts it. If the file
 * is damaged or the guess was wrong, the reader reads the stretch itself. So neither results nor
 * warnings depend on the number of CPUs, or on their timing.
 */
#pragma once

#include "analysis/events/thread_reader.h"

/* What is done with a stretch that is read ahead. */
struct stretch_work {
	/*
	 * Runs in any thread, and takes the reader's batches. The result is all zero at first, and
	 * is then used for stretch after stretch. False if it gave up.
	 */
	bool (*read)(const void *context, struct thread_reader *reader, void *result);
	void (*deinit)(void *result); /* or NULL */
	const void *context;
	size_t result_size;
	size_t more_memory; /* that a result holds, roughly */
	unsigned length; /* of a stretch, as a multiple of the usual; or 0 */
	uint64_t most_events; /* in a stretch that is read ahead */
	/* Results are used up slowly, so a few ahead are enough. */
	bool is_stream;
};

/* It must not move. */
struct stretches {
	struct read_plan plan;
	struct stretch_work work;
	const uint32_t *threads, *threads_end; /* those that have stretches yet to be queued */
	size_t next_block; /* of the first of them */
	uint64_t least_events; /* in a stretch, unless its thread ends */
	size_t window; /* how many may be queued; 0 if that would gain nothing */
	VECTOR(struct stretch *) queue, spare;
	struct stretch *taken;
	struct clock_shift shift; /* for the times in the last result */
};

/* The threads must outlive it, and be read in their order. */
void stretches_init(struct stretches *stretches, const struct read_plan *plan,
		    const uint32_t *threads, size_t count, const struct stretch_work *work);
void stretches_deinit(struct stretches *stretches);

/*
 * For a reader with the same plan that has more. If its next stretch was read ahead, moves it past
 * that and returns the result, which is valid until the next call. Otherwise begins the stretch in
 * the reader, and returns NULL.
 */
void *stretches_next(struct stretches *stretches, struct thread_reader *reader);

/* Sums are arrays of 64-bit numbers, to which each stretch adds. */
struct summing {
	/* Runs in any thread. It must leave the scratch memory all zero, as it finds it. */
	void (*add)(const void *context, struct thread_reader *reader, void *sums, void *scratch);
	const void *context;
	size_t size, scratch_size; /* in bytes */
};

/* Adds to the sums on every CPU. Returns the sum of the lengths of the threads' call spans. */
uint64_t sum_threads(const struct read_plan *plan, const uint32_t *threads, size_t count,
		     const struct summing *summing, void *sums);
