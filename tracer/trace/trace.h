/*
 * An open trace file: its records, and where each thread's events are. Whatever the file holds,
 * every table has a blank entry 0, every reference is in range and no string is NULL.
 */
#pragma once

#include <zstd.h>

#include "trace/path.h"
#include "trace/records.h"

#define TRACE_DEFAULT_PATH "ftr.data"

struct event_block {
	struct event_summary summary;
	uint64_t body_offset;
	uint32_t body_size, body_checksum;
};

struct sideband_block {
	struct sideband_summary summary;
	uint64_t body_offset;
	uint32_t body_size, body_checksum;
};

typedef VECTOR(struct sideband_block) sideband_list; /* in order of time */

struct thread_events {
	VECTOR(struct event_block) blocks;
	sideband_list waits, samples;
	uint64_t calls;

	/* In an aggregate. Its threads each have one event block, which has only these times. */
	struct sideband_summary path_span;
	uint64_t path_blocks;
	path_list paths;
	VECTOR(struct path_samples) path_samples;
	byte_buffer histograms; /* for stored_histograms_take */
};

#define MERGED_PATHS_NAME "<merged paths>"
#define COUNTED_CALLS_NAME "<counted calls>"

/* Over all threads. */
struct aggregate_totals {
	uint64_t paths, calls, time;
	uint64_t sampled_time;
	uint64_t timed_calls; /* in histograms */
	uint64_t merged_calls; /* whose paths were merged */
	uint32_t merged_site; /* made up, to stand for SITE_OF_MERGED; or 0 */
};

struct trace {
	char *path;
	int fd;
	uint64_t size;
	uint32_t version;
	uint32_t time_unit;
	bool complete; /* false if it is unfinished, or once damage has been found */
	enum {
		LACKS_A_PART, /* it was cut short, or is damaged */
		LACKS_WHAT_IS_TO_COME, /* it is being recorded */
		LACKS_DEEP_CALLS,
	} lack; /* if it is not complete */
	bool is_aggregate; /* it has paths in place of events, so no timeline */
	struct aggregate_totals aggregate;
	/* Made up, to stand for the callers of counted calls; 0 if there are none. */
	uint32_t counts_site;

	VECTOR(struct trace_run) runs;
	VECTOR(struct trace_module) modules;
	VECTOR(struct trace_function) functions;
	VECTOR(struct trace_site) sites; /* the last stands in for any that is missing */
	VECTOR(struct trace_source) sources;
	VECTOR(struct trace_location) locations;
	VECTOR(struct trace_process) processes;
	VECTOR(struct trace_thread) threads;
	VECTOR(struct trace_note) notes;
	VECTOR(struct trace_end) ends;
	VECTOR(struct trace_cost) costs;
	VECTOR(struct trace_cost_sample) cost_samples;
	VECTOR(struct trace_call_line) call_lines;
	VECTOR(struct trace_value_names) value_names;
	char ***values_by_function; /* those names, or NULL */
	VECTOR(struct trace_counter) counters;
	VECTOR(struct trace_sampled_address) sampled_addresses;
	VECTOR(struct trace_gap) gaps;

	VECTOR(struct thread_events) events; /* by thread */
	const struct trace_run *run; /* the last, or blank */
	const struct trace_end *end; /* the total */
	struct trace_end total; /* of all runs; it has no ending unless the last has ended */

	uint32_t *site_kinds; /* by site; see KIND_STYLE */
	uint16_t *token_classes; /* see omission.h */

	/* Shared by this trace's readers, which must all be in one thread. */
	bool is_copy;
	ZSTD_DCtx *decompressor;
	byte_buffer body;
	size_t decoded_bytes; /* that they hold between them */
	uint64_t body_bytes_read, all_body_bytes; /* for the progress line */
};

/* Warns once if the trace is incomplete, and gives all that is sound. */
struct trace *trace_open(const char *path);
void trace_close(struct trace *trace);

static inline void trace_close_pointee(struct trace **trace)
{
	trace_close(*trace);
}

#define AUTO_CLOSE CLEANUP(trace_close_pointee)

/*
 * A copy lets another thread read. It borrows the tables, and is silent: damage only makes it
 * incomplete. The third function counts what it has read as the original's progress.
 */
void trace_copy_init(struct trace *copy, const struct trace *original);
void trace_copy_deinit(struct trace *copy);
void trace_copy_report(struct trace *copy, struct trace *original);

