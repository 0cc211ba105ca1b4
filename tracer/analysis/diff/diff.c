#include "analysis/diff/diff.h"

#include <math.h>

#include "analysis/diff/diff_noise.h"

/* Taking turns cancels most of what the machine does, so less is enough to count. */
#define LEAST_CHANGE 0.05
#define LEAST_PAIRED_CHANGE 0.02

static void add_row(struct diff *diff, const struct identity *identity, uint32_t parent,
		    uint32_t old_node)
{
	uint32_t depth = identity ? diff->rows.items[parent].depth + 1 : 0;

	vector_push(&diff->rows, (struct diff_row){ identity, parent, depth, old_node,
						    .new_node = ABSENT_NODE });
}

/* The old nodes keep their numbers as rows. */
static void join_trees(struct diff *diff, const uint32_t *partners)
{
	const struct series *old = diff->old, *new = diff->new;
	AUTO_FREE uint32_t *rows = NEW_ARRAY(uint32_t, new->tree.nodes.count);

	add_row(diff, NULL, 0, 0);
	diff->rows.items[0].new_node = 0;
	for (uint32_t i = 1; i < old->tree.nodes.count; i++)
		add_row(diff, &old->identities.all.items[old->tree.nodes.items[i].key],
			old->tree.nodes.items[i].parent, i);
	for (uint32_t i = 1; i < new->tree.nodes.count; i++) {
		const struct node node = new->tree.nodes.items[i];
		const struct identity *identity = &new->identities.all.items[node.key];

		if (rows[node.parent] < old->tree.nodes.count)
			rows[i] =
				tree_find_child(&old->tree, rows[node.parent], partners[node.key]);
		if (!rows[i]) {
			rows[i] = (uint32_t)diff->rows.count;
			add_row(diff, identity, rows[node.parent], ABSENT_NODE);
		}
		diff->rows.items[rows[i]].identity = identity;
		diff->rows.items[rows[i]].new_node = i;
	}
}

static void measure_changes(struct diff *diff)
{
	AUTO_FREE double *values = NEW_ARRAY(double, diff_run_count(diff));

	vector_each(row, &diff->rows) {
		for (int measure = 0; measure < MEASURES; measure++) {
			diff_gather(diff, row, measure, true, values);

			struct contrast calm = diff_contrast(diff, values, measure);

			diff_gather(diff, row, measure, false, values);

			struct contrast contrast = diff_contrast(diff, values, measure);
			double scale = measure == MEASURE_CALLS ? 100 : 1;

			/* Rounded here, so that the figures that are shown add up. */
			row->of[measure] = (struct change){
				.old = round(contrast.old * scale) / scale,
				.new = round(contrast.new *scale) / scale,
				.calm_old = calm.old,
				.calm_new = calm.new,
				.margin = contrast_margin(&contrast),
				.ratio_margin = contrast_ratio_margin(&contrast),
			};
		}
	}
}

static enum function_step step_on(const struct series *side, uint32_t node)
{
	return side->identities.all.items[side->tree.nodes.items[node].key].step;
}

/*
 * The part of a run's compensation error that comes from calls which the other side only counted.
 */
static double doubt_from_steps(const struct diff *diff, const struct series *side)
{
	double timed = 0, only_here = 0;

	vector_each(row, &diff->rows) {
		const uint32_t node = side == diff->old ? row->old_node : row->new_node;
		const struct change *calls = &row->of[MEASURE_CALLS];

		if (!row->identity || node == ABSENT_NODE || step_on(side, node))
			continue;
		timed += side == diff->old ? calls->old : calls->new;
		only_here += !row->changes_step ? 0 : side == diff->old ? calls->old : calls->new;
	}
	return only_here > 0 ?
		       (double)side->overhead.error / (double)side->runs.count * only_here / timed :
		       0;
}

/* A measured time and a sampled one are not held against each other. */
static void excuse_steps(struct diff *diff)
{
	vector_each(row, &diff->rows)
		row->changes_step =
			row->identity && row->old_node != ABSENT_NODE &&
			row->new_node != ABSENT_NODE &&
			!step_on(diff->old, row->old_node) != !step_on(diff->new, row->new_node);

	const double doubt = doubt_from_steps(diff, diff->old) + doubt_from_steps(diff, diff->new);

	vector_each(row, &diff->rows) {
		for (struct change *time = row->of; time < &row->of[MEASURE_CALLS]; time++)
			if ((time->verdict == VERDICT_REAL || !diff->is_judged) &&
			    (row->changes_step || (doubt > 0 && fabs(change_size(time)) <= doubt)))
				time->verdict = VERDICT_STEP;
	}
}

