#include "analysis/read/spans.h"

#include <sys/param.h>

#include "analysis/read/annotations.h"
#include "analysis/read/marks.h"

#define FIRST_THRESHOLD 10

/* The call's callees, and the sibling before it, are at the end of the list. */
static void add_call(struct spans *spans, struct span span)
{
	if (span.end - span.start < spans->threshold)
		span.function = 0;
	while (!span.function && spans->calls.count) {
		const struct span *last = &vector_last(&spans->calls);

		if (last->thread != span.thread || last->level < span.level)
			break;
		if (last->level == span.level) {
			if (last->function || span.start - last->end >= spans->threshold)
				break;
			span.start = last->start;
		}
		span.calls += last->calls;
		spans->calls.count--;
	}
	vector_push(&spans->calls, span);
}

static void add_wait(struct spans *spans, struct wait_span wait)
{
	if (wait.end - wait.start >= MAX(spans->threshold, 1))
		vector_push(&spans->waits, wait);
}

/* The thresholds go 10, 20, 50, 100 and so on. */
static uint64_t next_threshold(uint64_t threshold)
{
	uint64_t digit = threshold;

	if (threshold > UINT64_MAX / 3)
		return UINT64_MAX;
	while (digit >= 10)
		digit /= 10;
	return digit == 2 ? threshold / 2 * 5 : MAX(2 * threshold, FIRST_THRESHOLD);
}

/* This works in place, since no list grows past the item that is being added again. */
static void coarsen(struct spans *spans)
{
	size_t calls = spans->calls.count, waits = spans->waits.count;

	spans->threshold = next_threshold(spans->threshold);
	spans->calls.count = spans->waits.count = 0;
	for (size_t i = 0; i < calls; i++)
		add_call(spans, spans->calls.items[i]);
	for (size_t i = 0; i < waits; i++)
		add_wait(spans, spans->waits.items[i]);
}

/* A long wait comes in pieces, so each piece is held until the next is seen. */
static void take_pause(struct spans *spans, struct wait_span *held, const struct event *event,
		       uint32_t function)
{
	enum pause_kind kind = event_pause_kind(event);
	uint64_t start = event->time - MIN(event->paused, event->time);

	if (kind != PAUSE_BLOCKED && kind != PAUSE_PREEMPTED)
		return;
	if (kind != held->kind || function != held->function || start > held->end) {
		add_wait(spans, *held);
		held->start = MAX(start, held->end);
		held->kind = kind;
		held->function = function;
	}
	held->end = MAX(event->time, held->start);
}

static void add_mark(struct spans *spans, uint32_t thread, uint64_t time, struct cursor text)
{
	if (spans->marks.count < MAX_SPAN_MARKS)
		vector_push(&spans->marks, (struct span_mark){ time, thread, mark_text(text) });
	else
		spans->further_marks++;
}

static void add_thread(struct spans *spans, const struct selection *selection, uint32_t thread,
		       size_t most)
{
	CLEANUP(selection_reader_deinit) struct selection_reader reader;
	struct event events[EVENT_BATCH];
	struct span open[SPAN_LEVELS];
	struct wait_span held = { .thread = thread };
	uint32_t level = 0;

	selection_reader_init(&reader, selection, selection->threads.items[thread],
			      READ_ANNOTATIONS | READ_MARKS |
				      (selection->clock.cpu_only ? 0 : READ_WAITS));
	for (size_t count; (count = selection_read(&reader, events));) {
		struct cursor batch =
			cursor_over(reader.annotations.items, reader.annotations.count);

		for (const struct event *event = events; event < events + count; event++) {
			struct cursor items = annotations_of(event, &batch);

			if (unlikely(event->flags & EVENT_MARK)) {
				add_mark(spans, thread, event->time, items);
			} else if (event->flags & EVENT_PAUSE) {
				take_pause(spans, &held, event,
					   level ? open[MIN(level, SPAN_LEVELS) - 1].function : 0);
			} else if (event->site && level >= SPAN_LEVELS) {
				spans->too_deep += !(event->flags & EVENT_RESUMED);
				level++;
			} else if (event->site) {
				open[level] =
					(struct span){ .start = event->time,
						       .calls = !(event->flags & EVENT_RESUMED),
						       .thread = thread,
						       .level = level,
						       .function = event->site };
				level++;
			} else if (level && --level < SPAN_LEVELS) {
				open[level].end = event->time;
				add_call(spans, open[level]);
			}
		}
		while (spans->calls.count + spans->waits.count > most &&
		       spans->threshold < UINT64_MAX)
			coarsen(spans);
	}
	add_wait(spans, held);
}

void spans_init(struct spans *spans, const struct selection *selection, size_t most)
{
	*spans = (struct spans){ 0 };
	if (selection->trace->is_aggregate)
		return;
	for (uint32_t thread = 0; thread < selection->threads.count; thread++)
		add_thread(spans, selection, thread, most + thread + SPAN_LEVELS);
}

void spans_deinit(struct spans *spans)
{
	vector_each(mark, &spans->marks)
		free(mark->text);
	vector_deinit(&spans->marks);
	vector_deinit(&spans->calls);
	vector_deinit(&spans->waits);
}
