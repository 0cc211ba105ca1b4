/* Paths as text: the file system is not consulted. */
#pragma once

/*
 * Joins a NULL-terminated list of paths, each relative to the one before. The result has no
 * needless "." and ".." parts, and the caller frees it.
 */
char *path_join(const char *const *paths);

/* The rest of the path if it starts with the directory and a slash; or NULL. */
const char *path_within(const char *path, const char *directory);
