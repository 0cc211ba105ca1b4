/* Puts processes back as they were before the runtime changed them, once its session is over. */
#pragma once

#include "record/attach/halt.h"
#include "record/core/notes.h"

enum restoration {
	NOT_RESTORED,
	RESTORED_CODE, /* it runs at full speed, but still has the session's memory */
	RESTORED_ALL,
};

/* Prints nothing. The halt is left with no thread stopped. */
enum restoration restore_process(struct halt *halt);

/* Does that for the process, and for all that have inherited the session, and warns of failures. */
void restore_family(pid_t pid, struct plans *plans, struct notes *notes);
