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
	free(selection->hidden);
	trace_close(selection->trace);
}

void selection_hide_library_calls(struct selection *selection)
{
	const struct trace *trace = selection->trace;

	selection->hidden = NEW_ARRAY(bool, trace->sites.count);
	for (size_t site = 0; site < trace->sites.count; site++)
		selection->hidden[site] = trace->sites.items[site].style == HOOK_LIBRARY;
}

void selection_reader_init(struct selection_reader *reader, const struct selection *selection,
			   uint32_t thread)
{
	reader->selection = selection;
	reader->filter =
		(struct filter){ .hidden = selection->hidden, .max_depth = selection->depth };
	reader_init(&reader->reader, selection->trace, thread,
		    selection->hidden ? DEPTH_UNLIMITED : selection->depth);
}

void selection_reader_deinit(struct selection_reader *reader)
{
	filter_deinit(&reader->filter);
	reader_deinit(&reader->reader);
}

size_t selection_read_sites(struct selection_reader *reader, struct event events[EVENT_BATCH])
{
	for (size_t count; (count = reader_next(&reader->reader, events));) {
		if (reader->filter.hidden)
			count = filter_events(&reader->filter, events, count);
		if (count)
			return count;
	}
	return 0;
}

size_t selection_read(struct selection_reader *reader, struct event events[EVENT_BATCH])
{
	const uint32_t *routines = reader->selection->names.by_site;
	size_t count = selection_read_sites(reader, events);

	for (struct event *event = events; event < events + count; event++)
		if (likely(!(event->flags & EVENT_PAUSE)))
			event->site = routines[event->site];
	return count;
}
