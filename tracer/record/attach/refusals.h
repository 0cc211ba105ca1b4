/* What keeps the recorder from a running process. Each refusal names its cause and its remedy. */
#pragma once

#include "record/attach/borrowed.h"

/* Whether this build can stop a process, and read its registers. */
bool check_machine(pid_t pid);

/* Whether the runtime can be loaded, as far as can be told without stopping the process. */
bool check_target(const struct target *target, struct libc_places *libc);

/* Why the stopped thread's seccomp filters rule the runtime out; or NULL. The caller frees it. */
char *sandbox_obstacle(pid_t tid);

/* Says why the halt has failed, or has found no thread to do what the phrase says. Returns false.
 */
bool explain_halt(const struct halt *halt, const char *wanted);
