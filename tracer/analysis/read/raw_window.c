#include "analysis/read/raw_window.h"

#include <sys/param.h>

struct instant {
	uint64_t raw, time;
};

struct search {
	uint64_t *marks[2]; /* the ends of the range, in order */
	size_t found;
	struct instant last;
};

/* The open end of a range needs no search. */
static bool is_over(const struct search *search)
{
	return search->found == COUNT_OF(search->marks) ||
	       *search->marks[search->found] == FILTER_FOREVER;
}

static void advance(struct search *search, struct instant next)
{
	struct instant last = search->last;

	next = (struct instant){ MAX(next.raw, last.raw), MAX(next.time, last.time) };
	while (!is_over(search) && *search->marks[search->found] < next.time) {
		uint64_t *mark = search->marks[search->found++];

		*mark = last.raw + (uint64_t)((unsigned __int128)(*mark - MIN(*mark, last.time)) *
					      (next.raw - last.raw) / (next.time - last.time ?: 1));
	}
	search->last = next;
}

/* The retimer gives back each entry and exit in order, with or without the pauses between them. */
static void follow_batch(struct search *search, const struct event *events, size_t count,
			 const struct event *retimed, bool cpu_only)
{
	for (const struct event *event = events; event < events + count; event++) {
		if (!(event->flags & EVENT_PAUSE)) {
			while (retimed->flags & EVENT_PAUSE)
				retimed++;
			if (!search->last.raw)
				advance(search, (struct instant){ retimed->time, retimed->time });
			advance(search, (struct instant){ event->time, retimed++->time });
		} else if (cpu_only && event_is_wait(event)) {
			uint64_t start = MAX(event->time - event->paused, search->last.raw);

			advance(search, (struct instant){ start, search->last.time + start -
									 search->last.raw });
			search->last.raw = MAX(start, event->time);
		}
	}
}

void find_raw_window(const struct selection *selection, uint32_t thread, uint64_t *from,
		     uint64_t *until)
{
	const struct read_plan plan =
		selection_plan_on(selection, &selection->timeline, READ_WAITS);
	struct event retimed[RETIMED_BATCH];
	struct search search = { .marks = { from, until } };
	struct thread_reader reader;
	struct raw_batch raw;

	thread_reader_init(&reader, &plan, thread);
	reader.raw = &raw;
	if (thread_reader_has_more(&reader))
		thread_reader_begin(&reader, selection->trace->events.items[thread].blocks.count);
	while (!is_over(&search) && thread_reader_step(&reader, retimed, &(size_t){ 0 }))
		follow_batch(&search, raw.events, raw.count, retimed, selection->timeline.cpu_only);
	thread_reader_deinit(&reader);
	/* After the last event, the two clocks keep their distance. */
	while (!is_over(&search))
		*search.marks[search.found++] +=
			search.last.raw - MIN(search.last.raw, search.last.time);
}
