/*
 * While any tool wants the calls of built-ins, a new profile function is told of the return from
 * the sys.setprofile() that set it. The profile module fails on that, so a stand-in holds the event
 * back.
 */
#pragma once

#pragma GCC visibility push(hidden)

/* Call this once in each interpreter that has sys.monitoring, with the GIL. */
void set_profile_replace(void);

#pragma GCC visibility pop
