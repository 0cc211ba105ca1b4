#include "analysis/selection.h"

#include <inttypes.h>

#include "base/error.h"

static bool has_tid(const struct trace *trace, uint64_t tid)
{
	vector_each(thread, &trace->threads)
		if (thread->tid == tid)
			return true;
	return false;
}

bool selection_init(struct selection *selection, struct trace *trace, const tid_list *tids,
		    uint32_t depth, enum demangling style)
{
	*selection = (struct selection){ .trace = trace, .depth = depth };
	vector_each(tid, tids)
		if (!has_tid(trace, *tid))
			return fail("%s has no thread %" PRIu64 "; 'ftr info' lists them",
				    trace->path, *tid);
	for (uint32_t thread = 1; thread < trace->threads.count; thread++) {
		bool wanted = !tids->count;

		vector_each(tid, tids)
			wanted |= *tid == trace->threads.items[thread].tid;
		if (wanted && trace->events.items[thread].blocks.count)
			vector_push(&selection->threads, thread);
	}
	names_init(&selection->names, trace, style);
	return true;
}

void selection_deinit(struct selection *selection)
{
	names_deinit(&selection->names);
	vector_deinit(&selection->threads);
	trace_close(selection->trace);
}

size_t selection_read(const struct selection *selection, struct reader *reader,
		      struct event events[EVENT_BATCH])
{
	const uint32_t *routines = selection->names.by_site;
	size_t count = reader_next(reader, events);

	for (struct event *event = events; event < events + count; event++)
		if (likely(!(event->flags & EVENT_PAUSE)))
			event->site = routines[event->site];
	return count;
}
