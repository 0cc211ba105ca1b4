#include "analysis/overhead/phases.h"

#include <sys/param.h>

#include "analysis/read/timeline.h"

struct progress {
	const struct trace *trace;
	struct phases phases;
	struct gaps gaps;
	bool has_early_gap; /* a gap came before some run's first call */
	size_t run;
	uint64_t last; /* the time that is accounted for */
	bool begun; /* this run has had a call */
};

static void advance(struct progress *progress, uint64_t time, uint64_t *phase)
{
	time = MAX(time, progress->last);

	const uint64_t in_gaps = phase == &progress->phases.inside ?
					 0 :
					 gaps_take(&progress->gaps, progress->last, time);

	progress->has_early_gap |= in_gaps && !progress->begun;
	*phase += time - progress->last - in_gaps;
	progress->phases.wall += time - progress->last;
	progress->last = time;
}

/* Ends the runs before this one. The time between runs counts for nothing. */
static void move_to_run(struct progress *progress, size_t run)
{
	const struct trace *trace = progress->trace;

	while (progress->run < run) {
		if (progress->run < trace->ends.count)
			advance(progress, trace->ends.items[progress->run].time,
				progress->begun ? &progress->phases.after :
						  &progress->phases.before);
		progress->begun = false;
		if (++progress->run < trace->runs.count)
			progress->last =
				MAX(progress->last, trace->runs.items[progress->run].start);
	}
}

/*
 * A launcher with no hooks, or a program that has them only in a library, may run for long before
 * its first call.
 */
static bool is_programs_start(const struct selection *selection, uint32_t thread, uint32_t function)
{
	const struct trace *trace = selection->trace;
	const struct trace_process *process = trace_thread_process(trace, thread);

	return process > trace->processes.items && process[-1].run != process->run &&
	       selection->names.functions.items[function].has_hooks &&
	       selection->names.functions.items[function].first_copy->module == process->module;
}

/* Without a timeline, it is not known when the threads' calls overlapped. */
static struct phases phases_of_aggregate(const struct trace *trace)
{
	struct phases phases = { 0 };
	CLEANUP(gaps_deinit) struct gaps gaps;
	uint64_t last = 0;

	gaps_init(&gaps, trace);
	vector_each(thread, &trace->events) {
		for (size_t i = 1; i < thread->paths.count; i++) {
			phases.on_cpu += thread->paths.items[i].figures.self;
			phases.blocked += thread->paths.items[i].figures.waited[WAIT_BLOCKED];
			phases.preempted += thread->paths.items[i].figures.waited[WAIT_PREEMPTED];
		}
	}
	phases.on_cpu -= phases.blocked + phases.preempted;
	for (size_t run = 1; run < trace->runs.count; run++) {
		const uint64_t start = trace->runs.items[run].start,
			       time = trace_run_time(trace, run);

		phases.wall += time;
		gaps_take(&gaps, start, start + time);
	}
	/* The last run may have no end yet. Joined threads have no tid, and their time is a sum. */
	for (size_t i = 1; i < trace->threads.count && !trace->end->ending; i++)
		if (trace->threads.items[i].tid)
			last = MAX(last,
				   trace->events.items[i].path_span.last_time * trace->time_unit);
	phases.wall += last - MIN(last, trace->run->start);
	gaps_take(&gaps, trace->run->start, last);
	phases.gaps = gaps.taken;
	return phases;
}

struct phases phases_of(const struct selection *selection)
{
	const struct trace *trace = selection->trace;

	if (trace->is_aggregate)
		return phases_of_aggregate(trace);

	AUTO_FREE bool *in_call = NEW_ARRAY(bool, selection->threads.count);
	struct selection outermost = *selection;
	struct progress progress = { .trace = trace };
	struct phases *phases = &progress.phases;
	struct timeline timeline;
	uint64_t open = 0, starts = 0;

	outermost.depth = 1;
	gaps_init(&progress.gaps, trace);
	timeline_init(&timeline, &outermost, READ_WAITS);
	for (struct lane *lane; (lane = timeline_next(&timeline));) {
		struct event event = lane_take(lane);

		if (event_is_wait(&event) && in_call[lane->index])
			*(event_pause_kind(&event) == PAUSE_BLOCKED ? &phases->blocked :
								      &phases->preempted) +=
				event.paused;
		/* The system calls of the loader and of exit are not traced code. */
		if (event.flags & EVENT_PAUSE ||
		    (event.site ? trace->sites.items[event.site].style == HOOK_SYSCALL :
				  !in_call[lane->index]))
			continue;
		move_to_run(&progress, trace_thread_process(trace, lane->thread)->run);
		if (!progress.begun)
			starts += is_programs_start(selection, lane->thread,
						    selection->names.by_site[event.site]);
		advance(&progress, event.time,
			open	       ? &phases->inside :
			progress.begun ? &phases->between :
					 &phases->before);
		open += event.site ? 1 : -1;
		phases->on_cpu += event.site ? -event.time : event.time;
		in_call[lane->index] = event.site;
		progress.begun = true;
	}
	timeline_deinit(&timeline);
	move_to_run(&progress, MAX(trace->runs.count, trace->ends.count));
	phases->gaps = progress.gaps.taken;
	gaps_deinit(&progress.gaps);
	phases->on_cpu -= phases->blocked + phases->preempted;
	phases->before_is_loading = starts && starts == trace->runs.count - 1 &&
				    !progress.has_early_gap && !trace->run->filters[0] &&
				    !trace->run->snapshot.from;
	return *phases;
}
