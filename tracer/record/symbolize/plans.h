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
	/* If not NULL, the steps that functions begin on, by step_name_key; and who takes them. */
	const struct map *presets;
	void (*take_preset)(void *context, uint64_t key, enum ftr_step_kind step);
	void *preset_context;
	VECTOR(struct module_plan) modules; /* by shared index */
	size_t words_used;
};

/* What a function is known by from one recording to the next. */
static inline uint64_t step_name_key(const char *symbol, bool is_library_call)
{
	return map_key_of(symbol, strlen(symbol), is_library_call);
}

void plans_deinit(struct plans *plans);

enum ftr_planning planning_for(const struct patch_choice *choice);

/*
 * Answers all that the runtime will ask of a file that a running process has, and returns its
 * shared index; or 0.
 */
uint32_t plans_foresee(struct plans *plans, const struct binary *binary, bool is_executable,
		       struct ftr_mapping mapping);

/* Answers every request that has been posted. The threads that asked are waiting. */
void plans_answer(struct plans *plans);
void plans_note_failure(struct plans *plans, uint32_t module, uint32_t failure);
