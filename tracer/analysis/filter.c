#include "analysis/filter.h"

void filter_deinit(struct filter *filter)
{
	vector_deinit(&filter->shown);
}

static bool keeps(struct filter *filter, const struct event *event)
{
	bool has_room = filter->depth < filter->max_depth;

	if (event->flags & EVENT_PAUSE)
		return has_room;
	if (event->site) {
		vector_push(&filter->shown, has_room && !filter->hidden[event->site]);
		filter->depth += vector_last(&filter->shown);
		return vector_last(&filter->shown);
	}

	bool shown = filter->shown.items[--filter->shown.count];

	filter->depth -= shown;
	return shown;
}

size_t filter_events(struct filter *filter, struct event *events, size_t count)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++)
		if (keeps(filter, &events[i]))
			events[kept++] = events[i];
	return kept;
}
