#include "record/perf/sample_rings.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "base/error.h"

/* The layouts that our attributes give; see perf_event_open(2). */
struct sample_body {
	uint64_t id, address;
	uint32_t pid, tid;
	uint64_t time, period;
};

struct trailer {
	uint32_t pid, tid;
	uint64_t time, id;
};

struct taken_record {
	uint64_t time;
	size_t offset; /* in bodies */
	struct perf_event_header header;
};

static struct perf_event_attr attributes_of(const struct counters *counters, size_t index,
					    bool is_running)
{
	struct perf_event_attr attributes =
		counter_attributes(&counters->items[index], !is_running);

	if (counters->bursts_late && counters->items[index].role == ROLE_BURST)
		attributes.enable_on_exec = false;
	attributes.sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD;
	if (!attributes.exclude_kernel) {
		/* A chain of one address: where the thread entered the kernel. */
		attributes.sample_type |= PERF_SAMPLE_CALLCHAIN;
		attributes.exclude_callchain_kernel = 1;
		attributes.sample_max_stack = 1;
	}
	if (!index) {
		attributes.mmap = attributes.mmap2 = attributes.build_id = 1;
		attributes.comm = attributes.comm_exec = attributes.task = 1;
	}
	return attributes;
}

/* A steady rate needs less, which leaves locked memory for context switches. */
static size_t ring_size(const struct counters *counters)
{
	for (size_t i = 0; i < counters->count; i++)
		if (counters->items[i].role == ROLE_ASKED &&
		    (!counters->items[i].hz || counters->items[i].hz > DEFAULT_HZ))
			return MAX_RING;
	return MAX_RING / 2;
}

enum following sample_rings_follow(struct sample_rings *rings, pid_t tid, bool is_running)
{
	const struct counters *counters = rings->counters;
	struct rings *kernel = &rings->kernel;

	rings->roots++;
	for (size_t i = 0; i < counters->count; i++) {
		size_t first = kernel->events.count;
		bool added = rings_add_event(kernel, attributes_of(counters, i, is_running), tid);

		if (!added && is_running && errno == ESRCH)
			return FOLLOWING_TOO_LATE;
		if (counters->items[i].role != ROLE_ASKED &&
		    !(added && (first || rings_map(kernel, ring_size(counters))))) {
			if (counters->items->role != ROLE_ASKED)
				sample_rings_close(rings);
			return FOLLOWING;
		}
		if (!added) {
			counter_explain_refusal(&counters->items[i], errno, is_running ? tid : 0);
			return FOLLOWING_REFUSED;
		}
		if (!kernel->all.items->page && !rings_map(kernel, ring_size(counters))) {
			log_message(
				"cannot sample: the kernel refused memory for the samples: %m (see 'ulimit -l' and kernel.perf_event_mlock_kb)");
			return FOLLOWING_REFUSED;
		}
		for (uint64_t id; first < kernel->events.count; first++)
			if (!ioctl(kernel->events.items[first], PERF_EVENT_IOC_ID, &id))
				map_put(&rings->origins, id,
					rings->roots * MAX_COUNTERS + (uint32_t)i);
		rings->opened = i + 1;
	}
	return FOLLOWING;
}

