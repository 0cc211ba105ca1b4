#include "analysis/diff/diff_noise.h"

#include <math.h>

/* The chance of a false alarm in one kind of test, over all rows. There are seven kinds. */
#define FALSE_ALARMS 0.007

/*
 * A time that moves by less of the whole is of no interest. Among many rows, each row is smaller.
 */
#define LEAST_SHARE 0.001
#define LEAST_SHARE_AMONG_MANY 0.0002
#define MANY_ROWS 200

/* Witnesses are the rows whose self times give the speed of a run. */
#define MAX_WITNESSES 200
#define WITNESS_SHARE 0.005
#define WITNESSES_FOR_SCATTER 8
/* Cache misses come and go in single functions when the machine changes speed. */
#define STRAY_SHARE_OF_DRIFT 0.05
#define STEADIER_THAN_SPEED 2

/* How far a machine is taken to drift between two series: so many times its jitter in one. */
#define DRIFT_PER_JITTER 30
#define MAX_DRIFT 0.5
/* With no witnesses, the doubt would hide every change. */
#define MAX_UNWITNESSED_DRIFT 0.1

struct judge {
	struct diff *diff;
	double *values; /* room for one row's figure in every run */
	double *speeds; /* by run: about 1, and more for a slow one; NULL without witnesses */
	double possible_drift; /* these three are logarithms of ratios */
	double least_against_speed;
	double speed_jitter; /* the speed's standard deviation within a series */
	double stray_share; /* so much of the whole may have strayed into any one row */
	double sums[MEASURES]; /* of all rows' weights */
};

typedef VECTOR(const struct diff_row *) row_list;

void diff_gather(const struct diff *diff, const struct diff_row *row, enum measure measure,
		 bool calm, double *values)
{
	const struct series *sides[] = { diff->old, diff->new };
	const uint32_t nodes[] = { row->old_node, row->new_node };

	for (int side = 0; side < 2; side++)
		vector_each(run, &sides[side]->runs)
			*values++ = (double)series_amount(run, nodes[side], measure, calm);
}

struct contrast diff_contrast(const struct diff *diff, const double *values, enum measure measure)
{
	size_t old_count = diff->old->runs.count;
	struct two_series samples = { values, values + old_count, old_count, diff->new->runs.count,
				      diff->request.paired };

	/* Trimmed, a count that flips between two values would often seem constant. */
	return contrast_of(&samples, measure != MEASURE_CALLS);
}

static double weight_of(const struct diff_row *row, enum measure measure)
{
	return row->of[measure].calm_old + row->of[measure].calm_new;
}

static double log_ratio(double old, double new)
{
	return log((new + 1) / (old + 1));
}

static int by_self_time(const void *left, const void *right)
{
	const struct diff_row *const *a = left, *const *b = right;

	return COMPARE(weight_of(*b, MEASURE_SELF), weight_of(*a, MEASURE_SELF)) ?: COMPARE(*a, *b);
}

/* Witnesses take some time, and were called as often as before. */
static void find_witnesses(const struct diff *diff, row_list *witnesses)
{
	double share =
		diff->rows.count < MANY_ROWS ? WITNESS_SHARE : 0.5 / (double)diff->rows.count;
	double least = share * weight_of(diff->rows.items, MEASURE_SELF);

	vector_each(row, &diff->rows) {
		const struct change *calls = &row->of[MEASURE_CALLS],
				    *self = &row->of[MEASURE_SELF];

		if (row->identity && self->calm_old > 0 && self->calm_new > 0 &&
		    weight_of(row, MEASURE_SELF) >= least && calls->old > 0 &&
		    fabs(change_size(calls)) <= 0.01 * calls->old + calls->margin)
			vector_push(witnesses, row);
	}
	vector_sort(witnesses, by_self_time);
	if (witnesses->count > MAX_WITNESSES)
		witnesses->count = MAX_WITNESSES;
}

