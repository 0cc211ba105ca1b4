/* The recorder's child processes, which include the orphans of the traced program. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/memory.h"

typedef VECTOR(pid_t) pid_list;

/* The caller frees it. Empty if the kernel does not list children. */
pid_list children_list(void);

/* Whether the pid was in the list. */
bool pid_list_remove(pid_list *list, pid_t pid);

/* Such as "sleep (pid 12), cat (pid 14)", or "a process". The caller frees it. */
char *children_describe(const pid_list *children);