/* Whether the file begins as a trace does, of any version. */
bool trace_has_magic(int fd);

/* Whether context switches were recorded, even if there were none; and if not, a phrase for why. */
bool trace_has_waits(const struct trace *trace);
const char *trace_why_no_waits(const struct trace *trace);

bool trace_is_merged(const struct trace *trace);
bool trace_has_tid(const struct trace *trace, uint64_t tid);

/* The two tables begin with a blank entry. */
static inline bool trace_has_several_runs(const struct trace *trace)
{
	return trace->runs.count > 2;
}

/* The first counter that has all the flags and none of the others, or 0. */
static inline uint32_t trace_counter_with(const struct trace *trace, unsigned flags,
					  unsigned others)
{
	for (uint32_t i = 1; i < trace->counters.count; i++)
		if ((trace->counters.items[i].flags & (flags | others)) == flags)
			return i;
	return 0;
}

static inline bool was_asked_for(const struct trace *trace, size_t counter)
{
	return !(trace->counters.items[counter].flags & COUNTER_ONLY_APPORTIONS);
}

/* These count only the samples that were asked for. */
#define trace_is_sampled(trace) trace_counter_with(trace, 0, COUNTER_ONLY_APPORTIONS)
#define time_counter(trace) trace_counter_with(trace, COUNTER_IS_TIME, COUNTER_ONLY_APPORTIONS)
#define blocked_counter(trace) trace_counter_with(trace, COUNTER_IS_BLOCKED, 0)
#define fault_counter(trace) trace_counter_with(trace, COUNTER_IS_FAULTS, 0)

/* Whether any sample has a caller. */
bool trace_has_stacks(const struct trace *trace);

/* This one may be the counter that every recording has by default. */
#define clock_counter(trace) trace_counter_with(trace, COUNTER_IS_TIME, 0)

/* Sets the costs, by style, that the trace has for the thread. */
void find_costs(const struct trace *trace, uint32_t thread,
		const struct trace_cost *costs[HOOK_STYLES]);

/* Nanoseconds for which one sample usually held the thread up. */
static inline uint64_t interrupt_cost(const struct trace_cost *const costs[HOOK_STYLES])
{
	return costs[HOOK_INTERRUPT] ? costs[HOOK_INTERRUPT]->whole / 1000 : 0;
}

/* The part of some samples' weight that was their interrupts, of that cost each. */
static inline uint64_t interrupts_within(uint64_t samples, uint64_t weight, uint64_t cost)
{
	return cost && samples > weight / cost ? weight : samples * cost;
}

/* From a run's launch to its end; 0 if it has none. */
uint64_t trace_run_time(const struct trace *trace, size_t run);

/* Reads a checked body into trace->body, or notes the damage. */
bool trace_read_body(struct trace *trace, uint64_t offset, uint32_t size, uint32_t checksum);

/* Each makes the trace incomplete, and warns if nothing has yet. */
void trace_note_damage(struct trace *trace, uint64_t offset);
void trace_note_too_deep(struct trace *trace, uint64_t depth);

/*
 * A site's kind has all that a clock needs of it in four bytes, so that the table stays in a cache.
 * Its lowest bits are the style of its hooks, which is HOOK_UNTIMED for an untimed site.
 */
#define KIND_STYLE 15U
#define KIND_TAIL 16U /* a tail call, whose return passes through its caller's stub */
#define KIND_FUNCTION_SHIFT 5

_Static_assert(HOOK_STYLES <= KIND_STYLE + 1, "a kind has room for every style");

static inline uint32_t site_kind_function(uint32_t kind)
{
	return kind >> KIND_FUNCTION_SHIFT;
}

static inline const struct trace_function *trace_site_function(const struct trace *trace,
							       uint32_t site)
{
	return &trace->functions.items[trace->sites.items[site].function];
}

static inline const struct trace_process *trace_thread_process(const struct trace *trace,
							       uint32_t thread)
{
	return &trace->processes.items[trace->threads.items[thread].process];
}

/* In a merged trace, each part counts as a run. */
static inline bool trace_threads_share_run(const struct trace *trace, uint32_t a, uint32_t b)
{
	const struct trace_process *one = trace_thread_process(trace, a);
	const struct trace_process *other = trace_thread_process(trace, b);

	return one->run == other->run && one->part == other->part;
}
