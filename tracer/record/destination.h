/* The trace file's place on disk. The last trace stays as it is until the program has started. */
#pragma once

#include <stdbool.h>

struct destination {
	int fd;
	char *path, *old_path;
	char *temporary_path; /* NULL once committed */
};

/* Refuses if the path or its ".old" is something other than a trace. Needs deinit either way. */
bool destination_init(struct destination *destination, const char *path);

/* Moves the last trace to ".old" and the new one into its place. */
bool destination_commit(struct destination *destination);

/* Removes the new file unless it has been committed. */
void destination_deinit(struct destination *destination);
