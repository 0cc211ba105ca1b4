#include "record/pipeline/budget.h"

#include <math.h>
#include <sys/param.h>

#include "base/units.h"

/* In a virtual machine the usual rate of samples alone can cost a third of the program's time. */
#define PART_FOR_SAMPLES 0.1
/* Steps come a little late, so the aim is below the budget. */
#define AIM 0.8
/* Among the program's own work a hook misses caches, and costs more than in the probe's loop. */
#define TIMED_MARGIN 2
/* However much counting costs, this part of the budget is left for timing the long functions. */
#define LEAST_FOR_TIMING 0.05

/* The calibration's error can exceed all that the hooks leave, so this much is taken to be left. */
#define LEAST_OWN_PART 0.05

#define CERTAIN_PART_OF_PATCH (1.0 / 3)
#define CERTAIN_PART_OF_HOOK 0.75

#define FIRST_CREDIT_NS (200.0 * NS_PER_US)
/* Savings are limited, or a quiet hour would pay for a slow minute. */
#define MAX_CREDIT_NS (20.0 * NS_PER_MS)
#define RECENT_NS (10.0 * NS_PER_MS)
/* Losing counts cannot be undone, so it takes this much evidence. */
#define LEAST_NS_FOR_OFF (20.0 * NS_PER_MS)
#define LEAST_SAMPLES 50
#define SURE_DEVIATIONS 2

/* No probe can run where no return address may be changed. Calls then take the slow path. */
#define UNMEASURED_CALL_PS 100000

#define LEAST_CALLS 16
/* A function is long if its own hooks take less than this part of its calls' budget. */
#define PART_OF_LONG_CALL 0.02

void budget_deinit(struct budget *budget)
{
	vector_each(subject, &budget->subjects)
		vector_deinit(&subject->hosts);
	keyed_deinit(&budget->subjects);
	vector_deinit(&budget->site_subjects);
	map_deinit(&budget->host_subjects);
}

void budget_fit_samples(const struct budget *budget, struct counters *counters,
			uint64_t interrupt_ns)
{
	double left =
		PART_FOR_SAMPLES * budget->share * NS_PER_SECOND / (double)(interrupt_ns ?: 1);

	counters->times_counted_calls = true;
	for (struct counter *each = counters->items; each < counters->items + counters->count;
	     each++) {
		if (each->role != ROLE_STEADY && each->role != ROLE_BURST)
			continue;
		each->hz = (uint32_t)MAX(MIN(each->hz, left), 1);
		left -= each->hz;
	}
}

static bool take_step(struct budget *budget, struct subject *subject, enum ftr_step_kind step)
{
	const uint32_t count = subject->count ?: budget->last_count + 1;

	if (count == FTR_MAX_COUNTS ||
	    !actions_add_step(budget->actions, (struct ftr_step){ subject->key, step, count }))
		return false;
	budget->last_count = MAX(budget->last_count, count);
	subject->count = count;
	subject->step = step;
	vector_each(host, &subject->hosts)
		site_table_forget_host(budget->table, *host);
	return true;
}

void budget_preset(struct budget *budget, uint64_t key, enum ftr_step_kind step)
{
	struct subject *subject = keyed_get(&budget->subjects, key);

	subject->key = key;
	if (subject->step < step)
		take_step(budget, subject, step);
}

/* Stack repair hides the second hook of a function that has two, so neither may be counted. */
static void add_host(struct budget *budget, struct subject *subject, uint64_t host)
{
	const uint32_t first = map_get(&budget->host_subjects, host);
	struct subject *other = first ? &budget->subjects.items[first - 1] : NULL;

	if (other && (other->style == HOOK_CYG) != (subject->style == HOOK_CYG))
		other->stays_timed = subject->stays_timed = true;
	if (other == subject)
		return;
	map_put(&budget->host_subjects, host, (uint32_t)(subject - budget->subjects.items) + 1);
	vector_push(&subject->hosts, host);
	if (subject->step)
		site_table_forget_host(budget->table, host);
}

static enum hook_style counted_style_of(enum hook_style style)
{
	return style == HOOK_PATCH && FTR_TRAMPOLINES_COUNT ? HOOK_COUNTED_PATCH : HOOK_COUNTED;
}

