/*
 * The selected threads, with ids and names for a viewer. Viewers take equal ids for one thread or
 * process, but an exec, a later run or a pid namespace can repeat one. Each repeat gets a number
 * that Linux never gives out, and its name says the real one.
 */
#pragma once

#include "analysis/read/selection.h"

struct track {
	uint32_t thread; /* in the trace */
	uint32_t pid, tid;
	/* Both are safe to print. Only the first track of a process has the second. */
	char *name, *process_name;
};

typedef VECTOR(struct track) track_list;

track_list tracks_of(const struct selection *selection);
void tracks_deinit(track_list *tracks);
