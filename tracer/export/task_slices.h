/*
 * The slices on each task's own track: its coroutines, each from its first entry to its return. An
 * asynchronous generator does not nest so, and its slice ends when its consumer awaits another.
 */
#pragma once

#include "base/map.h"
#include "export/edge.h"
#include "trace/annotation.h"

struct task_slice {
	uint64_t call;
	uint32_t name;
};

struct task_track {
	uint64_t task;
	VECTOR(struct task_slice) open;
	size_t first_running, running; /* the levels that are running; the end is 0 if none is */
};

/* For one thread. All zero is empty. These functions append the edges that they make. */
typedef KEYED_VECTOR(struct task_track) task_tracks;

/* The edge is the entry's on the thread's track. Returns the coroutine's level in its task. */
size_t task_tracks_enter(task_tracks *tracks, struct coroutine_entry entry, struct edge edge,
			 edge_list *edges);
void task_tracks_leave(task_tracks *tracks, uint64_t task, size_t level, bool is_suspended,
		       uint64_t time, edge_list *edges);

/* Ends all open slices with edges like this one, and leaves the tracks empty. */
void task_tracks_end(task_tracks *tracks, struct edge end, edge_list *edges);
