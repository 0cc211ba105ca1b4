#include "analysis/profile/sampled_summary.h"

#include <sys/param.h>

#include "analysis/profile/attribution.h"
#include "analysis/profile/faults.h"
#include "analysis/read/sampled.h"

struct sorting {
	struct summary *summary;
	const struct selection *selection;
	const struct summary_request *request;
	struct lines *lines;
	uint32_t counter;
	struct shares shares;
	VECTOR(uint32_t) open_rows; /* of the calls around the last sample */
	uint32_t *nesting; /* how many of those each row has */
	uint64_t *samples_by_address;
	size_t runs; /* that have samples */
	struct fault_tally faults;
	uint64_t run; /* of the last sample; 0 if rows are threads, which have no medians */
	uint64_t faults_so_far;
	uint64_t *faults_at_entry; /* by row: so far, when its outermost open call was first seen */
};

static uint32_t row_of_function(const struct sorting *sorting, uint32_t function)
{
	return sorting->request->grouping ? sorting->request->grouping->by_function[function] :
					    function;
}

static bool splits_functions(const struct sorting *sorting)
{
	return !sorting->lines && !sorting->request->by_thread;
}

static uint32_t row_of_sample(const struct sorting *sorting, const struct sample_reader *reader,
			      const struct sample *sample)
{
	if (sorting->lines)
		return sorting->lines->by_address[sample->sampled_address];
	if (sorting->request->by_thread)
		return (uint32_t)reader->thread;
	return row_of_function(
		sorting, sample_function(sorting->selection, sample, sample_reader_site(reader)));
}

static void leave_rows(struct sorting *sorting, size_t depth)
{
	while (sorting->open_rows.count > depth) {
		uint32_t row = sorting->open_rows.items[--sorting->open_rows.count];

		if (!--sorting->nesting[row])
			fault_tally_add(&sorting->faults, sorting->run, row,
					(struct faults){ .total = sorting->faults_so_far -
								  sorting->faults_at_entry[row] });
	}
}

static void follow_stack(struct sorting *sorting, const struct sample_reader *reader)
{
	leave_rows(sorting, reader->unchanged);
	for (size_t i = reader->unchanged; i < reader->stack.count; i++) {
		uint32_t row = row_of_function(
			sorting, sorting->selection->names.by_site[reader->stack.items[i]]);

		vector_push(&sorting->open_rows, row);
		if (!sorting->nesting[row]++)
			sorting->faults_at_entry[row] = sorting->faults_so_far;
	}
}

static void count_sample(struct sorting *sorting, uint32_t number, const struct sample *sample)
{
	struct summary *summary = sorting->summary;
	struct summary_row *row = &summary->rows.items[number];
	uint64_t weight = MIN(sample->weight, INT64_MAX - summary->count);

	row->samples++;
	row->count += weight;
	summary->samples++;
	summary->count += weight;
	sorting->samples_by_address[sample->sampled_address]++;
}

static void count_fault(struct sorting *sorting, uint32_t row)
{
	sorting->faults_so_far++;
	fault_tally_add(&sorting->faults, sorting->run, row,
			(struct faults){ .total = !sorting->nesting[row], .self = 1 });
}

static void settle_faults(struct sorting *sorting)
{
	struct summary *summary = sorting->summary;

	leave_rows(sorting, 0);

	AUTO_FREE struct faults *medians =
		fault_tally_medians(&sorting->faults, summary->rows.count, summary->runs);

	for (size_t i = 0; i < summary->rows.count; i++)
		summary->rows.items[i].faults = medians[i];
}

static void read_samples(struct sorting *sorting)
{
	const struct selection *selection = sorting->selection;
	const uint32_t clock = time_counter(selection->trace);
	const uint32_t faults = fault_counter(selection->trace);
	AUTO_FREE bool *has_samples = NEW_ARRAY(bool, selection->trace->runs.count);
	AUTO_SAMPLE_READER reader = { 0 };

	sample_reader_init(&reader, selection);
	for (struct sample sample; sample_reader_next(&reader, &sample);) {
		uint32_t row = row_of_sample(sorting, &reader, &sample);
		uint64_t run = trace_thread_process(selection->trace,
						    selection->threads.items[reader.thread])
				       ->run;

		sorting->runs += !has_samples[run];
		has_samples[run] = true;
		if (splits_functions(sorting))
			follow_stack(sorting, &reader);
		sorting->run = sorting->request->by_thread ? 0 : run;
		if (faults && sample.counter == faults)
			count_fault(sorting, row);
		if (sample.counter == sorting->counter)
			count_sample(sorting, row, &sample);
		if (clock && sample.counter == clock)
			shares_add(&sorting->shares,
				   selection->names.by_site[sample_reader_site(&reader)],
				   row | (sorting->nesting[row] ? SHARE_ENCLOSED : 0),
				   sample.weight);
	}
}

