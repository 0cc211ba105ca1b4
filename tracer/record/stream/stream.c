#include "record/stream/stream.h"

#include <sys/param.h>

#include "base/text.h"
#include "record/pipeline/pipeline.h"
#include "record/stream/chunks.h"

static void inherit_calls(struct stream *stream, const struct ftr_chunk *first)
{
	struct recording *recording = stream->recording;

	if (!forks_find(&recording->forks, first->fork_token))
		vector_each(parent, &recording->streams)
			if ((*parent)->id == first->fork_stream)
				stream_drain_all(*parent);

	const struct fork_point *parent = forks_find(&recording->forks, first->fork_token);

	if (parent) {
		stream->shadow.time = parent->stack.time;
		gate_rewind(stream, parent->stack.time);
		interleaver_inherit(&stream->interleaver, &stream->shadow, &parent->stack,
				    &parent->synthetic);
	}
}

static void write_record(struct stream *stream)
{
	struct trace_thread record = stream->record;

	record.name = (char *)process_thread_name(stream->process, (pid_t)record.tid);
	describe_earlier_names(stream->recording, stream->process, &record);
	if (stream->number)
		trace_writer_replace(&stream->recording->writer, BLOCK_THREADS, stream->number,
				     &record);
	else
		stream->number =
			trace_writer_add(&stream->recording->writer, BLOCK_THREADS, &record);
	words_destroy(record.earlier_names);
	free(record.renamed_at.items);
}

struct stream *stream_create(struct recording *recording, struct process *process,
			     const struct ftr_chunk *first)
{
	struct stream *stream = NEW(struct stream);

	process_name_thread(process, first->tid, first->name, first->taken_at);
	process->streams++;
	*stream = (struct stream){
		.recording = recording,
		.process = process,
		.id = first->stream,
		.record = { .process = process->number,
			    .tid = (uint32_t)first->tid,
			    .start = timebase_ns(&recording->timebase, first->taken_at) },
		.pid = first->pid,
		.foreign_pids = first->foreign_pids,
		.chunk = FTR_NO_CHUNK,
		.shadow = { .context = &recording->repair.context,
			    .suspended = &process->suspended,
			    .sink = stream_write_events,
			    .sink_argument = stream },
	};
	if (!first->foreign_pids)
		stream->number = sampler_claim_thread(&recording->sampler, first->pid, first->tid);
	write_record(stream);
	encoder_init(&stream->encoder, &recording->writer, stream->number);
	if (aggregate_is_on(&recording->aggregate))
		aggregate_begin_thread(stream);
	if (recording->actions.filters)
		filter_init(&stream->filter, &recording->actions.setup, stream->id,
			    recording->actions.rules->depth ?: UINT32_MAX, true);
	stream->filter.keeps_tracer_work = true;
	shadow_init(&stream->shadow);
	gate_init(stream, first->taken_at);
	return stream;
}

void stream_attach(struct stream *stream, uint32_t chunk, const struct ftr_chunk *first)
{
	/* If a hole keeps the chunk from being cleared, a late post must not begin it again. */
	stream->recording->segment.shared->chunks[chunk].kind = 0;
	stream->id = stream->filter.thread = first->stream;
	stream->ready = true;
	process_name_thread(stream->process, first->tid, first->name, first->taken_at);
	if (first->fork_stream)
		inherit_calls(stream, first);
	stream_move_to_chunk(stream, chunk);
	shadow_flush(&stream->shadow);
	stream->recording->threads++;
}

void stream_insert(struct stream *stream, struct event event, const byte_buffer *items)
{
	gate_expect(stream, &event);
	if (items && items->count) {
		put_counted(&stream->shadow.context->annotations, items->items, items->count);
		event.flags |= EVENT_ANNOTATED;
	}
	if (event.flags & EVENT_PAUSE)
		stream->spent.pauses_ns += event.paused;
	stream->shadow.time = event.time;
	shadow_emit(&stream->shadow, event.site, event.flags);
	shadow_flush(&stream->shadow);
}

uint64_t stream_tracer_time(const struct stream *stream)
{
	return stream->recording->actions.filters ?
		       stream->spent_after - stream->spent_before :
		       stream->spent.hooks_ps / 1000 + stream->spent.pauses_ns;
}

static void end_open_calls(struct stream *stream)
{
	struct shadow *shadow = &stream->shadow;
	uint64_t sites[LAST_STACK_FRAMES];

	/* After a finish trigger or the size limit, nothing is known of them. */
	if (!stream->recording->segment.shared->finished)
		stream->record.open_calls =
			interleaver_stack(&stream->interleaver, shadow, sites, COUNT_OF(sites));
	stream->record.last_stack =
		(struct number_list){ sites, MIN(stream->record.open_calls, COUNT_OF(sites)) };
	shadow->time = stream->process->ended_at ?: stream->alive_at;
	interleaver_unwind(&stream->interleaver, shadow);
	shadow_flush(shadow);
	stream->record.tracer_time = stream_tracer_time(stream);
	write_record(stream);
	stream->record.last_stack = (struct number_list){ 0 };
}

void stream_destroy(struct stream *stream)
{
	if (stream_has_hooks(stream))
		stream_take_last_events(stream);
	gate_finish(stream, stream->process->ended_at ?: stream->alive_at);
	end_open_calls(stream);
	if (stream->counted)
		aggregate_end_thread(stream);
	encoder_flush(&stream->encoder);
	if (!--stream->process->streams)
		suspended_deinit(&stream->process->suspended);
	accounting_deinit(&stream->spent);
	filter_deinit(&stream->filter);
	encoder_deinit(&stream->encoder);
	shadow_deinit(&stream->shadow);
	gate_deinit(&stream->gate);
	interleaver_deinit(&stream->interleaver);
	vector_deinit(&stream->holes);
	free(stream);
}
