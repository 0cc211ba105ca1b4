#include "record/perf/sampler.h"

#include <errno.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "record/perf/burst.h"
#include "record/perf/interrupt_cost.h"
#include "record/perf/resolver.h"
#include "trace/samples.h"

/* This many records between two looks would soon fill a ring if the recorder dozed. */
#define MANY_RECORDS 512

/* One program in one pid. */
struct image {
	pid_t pid, parent;
	uint32_t generation; /* how many came before it in this place */
	uint32_t tasks; /* that live */
	uint64_t start;
	char name[FTR_THREAD_NAME_SIZE];
	char **command; /* NULL until it is known */
	struct code_space space;
	struct process *process; /* NULL until it is needed */
	bool is_claimed;
};

/* One thread in one image. */
struct task {
	pid_t tid;
	struct image *image;
	uint32_t generation; /* the image's */
	uint32_t root; /* whose samples count: a thread born during an attach may have two */
	uint32_t thread; /* its number in the trace; 0 until it is needed */
	uint64_t start;
	char name[FTR_THREAD_NAME_SIZE];
	bool lives, is_claimed;
	bool is_early; /* the runtime has told of it, and the kernel has yet to */
	struct sideband_encoder encoder;
};

struct sampler {
	struct processes *processes;
	struct toggles *toggles;
	struct sample_rings rings;
	struct resolver resolver;
	struct sampler_totals totals;
	bool only_sums;
	uint32_t clock; /* the number of the default counter, once it has a sample */
	/* The rest are of this run. An id keeps its place for the next that has it. */
	KEYED_VECTOR(struct task *) tasks; /* by tid */
	KEYED_VECTOR(struct image *) images; /* by pid */
	pid_t program;
	char *const *command; /* the program's, until its exec */
	struct burst burst;
	bool is_suspended, has_cost;
	sample_sums sums;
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

struct sampler *sampler_create(const struct counters *counters, struct processes *processes,
			       struct symbolizer *symbolizer, struct toggles *toggles,
			       bool only_sums)
{
	struct sampler *sampler = NEW(struct sampler);

	*sampler = (struct sampler){ processes, toggles, .rings.counters = counters,
				     .resolver = { symbolizer, .counters = counters },
				     .only_sums = only_sums };
	for (size_t i = 0; i < counters->count && counters->items[i].role == ROLE_ASKED; i++)
		write_counter(sampler, &counters->items[i]);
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
	return sampler->totals;
}

void sampler_name_kernel(struct sampler *sampler)
{
	resolver_name_kernel(&sampler->resolver);
}

static uint64_t trace_time(const struct sampler *sampler, uint64_t time)
{
	return time - MIN(time, sampler->processes->timebase->origin);
}

static void set_name(char name[FTR_THREAD_NAME_SIZE], const char *text)
{
	snprintf(name, FTR_THREAD_NAME_SIZE, "%s", text);
}

static struct image *find_image(const struct sampler *sampler, pid_t pid)
{
	struct image **place = keyed_find(&sampler->images, (uint32_t)pid);

	return place ? *place : NULL;
}

static struct task *find_task(const struct sampler *sampler, pid_t tid)
{
	struct task **place = keyed_find(&sampler->tasks, (uint32_t)tid);

	return place ? *place : NULL;
}

static void end_image(struct sampler *sampler, struct image *image, enum ending ending,
		      uint64_t time)
{
	struct process *process = image->process;

	if (process && !image->is_claimed && !process->record.ending && ending) {
		process->record.ending = ending;
		process->record.end = trace_time(sampler, time);
	}
	code_space_deinit(&image->space);
	words_destroy(image->command);
	image->command = NULL;
}

static struct image *begin_image(struct sampler *sampler, pid_t pid, pid_t parent, uint64_t time)
{
	struct image *image = find_image(sampler, pid);

