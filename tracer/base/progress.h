/*
 * A progress line on a terminal's stderr, which appears once work has taken a second. Whatever else
 * writes to the terminal clears the line first, as messages and the output do. For one thread.
 */
#pragma once

#include <stdint.h>

/*
 * This is cheap enough to call for each block of a file. done may exceed total, if the work takes
 * several passes. The second is counted from the first call, or from the first since progress_end.
 */
void progress_update(const char *verb, const char *object, uint64_t done, uint64_t total);

/* After progress_clear, the line comes back with the next update. */
void progress_clear(void);
void progress_end(void);

/*
 * A display gets the line's text, which is safe to print, ten times a second; and "" to clear it.
 */
typedef void progress_display(const char *text);

/* This is for code that takes over the terminal. After NULL, nothing is shown. */
void progress_set_display(progress_display *display);
