#include "record/ptrace/tracees.h"

#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/proc.h"
#include "base/text.h"
#include "base/units.h"
#include "record/stream/drain.h"
#include "record/stream/stream.h"

struct tracee *tracees_find(const struct tracees *tracees, pid_t tid)
{
	uint32_t number = map_get(&tracees->numbers, (uint32_t)tid);

	return number && tracees->all.items[number - 1]->tid ? tracees->all.items[number - 1] :
							       NULL;
}

static uint64_t ticks_at(struct recording *recording, uint64_t time)
{
	struct timebase *timebase = &recording->timebase;
	uint64_t ticks = timebase_now(timebase), then = timebase_ns(timebase, ticks);
	double back =
		((double)then - (double)(time - timebase->origin)) / timebase_ns_per_tick(timebase);

	return back > 0 ? ticks - (uint64_t)back : ticks;
}

static void insert(struct recording *recording, struct tracee *tracee, struct event event,
		   const byte_buffer *items)
{
	event.time = ticks_at(recording, event.time);
	if (tracee->stream)
		stream_insert(tracee->stream, event, items);
}

/* Writes the last stop, which ended at the time, and the entry that waited for that. */
static void settle(struct recording *recording, struct tracee *tracee, uint64_t time)
{
	if (!tracee->stopped_at)
		return;
	time = MAX(time, tracee->stopped_at);
	/* A pause before a thread's first call would only move its start. */
	if (!tracee->is_booked && tracee->stream && tracee->stream->shadow.time)
		insert(recording, tracee,
		       event_pause(PAUSE_IN_TRACER, time, time - tracee->stopped_at), NULL);
	tracee->stopped_at = 0;
	if (!tracee->is_entering)
		return;
	insert(recording, tracee, (struct event){ .time = time, .site = tracee->call.kind->site },
	       &tracee->items);
	tracee->entered_at = time;
	tracee->is_entering = false;
	tracee->is_in_leaf = true;
}

static void abandon_call(struct recording *recording, struct tracee *tracee)
{
	settle(recording, tracee, tracee->resumed_at);
	if (tracee->is_in_leaf)
		insert(recording, tracee,
		       (struct event){ .time = monotonic_ns(),
				       .flags = EVENT_INFERRED | EVENT_UNFINISHED },
		       NULL);
	tracee->is_in_leaf = false;
}

void tracee_runs(void *context, pid_t tid, uint64_t time)
{
	struct recording *recording = context;
	struct tracee *tracee = tracees_find(&recording->tracees, tid);

	if (tracee && tracee->resumed_at >= tracee->stopped_at)
		settle(recording, tracee, time);
}

void tracee_stopped(struct recording *recording, struct tracee *tracee, uint64_t noticed_at)
{
	drain_news(recording);
	settle(recording, tracee, tracee->resumed_at);

	struct stream *stream = tracee->stream;
	uint64_t switched = stream ? waiters_take_stop(&recording->waiters, stream->number) : 0;

	tracee->stopped_at = switched > tracee->resumed_at   ? switched :
			     noticed_at > tracee->resumed_at ? noticed_at :
							       monotonic_ns();
	/* The runtime may be halfway through an event. */
	tracee->is_booked = stream && stream_has_hooks(stream) && tracee->call.kind &&
			    tracee->owner == OWNER_RUNTIME;
	if (!stream || tracee->is_booked)
		return;
	do
		stream_drain_all(stream);
	while (stream->ready && !stream->stalled_since);
}

void tracee_resuming(struct recording *recording, struct tracee *tracee)
{
	tracee->resumed_at = monotonic_ns();
	if (!waiters_are_watched(&recording->waiters))
		settle(recording, tracee, tracee->resumed_at);
}

void tracee_enter(struct recording *recording, struct tracee *tracee)
{
	if (tracee->owner != OWNER_PROGRAM)
		return;
	syscall_kind_describe(tracee->call.kind, recording);
	tracee->items.count = 0;
	syscall_put_arguments(&tracee->call, tracee->tid, &tracee->items);
	tracee->is_entering = true;
}

