#include "record/ptrace/tracees.h"

#include <sys/param.h>
#include <unistd.h>

#include "base/order.h"
#include "base/proc.h"
#include "base/text.h"
#include "base/units.h"
#include "record/symbolize/mapped_file.h"

/* A thread that does not stop within this many looks has probably blocked. */
#define LOOKS_AT_SUSPECT 4

struct tracee *tracees_find(const struct tracees *tracees, pid_t tid)
{
	struct tracee **place = keyed_find(&tracees->all, (uint32_t)tid);

	return place && (*place)->tid ? *place : NULL;
}

static void insert(struct tracee *tracee, struct event event, const byte_buffer *items)
{
	event.time = timebase_ticks_at(tracee->stream->pipeline.shared->timebase, event.time);
	pipeline_insert(&tracee->stream->pipeline, event, items);
}

/* Writes the last stop, which ended at the time, and the entry that waited for that. */
static void settle(struct tracee *tracee, uint64_t time)
{
	if (!tracee->stopped_at)
		return;
	time = MAX(time, tracee->stopped_at);
	/* A pause before a thread's first call would only move its start. */
	if (!tracee->is_runtimes && tracee->stream->pipeline.shadow.out.time)
		insert(tracee, event_pause(PAUSE_IN_TRACER, time, time - tracee->stopped_at), NULL);
	tracee->stopped_at = 0;
	if (!tracee->is_entering)
		return;
	insert(tracee, (struct event){ .time = time, .site = tracee->call.kind->site },
	       &tracee->items);
	tracee->entered_at = time;
	tracee->is_entering = false;
	tracee->is_in_leaf = true;
}

static void abandon_call(struct tracee *tracee)
{
	const uint32_t unfinished = EVENT_INFERRED | EVENT_UNFINISHED;

	settle(tracee, tracee->resumed_at);
	if (tracee->is_in_leaf)
		insert(tracee, (struct event){ monotonic_ns(), .flags = unfinished }, NULL);
	tracee->is_in_leaf = false;
}

static void suspect(struct tracees *tracees, struct tracee *tracee)
{
	if (!tracees_are_crowd(tracees))
		return;
	if (!tracee->looks_left)
		vector_push(&tracees->suspects, tracee);
	tracee->looks_left = LOOKS_AT_SUSPECT;
}

void tracee_runs(void *context, pid_t tid, uint64_t time)
{
	struct tracee *tracee = tracees_find(context, tid);

	if (!tracee)
		return;
	suspect(context, tracee);
	if (tracee->resumed_at >= tracee->stopped_at)
		settle(tracee, time);
}

void tracee_stopped(struct tracees *tracees, struct tracee *tracee, uint64_t noticed_at)
{
	drain_notices(tracees->drain);
	settle(tracee, tracee->resumed_at);

	struct stream *stream = tracee->stream;
	uint64_t switched =
		waiters_take_stop(tracees->streams->waiters, stream->pipeline.thread.number);

	tracee->stopped_at = switched > tracee->resumed_at   ? switched :
			     noticed_at > tracee->resumed_at ? noticed_at :
							       monotonic_ns();
	/* The runtime may be halfway through an event. */
	tracee->is_runtimes = chunks_have_begun(&stream->chunks) && tracee->call.kind &&
			      tracee->owner == OWNER_RUNTIME;
	if (tracee->is_runtimes)
		return;
	do
		chunks_drain_all(&stream->chunks);
	while (stream->chunks.ready && !stream->chunks.stalled_since);
}

void tracee_resuming(struct tracees *tracees, struct tracee *tracee)
{
	tracee->resumed_at = monotonic_ns();
	suspect(tracees, tracee);
	if (!waiters_are_open(tracees->streams->waiters))
		settle(tracee, tracee->resumed_at);
}

