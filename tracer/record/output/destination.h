/*
 * The trace file's place on disk. The last trace stays as it is until the program has started.
 * While the program runs, anything may happen to the path; a file that someone else has put there
 * is never replaced, and the trace then keeps another name.
 */
#pragma once

#include <stdbool.h>

#include "trace/writer.h"

struct destination {
	int fd; /* of the trace; each save changes it */
	int claim; /* keeps other recordings off the path */
	char *path, *old_path;
	char *other_path; /* the trace's name while it lacks the path; or NULL */
	uint64_t saved_size;
	bool is_committed;
};

/*
 * Refuses if another recording has the path, or if the path or its ".old" is something other than
 * a trace. Needs deinit either way.
 */
bool destination_init(struct destination *destination, const char *path);

/* Moves the last trace to ".old" and the new one into its place. */
void destination_commit(struct destination *destination);

/* Replaces the trace at one stroke and returns 0; or leaves it as it was and returns an errno. */
int destination_save(struct destination *destination, const struct trace_writer *memory,
		     struct trace_saving *saving);

/* Saves a trace to a new file of this name, and returns 0 or an errno. */
int destination_save_as(const char *path, const struct trace_writer *memory,
			struct trace_saving *saving);

/*
 * For a finished trace: puts it back if the path has become free, and gives up the claim. If the
 * trace cannot have the path, says where it is, and returns false.
 */
bool destination_settle(struct destination *destination);

/*
 * How large a file of this size may grow on the trace's disk, and what that leaves free for others.
 */
uint64_t destination_max_size(const struct destination *destination, uint64_t size,
			      uint64_t *reserve);

/* Removes the new file unless it has been committed. */
void destination_deinit(struct destination *destination);
