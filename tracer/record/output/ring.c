#include "record/output/ring.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/text.h"
#include "record/core/notes.h"
#include "record/launch/supervise.h"
#include "record/output/flight.h"
#include "record/run.h"
#include "record/stream/drain.h"
#include "record/stream/stream.h"
#include "symbols/demangle/demangle.h"
#include "trace/snapshot_text.h"

#define NO_RING "the recording has no --ring"

/* Unless the user gives a number: so many at once, one more for each pause, and so many in all. */
#define BURST 10
#define PAUSE_NS (60 * NS_PER_SECOND)
#define MAX_IN_ALL 100

struct snapshots {
	struct flight flight;
	struct destination *destination;
	VECTOR(struct trace_snapshot) due; /* the ring is held until they are saved */
	uint32_t most; /* or 0 */
	uint64_t granted, skipped;
	uint64_t longest_skipped; /* of the calls */
	uint64_t paid_until; /* the time by which the pauses will have made up for those granted */
	uint64_t last_number; /* in a name */
	uint64_t looked_at; /* CLOCK_MONOTONIC */
	uint64_t ended_threads; /* by then */
};

static uint64_t time_now(struct recording *recording)
{
	return timebase_ns(&recording->timebase, timebase_now(&recording->timebase));
}

/* For one that nobody is waiting for. */
static bool grant(struct snapshots *snapshots, uint64_t time)
{
	const uint64_t paid_until = MAX(snapshots->paid_until, time) + PAUSE_NS;

	if (snapshots->most ?
		    snapshots->granted < snapshots->most :
		    snapshots->granted < MAX_IN_ALL && paid_until - time <= BURST * PAUSE_NS) {
		snapshots->paid_until = paid_until;
		snapshots->granted++;
		return true;
	}
	if (snapshots->skipped++)
		return false;
	if (snapshots->most)
		warning("skipping further snapshots: --max-snapshots is %" PRIu32, snapshots->most);
	else
		warning("skipping snapshots: after %d in a row there is one a minute, and %d in all; --max-snapshots changes that",
			BURST, MAX_IN_ALL);
	return false;
}

/* Takes over the texts. */
static void add_due(struct recording *recording, struct trace_snapshot snapshot)
{
	vector_push(&recording->snapshots->due, snapshot);
	recording->snapshots->flight.ring.is_held = true;
}

/* A snapshot takes whole blocks, by their times in the file's unit. */
static void end_block_at(struct stream *stream, uint64_t time)
{
	encoder_break_after(&stream->encoder, time | ((1 << TRACE_TIME_SHIFT) - 1));
}

static void take_return(void *context, struct filter *filter, const struct filter_return *call)
{
	struct recording *recording = context;
	struct snapshots *snapshots = recording->snapshots;
	struct stream *stream = (struct stream *)((char *)filter - offsetof(struct stream, filter));
	/* As a reader of the file will find them. */
	const uint64_t start = call->start & -(1ULL << TRACE_TIME_SHIFT);
	const uint64_t end = call->end & -(1ULL << TRACE_TIME_SHIFT), duration = end - start;

	if (!grant(snapshots, call->end)) {
		snapshots->longest_skipped = MAX(snapshots->longest_skipped, duration);
		return;
	}

	const struct ring_track *track = ring_find_track(&snapshots->flight.ring, stream->number);
	const struct memory_table *kept = recording->writer.records;
	struct trace_site site;
	struct trace_function function;
	struct trace_module module = { 0 };

	memory_record_take(memory_table_find(&kept[BLOCK_SITES], call->site), BLOCK_SITES, &site);
	memory_record_take(memory_table_find(&kept[BLOCK_FUNCTIONS], (uint32_t)site.function),
			   BLOCK_FUNCTIONS, &function);
	if (function.module)
		memory_record_take(
			memory_table_find(&kept[BLOCK_MODULES], (uint32_t)function.module),
			BLOCK_MODULES, &module);

	char *name = *function.name ? demangle(function.name, DEMANGLE_SIMPLE) :
				      name_by_address(module.path ?: "", function.address);

	record_deinit(BLOCK_MODULES, &module);
	record_deinit(BLOCK_FUNCTIONS, &function);
	end_block_at(stream, end);
	add_due(recording,
		(struct trace_snapshot){
			.reason = SNAPSHOT_TRIGGER,
			.cause = text_format("when %s returned after %s in thread %" PRIu64, name,
					     duration_text(duration).text, stream->record.tid),
			.until = end,
			.function = name,
			.tid = stream->record.tid,
			.call_start = start,
			.lacks_call_start = track && track->has_lost && track->lost_until >= start,
		});
}

void snapshots_start(struct recording *recording, struct destination *destination,
		     uint64_t ring_size, uint32_t most)
{
	struct snapshots *snapshots = recording->snapshots = NEW(struct snapshots);

	snapshots->flight.ring.size = ring_size;
	snapshots->destination = destination;
	snapshots->most = most;
	recording->writer.ring = &snapshots->flight.ring;
	recording->actions.setup.take_return = take_return;
	recording->actions.setup.return_context = recording;
}

void snapshots_destroy(struct snapshots *snapshots)
{
	if (!snapshots)
		return;
	flight_deinit(&snapshots->flight);
	vector_deinit(&snapshots->due);
	free(snapshots);
}

static char *next_path(struct snapshots *snapshots)
{
	for (;;) {
		char *path = text_format("%s.%" PRIu64, snapshots->destination->path,
					 snapshots->last_number + 1);
		struct stat status;

		if (lstat(path, &status))
			return path;
		snapshots->last_number++;
		free(path);
	}
}