void tracee_enter(struct tracees *tracees, struct tracee *tracee)
{
	struct syscall_kind *kind = tracee->call.kind;

	if (tracee->owner != OWNER_PROGRAM)
		return;
	if (!kind->site)
		kind->site = actions_system_call_site(tracees->streams->shared.actions, kind->name,
						      &kind->shows_arguments);
	tracee->items.count = 0;
	syscall_put_arguments(&tracee->call, tracee->tid, &tracee->items);
	tracee->is_entering = true;
}

/*
 * The time from leaving one stop to entering the next is in no pause. A system call has one such
 * interval inside it and one outside it, and the trivial calls measure that interval.
 */
static void update_cost(struct tracees *tracees)
{
	const size_t count = tracees->sample_count;
	uint32_t sorted[STOP_SAMPLES];

	if (!count)
		return;
	memcpy(sorted, tracees->samples, sizeof(sorted));
	qsort(sorted, count, sizeof(*sorted), compare_uint32);

	uint64_t inside = 1000ULL * sorted[(count - 1) / 2];

	tracees->streams->shared.costs->current[HOOK_SYSCALL] = (struct trace_cost){
		.style = HOOK_SYSCALL,
		.inside = inside,
		.whole = 2 * inside,
		.deviation = 1000ULL * (sorted[count * 3 / 4] - sorted[count / 4]),
		.samples = count,
	};
}

/* A stop costs three times as much if it wakes another CPU, so no part of a run may stand for all.
 */
static void take_sample(struct tracees *tracees, uint64_t ns)
{
	if (tracees->trivial_calls++ & ((1ULL << tracees->thinning) - 1))
		return;
	if (tracees->sample_count == STOP_SAMPLES) {
		tracees->sample_count /= 2;
		tracees->thinning++;
		for (size_t i = 0; i < tracees->sample_count; i++)
			tracees->samples[i] = tracees->samples[2 * i];
	}
	tracees->samples[tracees->sample_count++] = (uint32_t)MIN(ns, UINT32_MAX);
	if (powerof2(tracees->sample_count))
		update_cost(tracees);
}

void tracee_leave(struct tracees *tracees, struct tracee *tracee, int64_t result, bool failed)
{
	if (tracee->owner == OWNER_LOADER && !failed)
		own_code_learn(&tracee->image->own, &tracee->call, result);
	if (tracee->is_in_leaf) {
		tracee->items.count = 0;
		syscall_put_result(&tracee->call, result, failed, &tracee->items);
		insert(tracee, (struct event){ .time = tracee->stopped_at }, &tracee->items);
		if (tracee->call.kind->role == SYSCALL_TRIVIAL &&
		    tracee->stopped_at > tracee->entered_at)
			take_sample(tracees, tracee->stopped_at - tracee->entered_at);
	}
	tracee->is_in_leaf = false;
	tracee->call.kind = NULL;
}

static uint32_t executable_of(struct tracees *tracees, pid_t pid)
{
	struct symbolizer *symbolizer = tracees->streams->shared.actions->symbolizer;
	AUTO_FREE char *link = text_format("/proc/%d/exe", pid);
	AUTO_FREE char *path = realpath(link, NULL);
	struct binary *binary = path ? mapped_file_open_at(link, path, "") : NULL;

	if (!binary)
		return 0;

	uint32_t index = symbolizer_add_sampled_module(symbolizer, path, "", binary);

	return symbolizer_module_number(symbolizer, symbolizer_sampled_module(symbolizer, index));
}

struct process *tracees_add_process(struct tracees *tracees, pid_t pid, pid_t parent,
				    uint64_t module, uint64_t start)
{
	const struct trace_process record = { .pid = (uint32_t)pid,
					      .parent_pid = (uint32_t)parent,
					      .module = module ?: executable_of(tracees, pid),
					      .command = proc_command(proc_living_thread(pid)),
					      .start = start };
	struct process *process = processes_add_from_kernel(tracees->processes, record);

	words_destroy(record.command);
	return process;
}

