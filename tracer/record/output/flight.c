#include "record/output/flight.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/param.h>

#include "record/core/thread_names.h"
#include "record/stream/drain.h"
#include "record/stream/stream.h"
#include "trace/ring_snapshot.h"

/* So many of the latest are kept although no block needs them. */
#define RECENT_PROCESSES 256
#define RECENT_COST_SAMPLES 64
#define MIN_SIFTED 256

void flight_deinit(struct flight *flight)
{
	ring_deinit(&flight->ring);
	vector_deinit(&flight->living);
}

static void note_live_threads(struct flight *flight, const struct recording *recording)
{
	AUTO_FREE index_list threads = { 0 };

	vector_each(stream, &recording->streams)
		vector_push(&threads, (*stream)->number);
	ring_set_live(&flight->ring, threads.items, threads.count);
}

const struct process *flight_note_ends(struct flight *flight, struct recording *recording,
				       bool is_over)
{
	const struct process *crashed = NULL;
	size_t kept = 0;

	note_live_threads(flight, recording);
	while (flight->processes_seen < recording->processes.all.count)
		vector_push(&flight->living,
			    recording->processes.all.items[flight->processes_seen++]);
	vector_each(process, &flight->living)
		(*process)->gone |= !(*process)->streams && !(*process)->foreign_pids &&
				    kill((pid_t)(*process)->record.pid, 0) && errno == ESRCH;
	/* Their last notices say whether they exited. */
	if (!is_over)
		drain_news(recording);
	vector_each(entry, &flight->living) {
		struct process *process = *entry;
		struct trace_process *record = &process->record;

		if (process->streams || !process->gone) {
			flight->living.items[kept++] = process;
			continue;
		}
		if (!record->ending && !process->is_sandboxed)
			record->ending = ENDING_ABRUPT;
		if (process->ended_at)
			record->end = timebase_ns(&recording->timebase, process->ended_at);
		trace_writer_replace(&recording->writer, BLOCK_PROCESSES, process->number, record);
		if (!crashed &&
		    (record->ending == ENDING_SIGNAL || record->ending == ENDING_ABRUPT))
			crashed = process;
	}
	flight->living.count = kept;
	return crashed;
}

struct sifting {
	const struct flight *flight;
	struct recording *recording;
	struct map needed; /* processes */
};

static bool is_thread_wanted(const struct memory_record *kept, void *context)
{
	struct sifting *sifting = context;
	struct trace_thread thread;

	memory_record_take(kept, BLOCK_THREADS, &thread);

	/* A thread that is only sampled has no stream to say that it lives. */
	const bool is_wanted = ring_find_track(&sifting->flight->ring, kept->number) ||
			       (sampler_is_on(&sifting->recording->sampler) &&
				sched_getscheduler((pid_t)thread.tid) >= 0);

	if (is_wanted)
		map_put(&sifting->needed, thread.process, 1);
	record_deinit(BLOCK_THREADS, &thread);
	return is_wanted;
}

static bool is_process_wanted(const struct memory_record *kept, void *context)
{
	struct sifting *sifting = context;
	struct recording *recording = sifting->recording;
	struct process *process = recording->processes.all.items[kept->number - 1];

	if (map_get(&sifting->needed, kept->number) ||
	    kept->number > sifting->flight->processes_seen ||
	    (kept->number + RECENT_PROCESSES > recording->processes.all.count &&
	     process->record.end >= sifting->flight->ring.whole_from))
		return true;
	/* The sampler and the tracees keep pointers to processes. */
	if (!recording->sampler.rings.counters->count && !recording->tracees.were_wanted)
		processes_retire(&recording->processes, kept->number);
	return false;
}

static bool is_cost_sample_wanted(const struct memory_record *kept, void *context)
{
	const struct sifting *sifting = context;
	struct trace_cost_sample sample;

	memory_record_take(kept, BLOCK_COST_SAMPLES, &sample);
	return sample.time >= sifting->flight->ring.whole_from ||
	       kept->number + RECENT_COST_SAMPLES >
		       sifting->recording->writer.last_number[BLOCK_COST_SAMPLES];
}

static uint64_t count_records(const struct memory_table *kept)
{
	return kept[BLOCK_THREADS].records.count + kept[BLOCK_PROCESSES].records.count +
	       kept[BLOCK_COST_SAMPLES].records.count;
}

static void sift(struct flight *flight, struct recording *recording)
{
	struct memory_table *kept = recording->writer.records;
	struct sifting sifting = { flight, .recording = recording };

	note_live_threads(flight, recording);
	vector_each(process, &flight->living)
		map_put(&sifting.needed, (*process)->number, 1);
	memory_table_sift(&kept[BLOCK_THREADS], is_thread_wanted, &sifting);
	memory_table_sift(&kept[BLOCK_PROCESSES], is_process_wanted, &sifting);
	memory_table_sift(&kept[BLOCK_COST_SAMPLES], is_cost_sample_wanted, &sifting);
	map_deinit(&sifting.needed);
	flight->sift_at = count_records(kept) * 5 / 4 + MIN_SIFTED;
}