	if (!image)
		*keyed_get(&sampler->images, (uint32_t)pid) = image = NEW(struct image);
	end_image(sampler, image, ENDING_EXIT, time);
	*image = (struct image){ pid, parent, image->generation + 1, .start = time };
	return image;
}

static void flush_task(struct sampler *sampler, struct task *task)
{
	sideband_encoder_flush(&task->encoder, sampler->processes->writer, BLOCK_SAMPLES,
			       task->thread);
}

static bool is_current(const struct task *task)
{
	return task->generation == task->image->generation;
}

/* True if the task was the last of its image. */
static bool end_task(struct sampler *sampler, struct task *task)
{
	bool lived = task->lives;

	flush_task(sampler, task);
	sideband_encoder_deinit(&task->encoder);
	task->lives = false;
	return lived && is_current(task) && !--task->image->tasks;
}

static struct task *begin_task(struct sampler *sampler, struct image *image, pid_t tid,
			       const char *name, uint64_t time)
{
	struct task *task = find_task(sampler, tid);
	struct task fresh = { tid, image, image->generation, .start = time, .lives = true };

	set_name(fresh.name, name);
	if (!task)
		*keyed_get(&sampler->tasks, (uint32_t)tid) = task = NEW(struct task);
	end_task(sampler, task);
	*task = fresh;
	image->tasks++;
	return task;
}

/* Asks /proc about a process that was running already, or whose birth was lost. */
static struct image *image_of(struct sampler *sampler, pid_t pid, pid_t tid, uint64_t time)
{
	struct image *image = find_image(sampler, pid);

	if (!image) {
		AUTO_FREE char *name = proc_name(pid);

		image = begin_image(sampler, pid, proc_status(pid).parent, time);
		set_name(image->name, name);
		resolver_map_from_proc(&sampler->resolver, &image->space, tid, 0);
	}
	return image;
}

static struct task *task_of(struct sampler *sampler, pid_t pid, pid_t tid, uint64_t time)
{
	struct task *task = find_task(sampler, tid);

	if (task && task->image->pid == pid && is_current(task))
		return task;

	AUTO_FREE char *name = proc_name(tid);

	return begin_task(sampler, image_of(sampler, pid, tid, time), tid, name, time);
}

/* By now the pid may run another program, or none. */
static void learn_command(struct image *image)
{
	if (image->command)
		return;
	image->command = proc_command(image->pid);

	AUTO_FREE char *name = proc_name(image->pid);

	if (image->command[0] && !strcmp(name, image->name))
		return;
	words_destroy(image->command);
	image->command = words_split(image->name, strlen(image->name) + 1);
}

static struct process *process_of(struct sampler *sampler, struct image *image)
{
	if (image->process)
		return image->process;
	learn_command(image);
	const struct trace_process record = {
		.pid = (uint32_t)image->pid,
		.parent_pid = (uint32_t)image->parent,
		.module = resolver_executable(&sampler->resolver, &image->space),
		.command = image->command,
		.start = trace_time(sampler, image->start),
	};

