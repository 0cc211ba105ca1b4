#include "record/stream/backlog.h"

#include <sys/param.h>

#define CHUNKS_PER_TURN 16
/* Waking a helper takes about as long as draining one chunk. */
#define CHUNKS_PER_WORKER 4

struct phase {
	struct streams *streams;
	_Atomic size_t next;
	_Atomic bool has_drained, has_stalled;
};

static void drain_streams(void *context, size_t worker)
{
	struct phase *phase = context;
	struct streams *streams = phase->streams;
	struct slot_decoder **decoder = &streams->decoders[worker];

	*decoder = *decoder ?: slot_decoder_create(&streams->shared);
	for (size_t next; !output_is_full(streams->shared.output) &&
			  (next = phase->next++) < streams->chunks.listed.count;) {
		struct chunk_reader *reader = streams->chunks.listed.items[next];

		reader->decoder = *decoder;
		pipeline_move(reader->pipeline, &(*decoder)->repair.context);
		if (chunks_drain_closed(reader, CHUNKS_PER_TURN))
			phase->has_drained = true;
		if (reader->stalled_since)
			phase->has_stalled = true;
		workers_safepoint();
		segment_answer(streams->chunks.segment, false);
	}
}

static size_t workers_wanted(const struct phase *phase)
{
	const struct chunk_table *chunks = &phase->streams->chunks;
	const uint64_t drained = chunks->drained,
		       closed = __atomic_load_n(&chunks->segment->shared->closed_chunks,
						__ATOMIC_RELAXED);
	const size_t wanted =
		MIN(chunks->listed.count, (closed - MIN(closed, drained)) / CHUNKS_PER_WORKER);

	if (wanted < 2 || !pipelines_can_run_together(&phase->streams->shared))
		return 1;
	return wanted;
}

struct backlog_progress backlog_drain(struct streams *streams)
{
	struct phase phase = { .streams = streams };

	chunks_list_ready(&streams->chunks);
	if (streams->chunks.listed.count) {
		costs_update(streams->shared.costs);
		untimer_look_ahead(&streams->shared.untimer);
		workers_run(workers_wanted(&phase) - 1, drain_streams, &phase);
	}
	return (struct backlog_progress){ phase.has_drained, phase.has_stalled };
}
