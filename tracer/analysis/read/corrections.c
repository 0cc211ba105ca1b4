#include "analysis/read/corrections.h"

#include <sys/param.h>

#include "analysis/read/path_times.h"
#include "analysis/read/selection.h"
#include "base/units.h"

/* A patched function's first instructions run in its trampoline, and take about so long. */
#define MOVED_PS 2000

struct corrector {
	struct trace *trace;
	VECTOR(uint32_t) threads; /* in order */
	uint64_t from, until; /* on the recorded clock */
	bool has_waits;
	/* These are of the run that was read last. */
	struct correction *corrections;
	size_t first, end; /* its places among the threads */
	double hook_share;
};

static bool has_only_python(const struct trace *trace)
{
	vector_each(site, &trace->sites)
		if (site->function && !is_python_style(site->style))
			return false;
	return trace->sites.count > 2;
}

struct corrector *corrector_create(const struct selection *selection)
{
	if (!clock_counter(selection->trace) || !calibration_error(selection->trace) ||
	    has_only_python(selection->trace))
		return NULL;

	const struct filter_setup *window =
		selection_is_retimed(selection) ? NULL : selection->setup;
	struct corrector *corrector = NEW(struct corrector);

	*corrector = (struct corrector){
		selection->trace, .from = window ? window->from : 0,
		.until = window ? window->until : FILTER_FOREVER, .has_waits = selection->has_waits,
		.corrections = NEW_ARRAY(struct correction, selection->trace->functions.count)
	};
	vector_append(&corrector->threads, selection->threads.items, selection->threads.count);
	return corrector;
}

void corrector_destroy(struct corrector *corrector)
{
	if (!corrector)
		return;
	vector_deinit(&corrector->threads);
	free(corrector->corrections);
	free(corrector);
}

static void gather_stretch(const void *context, struct thread_reader *reader, void *estimates,
			   void *scratch)
{
	struct event events[RETIMED_BATCH];

	reader->retimer.estimates = estimates;
	while (thread_reader_next(reader, events))
		continue;
}

static void gather_events(const struct corrector *corrector, const struct clock_choice *clock,
			  struct estimates *estimates)
{
	const struct read_plan plan = { corrector->trace,	  *clock,
					.from = corrector->from,  .until = corrector->until,
					.depth = DEPTH_UNLIMITED, .has_waits = corrector->has_waits,
					.omits_untimed = true };
	const struct summing summing = { gather_stretch, .size = corrector->trace->functions.count *
								 sizeof(*estimates) };

	sum_threads(&plan, corrector->threads.items + corrector->first,
		    corrector->end - corrector->first, &summing, estimates);
}

static void gather_paths(struct trace *trace, uint32_t thread, const struct clock_choice *clock,
			 const bool *is_timed, struct estimates *estimates)
{
	const path_list *paths = &trace->events.items[thread].paths;
	AUTO_FREE struct path_time *times = find_path_times(trace, thread, clock);
	const struct trace_cost *costs[HOOK_STYLES] = { 0 };

	find_costs(trace, thread, costs);
	for (size_t i = 0; i < paths->count; i++) {
		struct estimates *own =
			&estimates[trace->sites.items[paths->items[i].site].function];

		own->measured += times[i].running * PS_PER_NS;
		own->doubtful += path_doubt(&times[i]) * PS_PER_NS;
		own->hooks += times[i].hooks * PS_PER_NS;
	}
	vector_each(sum, &trace->events.items[thread].path_samples) {
		const struct trace_sampled_address *address =
			&trace->sampled_addresses.items[sum->sampled_address];
		const uint32_t site = paths->items[times[sum->path].host].site;
		/* A function's prologue and epilogue run outside its call. */
		struct estimates *own =
			&estimates[is_timed[address->function] ? address->function :
								 trace->sites.items[site].function];
		const bool is_tracers = address->flags & ADDRESS_IN_TRACER;

		*(is_tracers ? &own->sampled_hooks : &own->sampled) +=
			(sum->weight -
			 interrupts_within(sum->count, sum->weight, interrupt_cost(costs))) *
			PS_PER_NS;
		own->samples += is_tracers ? 0 : sum->count;
	}
}

/* By function: whether all its calls were timed. The caller frees it. */
static bool *find_timed_functions(const struct trace *trace)
{
	bool *is_timed = NEW_ARRAY(bool, trace->functions.count);

	vector_each(site, &trace->sites)
		is_timed[site->function] = site->function;
	vector_each(site, &trace->sites)
		is_timed[site->function] &= !(site->flags & SITE_COUNTED);
	return is_timed;
}

/* The hooks' cost tells how many calls a function had. */
static void allow_for_patches(const struct trace *trace, uint32_t thread,
			      struct estimates *estimates)
{
	const struct trace_cost *costs[HOOK_STYLES] = { 0 };

	find_costs(trace, thread, costs);
	vector_each(site, &trace->sites)
		if (site->style == HOOK_PATCH && costs[HOOK_PATCH])
			estimates[site->function].moved = estimates[site->function].hooks /
							  MAX(costs[HOOK_PATCH]->whole, MOVED_PS) *
							  MOVED_PS;
}

/*
 * Most of what a Python hook costs is spent in the interpreter, whose samples cannot be told from
 * the program's. So they would put that cost back.
 */
static void exempt_python(const struct trace *trace, struct estimates *estimates)
{
	vector_each(site, &trace->sites)
		if (is_python_style(site->style))
			estimates[site->function] = (struct estimates){ 0 };
}

static bool are_of_one_run(const struct corrector *corrector, size_t a, size_t b)
{
	return trace_threads_share_run(corrector->trace, corrector->threads.items[a],
				       corrector->threads.items[b]);
}

static int by_number(const void *left, const void *right)
{
	return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

const struct correction *corrections_for(struct corrector *corrector, uint32_t thread,
					 const struct clock_choice *clock)
{
	const uint32_t *threads = corrector->threads.items;
	const uint32_t *found =
		bsearch(&thread, threads, corrector->threads.count, sizeof(thread), by_number);
	const size_t place = (size_t)(found - threads),
		     functions = corrector->trace->functions.count;

	if (place >= corrector->first && place < corrector->end &&
	    clock->hook_share == corrector->hook_share)
		return corrector->corrections;

	AUTO_FREE struct estimates *estimates = NEW_ARRAY(struct estimates, functions);

	corrector->hook_share = clock->hook_share;
	corrector->first = corrector->end = place;
	while (corrector->first && are_of_one_run(corrector, corrector->first - 1, place))
		corrector->first--;
	while (corrector->end < corrector->threads.count &&
	       are_of_one_run(corrector, corrector->end, place))
		corrector->end++;
	if (corrector->trace->is_aggregate) {
		AUTO_FREE bool *is_timed = find_timed_functions(corrector->trace);

		for (size_t i = corrector->first; i < corrector->end; i++)
			gather_paths(corrector->trace, threads[i], clock, is_timed, estimates);
	} else {
		gather_events(corrector, clock, estimates);
	}
	allow_for_patches(corrector->trace, thread, estimates);
	exempt_python(corrector->trace, estimates);
	combine_estimates(
		estimates, functions,
		trace_counter_with(corrector->trace, COUNTER_IS_TIME | COUNTER_HAS_KERNEL, 0),
		corrector->corrections);
	return corrector->corrections;
}
