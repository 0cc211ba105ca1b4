#include "record/perf/sampler.h"

#include <errno.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "record/perf/blocked.h"
#include "record/perf/burst.h"
#include "record/perf/interrupt_cost.h"
#include "record/perf/stacks.h"
#include "record/perf/tasks.h"

/* This many records between two looks would soon fill a ring if the recorder dozed. */
#define MANY_RECORDS 512

struct sampler {
	struct processes *processes;
	struct toggles *toggles;
	struct sample_rings rings;
	struct resolver resolver;
	struct tasks tasks;
	struct sampler_totals totals;
	struct output *output;
	uint32_t clock; /* the number of the default counter, once it has a sample */
	uint32_t blocked; /* the number of the counter of blocked time, or 0 */
	sample_observer *observer;
	void *context;
	/* The rest are of this run. */
	struct burst burst;
	struct blocked_watch watch;
	bool is_suspended, has_cost;
};

/* Whether any counter was asked for. If none was, the sampler adds no thread or process. */
static bool is_asked(const struct sampler *sampler)
{
	return sampler->rings.counters->items->role == ROLE_ASKED;
}

static uint32_t write_counter(struct sampler *sampler, const struct counter *counter)
{
	const bool only_apportions = counter->role != ROLE_ASKED;
	const struct trace_counter record = {
		(char *)counter->kind->name,
		(counter->kind->is_time ? COUNTER_IS_TIME : 0) |
			(counter->has_kernel ? COUNTER_HAS_KERNEL : 0) |
			(counter->is_faults ? COUNTER_IS_FAULTS : 0) |
			(only_apportions ? COUNTER_ONLY_APPORTIONS : 0),
		only_apportions ? 0 : counter->hz
	};

	return trace_writer_add(sampler->processes->writer, BLOCK_COUNTERS, &record);
}

struct sampler *sampler_create(const struct counters *counters, struct output *output)
{
	struct sampler *sampler = NEW(struct sampler);

	*sampler = (struct sampler){ output->processes,
				     output->toggles,
				     .rings.counters = counters,
				     .resolver = { output->symbolizer, .counters = counters },
				     .tasks = { output->processes, .resolver = &sampler->resolver },
				     .output = output,
				     .burst.is_off = counters->bursts_late };
	for (size_t i = 0; i < counters->count && counters->items[i].role == ROLE_ASKED; i++)
		write_counter(sampler, &counters->items[i]);
	if (counters->samples_blocked)
		sampler->blocked = trace_writer_add(
			output->processes->writer, BLOCK_COUNTERS,
			&(struct trace_counter){ "blocked", COUNTER_IS_BLOCKED, BLOCKED_HZ });
	return sampler;
}

void sampler_destroy(struct sampler *sampler)
{
	sampler_finish(sampler);
	resolver_deinit(&sampler->resolver);
	free(sampler);
}

bool sampler_is_on(const struct sampler *sampler)
{
	return sampler->rings.kernel.all.count;
}

struct sampler_totals sampler_totals(const struct sampler *sampler)
{
	struct sampler_totals totals = sampler->totals;

	totals.threads = sampler->tasks.unclaimed_threads;
	return totals;
}

void sampler_name_kernel(struct sampler *sampler)
{
	resolver_name_kernel(&sampler->resolver);
}

/* What a sample stands for: one period of the rates that were in force together. */
static uint64_t default_weight(const struct sampler *sampler, uint64_t time)
{
	uint64_t hz = 0;

	for (size_t i = 0; i < sampler->rings.opened; i++) {
		const struct counter *counter = &sampler->rings.counters->items[i];

		if (counter->role == ROLE_STEADY ||
		    (counter->role == ROLE_BURST && burst_was_on(&sampler->burst, time)))
			hz += counter->hz;
	}
	return NS_PER_SECOND / (hz ?: 1);
}

