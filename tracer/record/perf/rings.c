#include "record/perf/rings.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "record/core/timebase.h"

/* Clearing the rings delays the launch, so with many CPUs they are smaller. */
#define ALL_RINGS (8 << 20)
#define ALL_RINGS_WITH_STACKS (64 << 20)
#define MIN_WANTED_RING (64 << 10)
/* With less room than this, the kernel may have had to drop something. */
#define FULL_MARGIN 80
/* PERF_FORMAT_LOST, which Linux and its headers have since 6.0. */
#define FORMAT_LOST (1U << 4)

struct perf_event_attr rings_attributes(uint32_t type, uint64_t config, bool at_exec)
{
	return (struct perf_event_attr){
		.type = type,
		.size = sizeof(struct perf_event_attr),
		.config = config,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.read_format = FORMAT_LOST,
		.sample_id_all = 1,
		.inherit = 1,
		.disabled = at_exec,
		.enable_on_exec = at_exec,
		/* These two make it need no privileges. */
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

/* The kernel maps an inherited event only if it is bound to one CPU. */
static int open_event(struct perf_event_attr *attributes, pid_t tid, int cpu)
{
	for (;;) {
		long fd = syscall(SYS_perf_event_open, attributes, tid, cpu, -1,
				  PERF_FLAG_FD_CLOEXEC);

		if (fd >= 0 || errno != EINVAL)
			return (int)fd;
		/* Older kernels lack these. */
		if (attributes->read_format)
			attributes->read_format = 0;
		else if (attributes->build_id)
			attributes->build_id = 0;
		else
			return -1;
	}
}

bool rings_may_see_kernel(void)
{
	struct perf_event_attr attributes =
		rings_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, false);

	attributes.exclude_kernel = 0;

	int fd = open_event(&attributes, 0, -1);

	return fd >= 0 && !close(fd);
}

static bool add_first_event(struct rings *rings, struct perf_event_attr *attributes, pid_t tid)
{
	rings->clock_offset = own_clock_offset();
	for (int cpu = 0, cpus = (int)sysconf(_SC_NPROCESSORS_CONF); cpu < cpus; cpu++) {
		int fd = open_event(attributes, tid, cpu), error = errno;

		if (fd >= 0) {
			vector_push(&rings->all, (struct ring){ .cpu = cpu, .fd = fd });
			vector_push(&rings->events, fd);
		} else if (error != ENODEV) { /* it is offline */
			rings_close(rings);
			errno = error;
			return false;
		}
	}
	return rings->all.count;
}

bool rings_add_event(struct rings *rings, struct perf_event_attr attributes, pid_t tid)
{
	if (!rings->all.count)
		return add_first_event(rings, &attributes, tid);
	vector_each(ring, &rings->all) {
		int fd = open_event(&attributes, tid, ring->cpu);

		if (fd < 0)
			return false;
		vector_push(&rings->events, fd);
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd))
			return false;
	}
	return true;
}

static void unmap_rings(struct rings *rings)
{
	vector_each(ring, &rings->all) {
		if (ring->page)
			munmap(ring->page, (size_t)getpagesize() + rings->size);
		ring->page = NULL;
	}
}

static bool map_rings(struct rings *rings)
{
	vector_each(ring, &rings->all) {
		void *page = mmap(NULL, (size_t)getpagesize() + rings->size, PROT_READ | PROT_WRITE,
				  MAP_SHARED, ring->fd, 0);

		if (page == MAP_FAILED) {
			unmap_rings(rings);
			return false;
		}
		ring->page = page;
	}
	return true;
}

bool rings_map(struct rings *rings, size_t size)
{
	const size_t most = rings->stack_size ? ALL_RINGS_WITH_STACKS : ALL_RINGS;

	while (size > MIN_WANTED_RING && size * rings->all.count > most)
		size /= 2;
	rings->wanted_size = size;
	for (rings->size = size; rings->size >= (size_t)getpagesize(); rings->size /= 2)
		if (map_rings(rings))
			return true;
	return false;
}

static uint64_t count_lost(const struct rings *rings)
{
	uint64_t told = 0, counted = 0;
	bool overflowed = false;

	vector_each(ring, &rings->all) {
		told += ring->lost + ring->overflowed;
		overflowed |= ring->overflowed;
	}
	vector_each(fd, &rings->events) {
		struct {
			uint64_t value, lost;
		} counts;

		if (!overflowed || read(*fd, &counts, sizeof(counts)) != sizeof(counts))
			return told;
		counted += counts.lost;
	}
	return counted;
}

uint64_t rings_close(struct rings *rings)
{
	uint64_t lost = count_lost(rings);

	unmap_rings(rings);
	vector_each(fd, &rings->events)
		close(*fd);
	vector_deinit(&rings->all);
	vector_deinit(&rings->events);
	vector_deinit(&rings->joined);
	*rings = (struct rings){ 0 };
	return lost;
}

/* Records are aligned, so only a body can go round the end. */
static struct cursor body_at(struct rings *rings, const uint8_t *data, uint64_t position,
			     size_t size)
{
	size_t offset = position & (rings->size - 1), first = rings->size - offset;

	if (size <= first)
		return cursor_over(data + offset, size);
	rings->joined.count = 0;
	put_bytes(&rings->joined, data + offset, first);
	put_bytes(&rings->joined, data, size - first);
	return cursor_over(rings->joined.items, size);
}

bool ring_take(struct rings *rings, struct ring *ring, record_taker *take, void *context)
{
	const uint8_t *data = (const uint8_t *)ring->page + (size_t)getpagesize();
	const uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	const uint64_t first = ring->page->data_tail;
	uint64_t tail = first;

	for (struct perf_event_header header; tail < head; tail += header.size) {
		memcpy(&header, data + (tail & (rings->size - 1)), sizeof(header));
		header.size = MAX(header.size, sizeof(header));

		struct cursor body =
			body_at(rings, data, tail + sizeof(header), header.size - sizeof(header));

		if (header.type == PERF_RECORD_LOST) {
			take_part(&body, sizeof(uint64_t));
			ring->lost += take_fixed(&body, sizeof(uint64_t));
			ring->overflowed = false;
		} else if (!take(context, header, body)) {
			break;
		}
	}
	if (tail == first)
		return false;
	/* Pairs with the kernel's read, before it writes over these records. */
	__atomic_store_n(&ring->page->data_tail, tail, __ATOMIC_RELEASE);

	/*
	 * The kernel tells of a loss only with its next record here, which may be long in coming.
	 */
	bool full = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE) - first +
			    FULL_MARGIN + rings->stack_size >
		    rings->size;

	ring->overflowed |= full;
	return full;
}
