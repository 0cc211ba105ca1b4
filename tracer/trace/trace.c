#include "trace/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/claim.h"
#include "base/privacy.h"
#include "base/progress.h"
#include "base/text.h"
#include "trace/loader.h"

#define LARGEST_TIME_UNIT 1000000000

bool trace_has_magic(int fd)
{
	char magic[TRACE_MAGIC_SIZE];
	ssize_t size = pread(fd, magic, sizeof(magic), 0);

	return size > 0 && !memcmp(magic, TRACE_MAGIC, (size_t)size);
}

static bool open_file(struct trace *trace)
{
	const char *path = trace->path;
	struct file_header header;
	struct stat status;

	/* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
	trace->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (trace->fd < 0 || fstat(trace->fd, &status))
		return fail("cannot open %s: %m%s", path,
			    errno == ENOENT && !strcmp(path, TRACE_DEFAULT_PATH) ?
				    "; make a trace with 'ftr record', or name one with -d" :
				    "");
	if (!S_ISREG(status.st_mode))
		return fail("%s is not an ftr trace: it is %s", path,
			    S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");
	if (!status.st_size)
		return fail(
			"%s holds no trace: it is empty; if it is being recorded, --aggregate saves after a second, and --ring at the end",
			path);
	if (!trace_has_magic(trace->fd))
		return fail("%s is not an ftr trace", path);
	if (pread(trace->fd, &header, sizeof(header), 0) != sizeof(header))
		return fail("%s is cut short within its header", path);
	if (header.version > TRACE_VERSION)
		return fail("%s has format %u; this ftr reads up to %u", path, header.version,
			    TRACE_VERSION);
	if (header.checksum != format_checksum(&header, offsetof(struct file_header, checksum)) ||
	    !header.time_unit || header.time_unit > LARGEST_TIME_UNIT)
		return fail("%s has a damaged header", path);
	privacy_note_source(&status);
	trace->size = (uint64_t)status.st_size;
	trace->version = header.version;
	trace->time_unit = header.time_unit;
	return true;
}

struct trace *trace_open(const char *path)
{
	struct trace *trace = NEW(struct trace);
	struct stat status;

	trace->path = text_copy(path);
	if (!open_file(trace)) {
		trace_close(trace);
		return NULL;
	}

	const uint64_t first_damage = trace_load(trace);

	trace->decompressor = must(ZSTD_createDCtx());
	trace->complete = true;
	if (!trace_has_ended(trace) && !fstat(trace->fd, &status) &&
	    path_is_claimed(path, status.st_uid)) {
		trace->complete = false;
		trace->lack = LACKS_WHAT_IS_TO_COME;
	} else if (first_damage) {
		trace_note_damage(trace, first_damage);
	} else if (!trace_has_ended(trace)) {
		warning("%s is incomplete: it was cut short, or its recorder was killed; showing what is there",
			path);
		trace->complete = false;
	}
	return trace;
}

void trace_close(struct trace *trace)
{
	if (!trace)
		return;
	progress_end();
	trace_unload(trace);
	vector_deinit(&trace->body);
	ZSTD_freeDCtx(trace->decompressor);
	if (trace->fd >= 0)
		close(trace->fd);
	free(trace->path);
	free(trace);
}

void trace_copy_init(struct trace *copy, const struct trace *original)
{
	*copy = *original;
	copy->is_copy = true;
	copy->decompressor = must(ZSTD_createDCtx());
	copy->body = (byte_buffer){ 0 };
	copy->decoded_bytes = copy->body_bytes_read = 0;
}

void trace_copy_deinit(struct trace *copy)
{
	vector_deinit(&copy->body);
	ZSTD_freeDCtx(copy->decompressor);
}

bool trace_has_stacks(const struct trace *trace)
{
	vector_each(address, &trace->sampled_addresses)
		if (address->caller)
			return true;
	return false;
}

bool trace_has_waits(const struct trace *trace)
{
	return trace->run->waits == WAITS_RECORDED ||
	       (blocked_counter(trace) && trace->run->waits != WAITS_REFUSED);
}

const char *trace_why_no_waits(const struct trace *trace)
{
	if (trace->run->waits == WAITS_OFF)
		return "it was recorded with --no-sched or --no-event";
	return *trace->run->waits_remark ? trace->run->waits_remark : "they were not recorded";
}

bool trace_is_merged(const struct trace *trace)
{
	return vector_last(&trace->processes).part;
}

bool trace_has_tid(const struct trace *trace, uint64_t tid)
{
	vector_each(thread, &trace->threads)
		if (thread->tid == tid)
			return true;
	return false;
}

uint64_t trace_run_time(const struct trace *trace, size_t run)
{
	if (run >= trace->ends.count || run >= trace->runs.count)
		return 0;

	uint64_t end = trace->ends.items[run].time;

	return end - MIN(end, trace->runs.items[run].start);
}

void trace_note_damage(struct trace *trace, uint64_t offset)
{
	if ((trace->complete || trace->lack != LACKS_A_PART) && !trace->is_copy)
		warning("%s is damaged near byte %" PRIu64
			"; showing what is sound, so calls or names may be missing",
			trace->path, offset);
	trace->lack = LACKS_A_PART;
	trace->complete = false;
}

void trace_note_too_deep(struct trace *trace, uint64_t depth)
{
	if (trace->complete && !trace->is_copy)
		warning("%s has calls nested over %" PRIu64
			" deep; deeper ones are left out, unless --depth asks for them",
			trace->path, depth);
	if (trace->complete)
		trace->lack = LACKS_DEEP_CALLS;
	trace->complete = false;
}

static uint64_t side_bytes(const sideband_list *blocks)
{
	uint64_t bytes = 0;

	vector_each(block, blocks)
		bytes += block->body_size;
	return bytes;
}

/* Every command's time goes on the bodies that it reads, so this one place serves them all. */
static void count_progress(struct trace *trace, uint64_t size)
{
	if (!trace->all_body_bytes) {
		vector_each(thread, &trace->events) {
			trace->all_body_bytes +=
				side_bytes(&thread->waits) + side_bytes(&thread->samples);
			vector_each(block, &thread->blocks)
				trace->all_body_bytes += block->body_size;
		}
	}
	progress_update("reading", trace->path, trace->body_bytes_read, trace->all_body_bytes);
	trace->body_bytes_read += size;
}

void trace_copy_report(struct trace *copy, struct trace *original)
{
	count_progress(original, copy->body_bytes_read);
	copy->body_bytes_read = 0;
}

bool trace_read_body(struct trace *trace, uint64_t offset, uint32_t size, uint32_t checksum)
{
	if (trace->is_copy)
		trace->body_bytes_read += size;
	else
		count_progress(trace, size);
	if (trace_load_body(trace, offset, size, checksum))
		return true;
	trace_note_damage(trace, offset);
	return false;
}

void find_costs(const struct trace *trace, uint32_t thread,
		const struct trace_cost *costs[HOOK_STYLES])
{
	const struct trace_process *process = trace_thread_process(trace, thread);

	vector_each(cost, &trace->costs)
		if (cost->run == process->run && cost->part == process->part && cost->style)
			costs[cost->style] = cost;
}
