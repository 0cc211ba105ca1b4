/*
 * A file that is written under another name, and takes its place only when it is whole. If the
 * process exits or is interrupted first, it is removed. One at a time.
 */
#pragma once

#include <stdbool.h>

/* Fails if the path is a folder or a trace, or cannot be written. */
bool replacement_is_possible(const char *path);

/* A descriptor, or -1. Devices and pipes are opened as they are. */
int replacement_open(const char *path);

enum replacement_kind {
	REPLACEMENT_TRACE, /* only its owner may read it */
	/* It gets the old file's mode or the usual one, limited as privacy.h says. */
	REPLACEMENT_EXPORT,
};

/* Closes the descriptor, and gives the file its name. It sets errno if it fails. */
bool replacement_commit(int fd, enum replacement_kind kind);

/* Does nothing if there is none. */
void replacement_discard(void);
