#include "view/diff.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "view/diff_rows.h"
#include "view/heading.h"

#define OLD_WIDTH 12
#define CHANGE_WIDTH 13
#define PERCENT_COLUMN 9
#define MARGIN_WIDTH 7
#define DEEPEST_INDENT 40
#define MAX_FAILURES_SAID 20

#define STYLE_WORSE "\033[31m"
#define STYLE_BETTER "\033[32m"

static struct short_text amount_text(double amount, enum measure measure)
{
	/* Doubles round the largest counts up, to one that no longer fits. */
	uint64_t whole = (uint64_t)fmin(round(amount), 0x1.fffffffffffffp63);

	if (measure != MEASURE_CALLS)
		return duration_text(whole);
	return amount < 100 ? decimal_text(amount) : count_text(whole);
}

static struct short_text size_of_change(const struct change *change, enum measure measure)
{
	double size = change_size(change);
	struct short_text text = { "0" };

	if (size != 0)
		snprintf(text.text, sizeof(text.text), "%c%.30s", size < 0 ? '-' : '+',
			 amount_text(fabs(size), measure).text);
	return text;
}

static struct short_text percent_of_change(const struct diff_row *row, enum measure measure)
{
	const struct change *change = &row->of[measure];
	struct short_text text = { "" };

	if (diff_row_is_in(row, DIFF_NEW))
		return (struct short_text){ "new" };
	if (diff_row_is_in(row, DIFF_GONE))
		return (struct short_text){ "gone" };
	if (change_size(change) != 0 && change->old > 0) {
		double percent = 100 * change_size(change) / change->old;

		snprintf(text.text, sizeof(text.text), "%+.*f%%", percent < 1000, percent);
	}
	return text;
}

/* Of all its traces: the latest alone may be an odd one. */
static void print_tracer_share(const struct series *series)
{
	const struct overhead *overhead = &series->overhead;

	if (!overhead->is_known)
		return;
	out_format("# Overhead: %s of the recorded time is the tracer's",
		   percent_text(overhead->tracer, overhead->span).text);
	if (overhead->is_uncertain)
		out_format(", give or take %s", percent_text(overhead->error, overhead->span).text);
	out_format("; %s.\n", overhead_fate(&series->latest));
}

static void print_side(const char *title, const struct series *series,
		       const struct diff_style *style)
{
	const struct selection *selection = &series->latest;
	AUTO_FREE char *command = text_command(selection->trace->run->command);

	out_format("# %s: ", title);
	out_printable(command);
	out_format(" (%s run%s", count_text(series->runs.count).text, plural(series->runs.count));
	if (!style->is_of_commands) {
		out_text(" in ");
		out_printable(selection->trace->path);
	}
	out_text(")\n");
	print_idle_runs(selection);
	print_filters(selection);
	print_caveats(selection->trace);
	print_tracer_share(series);
}

static void print_whole(const struct diff *diff, enum measure measure, const char *title)
{
	static const char *const verdicts[] = {
		[VERDICT_UNJUDGED] = "",
		[VERDICT_NOISE] = ": within the noise",
		[VERDICT_SMALL] = ": too small to count",
		[VERDICT_DRIFT] = ": the machine may account for it",
		[VERDICT_REAL] = ": a real change",
	};
	const struct change *change = &diff->rows.items[0].of[measure];
	double size = change_size(change);

	out_format("# %s: %s -> %s", title, amount_text(change->old, measure).text,
		   amount_text(change->new, measure).text);
	if (size != 0)
		out_format(", %s", size_of_change(change, measure).text);
	if (size != 0 && change->old > 0)
		out_format(", %s", percent_of_change(diff->rows.items, measure).text);
	if (change->ratio_margin > 0)
		out_format(" (95%% interval %+.1f%% to %+.1f%%)",
			   100 * fmax(size / change->old - change->ratio_margin, -1),
			   100 * (size / change->old + change->ratio_margin));
	out_format("%s\n", size != 0 ? verdicts[change->verdict] : "");
}

static void print_preemption(const struct diff *diff)
{
	double old = series_preempted_share(diff->old), new = series_preempted_share(diff->new);

	if (fmax(old, new) >= 0.05)
		out_format(
			"# Old was preempted for %.0f%% of its time, and new for %.0f%%; --time cpu leaves that out%s.\n",
			100 * old, 100 * new, diff->is_judged ? ", as the marks do" : "");
}

