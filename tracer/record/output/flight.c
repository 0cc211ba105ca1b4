#include "record/output/flight.h"

#include <sched.h>
#include <sys/param.h>

#include "record/output/blocks.h"
#include "trace/memory_records.h"
#include "trace/ring_snapshot.h"

/* This many of the latest records stay although no block needs them. */
#define RECENT_PROCESSES 256
#define RECENT_COST_SAMPLES 64
#define MIN_SIFTED 256

void flight_deinit(struct flight *flight)
{
	ring_deinit(&flight->ring);
	vector_deinit(&flight->living);
}

static void note_live_threads(struct flight *flight)
{
	AUTO_FREE index_list threads = { 0 };

	vector_each(thread, &flight->output->threads)
		vector_push(&threads, (*thread)->number);
	ring_set_live(&flight->ring, threads.items, threads.count);
}

void flight_check_processes(struct flight *flight)
{
	const struct processes *processes = flight->output->processes;

	while (flight->processes_seen < processes->all.count)
		vector_push(&flight->living, processes->all.items[flight->processes_seen++]);
	vector_each(process, &flight->living)
		if (!(*process)->streams)
			process_check_gone(*process);
}

const struct process *flight_note_ends(struct flight *flight)
{
	const struct process *crashed = NULL;
	size_t count = 0;

	note_live_threads(flight);
	vector_each(entry, &flight->living) {
		struct process *process = *entry;

		if (process->streams || !process->gone) {
			flight->living.items[count++] = process;
			continue;
		}
		processes_write_end(flight->output->processes, process, true);
		if (process_was_terminated(&process->record) &&
		    processes_find_pid(flight->output->processes,
				       (pid_t)process->record.parent_pid))
			continue;
		if (!crashed && (process->record.ending == ENDING_SIGNAL ||
				 process->record.ending == ENDING_ABRUPT))
			crashed = process;
	}
	flight->living.count = count;
	return crashed;
}

static bool is_thread_wanted(const struct memory_record *entry, void *context)
{
	struct flight *flight = context;
	struct trace_thread thread;

	memory_record_take(entry, BLOCK_THREADS, &thread);

	/* A thread that is only sampled has no stream to say that it lives. */
	const bool has_samples = flight->output->writer->last_number[BLOCK_COUNTERS];
	const bool is_wanted = ring_find_track(&flight->ring, entry->number) ||
			       (has_samples && sched_getscheduler((pid_t)thread.tid) >= 0);

	if (is_wanted)
		map_put(&flight->needed, thread.process, 1);
	record_deinit(BLOCK_THREADS, &thread);
	return is_wanted;
}

static bool is_process_wanted(const struct memory_record *entry, void *context)
{
	struct flight *flight = context;
	struct processes *processes = flight->output->processes;
	struct process *process = processes->all.items[entry->number - 1];

	if (map_get(&flight->needed, entry->number) || entry->number > flight->processes_seen ||
	    (entry->number + RECENT_PROCESSES > processes->all.count &&
	     process->record.end >= flight->ring.whole_from))
		return true;
	if (!process->is_from_kernel)
		processes_retire(processes, entry->number);
	return false;
}

static bool is_cost_sample_wanted(const struct memory_record *entry, void *context)
{
	const struct flight *flight = context;
	struct trace_cost_sample sample;

	memory_record_take(entry, BLOCK_COST_SAMPLES, &sample);
	return sample.time >= flight->ring.whole_from ||
	       entry->number + RECENT_COST_SAMPLES >
		       flight->output->writer->last_number[BLOCK_COST_SAMPLES];
}

static uint64_t count_records(const struct memory_table *tables)
{
	return tables[BLOCK_THREADS].records.count + tables[BLOCK_PROCESSES].records.count +
	       tables[BLOCK_COST_SAMPLES].records.count;
}

static void sift(struct flight *flight)
{
	struct memory_table *tables = flight->output->writer->records;

	note_live_threads(flight);
	vector_each(process, &flight->living)
		map_put(&flight->needed, (*process)->number, 1);
	memory_table_sift(&tables[BLOCK_THREADS], is_thread_wanted, flight);
	memory_table_sift(&tables[BLOCK_PROCESSES], is_process_wanted, flight);
	memory_table_sift(&tables[BLOCK_COST_SAMPLES], is_cost_sample_wanted, flight);
	map_deinit(&flight->needed);
	flight->sift_at = count_records(tables) * 5 / 4 + MIN_SIFTED;
}

void flight_forget(struct flight *flight)
{
	if (count_records(flight->output->writer->records) >= flight->sift_at)
		sift(flight);
}

struct copying {
	const struct flight *flight;
	struct trace_snapshot *snapshot;
	struct trace_end *end;
	struct trace_writer *file;
	struct map processes; /* the file's numbers, by the recording's */
	struct map live; /* indices in the output's list of threads, plus one, by number */
	uint64_t first_time;
};

