/*
 * Translates the ids that the runtime gives in the PID namespace of a process that the recorder has
 * attached to. /proc tells them only while a thread lives, so they are remembered.
 */
#pragma once

#include <sys/types.h>

#include <ftr/protocol.h>

#include "base/map.h"

/* All zero translates nothing. */
struct foreign_pids {
	uint32_t namespace; /* its inode */
	struct map ours; /* by the id in the namespace */
};

void foreign_pids_init(struct foreign_pids *foreign, pid_t pid);
void foreign_pids_deinit(struct foreign_pids *foreign);

/* These clear foreign_pids if they succeed. */
void foreign_pids_translate_chunk(struct foreign_pids *foreign, struct ftr_chunk *first);
void foreign_pids_translate_notice(struct foreign_pids *foreign, struct ftr_notice *notice);
