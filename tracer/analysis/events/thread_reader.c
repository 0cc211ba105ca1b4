#include "analysis/events/thread_reader.h"

#include <assert.h>
#include <sys/param.h>

#include "base/error.h"

size_t least_job_events = 4096;

static void extend_span(struct call_span *span, uint64_t first, uint64_t last)
{
	*span = (struct call_span){ span->has_calls ? span->first : first, last, true };
}

void call_span_add(struct call_span *span, const struct event *events, size_t count)
{
	size_t first = 0;

	while (count && events[count - 1].flags & EVENT_PAUSE)
		count--;
	while (first < count && events[first].flags & EVENT_PAUSE)
		first++;
	if (first < count)
		extend_span(span, events[first].time, events[count - 1].time);
}

static bool is_retimed(const struct thread_reader *reader)
{
	/* Only a retimer knows the open calls. */
	return !clock_is_recorded(&reader->plan.clock) || reader->plan.closes_stretches;
}

void thread_reader_init(struct thread_reader *reader, const struct read_plan *plan, uint32_t thread)
{
	*reader = (struct thread_reader){ *plan, .thread = thread };

	/* A retimer needs the calls at every depth. */
	const bool cuts_later = is_retimed(reader) && plan->depth <= DEPTH_PLAUSIBLE;

	assert(!cuts_later || !(plan->with_annotations || clock_is_recorded(&plan->clock)));
	reader_init(&reader->reader, plan->trace, thread,
		    cuts_later ? DEPTH_UNLIMITED : plan->depth);
	reader_skip_to(&reader->reader, plan->from);
	reader->reader.annotations = plan->with_annotations ? &reader->annotations : NULL;
	reader->reader.with_marks = plan->with_marks;
	reader->reader.with_tracer_work = plan->clock.compensates;
	if (plan->clock.has_untimed)
		reader->reader.omits_from_depth = plan->omits_untimed ? 0 : plan->depth;
	reader->reader.omitted_entries =
		plan->with_omitted_entries ? &reader->omitted_entries : NULL;
	/* No hook's cost is taken out of a wait, so a retimer needs them in any case. */
	if (plan->has_waits && (plan->with_waits || !clock_is_recorded(&plan->clock)))
		wait_merger_init(&reader->merger, plan->trace, thread, plan->from);
	retimer_init(&reader->retimer, plan->trace, thread, &plan->clock);
	reader->retimer.corrections = plan->corrections;
	reader->retimer.max_depth = plan->depth;
}

void thread_reader_deinit(struct thread_reader *reader)
{
	wait_merger_deinit(&reader->merger);
	retimer_deinit(&reader->retimer);
	reader_deinit(&reader->reader);
	vector_deinit(&reader->annotations);
	vector_deinit(&reader->recorded_times);
	vector_deinit(&reader->omitted_entries);
}

void thread_reader_begin(struct thread_reader *reader, size_t end)
{
	assert(reader->phase == STRETCH_OVER && end > reader->end);
	if (reader->has_jumped) {
		wait_merger_seek(&reader->merger, reader->last_time);
		retimer_seek(&reader->retimer, reader->last_time);
	}
	reader->has_jumped = false;
	reader->reader.end_block = reader->end + 1;
	reader->end = end;
	reader->phase = reader->plan.closes_stretches ? STRETCH_OPENING : STRETCH_READING;
	reader->next_call = 1;
}

static size_t open_calls(struct thread_reader *reader, struct event *events)
{
	const struct retimer *retimer = &reader->retimer;
	size_t count = 0;

	while (count < EVENT_BATCH && reader->next_call < retimer->calls.count &&
	       reader->next_call <= reader->plan.depth)
		events[count++] =
			(struct event){ .time = retimer->time,
					.site = retimer->calls.items[reader->next_call++].site,
					.flags = EVENT_RESUMED };
	if (!count)
		reader->phase = STRETCH_READING;
	return count;
}

static size_t close_calls(struct thread_reader *reader, struct event *events)
{
	size_t count = 0;

	while (count < EVENT_BATCH && reader->next_call > 1) {
		events[count] = (struct event){ .time = retimer_release(&reader->retimer,
									--reader->next_call),
						.flags = EVENT_INFERRED | EVENT_SUSPENDED };
		count += reader->next_call <= reader->plan.depth;
	}
	if (!count) {
		retimer_end_releases(&reader->retimer);
		reader->phase = STRETCH_OVER;
	}
	return count;
}