	return image->process = processes_add_from_kernel(sampler->processes, record);
}

static void write_thread(struct sampler *sampler, struct task *task)
{
	struct trace_thread record = { .process = process_of(sampler, task->image)->number,
				       .tid = (uint32_t)task->tid,
				       .name = task->name,
				       .start = trace_time(sampler, task->start) };

	sampler->totals.threads += !task->thread;
	trace_writer_put(sampler->processes->writer, BLOCK_THREADS, &task->thread, &record);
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

static struct sample default_sample(struct sampler *sampler, struct task *task,
				    const struct perf_record *record)
{
	struct resolver *resolver = &sampler->resolver;
	const uint32_t address =
		is_hooks_clock(sampler, task, record) ?
			resolver_coarse_address(resolver, 0, ADDRESS_IN_TRACER) :
			resolver_find_function(resolver, &task->image->space, record);
	const struct sample sample = { trace_time(sampler, record->time), address, sampler->clock,
				       default_weight(sampler, record->time) };
	const bool is_tracers =
		address && resolver->symbolizer->addresses.items[address].flags & ADDRESS_IN_TRACER;

	if (burst_take(&sampler->burst, record->time, is_tracers,
		       sampler->rings.counters->times_counted_calls)) {
		sample_rings_enable(&sampler->rings, ROLE_BURST,
				    !sampler->burst.is_off && !sampler->is_suspended);
		sampler->burst.changed_at = monotonic_ns();
	}
	return sample;
}

static struct sample asked_sample(struct sampler *sampler, struct task *task,
				  const struct perf_record *record)
{
	if (!task->thread)
		write_thread(sampler, task);
	sampler->totals.samples++;
	sampler->totals.faults += sampler->rings.counters->items[record->sample.counter].is_faults;
	return (struct sample){ trace_time(sampler, record->time),
				is_hooks_clock(sampler, task, record) ?
					resolver_hooks_clock(&sampler->resolver) :
					resolver_find(&sampler->resolver, &task->image->space,
						      record),
				record->sample.counter + 1, record->sample.weight };
}

/* Each run measures it anew, so that its error shows as noise between runs, and not as a change. */
static void write_cost(struct sampler *sampler)
{
	sampler->has_cost = true;
	trace_writer_add(sampler->processes->writer, BLOCK_COSTS,
			 &(struct trace_cost){ .run = sampler->processes->run,
					       .style = HOOK_INTERRUPT,
					       .whole = measure_interrupt_cost() * PS_PER_NS });
}

static void take_sample(struct sampler *sampler, const struct perf_record *record)
{
	const struct counter *counter = &sampler->rings.counters->items[record->sample.counter];
	const bool was_asked = counter->role == ROLE_ASKED;
	struct task *task = task_of(sampler, record->pid, record->tid, record->time);

	if (record->sample.root < task->root || (!was_asked && !task->is_claimed) ||
	    ftr_is_off_after(toggles_until_ns(sampler->toggles, trace_time(sampler, record->time))))
		return;
	task->root = record->sample.root;
	if (!was_asked && !sampler->clock)
		sampler->clock = write_counter(sampler, counter);
	if (counter->kind->is_time && !sampler->has_cost)
		write_cost(sampler);

	const struct sample sample =
		(was_asked ? asked_sample : default_sample)(sampler, task, record);

	if (sampler->only_sums)
		sample_sums_add(&sampler->sums, 0, &sample);
	else
		sample_put(&task->encoder, sample);
	if (sideband_encoder_is_full(&task->encoder))
		flush_task(sampler, task);
}

static void take_name(struct sampler *sampler, const struct perf_record *record)
{
	struct task *task = task_of(sampler, record->pid, record->tid, record->time);

	set_name(task->name, record->name);
	if (record->pid == record->tid)
		set_name(task->image->name, record->name);
	if (task->thread && !task->is_claimed)
		write_thread(sampler, task);
}

static void take_exec(struct sampler *sampler, const struct perf_record *record)
{
	struct image *image = find_image(sampler, record->pid);

	if (image)
		end_image(sampler, image, ENDING_EXEC, record->time);
	image = begin_image(sampler, record->pid, image ? image->parent : getpid(), record->time);
	set_name(image->name, record->name);
	begin_task(sampler, image, record->tid, record->name, record->time);
	if (record->pid == sampler->program && sampler->command) {
		image->command = words_copy(sampler->command);
		sampler->command = NULL;
	}
}

static void take_birth(struct sampler *sampler, const struct perf_record *record)
{
	struct task *task = find_task(sampler, record->tid);

	if (task && task->is_early && task->lives) {
		task->is_early = false;
		return;
	}

	const struct task *parent =
		task_of(sampler, record->parent.pid, record->parent.tid, record->time);
	struct image *image = parent->image;

	if (record->pid != image->pid) {
		image = begin_image(sampler, record->pid, image->pid, record->time);
		set_name(image->name, parent->name);
		code_space_inherit(&image->space, &parent->image->space);
		if (parent->image->command)
			image->command = words_copy(parent->image->command);
	}
	begin_task(sampler, image, record->tid, parent->name, record->time);
}

static void take_record(struct sampler *sampler, const struct perf_record *record)
{
	struct task *task;

	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		take_sample(sampler, record);
		break;
	case PERF_RECORD_MMAP2:
		resolver_map(&sampler->resolver,
			     &image_of(sampler, record->pid, record->tid, record->time)->space,
			     record->tid, &record->code);
		break;
	case PERF_RECORD_COMM:
		(record->is_exec ? take_exec : take_name)(sampler, record);
		break;
	case PERF_RECORD_FORK:
		take_birth(sampler, record);
		break;
	case PERF_RECORD_EXIT:
		task = find_task(sampler, record->tid);
		if (task && end_task(sampler, task))
			end_image(sampler, task->image, ENDING_EXIT, record->time);
		break;
	default:
		sampler->totals.throttles += record->type == PERF_RECORD_THROTTLE;
	}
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
	sample_rings_take(&sampler->rings, until);
	for (size_t i = 0; i < sampler->rings.taken.count; i++)
		if (sample_rings_decode(&sampler->rings, i, &record))
			take_record(sampler, &record);
	return sampler->rings.taken.count >= MANY_RECORDS;
}

void sampler_flush(struct sampler *sampler)
{
	vector_each(task, &sampler->tasks)
		flush_task(sampler, *task);
	sample_sums_write(&sampler->sums, sampler->processes->writer, sampler->processes->run);
}

bool sampler_await(struct sampler *sampler, pid_t pid, char *const *command)
{
	sampler->program = pid;
	sampler->command = command;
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
			    (look > 1 && find_task(sampler, *tid)))
				continue;
			map_put(&followed, (uint32_t)*tid, 1);