/* The standard deviation of one run, as a share of the mean, in the less steady series. */
static double jitter_of(const struct diff *diff, const struct contrast *contrast)
{
	return fmax(sqrt(contrast->old_variance * (double)diff->old->runs.count) /
			    (contrast->old ?: 1),
		    sqrt(contrast->new_variance * (double)diff->new->runs.count) /
			    (contrast->new ?: 1));
}

/* A run's speed is the median of what the witnesses took in it, each against its usual time. */
static void find_speeds(struct judge *judge, const row_list *witnesses)
{
	size_t runs = diff_run_count(judge->diff), count = witnesses->count;
	AUTO_FREE double *ratios = NEW_ARRAY(double, runs *count);

	for (size_t i = 0; i < count; i++) {
		const struct change *self = &witnesses->items[i]->of[MEASURE_SELF];

		diff_gather(judge->diff, witnesses->items[i], MEASURE_SELF, true, judge->values);
		for (size_t run = 0; run < runs; run++)
			ratios[run * count + i] = log_ratio(sqrt(self->calm_old * self->calm_new),
							    judge->values[run]);
	}
	judge->speeds = NEW_ARRAY(double, runs);
	for (size_t run = 0; run < runs; run++)
		judge->speeds[run] = exp(median_of_reals(ratios + run * count, count));

	struct contrast speed = diff_contrast(judge->diff, judge->speeds, MEASURE_SELF);

	judge->speed_jitter = jitter_of(judge->diff, &speed);
}

/*
 * A machine does not slow all code alike, so functions move against each other too: the more, the
 * more it has drifted. Given enough witnesses, their scatter shows by how much.
 */
static void find_drift(struct judge *judge, const row_list *witnesses)
{
	size_t count = witnesses->count;
	AUTO_FREE double *shifts = NEW_ARRAY(double, count);

	for (size_t i = 0; i < count; i++)
		shifts[i] = log_ratio(witnesses->items[i]->of[MEASURE_SELF].calm_old,
				      witnesses->items[i]->of[MEASURE_SELF].calm_new);

	/* Two cannot outvote each other, but the machine has moved the one that moved less, too. */
	if (count == 2)
		judge->possible_drift = fmin(judge->possible_drift,
					     fmax(log1p(MAX_UNWITNESSED_DRIFT),
						  2 * fmin(fabs(shifts[0]), fabs(shifts[1]))));

	double drift = count == 2 ? shifts[fabs(shifts[1]) < fabs(shifts[0])] :
				    median_of_reals(shifts, count);

	for (size_t i = 0; i < count; i++)
		shifts[i] = fabs(shifts[i] - drift);

	double scatter = count >= WITNESSES_FOR_SCATTER ? median_of_reals(shifts, count) : 0;

	judge->diff->drift = expm1(drift);
	judge->least_against_speed = fmin(fmax(fabs(drift), 6 * scatter), judge->possible_drift);
	/* If that was the machine, code that waits for memory may have felt it twice as much. */
	if (fabs(drift) <= judge->possible_drift) {
		judge->possible_drift += fabs(drift);
		judge->stray_share = STRAY_SHARE_OF_DRIFT * fabs(drift);
	}
}

static double possible_drift(struct judge *judge, double most)
{
	const struct diff *diff = judge->diff;

	if (diff->request.paired)
		return 0;
	diff_gather(diff, diff->rows.items, MEASURE_TOTAL, true, judge->values);

	struct contrast whole = diff_contrast(diff, judge->values, MEASURE_TOTAL);

	return log1p(fmin(DRIFT_PER_JITTER * jitter_of(diff, &whole), most));
}

/* Bonferroni's correction, with half of the chance shared out evenly and half by size. */
static double chance_for(const struct judge *judge, const struct diff_row *row,
			 enum measure measure)
{
	if (!row->identity)
		return FALSE_ALARMS;
	return FALSE_ALARMS / 2 *
	       (1 / (double)(judge->diff->rows.count - 1) +
		weight_of(row, measure) / (judge->sums[measure] + 1));
}