void flight_forget(struct flight *flight, struct recording *recording)
{
	if (count_records(recording->writer.records) >= flight->sift_at)
		sift(flight, recording);
}

struct copying {
	const struct flight *flight;
	struct recording *recording;
	struct trace_snapshot *snapshot;
	struct trace_end *end;
	struct trace_writer *file;
	struct map processes; /* the file's numbers, by the recording's */
	struct map streams; /* places in the recording's list, plus one, by thread */
	uint64_t first_time;
};

static void copy_process(struct copying *copying, const struct memory_record *kept)
{
	const uint64_t until = copying->snapshot->until;
	struct trace_process process;

	memory_record_take(kept, BLOCK_PROCESSES, &process);
	if (process.end > until)
		process.end = process.ending = process.signal = 0;
	if (process.start <= until)
		map_put(&copying->processes, kept->number,
			trace_writer_add(copying->file, BLOCK_PROCESSES, &process));
	record_deinit(BLOCK_PROCESSES, &process);
}

static void describe_live(struct ring_snapshot *part, struct trace_thread *thread,
			  const struct stream *stream)
{
	const struct filter *filter = &stream->filter;

	part->open = stream->encoder.stack.items;
	part->open_count = stream->encoder.stack.count;
	part->undecided_count = filter->events.count - filter->firm;
	part->undecided = part->undecided_count ? filter->events.items + filter->firm : NULL;
	part->annotations = filter_held_annotations(filter);
	part->is_waiting = waiters_ongoing(&stream->recording->waiters, stream->number, part->until,
					   &part->wait);
	thread->tracer_time = stream->recording->actions.filters ?
				      stream->spent_after - stream->spent_before :
				      stream->spent.hooks_ps / 1000 + stream->spent.pauses_ns;
	free(thread->name);
	thread->name = must(strdup(process_thread_name(stream->process, (pid_t)thread->tid)));
	describe_earlier_names(stream->recording, stream->process, thread);
}

static void copy_thread(struct copying *copying, const struct memory_record *kept)
{
	const uint32_t place = map_get(&copying->streams, kept->number);
	struct ring_snapshot part = { ring_find_track(&copying->flight->ring, kept->number),
				      .until = copying->snapshot->until };
	struct trace_thread thread;

	if (!part.track)
		return;
	memory_record_take(kept, BLOCK_THREADS, &thread);
	if (place)
		describe_live(&part, &thread, copying->recording->streams.items[place - 1]);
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

static void copy_run(const struct copying *copying, const struct memory_record *kept)
{
	struct trace_run run;

	memory_record_take(kept, BLOCK_RUNS, &run);

	struct trace_run changed = run;

	changed.snapshot = *copying->snapshot;
	if (changed.snapshot.from)
		changed.start = MIN(copying->first_time, changed.snapshot.from);
	trace_writer_replace(copying->file, BLOCK_RUNS, kept->number, &changed);
	record_deinit(BLOCK_RUNS, &run);
}

static void put_blocks(struct trace_writer *file, void *context)
{
	struct copying *copying = context;
	const struct memory_table *tables = copying->recording->writer.records;

	copying->file = file;
	vector_each(kept, &tables[BLOCK_COST_SAMPLES].records) {
		struct trace_cost_sample sample;

		memory_record_take(kept, BLOCK_COST_SAMPLES, &sample);
		trace_writer_add(file, BLOCK_COST_SAMPLES, &sample);
	}
	vector_each(kept, &tables[BLOCK_PROCESSES].records)
		copy_process(copying, kept);
	vector_each(kept, &tables[BLOCK_THREADS].records)
		copy_thread(copying, kept);
	vector_each(kept, &tables[BLOCK_RUNS].records)
		copy_run(copying, kept);
	stretches_write_until(copying->recording, file, copying->snapshot->until);
}

int flight_save(struct flight *flight, struct recording *recording, struct trace_snapshot *snapshot,
		struct trace_saving *saving, struct destination *destination, const char *path)
{
	struct copying copying = { flight, recording, snapshot, saving->end,
				   .first_time = UINT64_MAX };

	sift(flight, recording);
	snapshot->ring_size = flight->ring.size;
	snapshot->from = MIN(flight->ring.whole_from, snapshot->until);
	snapshot->overwritten = flight->ring.lost_calls;
	for (size_t i = 0; i < recording->streams.count; i++)
		map_put(&copying.streams, recording->streams.items[i]->number, (uint32_t)i + 1);
	saving->own_types = 1 << BLOCK_PROCESSES | 1 << BLOCK_THREADS | 1 << BLOCK_COST_SAMPLES;
	saving->put_blocks = put_blocks;
	saving->context = &copying;

	int error = path ? destination_save_as(path, &recording->writer, saving) :
			   destination_save(destination, &recording->writer, saving);

	saving->context = NULL;
	map_deinit(&copying.processes);
	map_deinit(&copying.streams);
	return error;
}
