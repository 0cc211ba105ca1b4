#include "analysis/profile/summary.h"

#include <sys/param.h>

#include "analysis/profile/detailed_profile.h"
#include "analysis/read/runs.h"

enum part {
	PART_ALL,
	PART_ON_CPU,
	PART_BLOCKED,
	PART_PREEMPTED,
	PARTS
};

enum measure {
	MEASURE_TOTAL,
	MEASURE_SELF = MEASURE_TOTAL + PARTS,
	MEASURE_CALLS = MEASURE_SELF + PARTS,
	MEASURE_INLINED,
	MEASURES
};

/* One row in one run. */
struct sample {
	uint64_t values[MEASURES];
};

typedef VECTOR(struct sample) sample_list;

struct sampling {
	VECTOR(sample_list) rows; /* each with only the runs that have it */
	uint64_t *scratch; /* a value for each run */
	size_t runs;
};

static void split_time(uint64_t parts[PARTS], uint64_t time, struct off_cpu waited)
{
	parts[PART_ALL] = time;
	parts[PART_ON_CPU] = time - waited.blocked - waited.preempted;
	parts[PART_BLOCKED] = waited.blocked;
	parts[PART_PREEMPTED] = waited.preempted;
}

static void pool(struct spread *all, struct spread more, bool is_first)
{
	all->sum += more.sum;
	all->min = is_first ? more.min : MIN(all->min, more.min);
	all->max = MAX(all->max, more.max);
}

static void add_sample(struct summary_row *row, sample_list *samples, const struct tally *tally)
{
	struct sample sample = {
		.values = { [MEASURE_CALLS] = tally->calls, [MEASURE_INLINED] = tally->inlined }
	};

	split_time(sample.values + MEASURE_TOTAL, tally->total, tally->total_waited);
	split_time(sample.values + MEASURE_SELF, tally->self, tally->self_waited);
	/* Most traces have one run, and a vector would begin with room for many. */
	if (!samples->items)
		*samples = (sample_list){ .items = NEW(struct sample), .capacity = 1 };
	vector_push(samples, sample);
	row->is_present = true;
	if (tally->calls) {
		pool(&row->total.pooled, tally->total_spread, !row->pooled_calls);
		pool(&row->self.pooled, tally->self_spread, !row->pooled_calls);
	}
	row->pooled_calls += tally->calls;
}

static struct typical typical_measure(const struct sampling *sampling, const sample_list *samples,
				      int measure)
{
	if (sampling->runs == 1)
		return (struct typical){ .median = samples->items->values[measure] };
	for (size_t i = 0; i < sampling->runs; i++)
		sampling->scratch[i] = i < samples->count ? samples->items[i].values[measure] : 0;
	return typical_of(sampling->scratch, sampling->runs);
}

static void settle_time(struct time_summary *time, const struct sampling *sampling,
			const sample_list *samples, int first)
{
	time->time = typical_measure(sampling, samples, first + PART_ALL);
	time->on_cpu = typical_measure(sampling, samples, first + PART_ON_CPU).median;
	time->blocked = typical_measure(sampling, samples, first + PART_BLOCKED).median;
	time->preempted = typical_measure(sampling, samples, first + PART_PREEMPTED).median;
}

static void settle_row(struct summary_row *row, const struct sampling *sampling,
		       const sample_list *samples)
{
	settle_time(&row->total, sampling, samples, MEASURE_TOTAL);
	settle_time(&row->self, sampling, samples, MEASURE_SELF);
	row->calls = typical_measure(sampling, samples, MEASURE_CALLS);
	row->inlined = typical_measure(sampling, samples, MEASURE_INLINED).median;
}

static void read_run(struct profile *profile, struct selection run,
		     const struct summary_request *request, duration_table *durations)
{
	run.with_waits = request->with_waits;
	if (request->values)
		value_profile_init(profile, &run, request->values, durations);
	else if (durations || request->with_waits || request->with_inlined ||
		 run.trace->is_aggregate)
		detailed_profile_init(profile, &run, request->grouping, durations);
	else
		profile_init(profile, &run, request->grouping, request->with_extremes);
}

static void add_run(struct summary *summary, struct sampling *sampling, const struct tally *tallies,
		    size_t count, bool keeps_empty)
{
	vector_grow(&summary->rows, count);
	vector_grow(&sampling->rows, count);
	for (size_t i = 0; i < count; i++)
		if (keeps_empty || tallies[i].calls || tallies[i].total)
			add_sample(&summary->rows.items[i], &sampling->rows.items[i], &tallies[i]);
}

static void summarise(struct summary *summary, const struct selection *selection,
		      const struct summary_request *request)
{
	AUTO_RUNS runs = { 0 };

	runs_init(&runs, selection);

	size_t count = request->by_thread ? 1 : runs.count;
	AUTO_FREE uint64_t *times = NEW_ARRAY(uint64_t, count);
	AUTO_FREE uint64_t *calls = NEW_ARRAY(uint64_t, count);
	struct sampling sampling = { .scratch = NEW_ARRAY(uint64_t, count), .runs = count };

	*summary = (struct summary){ .runs = count };
	for (size_t i = 0; i < count; i++) {
		struct profile profile;

		read_run(&profile, count > 1 ? selection_of_run(selection, &runs, i) : *selection,
			 request, request->with_distributions ? &summary->durations : NULL);
		if (request->by_thread)
			add_run(summary, &sampling, profile.threads, selection->threads.count,
				true);
		else
			add_run(summary, &sampling, profile.functions, profile.count, false);
		times[i] = profile.time;
		calls[i] = profile.calls;
		profile_deinit(&profile);
	}
	summary->time = typical_of(times, count);
	summary->calls = typical_of(calls, count);
	for (size_t i = 0; i < sampling.rows.count; i++) {
		if (sampling.rows.items[i].count)
			settle_row(&summary->rows.items[i], &sampling, &sampling.rows.items[i]);
		vector_deinit(&sampling.rows.items[i]);
	}
	vector_deinit(&sampling.rows);
	free(sampling.scratch);
}

static void set_error(struct time_summary *time, const struct time_summary *other)
{
	time->error = MAX(time->time.median, other->time.median) -
		      MIN(time->time.median, other->time.median);
}

void summary_init(struct summary *summary, const struct selection *selection,
		  const struct summary_request *request)
{
	summarise(summary, selection, request);
	if (request->with_distributions)
		vector_grow(&summary->durations, summary->rows.count);
	if (!request->with_errors)
		return;

	struct summary_request plain = { .grouping = request->grouping,
					 .values = request->values,
					 .by_thread = request->by_thread };
	struct selection cheaper = *selection;
	struct summary other;

	cheaper.clock.hook_share = 1 - calibration_error(selection->trace);
	summarise(&other, &cheaper, &plain);
	for (size_t i = 0; i < MIN(summary->rows.count, other.rows.count); i++) {
		set_error(&summary->rows.items[i].total, &other.rows.items[i].total);
		set_error(&summary->rows.items[i].self, &other.rows.items[i].self);
	}
	summary_deinit(&other);
}

void summary_deinit(struct summary *summary)
{
	vector_deinit(&summary->rows);
	duration_table_deinit(&summary->durations);
}
