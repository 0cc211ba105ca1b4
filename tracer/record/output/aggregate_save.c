#include "record/output/aggregate_save.h"

#include "base/text.h"
#include "base/units.h"
#include "trace/memory_records.h"
#include "trace/path_blocks.h"

/* How many processes of a run are listed, besides those whose threads are in the file. */
#define PROCESSES_LISTED 100

struct save {
	const struct output *output;
	const counted_list *counted;
	uint64_t time; /* until which open calls count */
	struct map threads, processes; /* those that are in the file, by the writer's numbers */
};

static bool is_listed_thread(const struct memory_record *entry, void *context)
{
	return map_get(&((struct save *)context)->threads, entry->number);
}

static void put_processes(struct trace_writer *file, struct save *save)
{
	const struct processes *processes = save->output->processes;
	CLEANUP(map_deinit) struct map wanted = { 0 };
	uint64_t run = 0, listed = 0;

	vector_each(thread, save->counted)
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

static uint32_t put_pool(struct trace_writer *file, const struct save *save,
			 const struct counted_thread *pool)
{
	AUTO_FREE char *name = text_format("<%s more thread%s>", count_text(pool->joined).text,
					   plural(pool->joined));
	char *command[] = { "<other processes>", NULL };
	struct trace_process others = { .run = pool->run, .command = command };
	const uint32_t process = pool->process ? map_get(&save->processes, pool->process) :
						 trace_writer_add(file, BLOCK_PROCESSES, &others);

	return trace_writer_add(file, BLOCK_THREADS,
				&(struct trace_thread){ .process = process,
							.name = name,
							.start = pool->start,
							.tracer_time = pool->tracer_time,
							.counts = pool->counts });
}

static uint32_t put_thread(struct trace_writer *file, struct save *save,
			   const struct counted_thread *thread)
{
	const struct memory_table *table = &save->output->writer->records[BLOCK_THREADS];
	struct trace_thread record;

	memory_record_take(memory_table_find(table, thread->number), BLOCK_THREADS, &record);
	record.process = map_get(&save->processes, record.process);
	if (thread->live) {
		record.tracer_time = thread->live->record.tracer_time;
		counts_set(&record.counts, thread->live->record.counts);
	}

	const uint32_t number = trace_writer_add(file, BLOCK_THREADS, &record);

	record_deinit(BLOCK_THREADS, &record);
	map_put(&save->threads, thread->number, number);
	return number;
}

static void put_paths(struct trace_writer *file, const struct save *save,
		      struct counted_thread *thread, uint32_t number)
{
	struct path_counter *counter = &thread->counter;
	struct wait wait;
	/* Of a thread that is ahead of the recorder, nothing is known after its last event. */
	const bool is_current = thread->live && thread->live->is_current;
	const bool is_waiting = is_current && output_ongoing_wait(thread->live, save->time, &wait);

	if (is_current) {
		path_counter_shorten_waits(counter);
		path_counter_place_samples(counter, thread->held.count ? 0 : save->time);
	}
	if (is_waiting)
		path_counter_add_wait(counter, wait);
	path_counter_write(counter, is_current ? save->time : 0, file, number);
	counter->waits.count -= is_waiting;
}

static void put_blocks(struct trace_writer *file, void *context)
{
	struct save *save = context;

	put_processes(file, save);
	vector_each(thread, save->counted)
		put_paths(file, save, *thread,
			  (*thread)->number ? put_thread(file, save, *thread) :
					      put_pool(file, save, *thread));
}

struct output_result aggregate_save(const struct output *output, const counted_list *threads,
				    uint64_t time, struct trace_end *end)
{
	struct trace_writer *writer = output->writer;
	struct save save = { output, threads, .time = time };
	struct trace_saving saving = { put_blocks, &save, .end = end };
	const int error = destination_save(output->destination, writer, &saving);

	if (!error)
		memory_table_sift(&writer->records[BLOCK_THREADS], is_listed_thread, &save);
	memory_table_deinit(&writer->records[BLOCK_PROCESSES]);
	memory_table_deinit(&writer->records[BLOCK_COST_SAMPLES]);
	map_deinit(&save.threads);
	map_deinit(&save.processes);
	return (struct output_result){ writer->calls_written, saving.size, error, !error };
}