static void print_method(const struct diff *diff)
{
	if (!diff->is_judged) {
		out_text(
			"# With one run on a side, noise cannot be judged: use 'record --repeat' or 'ftr compare'.\n");
		return;
	}
	out_format(
		"# Figures are for a typical run%s. +- is the 95%% interval.\n"
		"# A real change (*) stands out from the noise, by itself or against the rest of its run.\n",
		diff->request.paired ? ", paired by turn" : "");
	if (MIN(diff->old->runs.count, diff->new->runs.count) < 5)
		out_text("# With so few runs, only gross changes stand out from the noise.\n");
	if (!diff->request.paired && fabs(diff->drift) >= 0.05)
		out_format(
			"# Most functions took about %.0f%% %s time. 'ftr compare' can tell whether that is the machine.\n",
			100 * fabs(diff->drift), diff->drift > 0 ? "more" : "less");
}

static void print_limits(const struct diff *diff)
{
	const struct diff_limits *limits = &diff->request.limits;

	if (!diff_has_limits(limits))
		return;
	out_text("# Limits:");
	for (int measure = 0; measure < MEASURES; measure++)
		if (limits->given[measure])
			out_format(" %s +%g%%,", measure_name(measure),
				   100 * limits->growth[measure]);
	out_format(" for the whole and for rows with %g%% of it: ", 100 * limits->least_share);
	if (diff->failures)
		out_format("%s exceeded, marked !\n", count_text(diff->failures).text);
	else
		out_text("none exceeded\n");
}

struct census {
	size_t of[DIFF_GONE + 1];
};

static void count_row(struct census *census, const struct diff_row *row, int step)
{
	for (int subset = 0; subset <= DIFF_GONE; subset++)
		if (diff_row_is_in(row, subset))
			census->of[subset] += (size_t)step;
}

static void print_census(const struct diff *diff, const struct census *census)
{
	out_format("%s %s%s: ", count_text(census->of[DIFF_ANY]).text,
		   diff->old->by_path ? "call path" : "function", plural(census->of[DIFF_ANY]));
	if (diff->is_judged)
		out_format("%s with a real change, ", count_text(census->of[DIFF_REAL]).text);
	out_format("%s new, %s gone", count_text(census->of[DIFF_NEW]).text,
		   count_text(census->of[DIFF_GONE]).text);
}

/* All three would not fit on a line. */
static bool shows_old(const struct diff_style *style, enum measure measure)
{
	return measure == MEASURE_TOTAL || style->fields != (1U << MEASURES) - 1;
}

static bool shows_margin(const struct diff *diff, enum measure measure)
{
	return diff->is_judged && measure != MEASURE_CALLS;
}

static void print_titles(const struct diff *diff, const struct diff_style *style)
{
	out_style(STYLE_BOLD);
	for (int measure = 0; measure < MEASURES; measure++) {
		AUTO_FREE char *old = text_format("Old %s", measure_name(measure));
		AUTO_FREE char *change = text_format("%s diff", measure_name(measure));

		if (!(style->fields & 1U << measure))
			continue;
		if (shows_old(style, measure))
			out_right(old, OLD_WIDTH);
		*change = (char)toupper(*change);
		out_right(change, CHANGE_WIDTH);
		out_right("%", PERCENT_COLUMN);
		if (shows_margin(diff, measure))
			out_right("+-", MARGIN_WIDTH);
		out_text("  ");
	}
	out_text(diff->old->by_path ? "  Call path" : "  Function");
	out_style(STYLE_PLAIN);
	out_text("\n");
}

