#include "record/output/ring.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/text.h"
#include "base/units.h"
#include "base/workers.h"
#include "record/output/blocks.h"
#include "record/output/flight.h"
#include "symbols/demangle/demangle.h"
#include "trace/snapshot_text.h"

/* Unless the user gives a number: so many at once, one more for each pause, and so many in all. */
#define BURST 10
#define PAUSE_NS (60 * NS_PER_SECOND)
#define MAX_IN_ALL 100
/* How often to look for crashes, and for triggers in the chunks that threads have not finished. */
#define CHECK_NS (100 * NS_PER_MS)

struct due_snapshot {
	struct trace_snapshot snapshot;
	struct answer *answer; /* NULL if nobody waits for it */
};

struct ring_output {
	struct output output;
	struct flight flight;
	VECTOR(struct due_snapshot) due; /* the ring loses no block until they are saved */
	uint32_t max_snapshots; /* or 0 */
	uint64_t granted, skipped;
	uint64_t longest_skipped; /* of the calls */
	uint64_t paid_until; /* the time by which the pauses will have made up for those granted */
	uint64_t last_number; /* in a name */
	uint64_t next_check; /* CLOCK_MONOTONIC */
	uint64_t ended_threads; /* by the last check */
};

/* Whether the limits allow one more snapshot that nobody is waiting for. */
static bool grant(struct ring_output *ring, uint64_t time)
{
	const uint64_t paid_until = MAX(ring->paid_until, time) + PAUSE_NS;

	if (ring->max_snapshots ?
		    ring->granted < ring->max_snapshots :
		    ring->granted < MAX_IN_ALL && paid_until - time <= BURST * PAUSE_NS) {
		ring->paid_until = paid_until;
		ring->granted++;
		return true;
	}
	if (ring->skipped++)
		return false;
	if (ring->max_snapshots)
		warning("skipping further snapshots: --max-snapshots is %" PRIu32,
			ring->max_snapshots);
	else
		warning("skipping snapshots: after %d in a row there is one a minute, and %d in all; --max-snapshots changes that",
			BURST, MAX_IN_ALL);
	return false;
}

/* Takes over the snapshot's texts. */
static void add_due(struct ring_output *ring, struct trace_snapshot snapshot, struct answer *answer)
{
	vector_push(&ring->due, (struct due_snapshot){ snapshot, answer });
	ring->flight.ring.is_held = true;
}

/* A snapshot takes whole blocks, by their times in the file's unit. */
static void end_block_at(const struct output_thread *thread, uint64_t time)
{
	encoder_break_after(blocks_encoder(thread), time | ((1 << TRACE_TIME_SHIFT) - 1));
}

static void add_triggered(struct ring_output *ring, const struct filter *filter,
			  const struct filter_return *call)
{
	struct symbolizer *symbolizer = ring->output.symbolizer;
	struct output_thread **thread = ring->output.threads.items;
	/* A reader of the file will find these times. */
	const uint64_t start = call->start & -(1ULL << TRACE_TIME_SHIFT);
	const uint64_t end = call->end & -(1ULL << TRACE_TIME_SHIFT), duration = end - start;

	if (!grant(ring, call->end)) {
		ring->longest_skipped = MAX(ring->longest_skipped, duration);
		return;
	}
	while ((*thread)->filter != filter)
		thread++;
	const struct ring_track *track = ring_find_track(&ring->flight.ring, (*thread)->number);
	AUTO_FREE char *symbol =
		symbolizer_function_name(symbolizer, symbolizer->site_functions.items[call->site]);
	char *name = demangle(symbol, DEMANGLE_SIMPLE);
	const struct trace_snapshot snapshot = {
		.reason = SNAPSHOT_TRIGGER,
		.cause = text_format("when %s returned after %s in thread %" PRIu64, name,
				     duration_text(duration).text, (*thread)->record.tid),
		.until = end,
		.function = name,
		.tid = (*thread)->record.tid,
		.call_start = start,
		.lacks_call_start = track && track->has_lost && track->lost_until >= start,
	};

	end_block_at(*thread, end);
	add_due(ring, snapshot, NULL);
}

/* A call with a snapshot trigger has returned. The filter is amid a batch, so it cannot exclude. */
static void take_return(void *ring, struct filter *filter, const struct filter_return *call)
{
	workers_lock();
	add_triggered(ring, filter, call);
	workers_unlock();
}

static void request_snapshot(struct output *output, const char *cause, uint64_t time,
			     struct answer *answer)
{
	struct ring_output *ring = (struct ring_output *)output;

	if (!answer && !grant(ring, time))
		return;
	if (!answer)
		vector_each(thread, &output->threads)
			end_block_at(*thread, time);
	add_due(ring, (struct trace_snapshot){ SNAPSHOT_REQUEST, text_copy(cause), .until = time },
		answer);
}

/* Processes that die together share a snapshot. */
static void look_for_crash(struct ring_output *ring)
{
	const struct process *process = flight_note_ends(&ring->flight);
	const uint64_t time = timebase_now_ns(ring->output.processes->timebase);

	if (!process || !grant(ring, time))
		return;
	const struct trace_process *record = &process->record;
	AUTO_FREE char *name = record->signal ? signal_text((int)record->signal) : NULL;
	char *cause =
		text_format("when process %" PRIu64 " %s%s", record->pid,
			    name ? "was killed by " : "ended without exit or exec", name ?: "");

	add_due(ring, (struct trace_snapshot){ SNAPSHOT_CRASH, cause, .until = time }, NULL);
}

