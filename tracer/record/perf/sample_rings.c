#include "record/perf/sample_rings.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "base/error.h"

#define STACK_RING (4 << 20)
/* A ring must hold the samples of this long, so a small ring or a high rate cuts stacks short. */
#define RING_MILLISECONDS 16
/* A record's size has 16 bits. */
#define MAX_STACK (63 << 10)
#define MIN_STACK 512

/* Of x86-64, in the kernel's order: ax, bx, cx, dx, si, di, bp, sp and ip; and r8 to r15. */
#define SAMPLED_REGISTERS 0xff01ff
static const uint8_t dwarf_numbers[WALK_REGISTERS] = { 0, 3, 2,	 1,  4,	 5,  6,	 7, 16,
						       8, 9, 10, 11, 12, 13, 14, 15 };

static size_t stack_size_for(const struct counter *counter, size_t ring)
{
	const size_t size = ring * 1000 / RING_MILLISECONDS / counter->hz;

	return MAX(MIN(size, MAX_STACK), MIN_STACK) & -sizeof(uint64_t);
}

static struct perf_event_attr attributes_of(const struct sample_rings *rings, size_t index,
					    bool is_running)
{
	const struct counters *counters = rings->counters;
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
	if (counters->items[index].has_stacks) {
		attributes.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attributes.sample_regs_user = SAMPLED_REGISTERS;
		attributes.sample_stack_user =
			(uint32_t)stack_size_for(counters->items, rings->ring_size);
	}
	if (!index) {
		attributes.mmap = attributes.mmap2 = attributes.build_id = 1;
		attributes.comm = attributes.comm_exec = attributes.task = 1;
	}
	return attributes;
}

/* A steady rate needs less, which leaves locked memory for context switches. */
static size_t ring_size_for(const struct counters *counters)
{
	if (counters->items->has_stacks)
		return STACK_RING;
	for (size_t i = 0; i < counters->count; i++)
		if (counters->items[i].role == ROLE_ASKED &&
		    (!counters->items[i].hz || counters->items[i].hz > DEFAULT_HZ))
			return MAX_RING;
	return MAX_RING / 2;
}

static bool map_rings(struct sample_rings *rings)
{
	const struct counter *first = rings->counters->items;

	if (rings->kernel.all.items->page)
		return true;
	rings->kernel.stack_size = first->has_stacks ? stack_size_for(first, rings->ring_size) : 0;
	return rings_map(&rings->kernel, rings->ring_size);
}

/* The size of the stacks must suit the rings, and only mapping those tells how large they may be.
 */
static size_t find_ring_size(struct sample_rings *rings, pid_t tid, bool is_running)
{
	struct rings *kernel = &rings->kernel;
	size_t size = rings->ring_size = ring_size_for(rings->counters);
	struct perf_event_attr attributes = attributes_of(rings, 0, is_running);

	attributes.disabled = true;
	if (rings->counters->items->has_stacks && rings_add_event(kernel, attributes, tid) &&
	    map_rings(rings))
		/* Context switches need some of the locked memory too. */
		size = kernel->size < kernel->wanted_size && kernel->size > MAX_RING ?
			       kernel->size / 2 :
			       kernel->size;
	rings_close(kernel);
	return size;
}

enum following sample_rings_follow(struct sample_rings *rings, pid_t tid, bool is_running)
{
	const struct counters *counters = rings->counters;
	struct rings *kernel = &rings->kernel;

	if (!kernel->all.count) {
		rings->queue.rings = kernel;
		rings->ring_size = find_ring_size(rings, tid, is_running);
	}
	rings->roots++;
	for (size_t i = 0; i < counters->count; i++) {
		size_t first = kernel->events.count;
		bool added = rings_add_event(kernel, attributes_of(rings, i, is_running), tid);

		while (rings->roles.count < kernel->events.count)
			vector_push(&rings->roles, counters->items[i].role);
		if (!added && is_running && errno == ESRCH)
			return FOLLOWING_TOO_LATE;
		if (counters->items[i].role != ROLE_ASKED && !(added && map_rings(rings))) {
			if (counters->items->role != ROLE_ASKED)
				sample_rings_close(rings);
			return FOLLOWING;
		}
		if (!added) {
			counter_explain_refusal(&counters->items[i], errno, is_running ? tid : 0);
			return FOLLOWING_REFUSED;
		}
		if (!map_rings(rings)) {
			log_message(
				"cannot sample: the kernel refused memory for the samples: %m (see 'ulimit -l' and kernel.perf_event_mlock_kb)");
			return FOLLOWING_REFUSED;
		}
		for (uint64_t id; first < kernel->events.count; first++)
			if (!ioctl(kernel->events.items[first], PERF_EVENT_IOC_ID, &id))
				map_put(&rings->origins, id,
					rings->roots * MAX_COUNTERS + (uint32_t)i);
		rings->opened = i + 1;
		if (kernel->stack_size && !rings->queue.is_pumping)
			sample_queue_start_pump(&rings->queue);
	}
	return FOLLOWING;
}

