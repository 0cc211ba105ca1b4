/*
 * Corrects each function's compensated self time by the samples that fell in it.
 *
 * The difference is spread over the function's calls as a change of the clock, which comes before
 * any filter. So every view of sums agrees.
 *
 * Each run has corrections of its own, or a comparison would take their noise for a real change.
 */
#pragma once

#include "analysis/events/retime.h"

struct selection;
struct corrector;

/* It learns from the selection's threads and range. NULL if the trace has nothing to learn from. */
struct corrector *corrector_create(const struct selection *selection);
void corrector_destroy(struct corrector *corrector);

/*
 * By function of the trace, for one of those threads. It reads the thread's whole run, unless that
 * run and clock were the last to be asked for. The result is valid until it does.
 */
const struct correction *corrections_for(struct corrector *corrector, uint32_t thread,
					 const struct clock_choice *clock);
