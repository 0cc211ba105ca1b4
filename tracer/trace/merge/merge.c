#include "trace/merge/merge.h"

#include <sys/param.h>
#include <sys/stat.h>

#include "base/text.h"
#include "base/units.h"
#include "trace/merge/merge_thread.h"
#include "trace/snapshot_text.h"

/* Linux's pids stop at 4,194,304. */
#define FIRST_SUBSTITUTE_ID 5000001
#define MAX_SHIFT (1ULL << 60)
#define MAX_HOSTS_NAMED 8

/* What a snapshot covers of a recording. */
struct snapshot_span {
	const char *path;
	uint64_t wall_start, monotonic_start; /* these identify the recording */
	uint64_t from, until;
};

struct merger {
	struct trace *earliest;
	struct trace_writer writer;
	struct merged_tables tables;
	VECTOR(char *) hosts;
	VECTOR(struct snapshot_span) snapshots;
	struct map taken_ids;
	uint32_t substitute_ids;
	bool aggregates, has_timelines, has_aggregates;
	uint64_t parts; /* how many so far */
	struct trace_run run; /* its strings belong to the earliest trace */
	struct trace_end end;
	uint64_t first_end, last_start;
};

static bool has_counter(const struct trace *trace, const struct trace_counter *wanted)
{
	vector_each(counter, &trace->counters)
		if (!strcmp(counter->name, wanted->name))
			return counter->flags == wanted->flags && counter->hz == wanted->hz;
	return false;
}

/* A report shows one counter, so it would silently leave out the samples of another. */
static bool has_counters_of(const struct trace *b, const struct trace *a)
{
	for (size_t i = 1; i < a->counters.count; i++)
		if (was_asked_for(a, i) && !has_counter(b, &a->counters.items[i]))
			return false;
	return true;
}

static bool check_input(const struct trace *trace)
{
	if (trace_has_several_runs(trace))
		return fail("%s has %zu runs, which were not simultaneous; record without --repeat",
			    trace->path, trace->runs.count - 1);
	return trace->run->wall_start || fail("%s does not say when it was recorded", trace->path);
}

static void swap_traces(struct trace **a, struct trace **b)
{
	struct trace *first = *a;

	*a = *b;
	*b = first;
}

static bool find_earliest(struct merger *merger, char *const *paths)
{
	AUTO_FREE VECTOR(struct stat) files = { 0 };

	for (char *const *path = paths; *path; path++) {
		AUTO_CLOSE struct trace *trace = trace_open(*path);
		struct stat status;

		if (!trace || !check_input(trace))
			return false;
		if (fstat(trace->fd, &status))
			return fail("cannot read %s: %m", *path);
		vector_each(file, &files)
			if (file->st_ino == status.st_ino && file->st_dev == status.st_dev)
				return fail("%s and %s are the same file",
					    paths[file - files.items], *path);
		if (merger->aggregates && trace_is_sampled(trace))
			return fail("%s has samples, which an aggregate cannot hold", *path);
		merger->has_aggregates |= trace->is_aggregate;
		vector_each(events, &trace->events)
			merger->has_timelines |= !trace->is_aggregate &&
						 (events->blocks.count || events->samples.count);
		vector_push(&files, status);
		if (!merger->earliest || trace->run->wall_start < merger->earliest->run->wall_start)
			swap_traces(&merger->earliest, &trace);
	}
	if (merger->has_aggregates && merger->has_timelines && !merger->aggregates)
		return fail(
			"only some of the traces are aggregates; give --aggregate to make the rest so");
	merger->aggregates |= merger->has_aggregates;
	return merger->earliest;
}

/* Takes over the text. */
static void add_note(struct merger *merger, char *text)
{
	merged_tables_add(&merger->tables, BLOCK_NOTES, &(struct trace_note){ text });
	free(text);
}

static void warn_and_note(struct merger *merger, char *text)
{
	warning("%s", text);
	add_note(merger, text);
}

static void add_host(struct merger *merger, const char *host)
{
	vector_each(known, &merger->hosts)
		if (!strcmp(*known, host))
			return;
	vector_push(&merger->hosts, text_copy(host));
}