static bool is_enough(const struct diff *diff, double old, double new)
{
	double share = diff->rows.count < MANY_ROWS ? LEAST_SHARE : LEAST_SHARE_AMONG_MANY;

	return fabs(new - old) >= fmax(diff->request.least_change * old,
				       share * diff->rows.items[0].of[MEASURE_TOTAL].calm_old);
}

/*
 * Some code, such as a chain of arithmetic, hardly feels what slows the rest. If the speed swung as
 * much within a series as between the two, and a row stayed steady, the drift is no excuse for it.
 */
static bool ignores_speed(const struct judge *judge, const struct contrast *plain)
{
	double shift = fabs(log_ratio(plain->old, plain->new));
	double jitter = jitter_of(judge->diff, plain);

	return STEADIER_THAN_SPEED * jitter < judge->speed_jitter &&
	       fabs(log1p(judge->diff->drift)) <= 2 * judge->speed_jitter &&
	       shift >= judge->least_against_speed && shift >= judge->speed_jitter / 2;
}

static bool moved_against_speed(struct judge *judge, double direction, double chance)
{
	if (!judge->speeds)
		return false;
	for (size_t run = 0; run < diff_run_count(judge->diff); run++)
		judge->values[run] /= judge->speeds[run];

	struct contrast relative = diff_contrast(judge->diff, judge->values, MEASURE_SELF);
	double shift = log_ratio(relative.old, relative.new);

	return shift * direction > 0 && fabs(shift) >= judge->least_against_speed &&
	       is_enough(judge->diff, relative.old, relative.new) &&
	       contrast_is_significant(&relative, chance);
}

static enum verdict judge_change(struct judge *judge, const struct diff_row *row,
				 enum measure measure)
{
	const struct diff *diff = judge->diff;
	const struct change *change = &row->of[measure];
	double size = change_size(change), chance = chance_for(judge, row, measure);

	if (size == 0)
		return VERDICT_NOISE;
	diff_gather(diff, row, measure, true, judge->values);

	struct contrast plain = diff_contrast(diff, judge->values, measure);
	bool significant = contrast_is_significant(&plain, chance);

	if (measure == MEASURE_CALLS)
		return significant ? VERDICT_REAL : VERDICT_NOISE;
	/* A mark must not contradict the figure that it stands beside. */
	if (size * (plain.new - plain.old) <= 0)
		return VERDICT_NOISE;
	if (!is_enough(diff, change->old, change->new) || !is_enough(diff, plain.old, plain.new))
		return significant ? VERDICT_SMALL : VERDICT_NOISE;
	if (fabs(plain.new - plain.old) <
	    judge->stray_share * diff->rows.items[0].of[MEASURE_TOTAL].calm_old)
		return significant ? VERDICT_DRIFT : VERDICT_NOISE;
	if (significant && fabs(log_ratio(plain.old, plain.new)) > judge->possible_drift)
		return VERDICT_REAL;
	if ((significant && ignores_speed(judge, &plain)) ||
	    moved_against_speed(judge, size, chance))
		return VERDICT_REAL;
	return significant ? VERDICT_DRIFT : VERDICT_NOISE;
}

void judge_changes(struct diff *diff)
{
	struct judge judge = { diff, .values = NEW_ARRAY(double, diff_run_count(diff)) };
	AUTO_FREE row_list witnesses = { 0 };

	find_witnesses(diff, &witnesses);
	judge.possible_drift =
		possible_drift(&judge, witnesses.count > 1 ? MAX_DRIFT : MAX_UNWITNESSED_DRIFT);
	if (witnesses.count > 1) {
		find_speeds(&judge, &witnesses);
		find_drift(&judge, &witnesses);
	}
	for (size_t i = 1; i < diff->rows.count; i++)
		for (int measure = 0; measure < MEASURES; measure++)
			judge.sums[measure] += weight_of(&diff->rows.items[i], measure);
	vector_each(row, &diff->rows)
		for (int measure = 0; measure < MEASURES; measure++)
			row->of[measure].verdict = judge_change(&judge, row, measure);
	free(judge.values);
	free(judge.speeds);
}
