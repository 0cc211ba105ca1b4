#include "analysis/profile/detailed_profile.h"

#include <sys/param.h>

#include "analysis/read/aggregates.h"
#include "analysis/read/calls.h"

static void add_stretch(uint64_t *time, struct off_cpu *waited, struct stretch stretch)
{
	*time += stretch.time;
	waited->blocked += stretch.blocked;
	waited->preempted += stretch.preempted;
}

/* An aggregate's paths have only sums, so the rest is from its histograms. */
static void take_histograms(struct profile *profile, const struct selection *selection,
			    const uint32_t *groups, duration_table *durations)
{
	CLEANUP(duration_table_deinit) duration_table own = { 0 };

	if (selection_can(selection, CAP_DURATIONS))
		add_stored_durations(&own, selection, groups);
	vector_grow(&own, profile->count);
	for (size_t i = 0; i < profile->count; i++) {
		struct tally *tally = &profile->functions[i];

		tally->total_spread.min = own.items[i].total.min;
		tally->total_spread.max = own.items[i].total.max;
		tally->self_spread.min = own.items[i].self.min;
		tally->self_spread.max = own.items[i].self.max;
		if (selection->trace->aggregate.merged_site && own.items[i].total.count)
			tally->total_spread.sum = own.items[i].total.sum;
	}
	if (durations && selection_can(selection, CAP_DURATIONS)) {
		add_stored_durations(durations, selection, groups);
		vector_grow(durations, profile->count);
	}
}

/* Merged paths have lost their callees, so what they add up to is too little. */
static void restore_totals(struct profile *profile, const struct selection *selection,
			   const uint32_t *groups)
{
	AUTO_FREE uint64_t *totals = stored_totals(selection, groups, profile->count);

	for (size_t i = 1; i < profile->count; i++)
		profile->functions[i].total =
			MAX(profile->functions[i].total, MIN(totals[i], profile->time));
}

void detailed_profile_init(struct profile *profile, const struct selection *selection,
			   const struct grouping *grouping, duration_table *durations)
{
	size_t rows = grouping ? grouping->groups.count : selection->names.functions.count;
	AUTO_CALL_READER reader = { 0 };
	size_t last_thread = SIZE_MAX;
	struct stretch counted = { 0 }; /* how far into that thread its total goes */

	*profile = (struct profile){ .functions = NEW_ARRAY(struct tally, rows),
				     .count = rows,
				     .threads = NEW_ARRAY(struct tally, selection->threads.count) };
	call_reader_init(&reader, selection, grouping);
	for (struct call call; call_reader_next(&reader, &call);) {
		struct tally *tally = &profile->functions[call.row];
		struct tally *thread = &profile->threads[reader.thread];

		add_stretch(&tally->self, &tally->self_waited, call.self);
		if (call.is_outermost)
			add_stretch(&tally->total, &tally->total_waited, call.total);
		if (!reader.callers.count) {
			struct stretch from = reader.thread == last_thread ? counted : call.start;

			last_thread = reader.thread;
			counted = stretch_plus(call.start, call.total);
			add_stretch(&thread->total, &thread->total_waited,
				    stretch_minus(counted, from));
			add_stretch(&thread->self, &thread->self_waited, call.total);
			profile->time += call.total.time;
		}
		if (call.flags & EVENT_RESUMED)
			continue;

		const uint64_t calls = selection_calls(&reader.reader, call.flags);

		tally_count_call(tally, call.total.time, call.self.time);
		tally->calls += calls - 1;
		if (selection->trace->sites.items[call.site].flags & SITE_INLINED)
			tally->inlined += calls;
		thread->calls += calls;
		profile->calls += calls;
		if (durations && !selection->trace->is_aggregate)
			duration_table_add(durations, call.row, call.total.time, call.self.time);
	}
	if (selection->trace->is_aggregate)
		take_histograms(profile, selection, reader.groups, durations);
	if (selection->trace->aggregate.merged_site && selection_can(selection, CAP_DURATIONS))
		restore_totals(profile, selection, reader.groups);
}