/* Pids and tids share one set of numbers, so a main thread's tid stays equal to its pid. */
static uint64_t new_id(struct merger *merger, struct map *ids, uint64_t old)
{
	if (!old || old > INT32_MAX)
		return old;

	uint32_t id = map_get(ids, old);

	if (id)
		return id;
	for (id = (uint32_t)old; map_get(&merger->taken_ids, id);)
		id = FIRST_SUBSTITUTE_ID + merger->substitute_ids++;
	map_put(&merger->taken_ids, id, true);
	map_put(ids, old, id);
	return id;
}

/* An input that was itself merged has several parts. */
static uint64_t new_part(const struct merger *merger, uint64_t part)
{
	return merger->parts + MAX(MIN(part, UINT32_MAX), 1);
}

/* Call this before the cost samples are copied. Returns the last part's number. */
static uint64_t copy_processes(struct merger *merger, const struct merge_input *input,
			       struct map *ids)
{
	const struct trace *trace = input->trace;
	uint64_t last_part = new_part(merger, 0);

	for (size_t i = 1; i < trace->processes.count; i++) {
		struct trace_process process = trace->processes.items[i];

		if (!process.part) {
			process.host = trace->run->host;
			process.origin = trace->path;
			process.recorded_pid = process.pid;
			process.cost_samples_after = 0;
			process.cost_samples_end = trace->cost_samples.count;
		}
		process.cost_samples_after += merger->writer.last_number[BLOCK_COST_SAMPLES];
		process.cost_samples_end += merger->writer.last_number[BLOCK_COST_SAMPLES];
		process.run = 1;
		process.part = new_part(merger, process.part);
		process.pid = new_id(merger, ids, process.pid);
		process.parent_pid = map_get(ids, process.parent_pid) ?: process.parent_pid;
		process.module = input->numbers.modules[process.module];
		process.start += input->shift;
		process.end += process.end ? input->shift : 0;
		trace_writer_add(&merger->writer, BLOCK_PROCESSES, &process);
		add_host(merger, process.host);
		last_part = MAX(last_part, process.part);
	}
	return last_part;
}

/* Copies the cost samples too. Returns the last part's number. */
static uint64_t copy_costs(struct merger *merger, const struct merge_input *input)
{
	const struct trace *trace = input->trace;
	uint64_t last_part = 0;

	for (size_t i = 1; i < trace->costs.count; i++) {
		struct trace_cost cost = trace->costs.items[i];

		cost.part = new_part(merger, cost.part);
		trace_writer_add(&merger->writer, BLOCK_COSTS, &cost);
		last_part = MAX(last_part, cost.part);
	}
	for (size_t i = 1; i < trace->cost_samples.count; i++) {
		struct trace_cost_sample cost_sample = trace->cost_samples.items[i];

		cost_sample.time += input->shift;
		trace_writer_add(&merger->writer, BLOCK_COST_SAMPLES, &cost_sample);
	}
	return last_part;
}

static void copy_threads(struct merger *merger, struct merge_input *input, struct map *ids,
			 uint32_t processes_before)
{
	for (uint32_t i = 1; i < input->trace->threads.count; i++) {
		struct trace_thread thread = input->trace->threads.items[i];
		AUTO_FREE uint64_t *stack = NEW_ARRAY(uint64_t, thread.last_stack.count);
		AUTO_FREE uint64_t *times = NEW_ARRAY(uint64_t, thread.renamed_at.count);
		AUTO_FREE uint64_t *counts = NEW_ARRAY(uint64_t, thread.counts.count);

		for (size_t frame = 0; frame < thread.last_stack.count; frame++)
			stack[frame] = input->numbers.sites[thread.last_stack.items[frame]];
		thread.last_stack.items = stack;
		for (size_t at = 0; at < thread.counts.count; at++)
			counts[at] = at % 2 ? thread.counts.items[at] :
					      input->numbers.sites[thread.counts.items[at]];
		thread.counts.items = counts;
		thread.process += thread.process ? processes_before : 0;
		thread.tid = new_id(merger, ids, thread.tid);
		thread.start += input->shift;
		thread.script_start += thread.script_start ? input->shift : 0;
		for (size_t name = 0; name < thread.renamed_at.count; name++)
			times[name] = thread.renamed_at.items[name] + input->shift;
		thread.renamed_at.items = times;
		merge_thread(input, i, trace_writer_add(&merger->writer, BLOCK_THREADS, &thread));
	}
}

