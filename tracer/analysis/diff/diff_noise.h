/*
 * Tells real changes from noise. A machine's speed wanders, within a series and from one to the
 * next, so each time is tested twice: as it is, and against the speed of the other functions in its
 * run. Both tests leave out the time that a thread was preempted, which is other programs' doing.
 */
#pragma once

#include "analysis/diff/diff.h"

/* Sets the drift, and every verdict. Each side must have two runs or more. */
void judge_changes(struct diff *diff);
