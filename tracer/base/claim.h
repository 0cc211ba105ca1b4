/*
 * A recorder's claim to the path of its trace. It is the name of an abstract socket. Unlike a lock
 * on the file, that needs no file yet and outlasts any rename; and unlike a lock file, it vanishes
 * however the recorder ends.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* False if another has it. The claim lasts until its descriptor, which may be -1, is closed. */
bool claim_path(const char *path, int *claim);

/* Whether a recorder of that user has it. */
bool path_is_claimed(const char *path, uid_t user);