/* A gap that lasts to the input's end must not last to the end of the merged trace. */
static void copy_gaps(struct merger *merger, const struct merge_input *input, uint64_t end)
{
	for (size_t i = 1; i < input->trace->gaps.count; i++) {
		struct trace_gap gap = input->trace->gaps.items[i];

		gap.start += input->shift;
		gap.end = gap.end ? gap.end + input->shift : MAX(gap.start, end);
		gap.origin = *gap.origin ? gap.origin : input->trace->path;
		trace_writer_add(&merger->writer, BLOCK_GAPS, &gap);
	}
}

/*
 * The merged trace ends when its last part does, and in the way of the first part that did not
 * succeed.
 */
static void add_ending(struct merger *merger, const struct merge_input *input)
{
	const struct trace *trace = input->trace;
	const struct trace_end before = merger->end;
	uint64_t start = trace->run->start + input->shift, end = trace->end->time + input->shift;

	vector_each(events, &trace->events)
		if (events->blocks.count && !trace->is_aggregate)
			end = MAX(end, vector_last(&events->blocks).summary.last_time *
						       trace->time_unit +
					       input->shift);
	copy_gaps(merger, input, end);
	end_add(&merger->end, trace->end);
	merger->end.time = MAX(before.time, end);
	if (before.ending != ENDING_EXIT || before.status) {
		merger->end.ending = before.ending;
		merger->end.status = before.status;
	}
	merger->run.start = MIN(merger->run.start, start);
	merger->first_end = MIN(merger->first_end, end);
	merger->last_start = MAX(merger->last_start, start);
}

static void add_caveats(struct merger *merger, const struct trace *trace)
{
	const struct trace *earliest = merger->earliest;
	AUTO_FREE char *filters = text_command(trace->run->filters);
	AUTO_FREE char *usual = text_command(earliest->run->filters);

	for (size_t i = 1; i < trace->notes.count; i++)
		add_note(merger, text_format("%s: %s", trace->path, trace->notes.items[i].text));
	if (trace->run->snapshot.reason) {
		AUTO_FREE char *text = snapshot_text(&trace->run->snapshot);

		add_note(merger, text_format("%s is a snapshot, %s", trace->path, text));
	}
	if (!trace->complete)
		add_note(
			merger,
			text_format(trace->lack == LACKS_WHAT_IS_TO_COME ?
					    "%s was still being recorded" :
					    "%s was incomplete or damaged, so calls may be missing",
				    trace->path));
	if (strcmp(filters, usual) != 0)
		warn_and_note(merger, text_format("%s was recorded with other filters than %s: %s",
						  trace->path, earliest->path,
						  *filters ? filters : "none"));
	/* Otherwise the threads of a trace without waits would seem never to have waited. */
	if (trace_has_waits(trace) != trace_has_waits(earliest)) {
		merger->run.waits = WAITS_UNKNOWN;
		merger->run.waits_remark = "only some of the merged traces have context switches";
		warn_and_note(merger, text_copy(merger->run.waits_remark));
	}
}

static void warn_of_overlap(struct merger *merger, const char *path, const struct trace_run *run)
{
	const struct snapshot_span added = { path, run->wall_start, run->monotonic_start,
					     run->start, run->snapshot.until };

	if (!run->snapshot.reason)
		return;
	vector_each(known, &merger->snapshots) {
		uint64_t from = MAX(known->from, added.from),
			 until = MIN(known->until, added.until);

		if (known->wall_start != added.wall_start ||
		    known->monotonic_start != added.monotonic_start || from >= until)
			continue;
		warn_and_note(
			merger,
			text_format(
				"%s and %s are snapshots of one recording that overlap by %s; calls that both have count twice",
				known->path, path, duration_text(until - from).text));
		break;
	}
	vector_push(&merger->snapshots, added);
}

