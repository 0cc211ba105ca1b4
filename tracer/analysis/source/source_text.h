/* The lines of a source file, which may have moved since it was compiled. */
#pragma once

#include <stdbool.h>
#include <time.h>

#include "base/memory.h"

/* Each entry is "OLD=NEW", where OLD stands for whole components at the start of a path. */
typedef VECTOR(const char *) source_map;

struct source_text {
	/*
	 * This is where the file was found. If it was not, it is the first mapped path, or else the
	 * file's own.
	 */
	char *path;
	const char *error; /* NULL if it was read */
	struct timespec written;
	VECTOR(char *) lines; /* without their ends; not safe to print */
	char *bytes;
};

/*
 * Tries each map that applies to the path, or to the part of the path within the directory, which
 * is what views show. Then tries the path itself: a relative one from the directory, and then from
 * the current directory.
 */
void source_text_init(struct source_text *source, const char *path, const source_map *maps,
		      const char *directory);
void source_text_deinit(struct source_text *source);

/* Lines count from 1. NULL if there is no such line. */
static inline const char *source_text_line(const struct source_text *source, size_t line)
{
	return line && line <= source->lines.count ? source->lines.items[line - 1] : NULL;
}

/* Returns a new string with spaces for tabs, since a margin would put the tab stops out of step. */
char *source_line_printable(const char *line);