static char *next_path(struct ring_output *ring)
{
	for (;;) {
		char *path = text_format("%s.%" PRIu64, ring->output.destination->path,
					 ring->last_number + 1);
		struct stat status;

		if (lstat(path, &status))
			return path;
		ring->last_number++;
		free(path);
	}
}

static struct answer save_numbered(struct ring_output *ring, struct trace_snapshot *snapshot)
{
	AUTO_FREE char *path = next_path(ring);
	struct trace_end end = ring->output.losses;
	uint64_t reserve;

	end.time = snapshot->until;
	end.ending = ENDING_DETACHED;
	if (ring->flight.ring.bytes > destination_max_size(ring->output.destination, 0, &reserve))
		return (struct answer){ false, text_copy("the disk is nearly full") };
	const int error =
		flight_save(&ring->flight, snapshot, &(struct trace_saving){ .end = &end }, path);

	if (error)
		return (struct answer){ false,
					text_format("cannot write %s: %s", path, strerror(error)) };
	AUTO_FREE char *absolute = realpath(path, NULL);

	ring->last_number++;
	log_snapshot(path, snapshot);
	return (struct answer){ true, text_format("saved a snapshot in %s", absolute ?: path) };
}

static void save_due(struct ring_output *ring)
{
	vector_each(due, &ring->due) {
		const struct answer answer = save_numbered(ring, &due->snapshot);

		if (!due->answer && !answer.succeeded)
			warning("no snapshot %s: %s", due->snapshot.cause, answer.text);
		if (due->answer)
			*due->answer = answer;
		else
			free(answer.text);
		free(due->snapshot.cause);
		free(due->snapshot.function);
	}
	ring->due.count = 0;
	ring->flight.ring.is_held = false;
	ring_trim(&ring->flight.ring);
}

static unsigned poll_ring(struct output *output, uint64_t now)
{
	struct ring_output *ring = (struct ring_output *)output;

	/*
	 * The blocks of a thread that has died have no share of the ring, so a crash cannot wait.
	 */
	if (now < ring->next_check && ring->ended_threads == output->ended_threads)
		return ring->due.count ? DRAIN_BACKLOG | DRAIN_FLUSH | DRAIN_LINES : 0;
	ring->next_check = now + CHECK_NS;
	ring->ended_threads = output->ended_threads;
	flight_check_processes(&ring->flight);
	/* A thread may fall idle after its slow call, with its chunk unfinished. */
	return DRAIN_OPEN_CHUNKS;
}

static void act(struct output *output, unsigned needs, uint64_t now)
{
	struct ring_output *ring = (struct ring_output *)output;

	if (needs & DRAIN_FLUSH) {
		save_due(ring);
		return;
	}
	look_for_crash(ring);
	flight_forget(&ring->flight);
}

static struct trace_snapshot describe_last(const struct trace_end *end)
{
	if (end->ending != ENDING_SIGNAL)
		return (struct trace_snapshot){
			SNAPSHOT_EXIT,
			.cause = text_copy(end->ending == ENDING_EXIT ? "at exit" :
									"when the recording ended")
		};

	AUTO_FREE char *name = signal_text((int)end->status);
	const bool was_asked =
		end->status == SIGINT || end->status == SIGTERM || end->status == SIGHUP;

	return (struct trace_snapshot){ was_asked ? SNAPSHOT_EXIT : SNAPSHOT_CRASH,
					.cause = text_format("when the program was killed by %s",
							     name) };
}

static void explain_skipped(const struct ring_output *ring)
{
	AUTO_FREE char *longest = text_format("; the longest of their calls took %s",
					      duration_text(ring->longest_skipped).text);

	if (ring->skipped)
		note(ring->output.notes, "skipped %s snapshot%s (see --max-snapshots)%s",
		     count_text(ring->skipped).text, plural(ring->skipped),
		     ring->longest_skipped ? longest : "");
}

static struct output_result finish(struct output *output, struct trace_end *end)
{
	struct ring_output *ring = (struct ring_output *)output;
	struct trace_saving saving = { .end = end };
	struct trace_snapshot last = describe_last(end);

	/* Children that go down with the program are in the program's snapshot. */
	if (end->ending == ENDING_EXIT) {
		flight_check_processes(&ring->flight);
		look_for_crash(ring);
	}
	save_due(ring);
	explain_skipped(ring);
	last.until = MAX(end->time, ring->flight.ring.latest);
	const int error = flight_save(&ring->flight, &last, &saving, NULL);

	if (!error)
		log_snapshot(output->destination->other_path ?: output->destination->path, &last);
	free(last.cause);
	return (struct output_result){ saving.calls, saving.size, error, !error };
}

static void deinit(struct output *output)
{
	struct ring_output *ring = (struct ring_output *)output;

	flight_deinit(&ring->flight);
	vector_deinit(&ring->due);
}

static const struct output_ops ring_ops = {
	.thread = &block_thread_ops,
	.request_snapshot = request_snapshot,
	.poll = poll_ring,
	.act = act,
	.finish = finish,
	.deinit = deinit,
};

struct output *ring_output_create(struct output base, uint64_t size, uint32_t max_snapshots,
				  struct filter_setup *setup)
{
	struct ring_output *ring = NEW(struct ring_output);

	*ring = (struct ring_output){ base, .max_snapshots = max_snapshots };
	ring->flight = (struct flight){ &ring->output, .ring.size = size };
	ring->output.ops = &ring_ops;
	trace_writer_init_in_memory(base.writer);
	base.writer->ring = &ring->flight.ring;
	setup->take_return = take_return;
	setup->return_context = ring;
	return &ring->output;
}
