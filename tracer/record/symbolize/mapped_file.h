/*
 * Finds the file that a process has mapped, when its path leads elsewhere or nowhere: the file may
 * be unlinked or replaced, in another mount namespace, or never on any disk.
 */
#pragma once

#include <ftr/protocol.h>

#include "symbols/binary.h"

/* The file, known by the path; or NULL. The build id is empty if it has none. */
struct binary *mapped_file_open(struct ftr_mapping where, const char *path, const char *build_id);

/* The file at the place, known by the path; or NULL, also if a build id is given and differs. */
struct binary *mapped_file_open_at(const char *place, const char *path, const char *build_id);
