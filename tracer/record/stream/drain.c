#include "record/stream/drain.h"

#include <errno.h>
#include <signal.h>

#include "base/units.h"
#include "patch/late_hooks.h"
#include "record/stream/stream.h"
#include "record/symbolize/mapped_file.h"
#include "symbols/program/stack_readers.h"

#define CHUNKS_PER_TURN 16

struct arrival {
	uint64_t taken_at;
	uint32_t chunk;
};

static int by_time(const void *a, const void *b)
{
	return COMPARE(((const struct arrival *)a)->taken_at,
		       ((const struct arrival *)b)->taken_at);
}

struct stream *drain_begin_stream(struct recording *recording, struct process *process,
				  const struct ftr_chunk *first)
{
	struct stream *stream = stream_create(recording, process, first);

	vector_push(&recording->streams, stream);
	if (stream->foreign_pids)
		recording->waiters.has_foreigners = true;
	else
		waiters_add(&recording->waiters, stream->number, &stream->record);
	return stream;
}

static void take_first_chunk(struct recording *recording, uint32_t chunk)
{
	const struct ftr_chunk first = recording->segment.shared->chunks[chunk];
	struct process *process =
		processes_get(recording, first.process, first.pid, first.foreign_pids);
	struct stream *begun =
		first.foreign_pids ? NULL : tracees_claim_stream(&recording->tracees, first.tid);

	stream_attach(begun ?: drain_begin_stream(recording, process, &first), chunk, &first);
}

static void take_arrival(struct recording *recording, uint32_t chunk)
{
	struct ftr_shared *shared = recording->segment.shared;
	uint32_t kind = __atomic_load_n(&shared->chunks[chunk].kind, __ATOMIC_ACQUIRE);

	if (recording->owners[chunk])
		return;
	if (kind == FTR_CHUNK_FIRST) {
		take_first_chunk(recording, chunk);
	} else if (kind == FTR_CHUNK_NOTICE) {
		struct ftr_notice notice = FTR_ENTRY(shared, small, chunk).notice;

		processes_take_notice(recording, &notice);
		segment_release(&recording->segment, chunk, FTR_SMALL_EVENTS);
	}
}

static void drain_posts(struct recording *recording)
{
	const struct ftr_shared *shared = recording->segment.shared;
	AUTO_FREE VECTOR(struct arrival) arrivals = { 0 };

	/* The second look finds whatever was posted before something that the first one found. */
	recording->posts.count = 0;
	segment_collect_posts(&recording->segment, &recording->posts);
	if (recording->posts.count)
		segment_collect_posts(&recording->segment, &recording->posts);
	vector_each(chunk, &recording->posts) {
		if (recording->owners[*chunk])
			recording->owners[*chunk]->ready = true;
		else if (ftr_chunk_pool(*chunk) == FTR_POOL_SMALL)
			vector_push(&arrivals,
				    (struct arrival){ shared->chunks[*chunk].taken_at, *chunk });
	}
	vector_sort(&arrivals, by_time);
	vector_each(arrival, &arrivals) {
		/* So that its pid and its tid mean what they did then. */
		if (sampler_is_on(&recording->sampler))
			sampler_drain(&recording->sampler,
				      recording->timebase.origin +
					      timebase_ns(&recording->timebase, arrival->taken_at));
		take_arrival(recording, arrival->chunk);
	}
}

/* Posts come first, so that each switch and each sample finds its thread. */
bool drain_news(struct recording *recording)
{
	uint64_t now = monotonic_ns();

	drain_posts(recording);
	turns_heed(recording, now);

	bool switching = waiters_drain(&recording->waiters, now);

	aggregate_note_waits_known(&recording->aggregate, now - recording->timebase.origin);
	return sampler_drain(&recording->sampler, now) || switching;
}

static struct ftr_traits traits_of(const struct symbolizer_module *module)
{
	if (!module->binary || binary_changed(module->binary))
		return (struct ftr_traits){ 0 };

	const struct stack_readers readers = find_stack_readers(module->binary);

	return (struct ftr_traits){
		.managed_start = readers.managed_start,
		.managed_size = readers.managed_size,
		.is_sanitized = readers.has_sanitizer,
		.needs_libunwind = readers.needs_libunwind,
		.has_actions = may_have_late_hooks(module->binary) ||
			       (module->is_executable && defines_hooks(module->binary)),
	};
}

