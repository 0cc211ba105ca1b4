#include "record/stream/drain.h"

#include <assert.h>

#include "base/units.h"
#include "record/stream/backlog.h"
#include "record/symbolize/locator.h"

struct drain {
	struct streams *streams;
	struct shared_segment *segment;
	struct timebase *timebase;
	struct output *output;
	struct notice_receivers receivers;
	index_list posts; /* the last that were collected */
	/* The rest are of this run. */
	bool header_overwritten; /* so the counters there mean nothing */
	uint64_t overwritten; /* calls, besides those that the decoders know of */
	uint64_t lost_switches, lost_samples;
};

/* A post that is no stream's: a notice, or a thread's first chunk. */
struct arrival {
	uint64_t taken_at;
	uint32_t chunk;
};

struct drain *drain_create(struct streams *streams, struct notice_receivers receivers)
{
	struct drain *drain = NEW(struct drain);

	*drain = (struct drain){ streams, streams->chunks.segment, streams->shared.timebase,
				 receivers.output, .receivers = receivers };
	return drain;
}

void drain_destroy(struct drain *drain)
{
	vector_deinit(&drain->posts);
	free(drain);
}

static int by_time(const void *a, const void *b)
{
	return COMPARE(((const struct arrival *)a)->taken_at,
		       ((const struct arrival *)b)->taken_at);
}

static void take_arrival(struct drain *drain, uint32_t chunk)
{
	struct ftr_shared *shared = drain->segment->shared;
	struct foreign_pids *foreign = &drain->receivers.processes->foreign;
	const uint32_t kind = __atomic_load_n(&shared->chunks[chunk].kind, __ATOMIC_ACQUIRE);

	if (drain->streams->chunks.readers[chunk])
		return;
	if (kind == FTR_CHUNK_FIRST) {
		struct ftr_chunk first = shared->chunks[chunk];

		foreign_pids_translate_chunk(foreign, &first);

		struct process *process = notices_claim_process(&drain->receivers, first.process,
								first.pid, first.foreign_pids);

		streams_attach(drain->streams, process, chunk, &first);
	} else if (kind == FTR_CHUNK_NOTICE) {
		struct ftr_notice notice = FTR_ENTRY(shared, small, chunk).notice;

		foreign_pids_translate_notice(foreign, &notice);
		drain->overwritten += !notices_take(&drain->receivers, &notice);
		segment_release(drain->segment, chunk, FTR_SMALL_EVENTS);
	}
}

static void take_posts(struct drain *drain)
{
	struct streams *streams = drain->streams;
	struct ftr_shared *shared = drain->segment->shared;
	AUTO_FREE VECTOR(struct arrival) arrivals = { 0 };

	/* The second look finds whatever was posted before something that the first one found. */
	drain->posts.count = 0;
	segment_collect(shared->posted_chunks, FTR_CHUNKS, &drain->posts);
	if (drain->posts.count)
		segment_collect(shared->posted_chunks, FTR_CHUNKS, &drain->posts);
	vector_each(chunk, &drain->posts) {
		struct chunk_reader *reader = streams->chunks.readers[*chunk];

		if (reader)
			chunks_set_ready(reader);
		else if (ftr_chunk_pool(*chunk) == FTR_POOL_SMALL)
			vector_push(&arrivals,
				    (struct arrival){ shared->chunks[*chunk].taken_at, *chunk });
	}
	vector_sort(&arrivals, by_time);
	vector_each(arrival, &arrivals) {
		const uint64_t time = timebase_ns(drain->timebase, arrival->taken_at);

		/* The arrival's pid and tid must mean to the sampler what they meant then. */
		sampler_drain(streams->sampler, drain->timebase->origin + time);
		take_arrival(drain, arrival->chunk);
	}
}

bool drain_notices(struct drain *drain)
{
	struct waiters *waiters = drain->streams->waiters;
	const uint64_t now = monotonic_ns();

	take_posts(drain);
	const bool switching = waiters_drain(waiters, now);
	const bool sampling = sampler_drain(drain->streams->sampler, now);
	const bool more_may_come =
		waiters_are_open(waiters) || sampler_is_on(drain->streams->sampler);

	sampler_find_blocked(drain->streams->sampler, now);
	if (drain->output->ops->note_waits_known)
		drain->output->ops->note_waits_known(
			drain->output, more_may_come ? now - drain->timebase->origin : UINT64_MAX);
	return sampling || switching;
}

bool drain_step(struct drain *drain)
{
	plans_answer(drain->receivers.plans);
	const bool rushed = drain_notices(drain), posted = drain->posts.count;
	const struct backlog_progress progress = backlog_drain(drain->streams);

	if (!progress.has_drained && segment_is_starved(drain->segment))
		drain_catch_up(drain, DRAIN_DEAD_THREADS);
	segment_answer(drain->segment, !progress.has_drained && !progress.has_stalled && !posted &&
					       !drain->posts.count);
	return progress.has_drained || posted || rushed;
}

