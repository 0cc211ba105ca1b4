/* Writes an aggregate. Threads and processes are numbered afresh, since many have been joined. */
#include <sys/param.h>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "record/stream/drain.h"
#include "record/stream/stream.h"
#include "trace/memory_records.h"
#include "trace/path_blocks.h"

#define SAVE_NS (3 * NS_PER_SECOND)
/* Saving takes at most one part in this many of the recorder's time. */
#define SAVE_SHARE 20
/* In each run, besides those that have a thread of their own in the file. */
#define PROCESSES_LISTED 100

struct save {
	struct recording *recording;
	uint64_t time; /* until which open calls count */
	struct map threads, processes; /* those that are in the file, by the writer's numbers */
};

static bool is_listed_thread(const struct memory_record *kept, void *context)
{
	return map_get(&((struct save *)context)->threads, kept->number);
}

static bool is_never_wanted(const struct memory_record *kept, void *context)
{
	return false;
}

static void put_processes(struct trace_writer *file, struct save *save)
{
	const struct processes *processes = &save->recording->processes;
	CLEANUP(map_deinit) struct map wanted = { 0 };
	uint64_t run = 0, listed = 0;

	vector_each(thread, &save->recording->aggregate.threads)
		map_put(&wanted, (*thread)->process, 1);
	vector_each(entry, &processes->all) {
		const struct process *process = *entry;

		listed = process->record.run == run ? listed + 1 : 1;
		run = process->record.run;
		if (listed <= PROCESSES_LISTED || map_get(&wanted, process->number))
			map_put(&save->processes, process->number,
				trace_writer_add(file, BLOCK_PROCESSES, &process->record));
	}
}

static uint32_t put_crowd(struct trace_writer *file, const struct save *save,
			  const struct counted_thread *crowd)
{
	AUTO_FREE char *name = text_format("<%s more thread%s>", count_text(crowd->joined).text,
					   plural(crowd->joined));
	char *command[] = { "<other processes>", NULL };
	struct trace_process others = { .run = crowd->run, .command = command };
	const uint32_t process = crowd->process ? map_get(&save->processes, crowd->process) :
						  trace_writer_add(file, BLOCK_PROCESSES, &others);

	return trace_writer_add(file, BLOCK_THREADS,
				&(struct trace_thread){ .process = process,
							.name = name,
							.start = crowd->start,
							.tracer_time = crowd->tracer_time });
}

static uint32_t put_thread(struct trace_writer *file, struct save *save,
			   const struct counted_thread *thread)
{
	const struct memory_table *table = &save->recording->writer.records[BLOCK_THREADS];
	struct trace_thread record;

	memory_record_take(memory_table_find(table, thread->number), BLOCK_THREADS, &record);
	record.process = map_get(&save->processes, record.process);
	if (thread->stream)
		record.tracer_time = stream_tracer_time(thread->stream);

	const uint32_t number = trace_writer_add(file, BLOCK_THREADS, &record);

	record_deinit(BLOCK_THREADS, &record);
	map_put(&save->threads, thread->number, number);
	return number;
}

static void put_paths(struct trace_writer *file, const struct save *save,
		      struct counted_thread *thread, uint32_t number)
{
	const struct stream *stream = thread->stream;
	struct path_counter *counter = &thread->counter;
	struct wait wait;
	/* Of a thread that is ahead of the recorder, nothing is known after its last event. */
	const bool is_current = stream && !stream->ready && !stream->gone;
	const bool is_waiting = is_current && waiters_ongoing(&save->recording->waiters,
							      thread->number, save->time, &wait);

	if (is_current)
		path_counter_shorten_waits(counter);
	if (is_waiting)
		path_counter_add_wait(counter, wait);
	path_counter_write(counter, is_current ? save->time : 0, file, number);
	counter->waits.count -= is_waiting;
}

static void put_blocks(struct trace_writer *file, void *context)
{
	struct save *save = context;

	put_processes(file, save);
	vector_each(thread, &save->recording->aggregate.threads)
		put_paths(file, save, *thread,
			  (*thread)->number ? put_thread(file, save, *thread) :
					      put_crowd(file, save, *thread));
}

/* Without an end, the file says that it is incomplete. */
static void save_to_file(struct recording *recording, uint64_t time, struct trace_end *end)
{
	struct aggregate *aggregate = &recording->aggregate;
	struct trace_writer *writer = &recording->writer;
	struct save save = { .recording = recording, .time = time };
	struct trace_saving saving = {
		.own_types = 1U << BLOCK_PROCESSES | 1U << BLOCK_THREADS | 1U << BLOCK_COST_SAMPLES,
		.put_blocks = put_blocks,
		.context = &save,
		.end = end,
	};

	aggregate->error = destination_save(aggregate->destination, writer, &saving);
	if (!aggregate->error) {
		writer->size = saving.size;
		memory_table_sift(&writer->records[BLOCK_THREADS], is_listed_thread, &save);
	}
	memory_table_sift(&writer->records[BLOCK_PROCESSES], is_never_wanted, NULL);
	memory_table_sift(&writer->records[BLOCK_COST_SAMPLES], is_never_wanted, NULL);
	map_deinit(&save.threads);
	map_deinit(&save.processes);
}

void aggregate_save_if_due(struct recording *recording, uint64_t now)
{
	struct aggregate *aggregate = &recording->aggregate;
	const int last_error = aggregate->error;

	if (!aggregate->destination ||
	    now - aggregate->saved_at < MAX(SAVE_NS, SAVE_SHARE * aggregate->save_took))
		return;
	drain_news(recording);
	symbolizer_locate_functions(&recording->symbolizer);

	const uint64_t start = monotonic_ns();

	save_to_file(recording, now - recording->timebase.origin, NULL);
	if (aggregate->error && aggregate->error != last_error)
		warning("cannot save %s: %s; still counting, and will try again",
			aggregate->destination->path, strerror(aggregate->error));
	aggregate->saved_at = now;
	aggregate->save_took = monotonic_ns() - start;
}

void aggregate_save_last(struct recording *recording, struct trace_end *end)
{
	save_to_file(recording, 0, end);
	recording->writer.error = recording->aggregate.error;
}
