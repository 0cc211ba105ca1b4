#include "record/pipeline/meter.h"

#include <sys/param.h>

#include "base/error.h"
#include "base/units.h"
#include "record/core/segment.h"

/* What a site and its calls may add to the thread's record, which is written at its end. */
#define BYTES_PER_COUNT 10

static struct ftr_shared *shared_of(const struct meter *meter)
{
	return meter->budget->actions->symbolizer->shared;
}

static struct ftr_count *count_of(const struct meter *meter, uint32_t place)
{
	return &FTR_ENTRY(shared_of(meter), counts,
			  meter->block - 1)[meter->budget->subjects.items[place].count];
}

void meter_deinit(struct meter *meter, bool is_gone)
{
	if (meter->block && is_gone) {
		vector_each(place, &meter->counted)
			*count_of(meter, *place) = (struct ftr_count){ 0 };
		segment_free_counts(shared_of(meter), meter->block - 1);
	}
	vector_deinit(&meter->calls);
	keyed_deinit(&meter->counted);
	vector_deinit(&meter->told);
	vector_deinit(&meter->counts);
}

static void enter(struct meter *meter, const struct event *event)
{
	const struct budget *budget = meter->budget;
	const uint8_t style = budget->actions->symbolizer->styles.items[event->site];
	const uint64_t ps = event->flags & EVENT_RESUMED ? 0 : budget_timing_cost(budget, style);

	vector_push(&meter->calls,
		    (struct metered_call){ ps ? budget->site_subjects.items[event->site] : 0,
					   event->time, meter->tracer_ps + ps / 2 });
	meter->tracer_ps += ps;
	meter->used.timed += (double)ps / 1000;
}

static void leave(struct meter *meter, const struct event *event)
{
	const struct metered_call *call = &meter->calls.items[--meter->calls.count];

	if (!call->subject)
		return;

	struct subject *subject = &meter->budget->subjects.items[call->subject - 1];

	subject->calls++;
	subject->recent_calls++;
	subject->ticks += (double)(event->time - MIN(call->start, event->time));
	subject->inner_ps += (double)(meter->tracer_ps - call->tracer_ps);
}

void meter_take(struct stage *stage, struct event *events, size_t count, struct cursor *annotations)
{
	struct meter *meter = STAGE_OWNER(stage, struct meter, stage);

	budget_learn_sites(meter->budget);
	for (const struct event *event = events; event < events + count; event++) {
		if (unlikely(event->flags & EVENT_PAUSE)) {
			meter->tracer_ps += 1000ULL * event->paused;
			/* A wait for the recorder is no part of the thread's time on the CPU. */
			if (event_pause_kind(event) == PAUSE_IN_TRACER)
				meter->used.paused += event->paused;
		} else if (event->site) {
			enter(meter, event);
		} else if (meter->calls.count) {
			leave(meter, event);
		}
	}
	stage_pass_on(stage, events, count, annotations);
}

/* Where the kernel does not tell, all the time that has passed counts as on the CPU. */
static void take_cpu_time(struct meter *meter, struct ftr_event report, uint64_t on_since)
{
	struct timebase *timebase = meter->budget->costs->timebase;
	const uint64_t start = timebase_ns(timebase, MAX(meter->last_report.time, on_since));
	const uint64_t passed = MAX(timebase_ns(timebase, report.time), start) - start;
	const uint64_t on_cpu =
		(uint32_t)(report.position - meter->last_report.position) * NS_PER_US;

	meter->used.cpu = (double)(report.position ? MIN(on_cpu, passed) : passed);
	if (meter->last_report.time)
		budget_spend(meter->budget, meter->used);
	meter->used = (struct usage_report){ 0 };
	meter->last_report = report;
}

static struct subject *counted_subject(const struct meter *meter, uint32_t tag)
{
	struct budget *budget = meter->budget;

	if (tag % 2 || !meter->block || !site_table_find(budget->table, tag))
		return NULL;
	budget_learn_sites(budget);

	struct subject *subject =
		budget_subject(budget, budget->table->sites.items[tag / 2].output);

	return subject && subject->count ? subject : NULL;
}

/* Each batch but the first shows that the one before has been used up. */
static void take_batch(struct meter *meter, struct subject *subject)
{
	const uint32_t place = (uint32_t)(subject - meter->budget->subjects.items);

	if (!map_get(&meter->counted.numbers, place)) {
		*keyed_get(&meter->counted, place) = place;
		budget_note_counted(meter->budget, subject);
		meter->budget->actions->symbolizer->writer->reserved += BYTES_PER_COUNT;
		return;
	}

	const uint64_t ps = FTR_COUNT_BATCH * budget_counting_cost(meter->budget, subject);

	subject->recent_calls += FTR_COUNT_BATCH;
	meter->used.counted += (double)ps / 1000;
	meter->used.surely_counted += budget_certain_part(subject) * (double)ps / 1000;
	meter->tracer_ps += ps;
}

bool meter_take_report(struct meter *meter, struct ftr_event event, uint64_t on_since)
{
	if (meter->budget->share <= 0)
		return false;
	if (event.tag == FTR_TAG_CPU_TIME) {
		take_cpu_time(meter, event, on_since);
		return true;
	}
	if (event.tag == FTR_TAG_COUNT_BLOCK)
		return !meter->block && event.position < FTR_LENGTH(counts) &&
		       (meter->block = event.position + 1);

	struct subject *subject = counted_subject(meter, event.position);

	if (subject && event.tag == FTR_TAG_COUNT_BATCH)
		take_batch(meter, subject);
	else if (subject)
		budget_note_off(meter->budget, subject);
	return subject;
}

static uint64_t calls_of(const struct meter *meter, uint32_t place)
{
	return ftr_counted_calls(__atomic_load_n(&count_of(meter, place)->word, __ATOMIC_RELAXED));
}

void meter_tell(struct meter *meter, struct tally *tally)
{
	const struct budget *budget = meter->budget;

	vector_grow(&meter->told, meter->counted.count);
	for (size_t i = 0; i < meter->counted.count; i++) {
		const uint32_t place = meter->counted.items[i];
		const uint64_t calls = MAX(calls_of(meter, place), meter->told.items[i]);

		tally_add_counted(
			tally,
			budget->table->sites.items[budget->subjects.items[place].site].function,
			tally->is_on ? calls - meter->told.items[i] : 0);
		meter->told.items[i] = calls;
	}
}

void meter_describe(struct meter *meter, struct trace_thread *record)
{
	struct budget *budget = meter->budget;

	meter->counts.count = 0;
	vector_each(place, &meter->counted) {
		const struct subject *subject = &budget->subjects.items[*place];
		const uint64_t calls = calls_of(meter, *place);

		vector_push(&meter->counts, subject->counted_site);
		vector_push(&meter->counts, calls);
		record->tracer_time +=
			(uint64_t)(budget_certain_part(subject) * (double)calls *
				   (double)budget_counting_cost(budget, subject) / 1000);
	}
	record->counts = (struct number_list){ meter->counts.items, meter->counts.count };
}