void sample_rings_enable(const struct sample_rings *rings, enum counter_role role, bool enables)
{
	const size_t cpus = rings->kernel.all.count;

	for (size_t i = 0; i < rings->opened * cpus; i++)
		if (rings->counters->items[i / cpus].role == role)
			ioctl(rings->kernel.events.items[i],
			      enables ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

uint64_t sample_rings_close(struct sample_rings *rings)
{
	uint64_t lost = rings_close(&rings->kernel);

	map_deinit(&rings->origins);
	vector_deinit(&rings->taken);
	vector_deinit(&rings->bodies);
	*rings = (struct sample_rings){ .counters = rings->counters };
	return lost;
}

struct taking {
	struct sample_rings *rings;
	uint64_t until;
};

static bool copy_record(void *context, struct perf_event_header header, struct cursor body)
{
	const struct taking *taking = context;
	struct sample_rings *rings = taking->rings;
	bool is_sample = header.type == PERF_RECORD_SAMPLE;
	size_t size = cursor_left(&body);
	uint64_t time;

	if (size < (is_sample ? sizeof(struct sample_body) : sizeof(struct trailer)))
		return true;
	memcpy(&time,
	       is_sample ? body.at + offsetof(struct sample_body, time) :
			   body.end - sizeof(struct trailer) + offsetof(struct trailer, time),
	       sizeof(time));
	time += (uint64_t)rings->kernel.clock_offset;
	if (time > taking->until)
		return false;
	vector_push(&rings->taken, (struct taken_record){ time, rings->bodies.count, header });
	put_bytes(&rings->bodies, body.at, size);
	return true;
}

static pid_t take_pid(struct cursor *body)
{
	return (pid_t)take_fixed(body, sizeof(uint32_t));
}

static uint64_t take_user_address(struct cursor *chain)
{
	for (uint64_t left = take_fixed(chain, sizeof(uint64_t)); left && !chain->overrun; left--) {
		uint64_t entry = take_fixed(chain, sizeof(uint64_t));

		if (entry < (uint64_t)PERF_CONTEXT_MAX)
			return entry;
	}
	return 0;
}

static bool decode_sample(const struct sample_rings *rings, struct cursor body, unsigned mode,
			  struct perf_record *record)
{
	struct sample_body sample;

	memcpy(&sample, body.at, sizeof(sample));

	uint32_t origin = map_get(&rings->origins, sample.id);

	record->pid = (pid_t)sample.pid;
	record->tid = (pid_t)sample.tid;
	record->sample.address = sample.address;
	record->sample.weight = sample.period;
	record->sample.counter = origin % MAX_COUNTERS;
	record->sample.root = origin / MAX_COUNTERS;
	if (mode != PERF_RECORD_MISC_KERNEL)
		return origin && mode == PERF_RECORD_MISC_USER;
	take_part(&body, sizeof(sample));
	record->sample.kernel_address = sample.address;
	record->sample.address = take_user_address(&body);
	/* Even if that is excluded, a hardware counter's interrupt may come only in the kernel. */
	return origin && rings->counters->items[origin % MAX_COUNTERS].has_kernel;
}

static void decode_mapping(struct cursor *body, bool has_build_id, struct mapped_code *code)
{
	*code = (struct mapped_code){ .start = take_fixed(body, sizeof(uint64_t)) };
	code->end = code->start + take_fixed(body, sizeof(uint64_t));
	code->offset = take_fixed(body, sizeof(uint64_t));

	struct cursor file = take_part(body, sizeof(uint32_t) + KERNEL_BUILD_ID_SIZE);

	if (has_build_id && !file.overrun) {
		code->build_id_size = MIN(*file.at, KERNEL_BUILD_ID_SIZE);
		memcpy(code->build_id, file.at + sizeof(uint32_t), code->build_id_size);
	} else {
		take_part(&file, 2 * sizeof(uint32_t)); /* the device */
		code->inode = take_fixed(&file, sizeof(uint64_t));
	}
	take_part(body, 2 * sizeof(uint32_t)); /* the protection and the flags */
	code->path = take_string(body);
}

bool sample_rings_decode(const struct sample_rings *rings, size_t index, struct perf_record *record)
{
	const struct taken_record *taken = &rings->taken.items[index];
	const struct perf_event_header *header = &taken->header;
	struct cursor body =
		cursor_over(rings->bodies.items + taken->offset, header->size - sizeof(*header));

	*record = (struct perf_record){ header->type, .time = taken->time };
	switch (header->type) {
	case PERF_RECORD_SAMPLE:
		return decode_sample(rings, body, header->misc & PERF_RECORD_MISC_CPUMODE_MASK,
				     record);
	case PERF_RECORD_MMAP2:
		record->pid = take_pid(&body);
		record->tid = take_pid(&body);
		decode_mapping(&body, header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID, &record->code);
		return !body.overrun;
	case PERF_RECORD_COMM:
		record->is_exec = header->misc & PERF_RECORD_MISC_COMM_EXEC;
		record->pid = take_pid(&body);
		record->tid = take_pid(&body);
		record->name = take_string(&body);
		return true;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		record->pid = take_pid(&body);
		record->parent.pid = take_pid(&body);
		record->tid = take_pid(&body);
		record->parent.tid = take_pid(&body);
		return true;
	default:
		return true;
	}
}

static int by_time(const void *left, const void *right)
{
	const struct taken_record *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->offset, b->offset);
}

void sample_rings_take(struct sample_rings *rings, uint64_t until)
{
	rings->taken.count = rings->bodies.count = 0;
	vector_each(ring, &rings->kernel.all)
		ring_take(&rings->kernel, ring, copy_record, &(struct taking){ rings, until });
	vector_sort(&rings->taken, by_time);
}