/* The original is the image that it is a copy of, or NULL. */
static struct tracee_image *make_image(struct tracees *tracees, pid_t pid, pid_t parent,
				       const struct tracee_image *original, uint64_t start)
{
	struct tracee_image *image = NEW(struct tracee_image);

	image->pid = pid;
	if (original)
		image->own = original->own;
	else
		own_code_init(&image->own, pid);
	image->process =
		sampler_claim_process(tracees->streams->sampler, pid) ?:
			tracees_add_process(tracees, pid, parent,
					    original ? original->process->record.module : 0,
					    start - tracees->processes->timebase->origin);
	return image;
}

static struct tracee *add(struct tracees *tracees, pid_t tid, struct tracee_image *image,
			  uint64_t start)
{
	struct stream *stream =
		streams_expect(tracees->streams, image->process, tid,
			       timebase_ticks_at(tracees->processes->timebase, start));
	struct tracee **place = keyed_get(&tracees->all, (uint32_t)tid);
	struct tracee *tracee = *place = *place ?: NEW(struct tracee);

	*tracee = (struct tracee){ tid, image, stream, .resumed_at = start };
	stream->is_held = true;
	tracees->living++;
	suspect(tracees, tracee);
	image->process->awaits_runtime |= !image->tracees++;
	return tracee;
}

static const struct tracee *any_thread_of(const struct tracees *tracees, pid_t pid)
{
	const struct tracee *leader = tracees_find(tracees, pid);

	for (size_t i = 0; !leader && i < tracees->all.count; i++)
		if (tracees->all.items[i]->tid && tracees->all.items[i]->image->pid == pid)
			return tracees->all.items[i];
	return leader;
}

struct tracee *tracees_add_child(struct tracees *tracees, pid_t tid, const struct tracee *creator)
{
	const struct proc_lineage lineage = proc_lineage(tid);
	const bool is_thread = lineage.process != tid;
	const uint64_t now = monotonic_ns();

	if (lineage.tracer != getpid())
		return NULL;
	drain_notices(tracees->drain);
	if (!creator)
		creator = any_thread_of(tracees, is_thread ? lineage.process : lineage.parent);
	if (is_thread)
		return creator ? add(tracees, tid, creator->image, now) : NULL;
	const struct tracee_image *original = creator ? creator->image : NULL;

	return add(tracees, tid, make_image(tracees, tid, lineage.parent, original, now), now);
}

void tracees_add_running(struct tracees *tracees, struct process *process,
			 const struct own_code *own, const pid_list *threads)
{
	if (!threads->count)
		return;

	struct tracee_image *image = NEW(struct tracee_image);

	*image = (struct tracee_image){ (pid_t)process->record.pid, .process = process, *own };
	for (size_t i = 0; i < threads->count; i++)
		add(tracees, threads->items[i], image, monotonic_ns());
}

struct tracee *tracees_add_image(struct tracees *tracees, pid_t pid, uint64_t start)
{
	struct tracee *leader = tracees_find(tracees, pid);

	if (leader)
		tracees_remove(tracees, leader);
	drain_notices(tracees->drain);
	return add(tracees, pid, make_image(tracees, pid, proc_lineage(pid).parent, NULL, start),
		   start);
}

void tracees_remove(struct tracees *tracees, struct tracee *tracee)
{
	abandon_call(tracee);
	streams_release(tracees->streams, tracee->stream);
	if (!--tracee->image->tracees) {
		tracee->image->process->awaits_runtime = false;
		free(tracee->image);
	}
	vector_deinit(&tracee->items);
	restart_deinit(&tracee->restart);
	tracees->living--;
	tracees->held -= tracee->awaits != 0;
	*tracee = (struct tracee){ 0 };
}

void tracees_finish(struct tracees *tracees)
{
	vector_each(tracee, &tracees->all)
		if ((*tracee)->tid)
			tracees_remove(tracees, *tracee);
	vector_each(tracee, &tracees->all)
		free(*tracee);
	keyed_deinit(&tracees->all);
	vector_deinit(&tracees->suspects);
	tracees->is_letting_go = tracees->owes_search = false;
	update_cost(tracees);
	tracees->sample_count = tracees->thinning = 0;
	tracees->trivial_calls = 0;
}
