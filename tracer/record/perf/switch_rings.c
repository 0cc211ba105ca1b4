#include "record/perf/switch_rings.h"

#include <errno.h>
#include <sys/param.h>

#include "base/map.h"
#include "base/proc.h"
#include "base/text.h"
#include "base/units.h"

#define LOOKS_FOR_THREADS 3

/* A thread that is born meanwhile may get two events, whose second records change nothing. */
static bool follow_others(struct rings *kernel, struct perf_event_attr attributes, pid_t pid,
			  pid_t first)
{
	CLEANUP(map_deinit) struct map followed = { 0 };

	map_put(&followed, (uint32_t)first, 1);
	for (int look = 0; look < LOOKS_FOR_THREADS; look++) {
		AUTO_FREE pid_list threads = proc_threads(pid);

		vector_each(tid, &threads) {
			if (!map_get(&followed, (uint32_t)*tid) &&
			    !rings_add_event(kernel, attributes, *tid) && errno != ESRCH)
				return false;
			map_put(&followed, (uint32_t)*tid, 1);
		}
	}
	return true;
}

static bool refuse(struct switch_rings *rings, char **remark)
{
	*remark = text_format(
		"the kernel refused perf_event_open: %s%s", strerror(errno),
		errno == EACCES || errno == EPERM ?
			" (kernel.perf_event_paranoid must be 2 or less, and a container must allow the call)" :
			"");
	switch_rings_close(rings);
	return false;
}

bool switch_rings_open(struct switch_rings *rings, pid_t pid, bool is_running, char **remark)
{
	struct perf_event_attr attributes =
		rings_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, !is_running);
	const pid_t first = is_running ? proc_living_thread(pid) ?: pid : pid;

	attributes.context_switch = 1;
	*remark = NULL;
	if (!rings_add_event(&rings->kernel, attributes, first))
		return refuse(rings, remark);
	if (!rings_map(&rings->kernel, MAX_RING)) {
		*remark = text_format("the kernel refused memory for them: %s (see 'ulimit -l')",
				      strerror(errno));
		switch_rings_close(rings);
		return false;
	}
	if (is_running && !follow_others(&rings->kernel, attributes, pid, first))
		return refuse(rings, remark);
	if (rings->kernel.size < rings->kernel.wanted_size)
		*remark = text_format("'ulimit -l' left only %s of buffer for each CPU",
				      size_text(rings->kernel.size).text);
	return true;
}

uint64_t switch_rings_close(struct switch_rings *rings)
{
	uint64_t lost = rings_close(&rings->kernel);

	vector_deinit(&rings->taken);
	*rings = (struct switch_rings){ 0 };
	return lost;
}

static enum switch_kind kind_of(const struct perf_event_header *header)
{
	if (!(header->misc & PERF_RECORD_MISC_SWITCH_OUT))
		return SWITCH_IN;
	return header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? SWITCH_PREEMPTED :
								    SWITCH_BLOCKED;
}

struct taking {
	struct switch_rings *rings;
	uint64_t until, latest;
};

static bool take_switch(void *context, struct perf_event_header header, struct cursor body)
{
	struct taking *taking = context;
	struct {
		uint32_t pid, tid;
		uint64_t time;
	} record;

	if (header.type != PERF_RECORD_SWITCH || cursor_left(&body) < sizeof(record))
		return true;
	memcpy(&record, body.at, sizeof(record));
	record.time += (uint64_t)taking->rings->kernel.clock_offset;
	if (record.time > taking->until)
		return false;
	taking->latest = record.time;
	vector_push(&taking->rings->taken,
		    (struct context_switch){ record.time, record.tid, kind_of(&header) });
	return true;
}

static void take_ring(struct switch_rings *rings, struct ring *ring, uint64_t until)
{
	struct taking taking = { rings, until, 0 };

	if (!ring_take(&rings->kernel, ring, take_switch, &taking))
		return;
	if (rings->gap_end <= until) {
		rings->earlier_gap_end = rings->gap_end;
		rings->gap_start = taking.latest;
	}
	rings->gap_start = MIN(rings->gap_start, taking.latest);
	rings->gap_end = monotonic_ns();
}

static int by_time(const void *left, const void *right)
{
	const struct context_switch *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->kind, b->kind);
}

void switch_rings_take(struct switch_rings *rings, uint64_t until)
{
	rings->taken.count = 0;
	vector_each(ring, &rings->kernel.all)
		take_ring(rings, ring, until);
	vector_sort(&rings->taken, by_time);
}