static void add_time(struct time_summary *time, uint64_t more)
{
	time->time.median += more;
	time->on_cpu += more;
}

static uint64_t scaled(uint64_t value, uint64_t part, uint64_t whole)
{
	return whole ? (uint64_t)((unsigned __int128)value * part / whole) : value;
}

/* Medians need not add up, so a group may have less than its functions do. */
static void take_time(struct time_summary *time, uint64_t less)
{
	uint64_t before = time->time.median;

	time->time.median -= MIN(less, before);
	time->on_cpu -= MIN(less, time->on_cpu);
	time->time.spread = scaled(time->time.spread, time->time.median, before);
	time->error = scaled(time->error, time->time.median, before);
}

static void move_share(struct sorting *sorting, const struct share *share)
{
	struct summary *summary = sorting->summary;
	struct summary_row *row = &summary->rows.items[share_row(share)];

	if (!share->owner) {
		summary->time.median += share->time;
		summary->outside += share->time;
	} else if (!sorting->lines) {
		if (sorting->request->by_thread ||
		    row_of_function(sorting, share->owner) == share_row(share))
			return;
		take_time(&summary->rows.items[row_of_function(sorting, share->owner)].self,
			  share->time);
	}
	row->sampled += share->time;
	add_time(&row->self, share->time);
	/* A thread's total runs from its first event to its last, so it may have this already. */
	if (sorting->request->by_thread)
		add_time(&row->total, row->self.time.median -
					      MIN(row->self.time.median, row->total.time.median));
	else if (!(share->part & SHARE_ENCLOSED))
		add_time(&row->total, share->time);
}

static uint64_t *self_on_cpu(const struct summary *by_function)
{
	uint64_t *times = NEW_ARRAY(uint64_t, by_function->rows.count);

	for (size_t i = 0; i < by_function->rows.count; i++)
		times[i] = by_function->rows.items[i].self.on_cpu;
	return times;
}

/* Fills the summary from the calls alone, and returns each function's self time on the CPU. */
static uint64_t *measure(struct summary *summary, const struct selection *selection,
			 struct summary_request request)
{
	bool splits = !request.by_thread && time_counter(selection->trace);
	struct summary_request plain = { .with_waits = splits && selection->has_waits &&
						       !selection->clock.cpu_only };
	CLEANUP(summary_deinit) struct summary by_function = { 0 };

	request.with_waits |= plain.with_waits && !request.grouping;
	summary_init(summary, selection, &request);
	if (!splits)
		return NEW_ARRAY(uint64_t, selection->names.functions.count);
	if (!request.grouping)
		return self_on_cpu(summary);
	summary_init(&by_function, selection, &plain);
	return self_on_cpu(&by_function);
}

void sampled_summary_init(struct summary *summary, const struct selection *selection,
			  const struct summary_request *request, uint32_t counter,
			  struct lines *lines)
{
	AUTO_FREE uint64_t *self = measure(summary, selection, *request);

	if (lines) {
		summary->rows.count = 0;
		vector_grow(&summary->rows, lines->all.count);
	}

	struct sorting sorting = {
		summary,
		selection,
		request,
		lines,
		counter,
		.nesting = NEW_ARRAY(uint32_t, summary->rows.count),
		.faults_at_entry = NEW_ARRAY(uint64_t, summary->rows.count),
		.samples_by_address =
			NEW_ARRAY(uint64_t, selection->trace->sampled_addresses.count),
	};

	read_samples(&sorting);
	/* If no call is selected, only the samples can say which runs the filters have left. */
	if (!request->by_thread && !summary->time.median && sorting.runs)
		summary->runs = sorting.runs;
	settle_faults(&sorting);
	shares_split(&sorting.shares, self, summary->runs);
	vector_each(share, &sorting.shares.all)
		move_share(&sorting, share);
	vector_each(row, &summary->rows)
		row->count = (row->count + summary->runs / 2) / summary->runs;
	summary->count = (summary->count + summary->runs / 2) / summary->runs;
	if (lines)
		lines_choose_functions(lines, selection->trace, &selection->names,
				       sorting.samples_by_address);
	shares_deinit(&sorting.shares);
	vector_deinit(&sorting.open_rows);
	free(sorting.nesting);
	fault_tally_deinit(&sorting.faults);
	free(sorting.faults_at_entry);
	free(sorting.samples_by_address);
}
