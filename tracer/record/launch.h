/* Starts the program with the runtime preloaded, and with all else as the recorder found it. */
#pragma once

#include <sys/types.h>

#include "record/segment.h"
#include "symbols/program.h"

/* What to put in LD_PRELOAD for the program, which the caller frees; or NULL. */
char *launch_find_runtime(const struct program *program);

/* With no preload the program is given no variables. Returns -1 with errno set if it cannot run. */
pid_t launch(const char *path, char *const *command, const char *preload,
	     const struct shared_segment *segment);
