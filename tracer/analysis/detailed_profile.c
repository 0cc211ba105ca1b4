#include "analysis/detailed_profile.h"

#include "analysis/calls.h"

static void add_stretch(uint64_t *time, struct off_cpu *waited, struct stretch stretch)
{
	*time += stretch.time;
	waited->blocked += stretch.blocked;
	waited->preempted += stretch.preempted;
}

void detailed_profile_init(struct profile *profile, const struct selection *selection,
			   const struct grouping *grouping, duration_table *durations)
{
	size_t rows = grouping ? grouping->groups.count : selection->names.routines.count;
	AUTO_CALL_READER reader = { 0 };
	size_t last_thread = SIZE_MAX;
	struct stretch counted = { 0 }; /* how far into that thread its total goes */

	*profile = (struct profile){ .routines = NEW_ARRAY(struct tally, rows),
				     .count = rows,
				     .threads = NEW_ARRAY(struct tally, selection->threads.count) };
	call_reader_init(&reader, selection, grouping);
	for (struct call call; call_reader_next(&reader, &call);) {
		struct tally *tally = &profile->routines[call.row];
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
		tally_count_call(tally, call.total.time, call.self.time);
		tally->inlined += !!(selection->trace->sites.items[call.site].flags & SITE_INLINED);
		thread->calls++;
		profile->calls++;
		if (durations)
			duration_table_add(durations, call.row, call.total.time, call.self.time);
	}
}