			enum following outcome = sample_rings_follow(&sampler->rings, *tid, true);

			if (outcome == FOLLOWING_REFUSED)
				return false;
			if (outcome == FOLLOWING)
				task_of(sampler, pid, living = *tid, start);
			found += outcome == FOLLOWING;
		}
	}
	if (!living)
		return fail("cannot sample process %d: it has ended", pid);
	process_of(sampler, find_image(sampler, pid));
	return true;
}

uint64_t sampler_finish(struct sampler *sampler)
{
	sampler_flush(sampler);
	keyed_deinit(&sampler->sums);
	vector_each(task, &sampler->tasks) {
		end_task(sampler, *task);
		free(*task);
	}
	vector_each(image, &sampler->images) {
		end_image(sampler, *image, ENDING_UNKNOWN, 0);
		free(*image);
	}
	keyed_deinit(&sampler->tasks);
	keyed_deinit(&sampler->images);
	sampler->burst = (struct burst){ 0 };
	sampler->is_suspended = sampler->has_cost = false;

	const uint64_t lost = sample_rings_close(&sampler->rings);

	/* Readers allow for those that nobody asked for, and that are missing. */
	return is_asked(sampler) ? lost : 0;
}

/* The two clocks may disagree by more than a new thread takes to reach its first hook. */
static struct task *claimable_task(struct sampler *sampler, pid_t pid, pid_t tid)
{
	bool is_known = find_task(sampler, tid);
	struct task *task = task_of(sampler, pid, tid, monotonic_ns());

	task->is_early |= !is_known;
	return task;
}

struct process *sampler_claim_process(struct sampler *sampler, pid_t pid)
{
	if (!sampler_is_on(sampler) || !is_asked(sampler))
		return NULL;

	struct image *image = find_image(sampler, pid) ?: claimable_task(sampler, pid, pid)->image;

	if (image->is_claimed)
		return NULL;
	image->is_claimed = true;
	return process_of(sampler, image);
}

uint32_t sampler_claim_thread(struct sampler *sampler, const struct ftr_chunk *first)
{
	if (!sampler_is_on(sampler) || first->foreign_pids)
		return 0;

	struct task *task = claimable_task(sampler, first->pid, first->tid);

	if (task->is_claimed)
		task = begin_task(sampler, task->image, task->tid, task->name, task->start);
	if (task->thread)
		sampler->totals.threads--;
	else
		task->thread = trace_writer_add(sampler->processes->writer, BLOCK_THREADS,
						&(struct trace_thread){ .name = task->name });
	task->is_claimed = true;
	return task->thread;
}

void sampler_note_trampoline_area(struct sampler *sampler, pid_t pid, uint64_t start, uint64_t size)
{
	struct image *image = find_image(sampler, pid);

	if (image)
		ranges_put(&image->space.trampoline_areas,
			   (struct range){ start, .end = start + size });
}
