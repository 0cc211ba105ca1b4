#include "record/output/file.h"

#include <assert.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "record/output/blocks.h"

/* The disk's free space is checked after this long, or after this many bytes. */
#define CHECK_NS (100 * NS_PER_MS)
#define CHECK_BYTES (4 << 20)

struct file_output {
	struct output output;
	uint64_t max_size; /* 0 for none */
	uint64_t disk_reserve; /* 0 unless the disk is what limits the trace */
	uint64_t checked_at, size_then;
};

static void update_limit(struct file_output *file, uint64_t now)
{
	struct trace_writer *writer = file->output.writer;
	uint64_t reserve = 0;
	const uint64_t by_user = file->max_size ?: UINT64_MAX;
	const uint64_t by_disk =
		destination_max_size(file->output.destination, writer->size, &reserve);

	file->disk_reserve = by_disk < by_user ? reserve : 0;
	file->checked_at = now;
	file->size_then = writer->size;
	trace_writer_set_limit(writer, MIN(by_disk, by_user));
}

static unsigned poll_file(struct output *output, uint64_t now)
{
	struct file_output *file = (struct file_output *)output;
	struct trace_writer *writer = output->writer;

	if (!writer->is_full &&
	    (now - file->checked_at >= CHECK_NS || writer->size - file->size_then >= CHECK_BYTES))
		update_limit(file, now);
	if (!output_is_full(output))
		return 0;
	assert(!output->stopped_at);
	output_write_toggles(output);
	output->stopped_at = timebase_now_ns(output->processes->timebase);
	writer->uses_margin = true;
	/* Quiet threads get the margin first: they have little, but it may be a second old. */
	return DRAIN_STOP | DRAIN_FLUSH;
}

static void seal(struct output *output, unsigned needs, uint64_t now)
{
	trace_writer_seal(output->writer);
}

static void explain_cut(const struct file_output *file)
{
	struct trace_writer *writer = file->output.writer;
	const uint64_t end = MIN(writer->whole_until, file->output.stopped_at ?: UINT64_MAX);
	const struct trace_gap gap = { file->disk_reserve ? GAP_DISK : GAP_MAX_SIZE, .start = end };
	AUTO_FREE char *cause =
		file->disk_reserve ?
			text_format("the disk is nearly full (%s is kept free)",
				    size_text(file->disk_reserve).text) :
			text_format("it reached --max-size %s", size_text(file->max_size).text);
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
		trace_writer_add_last(writer, BLOCK_GAPS, &gap);
}

static struct output_result finish(struct output *output, struct trace_end *end)
{
	struct trace_writer *writer = output->writer;

	if (output_is_cut(output))
		explain_cut((struct file_output *)output);
	trace_writer_finish(writer, end);
	return (struct output_result){ writer->calls_written, writer->size, writer->error, true };
}

static const struct output_ops file_ops = {
	.thread = &block_thread_ops,
	.write_toggles = output_write_toggles,
	.poll = poll_file,
	.act = seal,
	.finish = finish,
};

struct output *file_output_create(struct output base, uint64_t max_size)
{
	struct file_output *file = NEW(struct file_output);

	*file = (struct file_output){ base, .max_size = max_size };
	file->output.ops = &file_ops;
	trace_writer_init(base.writer, base.destination->fd);
	update_limit(file, monotonic_ns());
	return &file->output;
}