/* With no counter that it can trust, each hook reads the clock in the vDSO. */
static bool is_hooks_clock(const struct sampler *sampler, const struct task *task,
			   const struct perf_record *record)
{
	return sampler->processes->timebase->clock == FTR_CLOCK_MONOTONIC && task->is_claimed &&
	       resolver_is_in_vdso(&sampler->resolver, &task->image->space, record);
}

static bool is_tracers(const struct sampler *sampler, const struct sample *sample)
{
	return sample->sampled_address &&
	       sampler->resolver.symbolizer->addresses.items[sample->sampled_address].flags &
		       ADDRESS_IN_TRACER;
}

static struct sample default_sample(struct sampler *sampler, struct task *task,
				    const struct perf_record *record)
{
	struct resolver *resolver = &sampler->resolver;
	const uint32_t address =
		is_hooks_clock(sampler, task, record) ?
			resolver_coarse_address(resolver, 0, ADDRESS_IN_TRACER) :
			resolver_find_function(resolver, &task->image->space, record);
	const struct symbolizer *symbolizer = sampler->output->symbolizer;
	const struct sample sample = {
		timebase_since_origin(sampler->processes->timebase, record->time), address,
		sampler->clock, default_weight(sampler, record->time)
	};

	/* Samples correct no Python function, so its hooks alone are no reason for more. */
	const bool is_in_hooks =
		is_tracers(sampler, &sample) &&
		(symbolizer->first_places.count || symbolizer->has_stubs ||
		 symbolizer->synthetic.region_module || !symbolizer->synthetic.module);

	if (burst_take(&sampler->burst, record->time, is_in_hooks, address)) {
		sample_rings_enable(&sampler->rings, ROLE_BURST,
				    !sampler->burst.is_off && !sampler->is_suspended);
		sampler->burst.changed_at = monotonic_ns();
	}
	return sample;
}

static struct sample asked_sample(struct sampler *sampler, struct task *task,
				  const struct perf_record *record)
{
	const struct counter *counter = &sampler->rings.counters->items[record->sample.counter];
	struct resolver *resolver = &sampler->resolver;
	struct code_space *space = &task->image->space;
	struct sample sample = { timebase_since_origin(sampler->processes->timebase, record->time),
				 .counter = record->sample.counter + 1, record->sample.weight };

	if (!task->thread)
		tasks_write_thread(&sampler->tasks, task);
	sampler->totals.samples++;
	sampler->totals.faults += counter->is_faults;
	if (is_hooks_clock(sampler, task, record)) {
		sample.sampled_address = resolver_hooks_clock(resolver);
		return sample;
	}

	const bool is_kernels = resolver_is_kernels(resolver, space, record);

	sample.sampled_address = resolver_find(
		resolver, space, record,
		counter->has_stacks ? stack_callers(resolver, task, record, is_kernels) : 0);
	return sample;
}

/* Each run measures it anew, so that its error shows as noise between runs, and not as a change. */
static void write_cost(struct sampler *sampler)
{
	sampler->has_cost = true;
	sampler->burst.interrupt_ns = measure_interrupt_cost();
	sampler->burst.is_always_wanted = sampler->rings.counters->times_counted_calls;
	trace_writer_add(sampler->processes->writer, BLOCK_COSTS,
			 &(struct trace_cost){ .run = sampler->processes->run,
					       .style = HOOK_INTERRUPT,
					       .whole = sampler->burst.interrupt_ns * PS_PER_NS });
}

