#include "export/task_slices.h"

#include <sys/param.h>

static void end_from(struct task_track *track, size_t level, struct edge end, edge_list *edges)
{
	end.task = track->task;
	while (track->open.count > level) {
		end.name = track->open.items[--track->open.count].name;
		vector_push(edges, end);
	}
	if (!track->open.count)
		vector_deinit(&track->open);
}

size_t task_tracks_enter(task_tracks *tracks, struct coroutine_entry entry, struct edge edge,
			 edge_list *edges)
{
	struct task_track *track = keyed_get(tracks, entry.task);
	size_t level = MIN(track->running, track->open.count);

	edge.begins_track = !track->task;
	edge.task = track->task = entry.task;
	/* As a rule it is the next, but an exception enters the innermost first. */
	while (level < track->open.count && track->open.items[level].call != entry.call)
		level++;
	for (size_t outer = 0;
	     entry.is_resumption && level == track->open.count && outer < track->open.count;
	     outer++)
		if (track->open.items[outer].call == entry.call)
			level = outer;
	if (level == track->open.count) {
		/* A generator may be closed on its own, while its task is waiting. */
		if (track->running)
			end_from(track, track->running, (struct edge){ .time = edge.time }, edges);
		level = track->open.count;
		vector_push(&track->open, (struct task_slice){ entry.call, edge.name });
		vector_push(edges, edge);
	}
	track->first_running = track->running ? track->first_running : level;
	track->running = level + 1;
	return level;
}

void task_tracks_leave(task_tracks *tracks, uint64_t task, size_t level, bool is_suspended,
		       uint64_t time, edge_list *edges)
{
	struct task_track *track = keyed_get(tracks, task);

	track->running = level == track->first_running ? 0 : level;
	if (!is_suspended)
		end_from(track, level, (struct edge){ .time = time }, edges);
}

void task_tracks_end(task_tracks *tracks, struct edge end, edge_list *edges)
{
	vector_each(track, tracks)
		end_from(track, 0, end, edges);
	keyed_deinit(tracks);
}