static void count_losses(const struct drain *drain, struct trace_end *end)
{
	const struct ftr_shared *shared = drain->segment->shared;

	end->paused = 0;
	end->lost[LOSS_OVERWRITTEN] = drain->overwritten;
	for (size_t i = 0; i < MAX_WORKERS && drain->streams->decoders[i]; i++) {
		const struct slot_decoder *decoder = drain->streams->decoders[i];

		end->paused += decoder->paused;
		end->lost[LOSS_OVERWRITTEN] += decoder->overwritten + decoder->repair.nonsense;
	}
	if (drain->header_overwritten) {
		/* How many calls were lost is unknown, but the trace must not pass for whole. */
		end->lost[LOSS_OVERWRITTEN]++;
	} else {
		end->lost[LOSS_NO_BUFFER] = shared->lost_calls[FTR_LOSS_NO_CHUNK];
		end->lost[LOSS_NO_SITE] = shared->lost_calls[FTR_LOSS_NO_SITE];
	}
}

static void write_records(struct drain *drain)
{
	struct output *output = drain->output;

	if (output->ops->write_toggles)
		output->ops->write_toggles(output);
	costs_write(drain->streams->shared.costs, output->writer, output->processes->run);
}

void drain_catch_up(struct drain *drain, unsigned needs)
{
	struct streams *streams = drain->streams;

	if (needs & DRAIN_STOP) {
		__atomic_store_n(&drain->segment->shared->finished, 1, __ATOMIC_RELAXED);
		/* The main loop must not sleep before the run has heard of this. */
		segment_ring(drain->segment);
	}
	if (needs & DRAIN_DEAD_THREADS)
		streams_check_threads(streams);
	/* The last notices of a thread that is gone say when it ended. */
	drain_notices(drain);
	if (needs & DRAIN_DEAD_THREADS)
		streams_end(streams, false);
	if (needs & DRAIN_STOP)
		drain->lost_switches += waiters_close(streams->waiters);
	vector_each(stream, &streams->all)
		if (needs &
		    ((*stream)->chunks.ready ? DRAIN_BACKLOG : DRAIN_OPEN_CHUNKS | DRAIN_FLUSH))
			chunks_drain_all(&(*stream)->chunks);
	if (needs & DRAIN_FLUSH) {
		streams_flush(streams);
		sampler_flush(streams->sampler);
		write_records(drain);
		trace_writer_flush(drain->output->writer);
		if (needs & DRAIN_WAITS)
			drain_notices(drain);
		streams_describe(streams, monotonic_ns());
		count_losses(drain, &drain->output->losses);
	}
	if (needs & DRAIN_LINES)
		locator_catch_up(drain->output->symbolizer);
	if (needs & DRAIN_STOP)
		drain->lost_samples += sampler_finish(streams->sampler);
}

void drain_end_run(struct drain *drain, struct trace_end *end, bool all_gone, bool is_last)
{
	struct streams *streams = drain->streams;
	struct output *output = drain->output;
	const uint64_t closed =
		__atomic_load_n(&drain->segment->shared->closed_chunks, __ATOMIC_ACQUIRE);

	output->writer->uses_margin = true;
	drain->header_overwritten = !segment_is_intact(drain->segment);
	/* A process that ends after the stop sends no notice, and must not pass for a crash. */
	processes_check_gone(output->processes);
	if (is_last)
		segment_stop(drain->segment);
	drain_notices(drain);
	if (!all_gone) {
		streams_check_threads(streams);
		drain_notices(drain);
		processes_cut_short(output->processes);
	}
	/* The chunks of a stream that is gone are recycled, which the next run needs. */
	vector_each(stream, &streams->all)
		(*stream)->chunks.gone |= !is_last || (*stream)->pipeline.thread.process->gone;
	streams_end(streams, true);
	write_records(drain);
	/* No chain led to these chunks. Each held at least this many calls. */
	if (!drain->header_overwritten && closed > streams->chunks.drained)
		drain->overwritten += (closed - streams->chunks.drained) * (FTR_SMALL_EVENTS / 2);
	/* After a stop, the kernel no longer tells of the processes that have no runtime. */
	processes_finish(output->processes, output->notes, all_gone, !output->stopped_at);
	count_losses(drain, &output->losses);
	count_losses(drain, end);
	end->lost_switches = drain->lost_switches + waiters_close(streams->waiters);
	end->lost_samples = drain->lost_samples + sampler_finish(streams->sampler);
	if (!output->writer->is_warming_up)
		actions_write_finish(streams->shared.actions, drain->timebase, end->time);
}

void drain_restart(struct drain *drain)
{
	struct streams *streams = drain->streams;
	struct ftr_shared *shared = drain->segment->shared;
	struct trace_writer *writer = drain->output->writer;

	assert(!streams->all.count && !drain->output->stopped_at);
	actions_restart(streams->shared.actions);
	ftr_toggle(shared, !streams->shared.actions->starts_disabled,
		   timebase_now(drain->timebase));
	costs_restart(streams->shared.costs);
	memset(shared->lost_calls, 0, sizeof(shared->lost_calls));
	shared->closed_chunks = 0;
	streams->chunks.drained = 0;
	drain->overwritten = 0;
	for (size_t i = 0; i < MAX_WORKERS && streams->decoders[i]; i++) {
		struct slot_decoder *decoder = streams->decoders[i];

		decoder->paused = decoder->overwritten = decoder->repair.nonsense = 0;
	}
	writer->uses_margin = false;
	if (writer->is_warming_up) {
		processes_deinit(drain->output->processes);
		streams->threads = streams->hooked_threads = 0;
		trace_writer_end_warm_up(writer);
	}
}