static void take_sample(struct sampler *sampler, const struct perf_record *record)
{
	const struct counter *counter = &sampler->rings.counters->items[record->sample.counter];
	const bool was_asked = counter->role == ROLE_ASKED;
	struct task *task = tasks_get(&sampler->tasks, record->pid, record->tid, record->time);

	if (record->sample.root < task->root || (!was_asked && !task->is_claimed) ||
	    ftr_is_off_after(toggles_until_ns(
		    sampler->toggles,
		    timebase_since_origin(sampler->processes->timebase, record->time))))
		return;
	task->root = record->sample.root;
	if (!was_asked && !sampler->clock)
		sampler->clock = write_counter(sampler, counter);
	if (counter->kind->is_time && !sampler->has_cost)
		write_cost(sampler);

	const struct sample sample =
		(was_asked ? asked_sample : default_sample)(sampler, task, record);

	if (counter->kind->is_time) {
		sampler->totals.of_time++;
		sampler->totals.in_tracer += is_tracers(sampler, &sample);
	}
	if (counter->kind->is_time && sampler->observer && sample.sampled_address)
		sampler->observer(sampler->context, task->thread,
				  (uint32_t)sampler->resolver.symbolizer->addresses
					  .items[sample.sampled_address]
					  .function,
				  &sample);
	if (sampler->output->ops->write_sample)
		sampler->output->ops->write_sample(sampler->output, task->thread, sample,
						   sampler->burst.interrupt_ns);
	else
		sample_put(&task->encoder, sample);
	if (sideband_encoder_is_full(&task->encoder))
		tasks_flush_one(&sampler->tasks, task);
}

static void take_record(struct sampler *sampler, const struct perf_record *record)
{
	if (record->type == PERF_RECORD_SAMPLE)
		take_sample(sampler, record);
	else if (record->type == PERF_RECORD_THROTTLE)
		sampler->totals.throttles++;
	else
		tasks_take_record(&sampler->tasks, record);
}

static void set_suspended(struct sampler *sampler, bool suspends)
{
	if (sampler->is_suspended == suspends)
		return;
	sampler->is_suspended = suspends;
	sample_rings_enable(&sampler->rings, ROLE_STEADY, !suspends);
	sample_rings_enable(&sampler->rings, ROLE_BURST, !suspends && !sampler->burst.is_off);
}

bool sampler_suspend(struct sampler *sampler)
{
	set_suspended(sampler, toggles_are_off(sampler->toggles));
	return !sampler_is_on(sampler) || (sampler->is_suspended && !is_asked(sampler));
}

bool sampler_drain(struct sampler *sampler, uint64_t until)
{
	struct perf_record record;

	if (sampler->is_suspended)
		sampler_suspend(sampler);

	const size_t count = sample_rings_take(&sampler->rings, until);

	for (size_t i = 0; i < count; i++)
		if (sample_rings_decode(&sampler->rings, i, &record))
			take_record(sampler, &record);
	return count >= MANY_RECORDS;
}

static void sample_if_blocked(struct sampler *sampler, struct task *task, uint64_t now)
{
	struct perf_record record = { .time = now, task->image->pid, task->tid, .sample = { 0 } };
	struct resolver *resolver = &sampler->resolver;
	struct code_space *space = &task->image->space;
	const uint64_t since = MAX(sampler->watch.looked_at, task->start);

	if (since >= now || !blocked_watch_look(&sampler->watch, &record) ||
	    resolver_is_tracers(resolver, space, record.sample.address))
		return;
	if (!task->thread)
		tasks_write_thread(&sampler->tasks, task);

	sampler->totals.blocked++;

	const uint32_t caller =
		record.sample.stack.known ? stack_callers(resolver, task, &record, true) : 0;

	sample_put(&task->encoder,
		   (struct sample){ timebase_since_origin(sampler->processes->timebase, now),
				    resolver_made_up(resolver, "[blocked]", 0, caller),
				    sampler->blocked, now - since });
	if (sideband_encoder_is_full(&task->encoder))
		tasks_flush_one(&sampler->tasks, task);
}

static uint64_t own_cpu_time(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return (uint64_t)used.tv_sec * NS_PER_SECOND + (uint64_t)used.tv_nsec;
}

void sampler_find_blocked(struct sampler *sampler, uint64_t now)
{
	if (!sampler->blocked || now < sampler->watch.next_at)
		return;

	const uint64_t start = own_cpu_time();

	vector_each(task, &sampler->tasks.all)
		if ((*task)->lives && !toggles_are_off(sampler->toggles))
			sample_if_blocked(sampler, *task, now);
	blocked_watch_plan(&sampler->watch, now, own_cpu_time() - start);
}

