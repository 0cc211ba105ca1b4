/*
 * Keeps the tracer's time within a share of the program's own, while the program runs.
 *
 * The budget is on CPU time, which each thread reports among its events. The tracer's time is the
 * calibrated cost of the calls, and the pauses. Once more has been spent than earned, the functions
 * with the shortest calls are counted instead of timed, until the rest would fit. If counting alone
 * costs more than the whole budget, by its calibration or by the samples, the most frequent
 * functions are turned off. No function goes back up a step.
 */
#pragma once

#include "record/core/costs.h"
#include "record/perf/sampler.h"
#include "record/pipeline/site_table.h"
#include "record/symbolize/actions.h"

/* The hooks that take their steps together: those of a function, or of one file's calls of it. */
struct subject {
	uint64_t key;
	enum ftr_step_kind step;
	uint32_t count; /* its index in each thread's block; 0 while it is timed */
	uint32_t site; /* the shared index of its first entry hook; 0 until one has run */
	uint32_t counted_site; /* in the trace; 0 until it is needed */
	uint8_t style, counted_style; /* the latter is that of its cost when it is counted */
	bool stays_timed, is_off;
	VECTOR(uint64_t) hosts; /* the machine functions that its hooks begin */
	uint64_t calls; /* that were timed */
	double ticks, inner_ps; /* of those calls: their durations, and the tracer's time in them */
	double recent_calls;
};

/* Nanoseconds that one thread has spent on the CPU, and the tracer's parts of them. */
struct usage_report {
	double cpu, timed, counted, paused;
	double surely_counted; /* see budget_certain_part */
};

/* Zero but for the first five fields to begin with. */
struct budget {
	double share; /* 0 if there is no budget */
	struct actions *actions;
	const struct costs *costs;
	struct site_table *table;
	const struct sampler *sampler;
	bool is_settled; /* no more steps are taken, so that the runs that follow are alike */
	KEYED_VECTOR(struct subject) subjects;
	VECTOR(uint32_t)
	site_subjects; /* by site number: a place among the subjects plus one, or 0 */
	struct map host_subjects; /* likewise, by host */
	uint32_t last_count;
	double sampled_part; /* of the calibrated cost of counting, that samples have confirmed */
	/* The rest are nanoseconds. What is recent is halved from time to time. */
	struct usage_report used; /* by all threads */
	double recent_cpu, recent_own;
	double credit; /* what has been earned and not spent; it may be negative */
};

void budget_deinit(struct budget *budget);

/* Slows the samples that nobody asked for, so that their interrupts fit in a part of the budget. */
void budget_fit_samples(const struct budget *budget, struct counters *counters,
			uint64_t interrupt_ns);

/* Puts the hooks that have this key on a step before they run. */
void budget_preset(struct budget *budget, uint64_t key, enum ftr_step_kind step);

/* Takes note of the sites that have been described since the last call. */
void budget_learn_sites(struct budget *budget);

/* The subject of a site that has been learnt, or NULL. Valid until more are learnt. */
static inline struct subject *budget_subject(const struct budget *budget, uint32_t site)
{
	const uint32_t number = budget->site_subjects.items[site];

	return number ? &budget->subjects.items[number - 1] : NULL;
}

/* Picoseconds for one call. */
uint64_t budget_timing_cost(const struct budget *budget, enum hook_style style);
uint64_t budget_counting_cost(const struct budget *budget, const struct subject *subject);

/* A CPU hides some of a count behind other work, so only this part of its cost is certain. */
double budget_certain_part(const struct subject *subject);

/* Enters what a thread has used since its last report, and takes any steps that are due. */
void budget_spend(struct budget *budget, struct usage_report used);

/* A thread has begun to count the subject, which so needs its counted site. */
void budget_note_counted(struct budget *budget, struct subject *subject);

/* A process has taken the subject's hook out, so its counts are lower bounds. */
void budget_note_off(struct budget *budget, struct subject *subject);
