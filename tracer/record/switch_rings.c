#include "record/switch_rings.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"

/* By default a user may lock this much for each CPU, before RLIMIT_MEMLOCK is drawn on. */
#define LARGEST_RING (512 << 10)
/* Clearing the rings delays the launch, so with many CPUs they are smaller. */
#define ALL_RINGS (8 << 20)
#define LEAST_WANTED_RING (64 << 10)
/* With less room than this, the kernel may have had to drop something. */
#define FULL_MARGIN 64
/* PERF_FORMAT_LOST, which Linux and its headers have since 6.0. */
#define FORMAT_LOST (1U << 4)

struct ring_record {
	struct perf_event_header header;
	union {
		struct {
			uint32_t pid, tid;
			uint64_t time;
		};
		struct {
			uint64_t id, lost;
		};
	};
};

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

/* The kernel maps an inherited event only if it is bound to one CPU. */
static int open_event(pid_t pid, int cpu)
{
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attributes),
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.read_format = FORMAT_LOST,
		.sample_id_all = 1,
		.context_switch = 1,
		.inherit = 1,
		.disabled = 1,
		.enable_on_exec = 1,
		/* These two make it need no privileges. */
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};

	for (;; attributes.read_format = 0) {
		long fd = syscall(SYS_perf_event_open, &attributes, pid, cpu, -1,
				  PERF_FLAG_FD_CLOEXEC);

		if (fd >= 0 || errno != EINVAL || !attributes.read_format)
			return (int)fd;
	}
}

static bool open_events(struct switch_rings *rings, pid_t pid)
{
	for (int cpu = 0, cpus = (int)sysconf(_SC_NPROCESSORS_CONF); cpu < cpus; cpu++) {
		int fd = open_event(pid, cpu);

		if (fd >= 0)
			vector_push(&rings->all, (struct switch_ring){ .fd = fd });
		else if (errno != ENODEV) /* it is offline */
			return false;
	}
	return rings->all.count;
}

static void unmap_rings(struct switch_rings *rings)
{
	vector_each(ring, &rings->all) {
		if (ring->page)
			munmap(ring->page, page_size() + rings->size);
		ring->page = NULL;
	}
}

static bool map_rings(struct switch_rings *rings)
{
	vector_each(ring, &rings->all) {
		void *page = mmap(NULL, page_size() + rings->size, PROT_READ | PROT_WRITE,
				  MAP_SHARED, ring->fd, 0);

		if (page == MAP_FAILED) {
			unmap_rings(rings);
			return false;
		}
		ring->page = page;
	}
	return true;
}

bool switch_rings_open(struct switch_rings *rings, pid_t pid, char **remark)
{
	size_t wanted = LARGEST_RING;

	*remark = NULL;
	if (!open_events(rings, pid)) {
		*remark = text_format(
			"the kernel refused perf_event_open: %s%s", strerror(errno),
			errno == EACCES || errno == EPERM ?
				" (kernel.perf_event_paranoid must be 2 or less, and a container must allow the call)" :
				"");
		switch_rings_close(rings);
		return false;
	}
	while (wanted > LEAST_WANTED_RING && wanted * rings->all.count > ALL_RINGS)
		wanted /= 2;
	for (rings->size = wanted; rings->size >= page_size(); rings->size /= 2) {
		if (!map_rings(rings))
			continue;
		if (rings->size < wanted)
			*remark = text_format("'ulimit -l' left only %s of buffer for each CPU",
					      size_text(rings->size).text);
		return true;
	}
	*remark = text_format("the kernel refused memory for them: %s (see 'ulimit -l')",
			      strerror(errno));
	switch_rings_close(rings);
	return false;
}

static uint64_t count_lost(const struct switch_ring *ring)
{
	struct {
		uint64_t value, lost;
	} counts;

	if (ring->overflowed && read(ring->fd, &counts, sizeof(counts)) == sizeof(counts))
		return counts.lost;
	return ring->lost + ring->overflowed;
}

uint64_t switch_rings_close(struct switch_rings *rings)
{
	uint64_t lost = 0;

	unmap_rings(rings);
	vector_each(ring, &rings->all) {
		lost += count_lost(ring);
		close(ring->fd);
	}
	vector_deinit(&rings->all);
	vector_deinit(&rings->taken);
	*rings = (struct switch_rings){ 0 };
	return lost;
}

static struct ring_record record_at(const char *data, size_t size, uint64_t position)
{
	struct ring_record record;
	size_t offset = position & (size - 1), first = MIN(sizeof(record), size - offset);

	memcpy(&record, data + offset, first);
	memcpy((char *)&record + first, data, sizeof(record) - first);
	return record;
}

static enum switch_kind kind_of(const struct perf_event_header *header)
{
	if (!(header->misc & PERF_RECORD_MISC_SWITCH_OUT))
		return SWITCH_IN;
	return header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? SWITCH_PREEMPTED :
								    SWITCH_BLOCKED;
}

static void take_ring(struct switch_rings *rings, struct switch_ring *ring, uint64_t until)
{
	const char *data = (const char *)ring->page + page_size();
	const uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	const uint64_t first = ring->page->data_tail;
	uint64_t tail = first, latest = 0;

	while (tail < head) {
		struct ring_record record = record_at(data, rings->size, tail);

		if (record.header.type == PERF_RECORD_SWITCH) {
			if (record.time > until)
				break;
			latest = record.time;
			vector_push(&rings->taken,
				    (struct context_switch){ record.time, record.tid,
							     kind_of(&record.header) });
		} else if (record.header.type == PERF_RECORD_LOST) {
			ring->lost += record.lost;
			ring->overflowed = false;
		}
		tail += MAX(record.header.size, sizeof(record.header));
	}
	if (tail == first)
		return;
	/* Pairs with the kernel's read, before it writes over these records. */
	__atomic_store_n(&ring->page->data_tail, tail, __ATOMIC_RELEASE);
	/* The kernel tells of a loss only with its next record here, which may be long in coming.
	 */
	if (__atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE) - first + FULL_MARGIN >
	    rings->size) {
		ring->overflowed = true;
		if (rings->gap_end <= until) {
			rings->earlier_gap_end = rings->gap_end;
			rings->gap_start = latest;
		}
		rings->gap_start = MIN(rings->gap_start, latest);
		rings->gap_end = monotonic_ns();
	}
}

static int by_time(const void *left, const void *right)
{
	const struct context_switch *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->kind, b->kind);
}

void switch_rings_take(struct switch_rings *rings, uint64_t until)
{
	rings->taken.count = 0;
	vector_each(ring, &rings->all)
		take_ring(rings, ring, until);
	vector_sort(&rings->taken, by_time);
}
