/*
 * Answers the runtime's requests about a file, for its plan or its traits, and keeps the outcome.
 */
#pragma once

#include "record/core/segment.h"
#include "record/symbolize/actions.h"

struct module_plan {
	bool answered;
	bool unreadable; /* although some rule concerned it */
	bool too_large;
	unsigned failures; /* a bit for each enum ftr_plan_failure that a runtime has reported */
	struct patch_outcome outcome;
};

/* Zero but for the first four fields to begin with. */
struct plans {
	struct patch_choice *choice;
	struct actions *actions;
	struct symbolizer *symbolizer;
	struct shared_segment *segment;
	VECTOR(struct module_plan) modules; /* by shared index */
	size_t words_used;
};

void plans_deinit(struct plans *plans);

enum ftr_planning planning_for(const struct patch_choice *choice);

/* Answers every request that has been posted. The threads that asked are waiting. */
void plans_answer(struct plans *plans);
void plans_note_failure(struct plans *plans, uint32_t module, uint32_t failure);
