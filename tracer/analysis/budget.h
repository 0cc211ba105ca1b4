/*
 * The functions that can be traced within a share of the program's own time, the long ones first,
 * and the options that trace only those. docs/budget.md gives the model.
 */
#pragma once

#include "analysis/selection.h"

/* Costs are multiplied by this: a call that is rare and cold costs more than a probe's. */
#define BUDGET_MARGIN 1.5
/* Nanoseconds for a call that is dropped inside its hook. */
#define HIDDEN_CALL_COST 4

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
	VECTOR(struct budget_rule) rules; /* in that order */
	bool no_libcall, nest_libcall, force;
	size_t kept;
	uint64_t kept_calls, calls, own_time;
	double first_visit_cost;
	double cost; /* of the choice, with the margin */
	double least_cost; /* the part of it that no choice avoids */
	double unseen_cost; /* of hidden calls, which no trace shows; without the margin */
};

/*
 * The share is 0.1 for 10%. Only what the selection shows is chosen, and what its filters and
 * triggers act on always is. Needs deinit even if it fails.
 */
bool budget_init(struct budget *budget, const struct selection *selection, double share);
void budget_deinit(struct budget *budget);

/* A cost as a percentage of the program's own time. */
double budget_percent(const struct budget *budget, double cost);
