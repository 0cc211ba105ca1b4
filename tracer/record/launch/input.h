/*
 * Gives every run of the program the same standard input. A file is rewound. What a run reads from
 * a pipe or a socket is kept, and given again to the later runs; what no run reads stays where it
 * is, for whoever reads next. A terminal is left alone.
 */
#pragma once

#include <stdbool.h>

/* Marks the place where each run's input is to begin. Without it, the rest do nothing. */
void input_keep(void);

/* Makes our own standard input that of a new run, here or in a forked child; or fails. */
bool input_begin_run(void);

/* After the last run that this process makes. */
void input_end_run(void);

/* Ends the run, and fails if what it has read could not be kept. */
bool input_can_repeat(void);
