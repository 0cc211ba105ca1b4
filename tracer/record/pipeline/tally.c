#include "record/pipeline/tally.h"

#include <assert.h>
#include <sys/param.h>

#include "base/units.h"

void tally_thread_stop(struct tally_thread *thread)
{
	vector_deinit(&thread->frames);
	vector_deinit(&thread->is_open);
	vector_deinit(&thread->samples);
	thread->raw = thread->time = 0;
	thread->debt = 0;
}

void tally_add_counted(struct tally *tally, uint32_t function, uint64_t calls)
{
	vector_grow(&tally->rows, (size_t)function + 1);
	tally->rows.items[function].calls += calls;
	tally->rows.items[function].is_counted = true;
}

void tally_add_sample(struct tally_thread *thread, struct tally_sample sample)
{
	if (sample.function < thread->tally->rows.count &&
	    thread->tally->rows.items[sample.function].is_counted)
		vector_push(&thread->samples, sample);
}

/* A counted call has no events, so its time has gone to the timed call that it ran in. */
static void apply_samples(struct tally_thread *thread, uint64_t raw)
{
	struct function_figures *rows = thread->tally->rows.items;
	size_t due = 0;

	for (; due < thread->samples.count && thread->samples.items[due].time <= raw; due++) {
		const struct tally_sample *sample = &thread->samples.items[due];

		rows[sample->function].self += sample->weight;
		rows[sample->function].total += sample->weight;
		if (thread->frames.count)
			rows[vector_last(&thread->frames).host].self -= sample->weight;
	}
	if (due)
		vector_drop(&thread->samples, due);
}

static void advance(struct tally_thread *thread, uint64_t raw)
{
	apply_samples(thread, raw);

	const uint64_t gap = raw - MIN(raw, thread->raw), paid = MIN(gap, (uint64_t)thread->debt);

	if (thread->frames.count)
		thread->tally->rows.items[vector_last(&thread->frames).host].self += gap - paid;
	thread->raw += gap;
	thread->time += gap - paid;
	/* What does not fit was overestimated. An untimed event has no gap to fit it in. */
	thread->debt = gap ? 0 : thread->debt;
}

static void enter(struct tally_thread *thread, const struct event *event)
{
	uint32_t function = thread->tally->symbolizer->site_functions.items[event->site];
	const bool is_untimed =
		thread->frames.count && untimer_has_untimed(thread->tally->untimer, event->site);
	const uint32_t host = is_untimed ? vector_last(&thread->frames).host : function;
	const uint8_t style =
		is_untimed ? HOOK_UNTIMED : thread->tally->symbolizer->styles.items[event->site];

	if (function >= thread->is_open.count) {
		vector_grow(&thread->is_open, (size_t)function + 1);
		vector_grow(&thread->tally->rows, (size_t)function + 1);
	}
	thread->tally->rows.items[function].calls += !(event->flags & EVENT_RESUMED);
	vector_push(&thread->frames,
		    (struct tally_frame){ function, host, style, !thread->is_open.items[function],
					  thread->time });
	thread->is_open.items[function] = true;
}

static void leave(struct tally_thread *thread)
{
	const struct tally_frame *frame = &thread->frames.items[--thread->frames.count];

	if (!frame->is_outermost)
		return;
	thread->is_open.items[frame->function] = false;
	thread->tally->rows.items[frame->function].total += thread->time - frame->since;
}

void tally_take(struct stage *stage, struct event *events, size_t count, struct cursor *annotations)
{
	struct tally_thread *thread = STAGE_OWNER(stage, struct tally_thread, stage);

	const struct costs *costs = thread->tally->untimer->costs;
	const double ticks_per_ns =
		thread->tally->is_on ? 1 / timebase_ns_per_tick(costs->timebase) : 0;

	for (const struct event *event = events; thread->tally->is_on && event < events + count;
	     event++) {
		if (event->flags & EVENT_PAUSE) {
			thread->debt += event->paused * ticks_per_ns;
			continue;
		}
		advance(thread, event->time);
		if (event->site)
			enter(thread, event);
		if (!thread->frames.count)
			continue;

		/*
		 * Up to the next event lies a half of two hooks, which are taken to be of this
		 * style.
		 */
		const struct trace_cost *cost = &costs->current[vector_last(&thread->frames).style];

		thread->debt +=
			(double)(event->site ? cost->inside :
					       cost->whole - MIN(cost->inside, cost->whole)) /
			PS_PER_NS * ticks_per_ns;
		if (!event->site)
			leave(thread);
	}
	stage_pass_on(stage, events, count, annotations);
}

void tally_thread_start(struct tally_thread *thread, const index_list *sites, uint64_t time)
{
	assert(!thread->frames.count);
	thread->raw = sites->count ? time : 0;
	for (size_t i = sites->count; i--;)
		enter(thread, &(struct event){ .site = sites->items[i], .flags = EVENT_RESUMED });
}

void tally_settle(struct tally_thread *thread, uint64_t time)
{
	advance(thread, time);
	vector_each(frame, &thread->frames) {
		if (frame->is_outermost)
			thread->tally->rows.items[frame->function].total +=
				thread->time - frame->since;
		frame->since = thread->time;
	}
}
