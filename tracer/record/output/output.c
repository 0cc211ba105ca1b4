#include "record/output/output.h"

#include <assert.h>

#include "base/text.h"

#define NO_RING "the recording has no --ring"

void output_destroy(struct output *output)
{
	assert(!output->threads.count);
	if (output->ops->deinit)
		output->ops->deinit(output);
	trace_writer_deinit(output->writer);
	vector_deinit(&output->threads);
	free(output);
}

static void write_record(struct output_thread *thread)
{
	struct trace_writer *writer = thread->output->writer;
	struct trace_thread record = thread->record;

	thread_names_describe(&thread->process->thread_names, thread->output->processes->timebase,
			      trace_writer_quota(writer), &record);
	trace_writer_put(writer, BLOCK_THREADS, &thread->number, &record);
	free(record.name);
	words_destroy(record.earlier_names);
	free(record.renamed_at.items);
}

void output_begin_thread(struct output_thread *thread)
{
	struct output *output = thread->output;

	write_record(thread);
	thread->index = output->threads.count;
	vector_push(&output->threads, thread);
	thread->ops = output->ops->thread;
	thread->ops->begin(thread);
}

void output_end_thread(struct output_thread *thread)
{
	struct output *output = thread->output;

	assert(output->threads.items[thread->index] == thread);
	write_record(thread);
	thread->ops->end(thread);
	output->ended_threads++;
	vector_last(&output->threads)->index = thread->index;
	output->threads.items[thread->index] = vector_last(&output->threads);
	output->threads.count--;
}

bool output_ongoing_wait(const struct output_thread *thread, uint64_t until, struct wait *wait)
{
	*wait = (struct wait){ thread->ongoing.start, until, thread->ongoing.kind };
	return thread->ongoing.end && wait->start < until;
}

void output_write_toggles(struct output *output)
{
	toggles_update(output->toggles);
	if (!output->writer->is_warming_up && !output->stopped_at)
		disabled_intervals_write(&output->intervals, output->writer, output->toggles,
					 output->toggles->times.count);
}

void output_request_snapshot(struct output *output, const char *cause, uint64_t time,
			     struct answer *answer)
{
	if (output->ops->request_snapshot) {
		output->ops->request_snapshot(output, cause, time, answer);
	} else if (answer) {
		*answer = (struct answer){ .text = text_copy(NO_RING) };
	} else if (!output->has_refused_snapshot) {
		output->has_refused_snapshot = true;
		note(output->notes, "no snapshot was taken %s: " NO_RING, cause);
	}
}
