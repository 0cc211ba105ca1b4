/* What the runtime sets up in a process that it traces, whether it was preloaded or loaded late. */
#pragma once

/* Finds the clock, and watches the ends of threads and forks. The session must be active. */
void startup_watch_process(void);