static void copy_process(struct copying *copying, const struct memory_record *entry)
{
	const uint64_t until = copying->snapshot->until;
	struct trace_process process;

	memory_record_take(entry, BLOCK_PROCESSES, &process);
	if (process.end > until)
		process.end = process.ending = process.signal = 0;
	if (process.start <= until)
		map_put(&copying->processes, entry->number,
			trace_writer_add(copying->file, BLOCK_PROCESSES, &process));
	record_deinit(BLOCK_PROCESSES, &process);
}

static void describe_live(struct ring_snapshot *part, struct trace_thread *record,
			  const struct output_thread *thread)
{
	const struct output *output = thread->output;
	const struct encoder *encoder = blocks_encoder(thread);
	const struct filter *filter = thread->filter;

	part->open = encoder->stack.items;
	part->open_count = encoder->stack.count;
	part->undecided_count = filter->events.count - filter->committed;
	part->undecided = part->undecided_count ? filter->events.items + filter->committed : NULL;
	part->annotations = filter_held_annotations(filter);
	part->is_waiting = output_ongoing_wait(thread, part->until, &part->wait);
	record->tracer_time = thread->record.tracer_time;
	counts_set(&record->counts, thread->record.counts);
	thread_names_describe(&thread->process->thread_names, output->processes->timebase,
			      trace_writer_quota(output->writer), record);
}

static void copy_thread(struct copying *copying, const struct memory_record *entry)
{
	const uint32_t place = map_get(&copying->live, entry->number);
	struct ring_snapshot part = { ring_find_track(&copying->flight->ring, entry->number),
				      .until = copying->snapshot->until };
	struct trace_thread thread;

	if (!part.track)
		return;
	memory_record_take(entry, BLOCK_THREADS, &thread);
	if (place)
		describe_live(&part, &thread, copying->flight->output->threads.items[place - 1]);
	thread.process = map_get(&copying->processes, thread.process);
	if (!ring_snapshot_is_empty(&part)) {
		const uint32_t number = trace_writer_add(copying->file, BLOCK_THREADS, &thread);

		ring_snapshot_write(&part, copying->file, number);

		const uint64_t all = part.track->lost_calls + part.calls + part.later_calls;

		thread.tracer_time =
			(uint64_t)((unsigned __int128)thread.tracer_time * part.calls / (all ?: 1));
		trace_writer_replace(copying->file, BLOCK_THREADS, number, &thread);
		copying->first_time = MIN(copying->first_time, part.first_time);
		copying->end->time = MAX(copying->end->time, part.last_time);
	}
	record_deinit(BLOCK_THREADS, &thread);
}

static void copy_run(const struct copying *copying, const struct memory_record *entry)
{
	struct trace_run run;

	memory_record_take(entry, BLOCK_RUNS, &run);

	struct trace_run changed = run;

	changed.snapshot = *copying->snapshot;
	if (changed.snapshot.from)
		changed.start = MIN(copying->first_time, changed.snapshot.from);
	trace_writer_replace(copying->file, BLOCK_RUNS, entry->number, &changed);
	record_deinit(BLOCK_RUNS, &run);
}

static void put_blocks(struct trace_writer *file, void *context)
{
	struct copying *copying = context;
	struct toggles *toggles = copying->flight->output->toggles;
	const struct memory_table *tables = copying->flight->output->writer->records;

	copying->file = file;
	vector_each(entry, &tables[BLOCK_COST_SAMPLES].records) {
		struct trace_cost_sample sample;

		memory_record_take(entry, BLOCK_COST_SAMPLES, &sample);
		trace_writer_add(file, BLOCK_COST_SAMPLES, &sample);
	}
	vector_each(entry, &tables[BLOCK_PROCESSES].records)
		copy_process(copying, entry);
	vector_each(entry, &tables[BLOCK_THREADS].records)
		copy_thread(copying, entry);
	vector_each(entry, &tables[BLOCK_RUNS].records)
		copy_run(copying, entry);
	disabled_intervals_write(&(struct disabled_intervals){ 0 }, file, toggles,
				 toggles_until_ns(toggles, copying->snapshot->until));
}

int flight_save(struct flight *flight, struct trace_snapshot *snapshot, struct trace_saving *saving,
		const char *path)
{
	const struct output *output = flight->output;
	struct copying copying = { flight, snapshot, saving->end, .first_time = UINT64_MAX };

	sift(flight);
	snapshot->ring_size = flight->ring.size;
	snapshot->from = MIN(flight->ring.whole_from, snapshot->until);
	snapshot->overwritten = flight->ring.lost_calls;
	vector_each(thread, &output->threads)
		map_put(&copying.live, (*thread)->number, (uint32_t)(*thread)->index + 1);
	saving->put_blocks = put_blocks;
	saving->context = &copying;

	int error = path ? destination_save_as(path, output->writer, saving) :
			   destination_save(output->destination, output->writer, saving);

	saving->context = NULL;
	map_deinit(&copying.processes);
	map_deinit(&copying.live);
	return error;
}
