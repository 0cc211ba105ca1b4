#include "analysis/overhead/usage.h"

#include <sys/param.h>

#include "trace/waits.h"

/* A change in how many threads are in each state. */
struct change {
	uint64_t time;
	uint32_t run;
	int8_t living, waiting, preempted;
};

typedef VECTOR(struct change) change_list;

static void add_thread(change_list *changes, struct trace *trace, uint32_t thread)
{
	const struct thread_events *events = &trace->events.items[thread];
	const uint32_t run = (uint32_t)trace_thread_process(trace, thread)->run;
	CLEANUP(sideband_reader_deinit) struct sideband_reader reader;

	sideband_reader_init(&reader, trace, &events->waits);
	if (!events->blocks.count)
		return;

	uint64_t first = events->blocks.items->summary.first_time * trace->time_unit;
	uint64_t last = vector_last(&events->blocks).summary.last_time * trace->time_unit;

	for (struct wait wait; wait_take(&reader, 0, &wait);) {
		int8_t preempted = (int8_t)(wait.kind == PAUSE_PREEMPTED);

		vector_push(changes, (struct change){ wait.start, run, 0, 1, preempted });
		vector_push(changes, (struct change){ wait.end, run, 0, -1, (int8_t)-preempted });
		first = MIN(first, wait.start);
		last = MAX(last, wait.end);
	}
	vector_push(changes, (struct change){ first, run, .living = 1 });
	vector_push(changes, (struct change){ MAX(first, last), run, .living = -1 });
}

static int by_run_then_time(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	return COMPARE(a->run, b->run) ?: COMPARE(a->time, b->time);
}

static void find_waits(struct usage *by_run, struct trace *trace)
{
	AUTO_FREE change_list changes = { 0 };
	int64_t living = 0, waiting = 0, preempted = 0;

	for (uint32_t thread = 1; thread < trace->threads.count; thread++)
		add_thread(&changes, trace, thread);
	vector_sort(&changes, by_run_then_time);
	vector_each(change, &changes) {
		struct usage *run = &by_run[change->run];

		if (living && waiting == living)
			*(preempted ? &run->preempted : &run->blocked) +=
				change->time - change[-1].time;
		living += change->living;
		waiting += change->waiting;
		preempted += change->preempted;
	}
}

static uint64_t take_up_to(uint64_t *left, uint64_t wanted)
{
	uint64_t taken = MIN(*left, wanted);

	*left -= taken;
	return taken;
}

struct usage usage_of(struct trace *trace)
{
	AUTO_FREE struct usage *waits = NEW_ARRAY(struct usage, trace->runs.count);
	struct usage usage = { 0 };

	find_waits(waits, trace);
	for (size_t run = 1; run < MIN(trace->runs.count, trace->ends.count); run++) {
		const struct trace_end *end = &trace->ends.items[run];
		uint64_t user = MIN(end->user_time, INT64_MAX);
		uint64_t cpu = user + MIN(end->system_time, INT64_MAX);
		uint64_t left = trace_run_time(trace, run);

		usage.blocked += take_up_to(&left, waits[run].blocked);
		usage.preempted += take_up_to(&left, waits[run].preempted);

		uint64_t running = take_up_to(&left, cpu);

		user = (uint64_t)((unsigned __int128)user * running / (cpu ?: 1));
		usage.user += user;
		usage.system += running - user;
		usage.parallel += cpu - running;
		usage.other += left;
	}
	return usage;
}
