#include "record/stream/streams.h"

#include <assert.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>

#include "base/proc.h"

void streams_init(struct streams *streams, struct pipeline_shared shared, struct sampler *sampler,
		  struct waiters *waiters)
{
	streams->shared = shared;
	streams->shared.tally =
		(struct tally){ shared.actions->symbolizer, .untimer = &streams->shared.untimer };
	streams->shared.table =
		(struct site_table){ actions_describe, .describe_argument = shared.actions };
	streams->shared.untimer =
		(struct untimer){ shared.actions, shared.costs, .table = &streams->shared.table };
	streams->chunks.segment = shared.toggles->segment;
	streams->sampler = sampler;
	streams->waiters = waiters;
	streams->decoders[0] = slot_decoder_create(&streams->shared);
}

void streams_deinit(struct streams *streams)
{
	assert(!streams->all.count);
	vector_deinit(&streams->all);
	vector_deinit(&streams->chunks.listed);
	keyed_deinit(&streams->expected);
	vector_deinit(&streams->shared.tally.rows);
	untimer_deinit(&streams->shared.untimer);
	forks_deinit(&streams->shared.forks);
	site_table_deinit(&streams->shared.table);
	for (size_t i = 0; i < MAX_WORKERS; i++)
		slot_decoder_destroy(streams->decoders[i]);
}

static struct stream *add_stream(struct streams *streams, struct process *process,
				 const struct ftr_chunk *first)
{
	struct stream *stream = NEW(struct stream);
	const uint32_t number = sampler_claim_thread(streams->sampler, first);

	process->streams++;
	process->suspended = process->suspended ?: NEW(struct suspended);
	thread_names_add(&process->thread_names, first->tid, first->name, first->taken_at);
	stream->chunks = (struct chunk_reader){ &streams->chunks, streams->decoders[0],
						.pipeline = &stream->pipeline };
	stream->pid = first->pid;
	stream->foreign_pids = first->foreign_pids;
	pipeline_init(&stream->pipeline, &streams->shared, &streams->decoders[0]->repair.context,
		      process, first, number);
	if (!first->foreign_pids)
		waiters_add(streams->waiters, &stream->pipeline.thread);
	streams->has_foreigners |= first->foreign_pids;
	streams->threads++;
	vector_push(&streams->all, stream);
	return stream;
}

static void inherit_calls(struct streams *streams, struct stream *stream,
			  const struct ftr_chunk *first)
{
	if (!forks_find(&streams->shared.forks, first->fork_token))
		vector_each(parent, &streams->all)
			if ((*parent)->id == first->fork_stream)
				chunks_drain_all(&(*parent)->chunks);
	const struct fork_point *parent = forks_find(&streams->shared.forks, first->fork_token);

	if (parent)
		pipeline_inherit(&stream->pipeline, parent);
}

void streams_attach(struct streams *streams, struct process *process, uint32_t chunk,
		    const struct ftr_chunk *first)
{
	struct stream **expected = keyed_find(&streams->expected, (uint32_t)first->tid);
	struct stream *stream = expected && !first->foreign_pids ? *expected : NULL;

	if (!stream || chunks_have_begun(&stream->chunks) ||
	    (!stream->is_held && stream->pipeline.thread.process != process))
		stream = add_stream(streams, process, first);
	stream->id = stream->pipeline.filter.thread = first->stream;
	thread_names_add(&stream->pipeline.thread.process->thread_names, first->tid, first->name,
			 first->taken_at);
	if (first->fork_stream)
		inherit_calls(streams, stream, first);
	/* Draining the parent may have led here, if the program has overwritten a link. */
	if (!streams->chunks.readers[chunk])
		chunks_begin(&stream->chunks, chunk);
	emitter_flush(&stream->pipeline.shadow.out);
	streams->hooked_threads++;
}

struct stream *streams_expect(struct streams *streams, struct process *process, pid_t tid,
			      uint64_t time)
{
	struct stream **place = keyed_get(&streams->expected, (uint32_t)tid);

	if (*place && (*place)->pipeline.thread.process == process && !(*place)->chunks.gone)
		return *place;

	struct ftr_chunk first = { .pid = (pid_t)process->record.pid,
				   .tid = tid,
				   .taken_at = time };
	AUTO_FREE char *name = proc_name(tid);

	snprintf(first.name, sizeof(first.name), "%s", name);
	return *place = add_stream(streams, process, &first);
}

static void stop_expecting(struct streams *streams, const struct stream *stream)
{
	struct stream **place = keyed_find(&streams->expected, stream->pipeline.thread.record.tid);

	if (place && *place == stream)
		*place = NULL;
}

