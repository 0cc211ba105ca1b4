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
#include "record/pipeline/shadow.h"
#include "record/symbolize/actions.h"
#include "record/symbolize/inlined_body.h"

/* What one function's first inlined calls have shown. */
struct trial {
	uint32_t tried, measured, long_calls;
};

struct untimer_site {
	bool is_known, is_candidate;
	uint32_t numbers[2]; /* in the trace, when timed and when untimed; or 0 */
};

struct untimer_place {
	bool is_straight;
	address_list exits; /* until the runtime has been told of them */
};

/* The verdicts, which serve all threads. Zero but for the first three fields to begin with. */
struct untimer {
	struct actions *actions;
	const struct costs *costs;
	const struct shadow_context *context;
	VECTOR(uint32_t) verdicts; /* by site number */
	VECTOR(struct untimer_site) sites; /* likewise */
	VECTOR(struct trial) trials; /* by function number */
	KEYED_VECTOR(struct untimer_place) places; /* by the key of their step */
};

/* Zero but for the untimer to begin with. */
struct untimer_thread {
	struct stage stage;
	struct untimer *untimer;
	VECTOR(bool) is_untimed; /* by open call, above some padding */
	uint64_t last_read, last_written; /* times */
	uint64_t readings; /* of the clock that were discarded, and are in no pause yet */
};

stage_function untimer_take;
void untimer_deinit(struct untimer *untimer);
void untimer_thread_deinit(struct untimer_thread *thread);

/* Whether the site's calls are being written as untimed. */
bool untimer_has_untimed(const struct untimer *untimer, uint32_t site);
