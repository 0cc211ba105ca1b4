/* The lines of a source file, which may have moved since it was compiled. */
#pragma once

#include <stdbool.h>
#include <time.h>

#include "base/memory.h"

/* "OLD=NEW" each. OLD stands for whole components at the start of a path. */
typedef VECTOR(const char *) source_map;

struct source_text {
	char *path; /* where it was found; or, if it was not, the first mapped path or its own */
	const char *error; /* NULL if it was read */
	struct timespec written;
	VECTOR(char *) lines; /* without their ends; not safe to print */
	char *bytes;
};

/*
 * Tries each map that applies to the path, or to its part within the directory, which views show.
 * Then the path itself: if relative, from the directory and from ours.
 */
void source_text_init(struct source_text *source, const char *path, const source_map *maps,
		      const char *directory);
void source_text_deinit(struct source_text *source);

/* Lines count from 1. NULL if there is no such line. */
static inline const char *source_text_line(const struct source_text *source, size_t line)
{
	return line && line <= source->lines.count ? source->lines.items[line - 1] : NULL;
}

/* A new string, with spaces for tabs, since a margin would put their stops out of step. */
char *source_line_printable(const char *line);