void streams_release(struct streams *streams, struct stream *stream)
{
	assert(stream->is_held);
	stop_expecting(streams, stream);
	stream->is_held = false;
	stream->alive_at = timebase_now(streams->shared.timebase);
}

void streams_check_threads(struct streams *streams)
{
	const uint64_t now = timebase_now(streams->shared.timebase);

	vector_each(entry, &streams->all) {
		struct stream *stream = *entry;
		const struct output_thread *thread = &stream->pipeline.thread;

		stream->chunks.gone |= thread->process->gone;
		if (stream->foreign_pids || stream->chunks.gone)
			continue;
		if (tgkill(stream->pid, (pid_t)thread->record.tid, 0) && errno == ESRCH)
			stream->chunks.gone = true;
		else
			stream->alive_at = now;
	}
}

static void end_stream(struct streams *streams, struct stream *stream)
{
	struct process *process = stream->pipeline.thread.process;
	const bool is_gone = stream->chunks.gone;

	assert(!stream->is_held);
	stop_expecting(streams, stream);
	waiters_remove(streams->waiters, stream->pipeline.thread.number);
	chunks_finish(&stream->chunks);
	/* After a finish trigger or the size limit, nothing is known of the open calls. */
	pipeline_finish(&stream->pipeline, process->ended_at ?: stream->alive_at,
			!streams->chunks.segment->shared->finished);
	if (streams->shared.tally.is_on)
		meter_tell(&stream->pipeline.meter, &streams->shared.tally);
	meter_deinit(&stream->pipeline.meter, is_gone);
	if (!--process->streams)
		suspended_deinit(process->suspended);
	free(stream);
}

void streams_end(struct streams *streams, bool all)
{
	size_t count = 0;

	vector_each(stream, &streams->all) {
		if (all || ((*stream)->chunks.gone && !(*stream)->is_held))
			end_stream(streams, *stream);
		else
			streams->all.items[count++] = *stream;
	}
	streams->all.count = count;
}

void streams_flush(struct streams *streams)
{
	vector_each(entry, &streams->all) {
		struct stream *stream = *entry;

		if (!stream->chunks.ready)
			enable_filter_catch_up(&stream->pipeline.enable, stream->alive_at);
		if (stream->pipeline.thread.ops->flush)
			stream->pipeline.thread.ops->flush(&stream->pipeline.thread);
	}
}

void streams_describe(struct streams *streams, uint64_t now)
{
	vector_each(stream, &streams->all) {
		struct output_thread *thread = &(*stream)->pipeline.thread;

		thread->is_current = !(*stream)->chunks.ready && !(*stream)->chunks.gone;
		thread->ongoing = waiters_ongoing(streams->waiters, thread->number, now);
		pipeline_describe(&(*stream)->pipeline);
	}
}

static void tally_sample(void *context, uint32_t thread, uint32_t function,
			 const struct sample *sample)
{
	struct streams *streams = context;
	struct timebase *timebase = streams->shared.timebase;
	const struct tally_sample taken = {
		timebase_ticks_at(timebase, timebase->origin + sample->time),
		(uint64_t)((double)sample->weight / timebase_ns_per_tick(timebase)), function
	};

	vector_each(stream, &streams->all)
		if ((*stream)->pipeline.thread.number == thread)
			tally_add_sample(&(*stream)->pipeline.tally, taken);
}

void streams_tally(struct streams *streams, uint64_t time, bool goes_on)
{
	vector_each(stream, &streams->all) {
		struct pipeline *pipeline = &(*stream)->pipeline;
		/* The rest of a backlog is counted the next time. */
		const bool is_current = !(*stream)->chunks.ready;

		meter_tell(&pipeline->meter, &streams->shared.tally);
		if (is_current)
			enable_filter_catch_up(&pipeline->enable, time);
		if (streams->shared.tally.is_on) {
			tally_settle(&pipeline->tally, is_current && goes_on ? time : 0);
			continue;
		}
		AUTO_FREE index_list sites = enable_filter_open_calls(&pipeline->enable);

		tally_thread_start(&pipeline->tally, &sites,
				   is_current ? time : pipeline->shadow.out.time);
	}
	streams->shared.tally.is_on = true;
	if (streams->shared.budget->share > 0)
		sampler_observe(streams->sampler, tally_sample, streams);
}

void streams_stop_tally(struct streams *streams)
{
	streams->shared.tally.is_on = false;
	sampler_observe(streams->sampler, NULL, NULL);
	vector_deinit(&streams->shared.tally.rows);
	vector_each(stream, &streams->all)
		tally_thread_stop(&(*stream)->pipeline.tally);
}
