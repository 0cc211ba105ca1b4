/*
 * The functions that can be traced within a share of the program's own time, the long ones first,
 * and the options that trace only those. docs/budget.md gives the model.
 */
#pragma once

#include "analysis/read/selection.h"

/* Costs are multiplied by this: a pilot overstates the program's own time. */
#define BUDGET_MARGIN 2.0
/* Where the budget cannot be met, this share is added to the least cost, to have a trace at all. */
#define BUDGET_GRACE 0.05
/* Nanoseconds that a rare call loses to cache misses in its hooks, which a probe does not have. */
#define COLD_CALL_COST 60
/* Nanoseconds for a call that is dropped inside its hook. */
#define HIDDEN_CALL_COST 4

/* The actions that would stop working if their function were not traced. */
#define ACTIONS_NEEDING_HOOK                                                           \
	(ACTION_FILTER | ACTION_NOTRACE | ACTION_CALLER | ACTION_DEPTH | ACTION_TIME | \
	 ACTION_TRACE | ACTION_BACKTRACE | ACTION_SNAPSHOT | ACTIONS_TOGGLE)

/* A name stands for its clones and namesakes, as it does in a pattern. */
struct candidate {
	char *name;
	uint64_t calls, time;
	bool is_kept;
};

struct budget_rule {
	char letter; /* P, U or H */
	char *pattern; /* matches exactly; a regular expression only if it begins with ^ */
	char *module; /* or NULL */
	const struct candidate *candidate;
	bool drops_patch; /* a -U that is needed only after a wider -P */
};

/* Times are nanoseconds. */
struct budget {
	VECTOR(struct candidate) candidates; /* longest first */
	VECTOR(struct budget_rule) rules; /* in the order of the candidates */
	bool no_libcall, nest_libcall, force;
	size_t kept;
	uint64_t kept_calls, calls;
	uint64_t own_time; /* the least that the program may take untraced */
	double first_visit_cost;
	double cost; /* the cost of the choice, with the margin */
	double least_cost; /* the part of the cost that no choice avoids */
	double unseen_cost; /* hidden calls and cache misses, which no trace shows; no margin */
};

/*
 * The share is 0.1 for 10%. Only what the selection shows is chosen, and what its filters and
 * triggers act on always is. Needs deinit even if it fails.
 */
bool budget_init(struct budget *budget, const struct selection *selection, double share);
void budget_deinit(struct budget *budget);

/* A cost as a percentage of the program's own time. */
double budget_percent(const struct budget *budget, double cost);