void sampler_observe(struct sampler *sampler, sample_observer *observer, void *context)
{
	sampler->observer = observer;
	sampler->context = context;
}

void sampler_flush(struct sampler *sampler)
{
	tasks_flush(&sampler->tasks);
}

bool sampler_await(struct sampler *sampler, pid_t pid, char *const *command)
{
	sampler->tasks.program = pid;
	sampler->tasks.command = command;
	return sample_rings_follow(&sampler->rings, pid, false) == FOLLOWING;
}

/*
 * A thread that is born meanwhile inherits events only if its parent has them yet. If it did, its
 * birth is among the perf records; so once a look finds no thread without them, no more can come.
 */
bool sampler_attach(struct sampler *sampler, pid_t pid)
{
	CLEANUP(map_deinit) struct map followed = { 0 };
	const uint64_t start = monotonic_ns();
	pid_t living = 0;

	for (int look = 0, found = 1; found; look++) {
		errno = 0;

		AUTO_FREE pid_list threads = proc_threads(pid);

		if (!threads.count && errno == EMFILE) {
			counter_explain_refusal(sampler->rings.counters->items, errno, pid);
			return false;
		}
		found = 0;
		/*
		 * Threads born during the first look may lack some CPUs' events, so they get their
		 * own.
		 */
		if (look > 1)
			sampler_drain(sampler, monotonic_ns());
		vector_each(tid, &threads) {
			if (map_get(&followed, (uint32_t)*tid) ||
			    (look > 1 && tasks_find(&sampler->tasks, *tid)))
				continue;
			map_put(&followed, (uint32_t)*tid, 1);

			enum following outcome = sample_rings_follow(&sampler->rings, *tid, true);

			if (outcome == FOLLOWING_REFUSED)
				return false;
			/* The kernel may refuse the samples that nobody asked for. */
			if (outcome == FOLLOWING && !sampler_is_on(sampler))
				return true;
			if (outcome == FOLLOWING)
				tasks_get(&sampler->tasks, pid, living = *tid, start);
			found += outcome == FOLLOWING;
		}
	}
	if (!living)
		return fail("cannot sample process %d: it has ended", pid);
	if (is_asked(sampler))
		tasks_process(&sampler->tasks,
			      tasks_get(&sampler->tasks, pid, living, start)->image);
	return true;
}

uint64_t sampler_finish(struct sampler *sampler)
{
	sampler->watch.next_at = 0;
	sampler_find_blocked(sampler, monotonic_ns());
	sampler_flush(sampler);
	tasks_end(&sampler->tasks);
	burst_deinit(&sampler->burst);
	blocked_watch_deinit(&sampler->watch);
	sampler->burst = (struct burst){ .is_off = sampler->rings.counters->bursts_late };
	sampler->is_suspended = sampler->has_cost = false;

	const uint64_t lost = sample_rings_close(&sampler->rings);

	/* Readers allow for those that nobody asked for, and that are missing. */
	return is_asked(sampler) ? lost : 0;
}

struct process *sampler_claim_process(struct sampler *sampler, pid_t pid)
{
	return sampler_is_on(sampler) && is_asked(sampler) ?
		       tasks_claim_process(&sampler->tasks, pid) :
		       NULL;
}

uint32_t sampler_claim_thread(struct sampler *sampler, const struct ftr_chunk *first)
{
	return sampler_is_on(sampler) && !first->foreign_pids ?
		       tasks_claim_thread(&sampler->tasks, first->pid, first->tid) :
		       0;
}

void sampler_note_trampoline_area(struct sampler *sampler, pid_t pid, uint64_t start, uint64_t size)
{
	tasks_note_trampoline_area(&sampler->tasks, pid,
				   (struct range){ start, .end = start + size });
}
