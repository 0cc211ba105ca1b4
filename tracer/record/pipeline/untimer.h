/*
 * The stage that takes the times off short inlined bodies, which a clock cannot measure. A place
 * where a function is inlined is untimed if its code has no loop, the function's first calls were
 * short, and no rule names the function.
 *
 * A batch is judged before it is written, so a place is untimed from its first call, however far
 * the program is ahead. Once the trial is over the runtime is told to stop reading the clock there.
 * What its readings have cost until then is written as a pause.
 */
#pragma once

#include "record/core/costs.h"
#include "record/pipeline/site_table.h"
#include "record/pipeline/stage.h"
#include "record/symbolize/actions.h"
#include "record/symbolize/inlined_body.h"

/* What one function's first inlined calls have shown. */
struct trial {
	uint32_t tried, measured, long_calls;
};

/* An inlined place has one site. */
struct untimer_site {
	bool is_known, is_candidate, is_untimed, is_settled;
	uint32_t numbers[2]; /* in the trace, when timed and when untimed; or 0 */
	address_list exits; /* until the runtime has been told of them */
};

/* The verdicts, which serve all threads. Zero but for the first three fields to begin with. */
struct untimer {
	struct actions *actions;
	const struct costs *costs;
	struct site_table *table;
	uint32_t sites_seen; /* of the runtime's, ahead of their events */
	VECTOR(struct untimer_site) sites; /* by site number */
	/*
	 * Likewise. An entry or exit that follows the last by fewer nanoseconds than this is
	 * written as it comes. It is 0 for an exit, which goes by its entry.
	 */
	VECTOR(uint16_t) limits;
	VECTOR(struct trial) trials; /* by function number */
};

/* Zero but for the untimer to begin with. */
struct untimer_thread {
	struct stage stage;
	struct untimer *untimer;
	VECTOR(uint16_t) limits; /* by open call, above some padding */
	uint64_t last_read, last_written; /* times */
	uint64_t readings; /* of the clock that were discarded, and are in no pause yet */
};

stage_function untimer_take;

/*
 * Judges the places that the program has reached and the recorder has not, if their functions have
 * been tried. When the recorder is behind, that spares most readings of the clock.
 */
void untimer_look_ahead(struct untimer *untimer);

void untimer_deinit(struct untimer *untimer);
void untimer_thread_deinit(struct untimer_thread *thread);

/* Whether the site's calls are being written as untimed. */
bool untimer_has_untimed(const struct untimer *untimer, uint32_t site);
