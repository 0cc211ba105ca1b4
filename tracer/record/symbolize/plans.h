/* Answers the runtime's requests for plans, and remembers what came of them. */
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

/* Zero but for the first two fields to begin with. */
struct plans {
	struct patch_choice *choice;
	struct actions *actions;
	VECTOR(struct module_plan) modules; /* by shared index */
	size_t words_used;
};

void plans_deinit(struct plans *plans);

enum ftr_planning planning_for(const struct patch_choice *choice);

void plans_answer(struct plans *plans, struct symbolizer *symbolizer,
		  struct shared_segment *segment);
void plans_note_failure(struct plans *plans, uint32_t module, uint32_t failure);
