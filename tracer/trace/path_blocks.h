/* An aggregate's blocks: writing a thread's paths and histograms, and loading them. */
#pragma once

#include "trace/path_counter.h"

enum item_kind {
	ITEM_PATH = 1,
	ITEM_HISTOGRAMS,
	ITEM_SAMPLES,
};

/* One function's histograms. */
struct stored_histograms {
	uint32_t site;
	uint64_t outermost; /* nanoseconds in it, with nested calls counted once */
	struct histogram of[DURATION_KINDS];
};

/* Writes one thread. Zero but for the writer and the summary's thread and times. */
struct path_encoder {
	struct trace_writer *writer;
	struct sideband_summary summary;
	byte_buffer body;
};

/* In order, from path 0. */
void path_encoder_add(struct path_encoder *encoder, uint32_t number, const struct path *path);

/* A function may have any number of these, which add up. */
void path_encoder_add_histograms(struct path_encoder *encoder,
				 const struct stored_histograms *stored);

/* These follow their path. */
void path_encoder_add_samples(struct path_encoder *encoder, const struct path_samples *sum);

/* Writes what it holds, and gives back its buffer. */
void path_encoder_finish(struct path_encoder *encoder);

/* Writes the thread as if it ended at the time, and leaves the counter as it is. */
void path_counter_write(const struct path_counter *counter, uint64_t time,
			struct trace_writer *writer, uint32_t thread);

/* Adds the block in trace->body to the thread. If it is unsound, only a first part is added. */
bool path_block_load(struct trace *trace, struct thread_events *thread,
		     const struct sideband_summary *summary);

/* While the trace is loaded: adds a function that the file does not have, and returns its site. */
uint32_t trace_make_up_site(struct trace *trace, const char *name);

/* After the last block and the last record. False if some path or histogram had no site. */
bool path_blocks_settle(struct trace *trace);

void stored_histograms_deinit(struct stored_histograms *stored);

/* Replaces the histograms with the next of a thread's, or returns false. They are zero at first. */
bool stored_histograms_take(const struct trace *trace, struct cursor *bytes,
			    struct stored_histograms *stored);