void sample_rings_enable(const struct sample_rings *rings, enum counter_role role, bool enables)
{
	for (size_t i = 0; i < MIN(rings->roles.count, rings->kernel.events.count); i++)
		if (rings->roles.items[i] == role)
			ioctl(rings->kernel.events.items[i],
			      enables ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

uint64_t sample_rings_close(struct sample_rings *rings)
{
	sample_queue_deinit(&rings->queue);

	uint64_t lost = rings_close(&rings->kernel);

	map_deinit(&rings->origins);
	vector_deinit(&rings->roles);
	*rings = (struct sample_rings){ .counters = rings->counters };
	return lost;
}

static pid_t take_pid(struct cursor *body)
{
	return (pid_t)take_fixed(body, sizeof(uint32_t));
}

static uint64_t take_user_address(struct cursor *chain)
{
	uint64_t address = 0;

	for (uint64_t left = take_fixed(chain, sizeof(uint64_t)); left && !chain->overrun; left--) {
		uint64_t entry = take_fixed(chain, sizeof(uint64_t));

		if (entry < (uint64_t)PERF_CONTEXT_MAX)
			address = address ?: entry;
	}
	return address;
}

/* A 32-bit program's registers mean other things, and a thread that is exiting has none. */
static void take_stack(struct cursor *body, struct stack_copy *stack)
{
	if (take_fixed(body, sizeof(uint64_t)) != PERF_SAMPLE_REGS_ABI_64)
		return;
	for (size_t i = 0; i < WALK_REGISTERS; i++)
		stack->registers[dwarf_numbers[i]] = take_fixed(body, sizeof(uint64_t));
	take_part(body, sizeof(uint64_t));
	stack->known = body->overrun ? 0 : ALL_WALK_REGISTERS;
	stack->bytes = *body;
}

static bool decode_sample(const struct sample_rings *rings, struct cursor body, unsigned mode,
			  struct perf_record *record)
{
	struct sample_body sample;

	memcpy(&sample, take_part(&body, sizeof(sample)).at, sizeof(sample));

	const uint32_t origin = map_get(&rings->origins, sample.id);
	const struct counter *counter = &rings->counters->items[origin % MAX_COUNTERS];
	const uint64_t entered_at = counter->has_kernel ? take_user_address(&body) : 0;
	const bool is_in_kernel = mode == PERF_RECORD_MISC_KERNEL;

	record->pid = (pid_t)sample.pid;
	record->tid = (pid_t)sample.tid;
	record->sample.address = is_in_kernel ? entered_at : sample.address;
	record->sample.kernel_address = is_in_kernel ? sample.address : 0;
	record->sample.weight = sample.period;
	record->sample.counter = origin % MAX_COUNTERS;
	record->sample.root = origin / MAX_COUNTERS;
	if (counter->has_stacks)
		take_stack(&body, &record->sample.stack);
	/* Even if that is excluded, a hardware counter's interrupt may come only in the kernel. */
	return origin && (is_in_kernel ? counter->has_kernel : mode == PERF_RECORD_MISC_USER);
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
	const struct queued_record *taken = &rings->queue.taken.records.items[index];
	const struct perf_event_header *header = &taken->header;
	struct cursor body =
		cursor_over(rings->queue.taken.bodies.items + taken->offset, taken->size);

	*record = (struct perf_record){ header->type, .time = taken->time, .sample = { 0 } };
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

size_t sample_rings_take(struct sample_rings *rings, uint64_t until)
{
	if (rings->queue.rings)
		sample_queue_take(&rings->queue, until);
	return rings->queue.taken.records.count;
}