/* Returns the subject's place plus one. */
static uint32_t learn_site(struct budget *budget, uint32_t index)
{
	const struct ftr_site shared = FTR_ENTRY(budget->actions->symbolizer->shared, sites, index);
	const struct call_site *call = &budget->table->sites.items[index];
	const uint64_t key = ftr_step_key(FTR_STEPS_COUNT, &shared);
	struct subject *subject = keyed_get(&budget->subjects, key);

	if (!subject->site) {
		subject->key = key;
		subject->site = index;
		subject->style = style_of_site_kind(shared.kind);
		subject->counted_style = counted_style_of(subject->style);
		subject->stays_timed = !key || actions_name(budget->actions, call);
	}
	/* These tell stack repair that the stack has changed, or that it is about to. */
	subject->stays_timed |=
		call->flags & (FTR_SITE_SIGNAL | FTR_SITE_UNCALLED) && !call->is_inlined;
	if (call->opens_host)
		add_host(budget, subject, call->host);
	return (uint32_t)(subject - budget->subjects.items) + 1;
}

void budget_learn_sites(struct budget *budget)
{
	const struct symbolizer *symbolizer = budget->actions->symbolizer;

	while (budget->site_subjects.count < symbolizer->site_indices.count) {
		const uint32_t index = symbolizer->site_indices.items[budget->site_subjects.count];
		const uint32_t number = index ? learn_site(budget, index) : 0;

		vector_push(&budget->site_subjects, number);
	}
}

uint64_t budget_timing_cost(const struct budget *budget, enum hook_style style)
{
	return budget->costs->current[style].whole ?:
		       style <= HOOK_LIBRARY	   ? UNMEASURED_CALL_PS :
						     0;
}

uint64_t budget_counting_cost(const struct budget *budget, const struct subject *subject)
{
	const uint64_t hooks = subject->style == HOOK_CYG ? 2 : 1;

	return hooks * budget->costs->current[subject->counted_style].whole;
}

double budget_certain_part(const struct subject *subject)
{
	return subject->counted_style == HOOK_COUNTED_PATCH ? CERTAIN_PART_OF_PATCH :
							      CERTAIN_PART_OF_HOOK;
}

struct candidate {
	struct subject *subject;
	double rank; /* the least goes first */
	double cost; /* of its recent calls, in nanoseconds */
};

typedef VECTOR(struct candidate) candidate_list;

static int by_rank(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return COMPARE(a->rank, b->rank) ?: COMPARE(a->subject, b->subject);
}

/* Takes one after another down to the step, until they have saved the excess. */
static void save(struct budget *budget, candidate_list *candidates, double excess,
		 enum ftr_step_kind step)
{
	if (excess <= 0)
		return;
	vector_sort(candidates, by_rank);
	vector_each(candidate, candidates)
		if (excess > 0 && take_step(budget, candidate->subject, step))
			excess -= candidate->cost;
}

static double recent_counting(const struct budget *budget, const struct subject *subject)
{
	return subject->recent_calls * (double)budget_counting_cost(budget, subject) / 1000 *
	       MAX(budget->sampled_part, 1);
}

static void count_short_functions(struct budget *budget)
{
	const double ns_per_tick = timebase_ns_per_tick(budget->costs->timebase);
	const double allowed = budget->share * budget->recent_own;
	AUTO_FREE candidate_list candidates = { 0 };
	double counting = 0, timing = 0;

	vector_each(subject, &budget->subjects)
		counting += subject->step == FTR_STEP_OFF ? 0 : recent_counting(budget, subject);

	/* Half of what is left pays off the debt. */
	const double for_timing = MAX((AIM * allowed - counting) / 2, LEAST_FOR_TIMING * allowed);

	vector_each(subject, &budget->subjects) {
		if (subject->step || subject->stays_timed || subject->calls < LEAST_CALLS)
			continue;

		const double call =
			TIMED_MARGIN * (double)budget_timing_cost(budget, subject->style) / 1000;
		const double cost = call * subject->recent_calls;
		const double mean = (subject->ticks * ns_per_tick - subject->inner_ps / 1000) /
				    (double)subject->calls;

		/* The calls of a deep recursion are all long, and yet there are many. */
		if (cost > for_timing / 2 ||
		    (subject->recent_calls >= 1 && call > PART_OF_LONG_CALL * budget->share * mean))
			vector_push(&candidates, (struct candidate){ subject, mean, cost });
		timing += cost;
	}
	save(budget, &candidates, timing - for_timing, FTR_STEP_COUNTED);
}

