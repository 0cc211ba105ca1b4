#include "record/output/file.h"

#include <sys/param.h>
#include <sys/statvfs.h>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "record/stream/drain.h"
#include "record/ptrace/stops.h"
#include "record/stream/stream.h"

/* What is left free for others: this much, or this share of a small file system. */
#define DISK_RESERVE 100000000
#define DISK_RESERVE_SHARE 20
/* Even where less than that is free, a trace may take this much, or half of what there is. */
#define SMALL_TRACE 1000000
#define LOOK_NS (100 * NS_PER_MS)
#define LOOK_BYTES (4 << 20)

/* How large a file that has this size may grow. */
static uint64_t allowed_by_disk(int fd, uint64_t size, uint64_t *reserve)
{
	struct statvfs disk;

	/* Some file systems, such as ramfs, give no size. */
	if (fstatvfs(fd, &disk) || !disk.f_blocks)
		return UINT64_MAX;

	const uint64_t space = size + disk.f_bavail * disk.f_frsize;

	*reserve = MIN(DISK_RESERVE, disk.f_blocks * disk.f_frsize / DISK_RESERVE_SHARE);
	return MAX(space - MIN(space, *reserve), MIN(SMALL_TRACE, space / 2));
}

bool limit_disk_has_room(int fd, uint64_t bytes)
{
	uint64_t reserve;

	return bytes <= allowed_by_disk(fd, 0, &reserve);
}

static void look_at_disk(struct size_limit *limit, struct trace_writer *writer)
{
	uint64_t reserve = 0;
	const uint64_t most = limit->max_size ?: UINT64_MAX;
	const uint64_t allowed = allowed_by_disk(writer->fd, writer->size, &reserve);

	limit->disk_reserve = allowed < most ? reserve : 0;
	trace_writer_set_limit(writer, MIN(allowed, most));
}

bool limit_is_reached(struct recording *recording, uint64_t now)
{
	struct size_limit *limit = &recording->limit;
	struct trace_writer *writer = &recording->writer;

	if (!writer->is_full && (!limit->looked_at || now - limit->looked_at >= LOOK_NS ||
				 writer->size - limit->size_then >= LOOK_BYTES)) {
		look_at_disk(limit, writer);
		limit->looked_at = now;
		limit->size_then = writer->size;
	}
	return writer->is_full && !writer->is_warming_up;
}

void limit_stop(struct recording *recording)
{
	struct size_limit *limit = &recording->limit;

	if (limit->stopped_at)
		return;
	stretches_write(recording);
	limit->stopped_at = timebase_ns(&recording->timebase, timebase_now(&recording->timebase));
	__atomic_store_n(&recording->segment.shared->finished, 1, __ATOMIC_RELAXED);
	recording->writer.uses_margin = true;
	drain_news(recording);
	/* Quiet threads get the margin first: they have little, but it may be a second old. */
	drain_everything(recording);
	vector_each(stream, &recording->streams)
		waiters_remove(&recording->waiters, (*stream)->number);
	limit->lost_switches = switch_rings_close(&recording->waiters.rings);
	limit->lost_samples = sampler_finish(&recording->sampler);
	stops_let_go(recording);
	trace_writer_seal(&recording->writer);
}

bool limit_explain(struct recording *recording)
{
	const struct size_limit *limit = &recording->limit;
	struct trace_writer *writer = &recording->writer;
	const uint64_t end = MIN(writer->whole_until, limit->stopped_at ?: UINT64_MAX);

	if (end == UINT64_MAX && !writer->lacks_records)
		return false;

	AUTO_FREE char *cause =
		limit->disk_reserve ?
			text_format("the disk is nearly full (%s is kept free)",
				    size_text(limit->disk_reserve).text) :
			text_format("it reached --max-size %s", size_text(limit->max_size).text);
	AUTO_FREE char *when =
		end == UINT64_MAX ?
			text_copy("") :
			text_format("; it is whole for the first %s, and the program ran on",
				    duration_text(end).text);
	AUTO_FREE char *text = text_format(
		"the trace ends early: %s%s%s", cause, when,
		writer->lacks_records ? "; some source lines, endings or warnings had no room" :
					"");

	warning("%s", text);
	trace_writer_add_last(writer, BLOCK_NOTES, &(struct trace_note){ text });
	if (end != UINT64_MAX)
		trace_writer_add_last(
			writer, BLOCK_GAPS,
			&(struct trace_gap){ .cause = limit->disk_reserve ? GAP_DISK : GAP_MAX_SIZE,
					     .start = end });
	return true;
}