static void print_change(const struct diff *diff, const struct diff_row *row, enum measure measure)
{
	const struct change *change = &row->of[measure];
	bool stands_out = change->verdict == VERDICT_REAL || change->fails;
	bool has_margin = change->ratio_margin > 0 && !diff_row_is_in(row, DIFF_GONE);

	if (stands_out)
		out_style(change_size(change) > 0 ? STYLE_WORSE : STYLE_BETTER);
	out_format(" %*s %*s", CHANGE_WIDTH - 1, size_of_change(change, measure).text,
		   PERCENT_COLUMN - 1, percent_of_change(row, measure).text);
	if (shows_margin(diff, measure) && has_margin)
		out_format(" %*.*f%%", MARGIN_WIDTH - 2, change->ratio_margin < 1,
			   100 * change->ratio_margin);
	else if (shows_margin(diff, measure))
		out_repeat(' ', MARGIN_WIDTH);
	out_text(change->fails ? " !" : stands_out ? " *" : "  ");
	if (stands_out)
		out_style(STYLE_PLAIN);
}

static void print_row(const struct diff *diff, const struct diff_style *style,
		      const struct diff_row *row)
{
	AUTO_FREE char *label = identity_label(row->identity);

	for (int measure = 0; measure < MEASURES; measure++) {
		if (!(style->fields & 1U << measure))
			continue;
		if (shows_old(style, measure))
			out_format(" %*s", OLD_WIDTH - 1,
				   diff_row_is_in(row, DIFF_NEW) ?
					   "" :
					   amount_text(row->of[measure].old, measure).text);
		print_change(diff, row, measure);
	}
	out_repeat(' ', 2 * MIN(row->depth, DEEPEST_INDENT));
	if (row->depth > DEEPEST_INDENT)
		out_format("[%u] ", row->depth);
	out_format("%s\n", label);
}

static void print_text(const struct diff *diff, const struct diff_style *style,
		       const diff_order *order)
{
	struct census census = { 0 };

	for (size_t i = 1; i < diff->rows.count; i++)
		count_row(&census, &diff->rows.items[i], 1);
	print_side("Old", diff->old, style);
	print_side("New", diff->new, style);
	if (diff->old->with_samples || diff->new->with_samples)
		out_text(
			"# Samples give code with no hooks its own rows; --no-samples leaves them out.\n");
	else
		print_unused_samples(
			&(selection_has_samples(&diff->old->latest) ? diff->old : diff->new)
				 ->latest);
	out_text("#\n");
	print_whole(diff, MEASURE_TOTAL, "Total");
	print_whole(diff, MEASURE_CALLS, "Calls");
	out_text("# ");
	print_census(diff, &census);
	out_text("\n");
	print_method(diff);
	print_preemption(diff);
	print_limits(diff);
	if (order->count)
		print_titles(diff, style);
	for (size_t i = 0; i < order->count && !output.closed; i++) {
		print_row(diff, style, &diff->rows.items[order->items[i]]);
		count_row(&census, &diff->rows.items[order->items[i]], -1);
	}
	if (census.of[DIFF_ANY]) {
		out_text("# Left out ");
		print_census(diff, &census);
		out_text(". See --all, --top and --only.\n");
	}
}

void print_diff(const struct diff *diff, const struct diff_style *style)
{
	AUTO_FREE diff_order order = { 0 };

	choose_diff_rows(&order, diff, style);
	if (style->format == FORMAT_JSON)
		print_diff_json(diff, style, &order);
	else if (style->format == FORMAT_CSV)
		print_diff_csv(diff, &order);
	else
		print_text(diff, style, &order);
}

static void log_failure(const struct diff *diff, const struct diff_row *row, enum measure measure)
{
	const struct change *change = &row->of[measure];
	AUTO_FREE char *name = !row->identity	  ? text_copy("the whole program") :
			       diff->old->by_path ? diff_path_text(diff, row) :
						    identity_label(row->identity);

	log_message("%s of %s: %s -> %s, %s; the limit is +%g%%", measure_name(measure), name,
		    amount_text(change->old, measure).text, amount_text(change->new, measure).text,
		    change->old > 0 ? percent_of_change(row, measure).text : "from nothing",
		    100 * diff->request.limits.growth[measure]);
}

void log_diff_failures(const struct diff *diff)
{
	size_t count = 0;

	vector_each(row, &diff->rows)
		for (int measure = 0; measure < MEASURES; measure++)
			if (row->of[measure].fails && count++ < MAX_FAILURES_SAID)
				log_failure(diff, row, measure);
	if (count > MAX_FAILURES_SAID)
		log_message("and %s more; --all shows them",
			    count_text(count - MAX_FAILURES_SAID).text);
}
