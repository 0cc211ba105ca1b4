/*
 * The user's rules during a recording: what each file's plan asks of the runtime, and what each
 * site means to the filter.
 */
#pragma once

#include "filter/filter.h"
#include "patch/planner.h"
#include "record/core/timebase.h"
#include "record/symbolize/symbolizer.h"

struct site_values {
	const struct value_plan *plan; /* or NULL */
	uint32_t slots[2]; /* that the captures take, at the entry and at the exit */
	bool result_is_unknown;
};

struct caveat {
	const char *text;
	uint32_t function; /* the first that it concerned */
	size_t others;
};

struct synthetic_effect {
	bool is_known;
	uint32_t wanted; /* enum ftr_synthetic_action */
	struct effect effect;
	char **value_names; /* or NULL */
};

struct actions {
	struct rules *rules;
	struct symbolizer *symbolizer;
	bool filters, captures;
	bool untimes; /* short inlined bodies lose their times */
	enum ftr_stepping stepping;
	uint32_t steps; /* how many the runtime has been given */
	bool hooks_may_skip; /* while tracing is off, because no trigger has to act then */
	bool starts_disabled; /* --trace off is a toggle, and is not left to the filter */
	struct filter_setup setup; /* by the trace's site numbers */
	uint32_t last_toggle;
	uint32_t unjudged_site; /* of any thread's filter */
	VECTOR(char *) sources; /* of functions, if a rule needs them */
	struct map source_numbers; /* indices plus one, by function address */
	KEYED_VECTOR(const struct value_plan *) values; /* by function address or GOT slot */
	VECTOR(struct site_values) sites; /* by shared index */
	VECTOR(bool) described; /* by shared index */
	struct map first_sites; /* by function number, and whether it is inlined */
	struct map caveats_given, named_functions; /* by function number */
	VECTOR(struct caveat) caveats;
	KEYED_VECTOR(struct synthetic_effect) synthetic; /* by function number and site flags */
	VECTOR(uint64_t) shown_arguments; /* by function number, a bit for each of Python's */
};

/* Comes before the program starts. */
void actions_init(struct actions *actions, struct rules *rules, struct symbolizer *symbolizer,
		  bool has_budget);
void actions_deinit(struct actions *actions);

/*
 * Whether a rule is about the site's function, which must then stay timed. Hiding does not count.
 */
bool actions_name(struct actions *actions, const struct call_site *site);

/* Returns false if the table of steps is full. */
bool actions_add_step(struct actions *actions, struct ftr_step step);

/* What the runtime is to do for a function of the module, or for a library call that it makes. */
struct planned_action actions_plan(struct actions *actions, uint32_t module,
				   const struct symbol *function, const struct import *import);

/* Stack repair's site_describer: the symbolizer describes the site, and the rules are applied. */
void actions_describe(void *actions, uint32_t index, struct call_site *site);

/* The trace's site for the shared site of a synthetic frame, or 0 if there is no such site. */
uint32_t actions_synthetic_site(struct actions *actions, uint32_t index);

/* The trace's site for FORKED_CHILD_NAME. */
uint32_t actions_forked_child_site(struct actions *actions);

/* Writes the site of a system call, and returns its number. The name must outlive the actions. */
uint32_t actions_system_call_site(struct actions *actions, const char *name, bool *shows_arguments);

/* Marks the rules that matched functions whose calls the runtime has dropped. */
void actions_match_ignored(struct actions *actions);

/* Brings the filter's setup up to date with what triggers have done. */
void actions_take_toggles(struct actions *actions, struct timebase *timebase);

/* If a trigger has finished the run that ended at this time, writes the gap that this left. */
void actions_write_finish(struct actions *actions, struct timebase *timebase, uint64_t run_end);

/* Forgets what triggers have done, for the next run. */
void actions_restart(struct actions *actions);

/* What the runtime must do for a synthetic frame's shared site: enum ftr_synthetic_action. */
uint32_t actions_of_synthetic(struct actions *actions, uint32_t index);

/* The file must have a binary. */
struct value_planner *actions_planner(struct actions *actions, struct object_file *file);