/* The answer is as for snapshot_request. */
static bool save_numbered(struct recording *recording, struct trace_snapshot *snapshot,
			  char **answer)
{
	struct snapshots *snapshots = recording->snapshots;
	AUTO_FREE char *path = next_path(snapshots);
	struct trace_end end = { .time = snapshot->until, .ending = ENDING_DETACHED };
	struct trace_saving saving = { .end = &end };

	run_count_losses(recording, &end);
	if (!limit_disk_has_room(snapshots->destination->fd, snapshots->flight.ring.bytes)) {
		*answer = text_copy("the disk is nearly full");
		return false;
	}

	int error = flight_save(&snapshots->flight, recording, snapshot, &saving, NULL, path);

	if (error) {
		*answer = text_format("cannot write %s: %s", path, strerror(error));
		return false;
	}
	snapshots->last_number++;
	log_snapshot(path, snapshot);
	*answer = realpath(path, NULL) ?: text_copy(path);
	return true;
}

/* Brings the ring and the names up to now, and loses nothing meanwhile. */
static void catch_up(struct recording *recording)
{
	recording->snapshots->flight.ring.is_held = true;
	drain_news(recording);
	vector_each(stream, &recording->streams)
		if ((*stream)->ready)
			stream_drain_all(*stream);
	drain_everything(recording);
	symbolizer_locate_functions(&recording->symbolizer);
}

static void save_due(struct recording *recording)
{
	struct snapshots *snapshots = recording->snapshots;

	vector_each(snapshot, &snapshots->due) {
		AUTO_FREE char *answer = NULL;

		if (!save_numbered(recording, snapshot, &answer))
			warning("no snapshot %s: %s", snapshot->cause, answer);
		free(snapshot->cause);
		free(snapshot->function);
	}
	snapshots->due.count = 0;
	snapshots->flight.ring.is_held = false;
	ring_trim(&snapshots->flight.ring);
}

bool snapshot_request(struct recording *recording, const char *cause, char **answer)
{
	if (!recording->snapshots) {
		*answer = text_copy(NO_RING);
		return false;
	}

	struct trace_snapshot snapshot = { SNAPSHOT_REQUEST, (char *)cause,
					   .until = time_now(recording) };

	catch_up(recording);

	bool saved = save_numbered(recording, &snapshot, answer);

	save_due(recording);
	return saved;
}

void snapshot_request_soon(struct recording *recording, const char *cause, uint64_t time)
{
	if (!recording->snapshots && !recording->has_refused_snapshot)
		note(recording, "no snapshot was taken %s: " NO_RING, cause);
	recording->has_refused_snapshot |= !recording->snapshots;
	if (!recording->snapshots || !grant(recording->snapshots, time))
		return;
	vector_each(stream, &recording->streams)
		end_block_at(*stream, time);
	add_due(recording,
		(struct trace_snapshot){ SNAPSHOT_REQUEST, text_copy(cause), .until = time });
}

/* Those that die together share a snapshot. */
static void look_for_crash(struct recording *recording, bool is_over)
{
	struct snapshots *snapshots = recording->snapshots;
	const struct process *process = flight_note_ends(&snapshots->flight, recording, is_over);

	if (!process || !grant(snapshots, time_now(recording)))
		return;

	const struct trace_process *record = &process->record;
	AUTO_FREE char *name = record->signal ? signal_text((int)record->signal) : NULL;

	add_due(recording,
		(struct trace_snapshot){
			SNAPSHOT_CRASH,
			text_format("when process %" PRIu64 " %s%s", record->pid,
				    name ? "was killed by " : "ended without exit or exec",
				    name ?: ""),
			.until = time_now(recording) });
}

void snapshots_tend(struct recording *recording, uint64_t now)
{
	struct snapshots *snapshots = recording->snapshots;

	if (!snapshots)
		return;

	const uint64_t ended = recording->threads - recording->streams.count;

	/* The blocks of a thread that has died have no share, so a crash cannot wait. */
	if (now - snapshots->looked_at >= CHECK_THREADS_NS || ended != snapshots->ended_threads) {
		snapshots->looked_at = now;
		snapshots->ended_threads = ended;
		drain_news(recording);
		/* A thread may fall idle after its slow call, with its chunk unfinished. */
		vector_each(stream, &recording->streams)
			if (!(*stream)->ready)
				stream_drain_all(*stream);
		look_for_crash(recording, false);
		flight_forget(&snapshots->flight, recording);
	}
	if (snapshots->due.count) {
		catch_up(recording);
		save_due(recording);
	}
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

static void explain_skipped(struct recording *recording)
{
	const struct snapshots *snapshots = recording->snapshots;
	AUTO_FREE char *longest = text_format("; the longest of their calls took %s",
					      duration_text(snapshots->longest_skipped).text);

	if (snapshots->skipped)
		note(recording, "skipped %s snapshot%s (see --max-snapshots)%s",
		     count_text(snapshots->skipped).text, plural(snapshots->skipped),
		     snapshots->longest_skipped ? longest : "");
}

void snapshots_finish(struct recording *recording, struct trace_end *end)
{
	struct snapshots *snapshots = recording->snapshots;
	struct trace_writer *writer = &recording->writer;
	struct trace_saving saving = { .end = end };
	struct trace_snapshot last = describe_last(end);

	/* Children that go down with the program are in its snapshot. */
	if (end->ending == ENDING_EXIT)
		look_for_crash(recording, true);
	save_due(recording);
	explain_skipped(recording);
	last.until = MAX(end->time, snapshots->flight.ring.latest);
	writer->error = flight_save(&snapshots->flight, recording, &last, &saving,
				    snapshots->destination, NULL);
	writer->size = saving.size;
	writer->calls_written = saving.calls;
	if (!writer->error)
		log_snapshot(snapshots->destination->other_path ?: snapshots->destination->path,
			     &last);
	free(last.cause);
}