static size_t end_block(struct thread_reader *reader, struct event *events)
{
	const struct thread_events *thread = reader->reader.thread;
	const size_t next = reader->reader.end_block;
	const size_t count =
		next < thread->blocks.count && promises_seam(thread, next) ?
			retimer_cross_seam(&reader->retimer, reader->last_time, events) :
			0;

	reader->next_call = reader->retimer.calls.count;
	if (reader->reader.end_block < reader->end)
		reader->reader.end_block++;
	else
		reader->phase = reader->plan.closes_stretches ? STRETCH_CLOSING : STRETCH_OVER;
	return count;
}

static size_t read_events(struct thread_reader *reader, struct event *events)
{
	struct raw_batch own, *raw = reader->raw ?: &own;
	struct event *input = is_retimed(reader) ? raw->events : events;

	raw->count = wait_merger_next(&reader->merger, &reader->reader, input);
	if (!raw->count)
		return end_block(reader, events);
	reader->last_time = input[raw->count - 1].time;
	if (!is_retimed(reader))
		return raw->count;
	if (reader->retimer.estimates && input->time > reader->plan.until) {
		reader->is_past_until = true;
		reader->phase = STRETCH_OVER;
		return 0;
	}
	if (!reader->plan.with_recorded_times)
		return retime(&reader->retimer, input, raw->count, events);
	vector_reserve(&reader->recorded_times, raw->count);
	reader->retimer.recorded_times = reader->recorded_times.items;

	const size_t count = retime(&reader->retimer, input, raw->count, events);

	reader->recorded_times.count =
		(size_t)(reader->retimer.recorded_times - reader->recorded_times.items);
	return count;
}

bool thread_reader_step(struct thread_reader *reader, struct event *events, size_t *count)
{
	if (reader->phase == STRETCH_OVER)
		return false;
	reader->recorded_times.count = 0;
	reader->retimer.has_put_waits = false;
	*count = reader->phase == STRETCH_READING ? read_events(reader, events) :
		 reader->phase == STRETCH_OPENING ? open_calls(reader, events) :
						    close_calls(reader, events);
	if (reader->retimer.has_put_waits && !reader->plan.with_waits)
		*count = drop_waits(events, *count);
	call_span_add(&reader->span, events, *count);
	return true;
}

size_t thread_reader_next(struct thread_reader *reader, struct event *events)
{
	size_t count = 0;

	while (!count && thread_reader_step(reader, events, &count))
		continue;
	return count;
}

bool promises_seam(const struct thread_events *thread, size_t block)
{
	if (!block)
		return true;

	const struct event_summary *before = &thread->blocks.items[block - 1].summary;
	const struct event_summary *after = &thread->blocks.items[block].summary;

	return 2 * before->calls >= least_job_events && after->opening_depth <= BLOCK_WHOLE_STACK &&
	       after->opening_depth == before->closing_depth &&
	       after->sequence == before->sequence + 1 && after->first_time >= before->last_time;
}

static uint64_t end_of_blocks(const struct thread_reader *reader, size_t count)
{
	return reader->reader.thread->blocks.items[count - 1].summary.last_time *
	       reader->plan.trace->time_unit;
}

bool thread_reader_is_at_seam(const struct thread_reader *reader)
{
	if (!reader->end)
		return true;

	const uint64_t time = end_of_blocks(reader, reader->end);

	return reader_is_after(&reader->reader, reader->end) && reader->last_time == time &&
	       reader->merger.last_middle < time &&
	       (!is_retimed(reader) || retimer_is_settled(&reader->retimer, time));
}

static void move_after(struct thread_reader *reader, size_t blocks)
{
	reader_jump_after(&reader->reader, blocks);
	reader->end = blocks;
	reader->last_time = end_of_blocks(reader, blocks);
	reader->has_jumped = true;
}

bool thread_reader_jump(struct thread_reader *reader, size_t first, size_t end, site_list *opening)
{
	opening->count = 0;
	reader->span = (struct call_span){ 0 };
	if (first)
		move_after(reader, first);
	thread_reader_begin(reader, end);
	if (!first || !is_retimed(reader))
		return true;
	if (!reader_take_opening(&reader->reader, opening))
		return false;
	retimer_restart(&reader->retimer, opening, !reader->plan.closes_stretches);
	return true;
}

bool thread_reader_adopt(struct thread_reader *reader, const struct thread_reader *other,
			 const site_list *opening, struct clock_shift *shift)
{
	if (!thread_reader_is_at_seam(reader) ||
	    !retimer_adopt(&reader->retimer, &other->retimer, opening, shift))
		return false;
	move_after(reader, other->end);
	reader->retimer.raw = reader->last_time;
	if (other->span.has_calls)
		extend_span(&reader->span, shifted(shift, other->span.first),
			    shifted(shift, other->span.last));
	return true;
}