/* The program runs on as soon as a file is open, and waits for its symbols only to unload it. */
static void read_modules(struct recording *recording)
{
	struct ftr_module *shared = recording->segment.shared->modules;
	AUTO_FREE index_list modules = { 0 };

	segment_collect_modules(&recording->segment, &modules);
	vector_each(index, &modules) {
		if (shared[*index].state)
			continue;
		shared[*index].traits =
			traits_of(mapped_file_retry(&recording->symbolizer, *index));
		segment_set_module_state(&recording->segment, *index, FTR_MODULE_OPENED);
	}
	vector_each(index, &modules) {
		if (!__atomic_load_n(&shared[*index].has_traced_code, __ATOMIC_SEQ_CST))
			continue;
		symbolizer_load_symbols(symbolizer_module(&recording->symbolizer, *index));
		segment_set_module_state(&recording->segment, *index, FTR_MODULE_SYMBOLIZED);
	}
}

bool drain_round(struct recording *recording)
{
	size_t drained = 0;
	bool stalled = false;

	plans_answer(&recording->plans, &recording->symbolizer, &recording->segment);
	read_modules(recording);

	bool rushed = drain_news(recording);
	bool posted = recording->posts.count;

	vector_each(stream, &recording->streams) {
		/* Once the trace is full, the limit is to act before more blocks are refused. */
		if (!(*stream)->ready ||
		    (recording->writer.is_full && !recording->writer.uses_margin &&
		     !recording->writer.is_warming_up))
			continue;
		drained += stream_drain_closed(*stream, CHUNKS_PER_TURN);
		stalled |= (*stream)->stalled_since != 0;
		segment_answer(&recording->segment, false);
	}
	if (!drained && segment_is_starved(&recording->segment))
		drain_dead_threads(recording);
	segment_answer(&recording->segment,
		       !drained && !posted && !recording->posts.count && !stalled);
	return drained || posted || rushed;
}

static void destroy_streams(struct recording *recording, bool all)
{
	size_t kept = 0;

	vector_each(entry, &recording->streams) {
		struct stream *stream = *entry;

		if (stream->gone || all) {
			tracees_forget_stream(recording, stream);
			waiters_remove(&recording->waiters, stream->number);
			stream_destroy(stream);
		} else {
			recording->streams.items[kept++] = stream;
		}
	}
	recording->streams.count = kept;
}

static void look_for_threads(struct recording *recording)
{
	uint64_t now = timebase_now(&recording->timebase);

	vector_each(entry, &recording->streams) {
		struct stream *stream = *entry;

		stream->gone |= stream->process->gone;
		if (stream->foreign_pids || stream->gone)
			continue;
		if (tgkill(stream->pid, (pid_t)stream->record.tid, 0) && errno == ESRCH)
			stream->gone = true;
		else
			stream->alive_at = now;
	}
	/* Their last notices say when they ended. */
	drain_news(recording);
}

void drain_dead_threads(struct recording *recording)
{
	look_for_threads(recording);
	destroy_streams(recording, false);
}

void drain_everything(struct recording *recording)
{
	vector_each(stream, &recording->streams) {
		if (!(*stream)->ready)
			stream_drain_all(*stream);
		gate_catch_up(*stream, (*stream)->alive_at);
		encoder_flush(&(*stream)->encoder);
		waiters_flush(&recording->waiters, (*stream)->number);
	}
	sampler_flush(&recording->sampler);
	stretches_write(recording);
	costs_write(&recording->costs, &recording->writer, recording->run);
	trace_writer_flush(&recording->writer);
}

void drain_finish(struct recording *recording, bool all_gone, bool is_last)
{
	uint64_t closed =
		__atomic_load_n(&recording->segment.shared->closed_chunks, __ATOMIC_ACQUIRE);

	recording->header_overwritten = !segment_is_intact(&recording->segment);
	if (is_last)
		segment_stop(&recording->segment);
	drain_news(recording);
	if (!all_gone)
		look_for_threads(recording);
	vector_each(stream, &recording->streams)
		(*stream)->gone |= !is_last || (*stream)->process->gone;
	destroy_streams(recording, true);
	stretches_write(recording);
	costs_write(&recording->costs, &recording->writer, recording->run);
	/* Chunks that no chain led to. Each held at least this many calls. */
	if (!recording->header_overwritten && closed > recording->drained_chunks)
		recording->overwritten +=
			(closed - recording->drained_chunks) * (FTR_SMALL_EVENTS / 2);
}
