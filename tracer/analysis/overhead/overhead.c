#include "analysis/overhead/overhead.h"

#include <math.h>
#include <sys/param.h>

/* An error is large if it exceeds this share of the program's own time. */
#define LARGE_ERROR 0.1
/* So many samples tell the tracer's share better than the hooks' measured cost does. */
#define ENOUGH_SAMPLES 100

/* How long the thread's recording was off between two times. Joined gaps count in proportion. */
static uint64_t time_off(const struct trace *trace, uint32_t thread, uint64_t first, uint64_t last)
{
	const char *origin = trace->processes.items[trace->threads.items[thread].process].origin;
	uint64_t off = 0;

	vector_each(gap, &trace->gaps) {
		uint64_t from = MAX(first, gap->start), until = MIN(last, gap->end ?: last);

		if (gap->cause != GAP_OFF || from >= until || strcmp(gap->origin, origin) != 0)
			continue;
		off += gap->joined && gap->end ?
			       (uint64_t)((unsigned __int128)(until - from) * gap->joined_time /
					  (gap->end - gap->start)) :
			       until - from;
	}
	return off;
}

/* Adds the parts of the thread's waits that lie between two times. */
static void add_waits(uint64_t waited[WAIT_KINDS], struct trace *trace, uint32_t thread,
		      uint64_t first, uint64_t last)
{
	CLEANUP(sideband_reader_deinit) struct sideband_reader reader;

	sideband_reader_init(&reader, trace, &trace->events.items[thread].waits);
	for (struct wait wait; wait_take(&reader, first, &wait) && wait.start < last;)
		waited[wait.kind - PAUSE_BLOCKED] += MIN(wait.end, last) - MAX(wait.start, first);
	vector_each(path, &trace->events.items[thread].paths)
		for (int kind = 0; kind < WAIT_KINDS; kind++)
			waited[kind] += path->figures.waited[kind];
}

/* What samples of time say of the tracer. */
struct sampled_cost {
	uint64_t samples, in_hooks, interrupts;
};

static void add_samples(struct sampled_cost *sum, const struct trace *trace, uint64_t address,
			uint64_t samples, uint64_t weight, uint64_t cost)
{
	const uint64_t interrupts = interrupts_within(samples, weight, cost);

	sum->samples += samples;
	sum->interrupts += interrupts;
	if (trace->sampled_addresses.items[address].flags & ADDRESS_IN_TRACER)
		sum->in_hooks += weight - interrupts;
}

/*
 * The tracer's time on the CPU: that of its hooks or of the samples in them, and the interrupts'.
 */
static uint64_t with_samples(uint64_t hooks, struct trace *trace, uint32_t thread, uint64_t first,
			     uint64_t last)
{
	CLEANUP(sideband_reader_deinit) struct sideband_reader reader;
	const struct trace_cost *costs[HOOK_STYLES] = { 0 };
	struct sampled_cost sum = { 0 };

	sideband_reader_init(&reader, trace, &trace->events.items[thread].samples);
	if (reader.blocks->count || trace->is_aggregate)
		find_costs(trace, thread, costs);
	for (struct sample sample; sample_take(&reader, first, &sample) && sample.time <= last;)
		if (trace->counters.items[sample.counter].flags & COUNTER_IS_TIME)
			add_samples(&sum, trace, sample.sampled_address, 1, sample.weight,
				    interrupt_cost(costs));
	vector_each(each, &trace->events.items[thread].path_samples)
		add_samples(&sum, trace, each->sampled_address, each->count, each->weight,
			    interrupt_cost(costs));
	return (sum.samples >= ENOUGH_SAMPLES ? sum.in_hooks : hooks) + sum.interrupts;
}

static void add_thread(struct overhead *sum, struct trace *trace, uint32_t thread)
{
	const struct thread_events *events = &trace->events.items[thread];
	const uint64_t first = events->blocks.items->summary.first_time * trace->time_unit;
	const uint64_t last = vector_last(&events->blocks).summary.last_time * trace->time_unit;
	uint64_t span = MIN(last - MIN(first, last), INT64_MAX - sum->span),
		 waited[WAIT_KINDS] = { 0 };

	span -= MIN(span, time_off(trace, thread, first, last));
	add_waits(waited, trace, thread, first, MAX(first, last));

	const uint64_t tracer = MIN(trace->threads.items[thread].tracer_time, span);
	const uint64_t awake = span - MIN(span, waited[WAIT_BLOCKED]);
	const uint64_t preempted = MIN(awake, waited[WAIT_PREEMPTED]);
	/*
	 * The tracer's time includes waits for the recorder, of which only the trace's sum is
	 * known.
	 */
	const uint64_t working =
		tracer - MIN(tracer, MIN(trace->end->paused, waited[WAIT_BLOCKED]));
	/* And a pause may have been preempted, as any other code. */
	const uint64_t hooks =
		(uint64_t)((unsigned __int128)working * (awake - preempted) / (awake ?: 1));

	sum->span += span;
	sum->tracer += tracer;
	sum->preempted += preempted;
	sum->on_cpu += awake - preempted;
	sum->tracer_on_cpu +=
		MIN(with_samples(hooks, trace, thread, first, last), awake - preempted);
}

struct overhead overhead_of(const struct selection *selection)
{
	struct trace *trace = selection->trace;
	const double error = calibration_error(trace);
	const uint64_t cpu_time = trace->end->user_time + trace->end->system_time;
	struct overhead overhead = { .is_known = error > 0 && selection->unit == UNIT_TIME };

	if (!overhead.is_known)
		return overhead;
	vector_each(thread, &selection->threads)
		if (trace->events.items[*thread].blocks.count)
			add_thread(&overhead, trace, *thread);
	/* With no waits to go by, the kernel's sum for the processes still tells what was idle. */
	if (!trace_has_waits(trace) && cpu_time)
		overhead.on_cpu = MIN(overhead.on_cpu, MAX(cpu_time, overhead.tracer_on_cpu));
	overhead.error = (uint64_t)round(error * (double)overhead.tracer);
	overhead.is_uncertain =
		(double)overhead.error > LARGE_ERROR * (double)(overhead.span - overhead.tracer);
	return overhead;
}

void overhead_add(struct overhead *sum, const struct overhead *more)
{
	sum->span += more->span;
	sum->tracer += more->tracer;
	sum->error += more->error;
	sum->on_cpu += more->on_cpu;
	sum->preempted += more->preempted;
	sum->tracer_on_cpu += more->tracer_on_cpu;
	sum->is_known |= more->is_known;
	sum->is_uncertain |= more->is_uncertain;
}