static int by_size(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/*
 * The way out of one stop and into the next is in no pause. A call has one such stretch within it,
 * and one around it.
 */
static void update_cost(struct recording *recording)
{
	const struct tracees *tracees = &recording->tracees;
	size_t count = MIN(tracees->sample_count, STOP_SAMPLES);
	uint32_t sorted[STOP_SAMPLES];

	if (!count)
		return;
	memcpy(sorted, tracees->samples, sizeof(sorted));
	qsort(sorted, count, sizeof(*sorted), by_size);

	uint64_t inside = 1000ULL * sorted[(count - 1) / 2];

	recording->costs.current[HOOK_SYSCALL] = (struct trace_cost){
		.style = HOOK_SYSCALL,
		.inside = inside,
		.whole = 2 * inside,
		.deviation = 1000ULL * (sorted[count * 3 / 4] - sorted[count / 4]),
		.samples = count,
	};
}

static void take_sample(struct recording *recording, uint64_t ns)
{
	struct tracees *tracees = &recording->tracees;

	tracees->samples[tracees->sample_count++ % STOP_SAMPLES] = (uint32_t)MIN(ns, UINT32_MAX);
	if (powerof2(tracees->sample_count))
		update_cost(recording);
}

void tracee_leave(struct recording *recording, struct tracee *tracee, int64_t result, bool failed)
{
	if (tracee->owner == OWNER_LOADER && !failed)
		own_code_learn(&tracee->image->own, &tracee->call, result);
	if (tracee->is_in_leaf) {
		tracee->items.count = 0;
		syscall_put_result(&tracee->call, result, failed, &tracee->items);
		insert(recording, tracee, (struct event){ .time = tracee->stopped_at },
		       &tracee->items);
		if (tracee->call.kind->role == SYSCALL_TRIVIAL &&
		    tracee->stopped_at > tracee->entered_at)
			take_sample(recording, tracee->stopped_at - tracee->entered_at);
	}
	tracee->is_in_leaf = false;
	tracee->call.kind = NULL;
}

static uint32_t executable_of(struct recording *recording, pid_t pid)
{
	struct symbolizer *symbolizer = &recording->symbolizer;
	AUTO_FREE char *link = text_format("/proc/%d/exe", pid);
	AUTO_FREE char *path = realpath(link, NULL);
	struct binary *binary = path ? symbolizer_open_binary(link, path, "") : NULL;

	if (!binary)
		return 0;

	uint32_t index = symbolizer_add_sampled_module(symbolizer, path, "", binary);

	return symbolizer_module_number(symbolizer, symbolizer_sampled_module(symbolizer, index));
}

/* The original is the image that it is a copy of, or NULL. */
static struct tracee_image *make_image(struct recording *recording, pid_t pid, pid_t parent,
				       const struct tracee_image *original, uint64_t start)
{
	struct tracee_image *image = NEW(struct tracee_image);
	struct trace_process record = { .pid = (uint32_t)pid,
					.parent_pid = (uint32_t)parent,
					.start = start - recording->timebase.origin };

	image->pid = pid;
	if (original)
		image->own = original->own;
	else
		own_code_init(&image->own, pid);
	image->process = sampler_claim_process(&recording->sampler, pid);
	if (image->process)
		return image;
	record.module = original ? original->process->record.module : executable_of(recording, pid);
	record.command = proc_command(pid);
	image->process = processes_add_sampled(recording, record);
	words_destroy(record.command);
	return image;
}

static struct tracee *add(struct recording *recording, pid_t tid, struct tracee_image *image,
			  uint64_t start)
{
	struct tracees *tracees = &recording->tracees;
	struct ftr_chunk first = { .pid = image->pid,
				   .tid = tid,
				   .taken_at = ticks_at(recording, start) };
	AUTO_FREE char *name = proc_name(tid);

	if (!map_get(&tracees->numbers, (uint32_t)tid)) {
		vector_push(&tracees->all, NEW(struct tracee));
		map_put(&tracees->numbers, (uint32_t)tid, (uint32_t)tracees->all.count);
	}

	struct tracee *tracee = tracees->all.items[map_get(&tracees->numbers, (uint32_t)tid) - 1];

	snprintf(first.name, sizeof(first.name), "%s", name);
	*tracee = (struct tracee){ .tid = tid,
				   .image = image,
				   .stream = drain_begin_stream(recording, image->process, &first),
				   .resumed_at = start };
	image->tracees++;
	tracees->living++;
	tracees->bare_threads++;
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

struct tracee *tracees_add_child(struct recording *recording, pid_t tid,
				 const struct tracee *creator)
{
	const struct proc_lineage lineage = proc_lineage(tid);
	const bool is_thread = lineage.process != tid;
	const uint64_t now = monotonic_ns();

	if (lineage.tracer != getpid())
		return NULL;
	drain_news(recording);
	if (!creator)
		creator = any_thread_of(&recording->tracees,
					is_thread ? lineage.process : lineage.parent);
	if (is_thread)
		return creator ? add(recording, tid, creator->image, now) : NULL;
	return add(recording, tid,
		   make_image(recording, tid, lineage.parent, creator ? creator->image : NULL, now),
		   now);
}

struct tracee *tracees_add_image(struct recording *recording, pid_t pid, uint64_t start)
{
	struct tracee *leader = tracees_find(&recording->tracees, pid);

	if (leader)
		tracees_remove(recording, leader);
	drain_news(recording);
	return add(recording, pid,
		   make_image(recording, pid, proc_lineage(pid).parent, NULL, start), start);
}

void tracees_remove(struct recording *recording, struct tracee *tracee)
{
	abandon_call(recording, tracee);
	if (tracee->stream)
		tracee->stream->alive_at = timebase_now(&recording->timebase);
	if (!--tracee->image->tracees)
		free(tracee->image);
	vector_deinit(&tracee->items);
	restart_deinit(&tracee->restart);
	recording->tracees.living--;
	recording->tracees.held -= tracee->awaits != 0;
	*tracee = (struct tracee){ 0 };
}

void tracees_finish(struct recording *recording)
{
	struct tracees *tracees = &recording->tracees;

	vector_each(tracee, &tracees->all)
		if ((*tracee)->tid)
			tracees_remove(recording, *tracee);
	vector_each(tracee, &tracees->all)
		free(*tracee);
	vector_deinit(&tracees->all);
	map_deinit(&tracees->numbers);
	tracees->numbers = (struct map){ 0 };
	update_cost(recording);
	tracees->sample_count = 0;
}

struct process *tracees_claim_process(struct tracees *tracees, pid_t pid)
{
	const struct tracee *tracee = tracees->living ? any_thread_of(tracees, pid) : NULL;

	if (!tracee || tracee->image->is_claimed)
		return NULL;
	tracee->image->is_claimed = true;
	return tracee->image->process;
}

struct stream *tracees_claim_stream(struct tracees *tracees, pid_t tid)
{
	const struct tracee *tracee = tracees_find(tracees, tid);

	if (!tracee || !tracee->stream || stream_has_hooks(tracee->stream))
		return NULL;
	tracees->bare_threads--;
	return tracee->stream;
}

void tracees_forget_stream(struct recording *recording, const struct stream *stream)
{
	struct tracee *tracee = tracees_find(&recording->tracees, (pid_t)stream->record.tid);

	if (tracee && tracee->stream == stream) {
		abandon_call(recording, tracee);
		tracee->stream = NULL;
	}
}