static bool add_input(struct merger *merger, const char *path)
{
	AUTO_CLOSE struct trace *trace = trace_open(path);

	if (!trace || !check_input(trace))
		return false;

	uint64_t shift = trace->run->wall_start - merger->run.wall_start;

	if (shift > MAX_SHIFT)
		return fail("%s and %s began decades apart, by their clocks",
			    merger->earliest->path, path);
	if (!has_counters_of(trace, merger->earliest) || !has_counters_of(merger->earliest, trace))
		return fail(
			"%s and %s were not sampled alike; record both with the same events and rate",
			merger->earliest->path, path);

	/* The shift is in whole time units, so that no duration changes. */
	struct merge_input input = { trace, &merger->tables,
				     .shift = shift >> TRACE_TIME_SHIFT << TRACE_TIME_SHIFT,
				     .aggregates = merger->aggregates };
	CLEANUP(map_deinit) struct map ids = { 0 };
	const uint32_t processes_before = merger->writer.last_number[BLOCK_PROCESSES];

	renumbering_init(&input.numbers, &merger->tables, trace);

	const uint64_t last_with_process = copy_processes(merger, &input, &ids);
	const uint64_t last_with_cost = copy_costs(merger, &input);

	merger->parts = MAX(last_with_process, last_with_cost);
	copy_threads(merger, &input, &ids, processes_before);
	add_ending(merger, &input);
	add_caveats(merger, trace);
	warn_of_overlap(merger, path, trace->run);
	renumbering_deinit(&input.numbers);
	return true;
}

static void finish(struct merger *merger)
{
	AUTO_FREE char *hosts =
		text_list(merger->hosts.items, merger->hosts.count, MAX_HOSTS_NAMED);
	struct trace_run run = merger->run;

	if (merger->last_start > merger->first_end)
		warn_and_note(
			merger,
			text_format(
				"one of the merged traces began %s after another had ended: they were not simultaneous, or the hosts' clocks differ",
				duration_text(merger->last_start - merger->first_end).text));
	run.host = merger->hosts.count ? hosts : run.host;
	trace_writer_replace(&merger->writer, BLOCK_RUNS, 1, &run);
	merger->writer.calls_dropped += merger->end.lost[LOSS_NOT_WRITTEN];
	trace_writer_finish(&merger->writer, &merger->end);
}

static void merger_deinit(struct merger *merger)
{
	trace_close(merger->earliest);
	trace_writer_deinit(&merger->writer);
	merged_tables_deinit(&merger->tables);
	vector_each(host, &merger->hosts)
		free(*host);
	vector_deinit(&merger->hosts);
	vector_deinit(&merger->snapshots);
	map_deinit(&merger->taken_ids);
}

bool merge_traces(char *const *paths, bool aggregates, int fd, const char *name,
		  struct merge_result *result)
{
	CLEANUP(merger_deinit)
	struct merger merger = { .end.ending = ENDING_EXIT,
				 .first_end = UINT64_MAX,
				 .aggregates = aggregates };
	struct trace_writer *writer = &merger.writer;

	/* Each input is opened twice. */
	log_drop_repeats();
	if (!find_earliest(&merger, paths))
		return false;
	merger.run = *merger.earliest->run;
	merger.run.snapshot = (struct trace_snapshot){ 0 };
	merger.tables.writer = writer;
	trace_writer_init(writer, fd);
	trace_writer_add(writer, BLOCK_RUNS, &merger.run);
	for (char *const *path = paths; *path && !writer->error; path++)
		if (!add_input(&merger, *path))
			return false;
	finish(&merger);
	*result = (struct merge_result){ writer->calls_written, writer->last_number[BLOCK_THREADS],
					 merger.hosts.count, writer->size };
	return !writer->error || fail("cannot write %s: %s", name, strerror(writer->error));
}