static bool is_large(const struct diff *diff, const struct diff_row *row, enum measure measure)
{
	const struct change *part = &row->of[measure], *whole = &diff->rows.items[0].of[measure];
	double share = diff->request.limits.least_share;

	return part->old >= share * whole->old || part->new >= share * whole->new;
}

static bool interval_holds(const struct change *change, double limit)
{
	return change->old > 0 && change->ratio_margin > 0 &&
	       fabs(change_size(change) / change->old - limit) < change->ratio_margin;
}

/* An interval above the limit decides nothing either, if the machine's drift may account for it. */
static bool is_undecided(const struct change *whole, double limit)
{
	return interval_holds(whole, limit) ||
	       (whole->verdict != VERDICT_REAL && whole->verdict != VERDICT_STEP &&
		whole->verdict != VERDICT_SMALL && whole->old > 0 &&
		change_size(whole) > limit * whole->old);
}

static unsigned find_undecided(const struct diff *diff)
{
	const struct diff_limits *limits = &diff->request.limits;
	unsigned undecided = 0;

	for (int measure = 0; diff->is_judged && measure < MEASURES; measure++)
		if (limits->given[measure] &&
		    is_undecided(&diff->rows.items[0].of[measure], limits->growth[measure]))
			undecided |= 1U << measure;
	return undecided;
}

/* A new row has no percentage, and may be only a new name. Its callers answer for it. */
static bool fails_limit(const struct diff *diff, const struct diff_row *row, enum measure measure)
{
	const struct diff_limits *limits = &diff->request.limits;
	const struct change *change = &row->of[measure];

	if (!limits->given[measure] || row->old_node == ABSENT_NODE ||
	    change->verdict == VERDICT_STEP || (diff->is_judged && change->verdict != VERDICT_REAL))
		return false;
	if (!is_large(diff, row, measure) &&
	    !(measure == MEASURE_CALLS && is_large(diff, row, MEASURE_TOTAL)))
		return false;
	if (diff->undecided & 1U << measure && interval_holds(change, limits->growth[measure]))
		return false;
	/* To be exactly at the limit passes, however the product is rounded. */
	return change_size(change) > limits->growth[measure] * change->old * (1 + 1e-12);
}

static double default_least_change(const struct diff_request *request)
{
	double least = request->paired ? LEAST_PAIRED_CHANGE : LEAST_CHANGE;

	for (int measure = 0; measure < MEASURE_CALLS; measure++)
		if (request->limits.given[measure])
			least = fmin(least, request->limits.growth[measure]);
	return least;
}

void diff_init(struct diff *diff, struct series *old, struct series *new,
	       const struct diff_request *request)
{
	AUTO_FREE uint32_t *partners = match_identities(&old->identities, &new->identities);

	*diff = (struct diff){ old, new, *request,
			       .is_judged = old->runs.count > 1 && new->runs.count > 1 };
	diff->request.paired &= old->runs.count == new->runs.count;
	if (request->least_change < 0)
		diff->request.least_change = default_least_change(request);
	join_trees(diff, partners);
	measure_changes(diff);
	if (diff->is_judged)
		judge_changes(diff);
	excuse_steps(diff);
	diff->undecided = find_undecided(diff);
	vector_each(row, &diff->rows)
		for (int measure = 0; measure < MEASURES; measure++)
			diff->failures += row->of[measure].fails = fails_limit(diff, row, measure);
}

void diff_deinit(struct diff *diff)
{
	vector_deinit(&diff->rows);
}

bool diff_row_is_real(const struct diff_row *row)
{
	for (int measure = 0; measure < MEASURES; measure++)
		if (row->of[measure].verdict == VERDICT_REAL)
			return true;
	return false;
}

bool diff_has_limits(const struct diff_limits *limits)
{
	return limits->given[MEASURE_TOTAL] || limits->given[MEASURE_SELF] ||
	       limits->given[MEASURE_CALLS];
}