static bool is_too_dear(const struct budget *budget, double certain, double cpu)
{
	return certain > budget->share * (cpu - certain);
}

/* A __cyg hook cannot be taken out, since one call of it may serve several functions. */
static void turn_off_frequent_functions(struct budget *budget)
{
	const double allowed = budget->share * budget->recent_own;
	AUTO_FREE candidate_list candidates = { 0 };
	double counting = 0, certain = 0;

	vector_each(subject, &budget->subjects) {
		const double cost = recent_counting(budget, subject);

		if (subject->step != FTR_STEP_COUNTED || subject->style == HOOK_CYG || cost <= 0)
			continue;
		vector_push(&candidates, (struct candidate){ subject, -cost, cost });
		counting += cost;
		certain += MAX(budget_certain_part(subject), MIN(budget->sampled_part, 1)) * cost;
	}
	if (is_too_dear(budget, certain, budget->recent_cpu))
		save(budget, &candidates, counting - AIM * allowed / 2, FTR_STEP_OFF);
}

static void forget_half(struct budget *budget)
{
	budget->recent_own /= 2;
	budget->recent_cpu /= 2;
	vector_each(subject, &budget->subjects)
		subject->recent_calls = subject->recent_calls < 1 ? 0 : subject->recent_calls / 2;
}

/*
 * Where much code is hot, a count misses caches and costs several times what the probe's does. This
 * gives the time that the samples surely show in the tracer, and that nothing else explains.
 */
static double sampled_counting(const struct budget *budget)
{
	const struct sampler_totals totals = sampler_totals(budget->sampler);
	const double samples = (double)totals.of_time,
		     share = (double)totals.in_tracer / MAX(samples, 1);

	if (samples < LEAST_SAMPLES)
		return 0;
	return (share - SURE_DEVIATIONS * sqrt(share * (1 - share) / samples)) * budget->used.cpu -
	       TIMED_MARGIN * budget->used.timed - budget->used.paused;
}

void budget_spend(struct budget *budget, struct usage_report used)
{
	const double counted = used.counted * MAX(budget->sampled_part, 1);
	/* A pause may have been spent off the CPU. */
	const double paused = MIN(used.paused, MAX(used.cpu - used.timed - counted, 0));
	const double own = MAX(used.cpu - used.timed - counted - paused, LEAST_OWN_PART * used.cpu);

	budget->recent_cpu += used.cpu;
	budget->recent_own += own;
	budget->used.cpu += used.cpu;
	budget->used.timed += used.timed;
	budget->used.counted += used.counted;
	budget->used.paused += paused;
	budget->used.surely_counted += used.surely_counted;

	const double sampled = sampled_counting(budget);

	budget->sampled_part = budget->used.counted > 0 ? sampled / budget->used.counted : 0;
	budget->credit += AIM * budget->share * own - TIMED_MARGIN * used.timed - counted - paused;
	budget->credit = MIN(budget->credit, MAX_CREDIT_NS);
	if (!budget->is_settled && budget->credit < -FIRST_CREDIT_NS) {
		count_short_functions(budget);
		if (budget->used.cpu >= LEAST_NS_FOR_OFF &&
		    is_too_dear(budget, MAX(budget->used.surely_counted, sampled),
				budget->used.cpu))
			turn_off_frequent_functions(budget);
	}
	if (budget->recent_cpu > RECENT_NS)
		forget_half(budget);
}

static void write_counted_site(struct budget *budget, struct subject *subject)
{
	const struct call_site *call = &budget->table->sites.items[subject->site];
	const struct trace_site record = { call->function, subject->style,
					   .flags = SITE_COUNTED |
						    (subject->is_off ? SITE_OFF : 0) };
	struct symbolizer *symbolizer = budget->actions->symbolizer;

	if (call->is_library_call)
		symbolizer_note_counted_import(symbolizer, call->function);
	if (subject->counted_site)
		trace_writer_replace(symbolizer->writer, BLOCK_SITES, subject->counted_site,
				     &record);
	else
		subject->counted_site = symbolizer_add_site(symbolizer, &record);
}

void budget_note_counted(struct budget *budget, struct subject *subject)
{
	if (!subject->counted_site)
		write_counted_site(budget, subject);
}

void budget_note_off(struct budget *budget, struct subject *subject)
{
	if (subject->is_off)
		return;
	subject->is_off = true;
	write_counted_site(budget, subject);
}
