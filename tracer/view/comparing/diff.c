#include "view/comparing/diff.h"

#include <math.h>
#include <stdio.h>
#include <sys/param.h>

#include "view/heading.h"

#define MAX_COMMAND_SHOWN 60

#define DEEPEST_INDENT 40
#define MAX_FAILURES_LOGGED 20

#define STYLE_WORSE "\033[31m"
#define STYLE_BETTER "\033[32m"

static const struct {
	const char *key, *clause;
} verdicts[] = {
	[VERDICT_UNJUDGED] = { "unjudged", "" },
	[VERDICT_NOISE] = { "noise", ": within the noise" },
	[VERDICT_SMALL] = { "small", ": too small to count" },
	[VERDICT_DRIFT] = { "drift", ": the machine may account for it" },
	[VERDICT_STEP] = { "step", ": the budget's steps may account for it" },
	[VERDICT_REAL] = { "real", ": a real change" },
};

static struct short_text figure_text(double amount, enum measure measure)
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
			 figure_text(fabs(size), measure).text);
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

static void add_side(struct document *document, const char *title, const struct series *series,
		     const struct diff_style *style)
{
	const struct trace *trace = series->latest.trace;
	AUTO_FREE char *command = short_command(trace, MAX_COMMAND_SHOWN);

	document_title(document, "%s: %s (%s%s%s)", title, command,
		       counted(series->runs.count, "run").text, style->is_of_commands ? "" : " in ",
		       style->is_of_commands ? "" : trace->path);
}

static bool has_caveat(const caveat_list *caveats, const struct caveat *wanted)
{
	vector_each(caveat, caveats)
		if (!strcmp(caveat->text, wanted->text))
			return true;
	return false;
}

/* What holds of both sides is said once. */
static void add_caveats_of_sides(struct document *document, const struct diff *diff,
				 const struct diff_style *style)
{
	AUTO_CAVEATS old = caveats_of_side(diff, diff->old, style->is_of_commands);
	AUTO_CAVEATS new = caveats_of_side(diff, diff->new, style->is_of_commands);

	vector_each(caveat, &old)
		document_caveat(document, caveat,
				has_caveat(&new, caveat) || caveat->kind == CAVEAT_COMPARISON ?
					"" :
					"Old: ",
				false);
	vector_each(caveat, &new)
		if (!has_caveat(&old, caveat))
			document_caveat(document, caveat,
					caveat->kind == CAVEAT_COMPARISON ? "" : "New: ", false);
}

static char *whole_text(const struct diff *diff, enum measure measure)
{
	const struct change *change = &diff->rows.items[0].of[measure];
	double size = change_size(change);
	char *text = text_format("%s -> %s", figure_text(change->old, measure).text,
				 figure_text(change->new, measure).text);

	if (size != 0)
		text_append(&text, ", %s", size_of_change(change, measure).text);
	if (size != 0 && change->old > 0)
		text_append(&text, ", %s", percent_of_change(diff->rows.items, measure).text);
	if (change->ratio_margin > 0)
		text_append(&text, " (95%% interval %+.1f%% to %+.1f%%)",
			    100 * fmax(size / change->old - change->ratio_margin, -1),
			    100 * (size / change->old + change->ratio_margin));
	text_append(&text, "%s", size != 0 ? verdicts[change->verdict].clause : "");
	return text;
}

static void add_preemption(struct document *document, const struct diff *diff)
{
	double old = series_preempted_share(diff->old), new = series_preempted_share(diff->new);

	if (fmax(old, new) >= 0.05)
		document_remark(
			document,
			"Old was preempted for %.0f%% of its time, and new for %.0f%%; --time cpu leaves that out%s.",
			100 * old, 100 * new, diff->is_judged ? ", as the marks do" : "");
}

static void add_method(struct document *document, const struct diff *diff)
{
	if (!diff->is_judged)
		return document_remark(
			document,
			"With one run on a side, noise cannot be judged: use 'record --repeat' or 'ftr compare'.");
	document_remark(document, "Figures are for a typical run%s. +- is the 95%% interval.",
			diff->request.paired ? ", paired by turn" : "");
	document_remark(
		document,
		"A real change (*) stands out from the noise, by itself or against the rest of its run.");
	if (MIN(diff->old->runs.count, diff->new->runs.count) < 5)
		document_remark(document,
				"With so few runs, only gross changes stand out from the noise.");
	if (!diff->request.paired && fabs(diff->drift) >= 0.05)
		document_remark(
			document,
			"Most functions took about %.0f%% %s time. 'ftr compare' can tell whether that is the machine.",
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
		out_text(diff->undecided ? "inconclusive\n" : "none exceeded\n");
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

static char *census_text(const struct diff *diff, const struct census *census)
{
	char *text = text_format("%s %s%s: ", count_text(census->of[DIFF_ANY]).text,
				 diff->old->by_path ? "call path" : "function",
				 plural(census->of[DIFF_ANY]));

	if (diff->is_judged)
		text_append(&text, "%s with a real change, ",
			    count_text(census->of[DIFF_REAL]).text);
	text_append(&text, "%s new, %s gone", count_text(census->of[DIFF_NEW]).text,
		    count_text(census->of[DIFF_GONE]).text);
	return text;
}

static void print_summary(struct document *document, const struct diff *diff,
			  const struct diff_style *style, const struct census *census)
{
	AUTO_FREE char *total = whole_text(diff, MEASURE_TOTAL);
	AUTO_FREE char *rows = census_text(diff, census);
	AUTO_FREE char *calls = whole_text(diff, MEASURE_CALLS);

	add_side(document, "Old", diff->old, style);
	add_side(document, "New", diff->new, style);
	document_title(document, "Total: %s", total);
	document_add(document, LINE_USUAL, NULL, "Calls: %s", calls);
	document_remark(document, "%s", rows);
	if (diff->old->latest.counter || diff->new->latest.counter)
		document_remark(
			document,
			"Samples give code with no hooks its own rows; --no-samples leaves them out.");
	add_method(document, diff);
	add_preemption(document, diff);
	add_caveats_of_sides(document, diff, style);
	document_print_heading(document);
}

/* For JSON and CSV. A figure that there is not is NAN. */
static void put_figures(struct table *table, const struct diff_row *row)
{
	for (int measure = 0; measure < MEASURES; measure++) {
		const struct change *change = &row->of[measure];
		const char *group = measure_name(measure);
		bool judged = change->verdict != VERDICT_UNJUDGED && isfinite(change->margin);
		double size = change_size(change), margin = judged ? change->margin : NAN;
		double percent = change->old > 0 ? 100 * size / change->old : size == 0 ? 0 : NAN;
		double points = judged ? 100 * change->ratio_margin : NAN;

		table_decimal(table, change->old, NULL, "old", group);
		table_decimal(table, change->new, NULL, "new", group);
		table_decimal(table, size, NULL, "change", group);
		table_decimal(table, size - margin, NULL, "change_low", group);
		table_decimal(table, size + margin, NULL, "change_high", group);
		table_decimal(table, percent, NULL, "percent", group);
		table_decimal(table, percent - points < -100 ? -100 : percent - points, NULL,
			      "percent_low", group);
		table_decimal(table, percent + points, NULL, "percent_high", group);
		table_text(table, verdicts[change->verdict].key, NULL, "verdict", group);
		table_flag(table, change->fails, NULL, "fails", group);
	}
}

static void put_data_row(struct table *table, const struct diff *diff, uint32_t number)
{
	static const struct identity whole = { "<whole program>", "", "", "", .build_id = "" };
	const struct diff_row *row = &diff->rows.items[number];
	const struct identity *identity = row->identity ?: &whole;
	struct json *json = table_row(table);
	AUTO_FREE char *path = diff->old->by_path && !json ? diff_path_text(diff, row) : NULL;
	const char *names[MAX_NAMES_IN_PATH + 1];

	json_string(json, "name", identity->name);
	if (*identity->python_module)
		json_string(json, "python_module", identity->python_module);
	put_figures(table, row);
	table_text(table,
		   diff_row_is_in(row, DIFF_NEW)  ? "new" :
		   diff_row_is_in(row, DIFF_GONE) ? "gone" :
						    "both",
		   NULL, "presence");
	table_text(table, identity->name, NULL, "name", .except = NOT_IN_JSON);
	table_text(table, identity->file, NULL, "file", .is_optional = true);
	table_text(table, identity->module, NULL, "module", .is_optional = true);
	if (!diff->old->by_path)
		return;
	table_text(table, path, NULL, "path", .except = NOT_IN_JSON);
	table_number(table, number, NULL, "id", .is_optional = true);
	table_number(table, row->parent, NULL, "parent", .is_optional = true);
	json_open(json, "path", '[');
	for (size_t count = json ? diff_path_names(diff, row, names) : 0; count--;)
		json_string(json, NULL, names[count]);
	json_close(json, ']');
}

/* For text, which has the change as one figure, and marks it if it stands out. */
static void put_change(struct table *table, const struct diff *diff, const struct diff_style *style,
		       const struct diff_row *row, enum measure measure)
{
	static const char *const titles[MEASURES][2] = {
		[MEASURE_TOTAL] = { "Old total", "Total diff" },
		[MEASURE_SELF] = { "Old self", "Self diff" },
		[MEASURE_CALLS] = { "Old calls", "Calls diff" },
	};
	const struct change *change = &row->of[measure];
	const char *mark = change->fails ? "!" : change->verdict == VERDICT_REAL ? "*" : "";
	const char *color = !*mark ? NULL : change_size(change) > 0 ? STYLE_WORSE : STYLE_BETTER;
	struct short_text old = figure_text(change->old, measure),
			  size = size_of_change(change, measure);
	struct short_text percent = percent_of_change(row, measure), margin = { "" };

	if (change->ratio_margin > 0 && !diff_row_is_in(row, DIFF_GONE))
		snprintf(margin.text, sizeof(margin.text), "%.*f%%", change->ratio_margin < 1,
			 100 * change->ratio_margin);
	/* All three old figures would not fit on a line. */
	if (measure == MEASURE_TOTAL || style->fields != (1U << MEASURES) - 1)
		table_figure(table, diff_row_is_in(row, DIFF_NEW) ? "" : old.text,
			     titles[measure][0], .width = 10);
	TABLE_PUT(table, FIGURE, CELL(.text = size.text, .style = color), titles[measure][1],
		  .width = 11);
	TABLE_PUT(table, FIGURE, CELL(.text = percent.text, .style = color), "%", .width = 7);
	if (diff->is_judged && measure != MEASURE_CALLS)
		TABLE_PUT(table, FIGURE, CELL(.text = margin.text, .style = color), "+-",
			  .width = 5);
	TABLE_PUT(table, FIGURE, CELL(.text = mark, .style = color), "", .width = 1,
		  .is_tight = true);
}

static void put_text_row(struct table *table, const struct diff *diff,
			 const struct diff_style *style, const struct diff_row *row)
{
	AUTO_FREE char *name = identity_label(row->identity);
	AUTO_FREE char *label =
		text_format("%*s", 2 * ((int)MIN(row->depth, DEEPEST_INDENT) - 1), "");

	if (row->depth > DEEPEST_INDENT)
		text_append(&label, "[%u] ", row->depth);
	text_append(&label, "%s", name);
	table_row(table);
	for (int measure = 0; measure < MEASURES; measure++)
		if (style->fields & 1U << measure)
			put_change(table, diff, style, row, measure);
	table_text(table, label, diff->old->by_path ? "Call path" : "Function");
}

static void print_table(struct document *document, const struct diff *diff,
			const struct diff_style *style, const diff_order *order)
{
	struct table *table =
		table_open(document, diff->old->by_path ? "paths" : "functions", TABLE_BOLD);

	/*
	 * CSV has its titles and then the whole program, which text and JSON have in their
	 * headings.
	 */
	if (style->format == FORMAT_CSV) {
		table_titles(table);
		put_data_row(table, diff, 0);
		put_data_row(table, diff, 0);
	}
	for (size_t i = 0; i < order->count && !output.closed; i++) {
		if (style->format == FORMAT_TEXT)
			put_text_row(table, diff, style, &diff->rows.items[order->items[i]]);
		else
			put_data_row(table, diff, order->items[i]);
	}
	table_close(table);
}

static void json_side(struct json *json, const char *key, const struct diff *diff,
		      const struct series *series, const struct diff_style *style)
{
	AUTO_CAVEATS caveats = caveats_of_side(diff, series, style->is_of_commands);

	json_open(json, key, '{');
	json_known_string(json, "trace", style->is_of_commands ? "" : series->latest.trace->path);
	json_number(json, "runs", series->runs.count);
	json_heading(json, &series->latest, &series->overhead, &caveats);
	json_bool(json, "sampled", series->latest.counter);
	json_decimal(json, "overhead_percent",
		     series->overhead.is_known && series->overhead.span ?
			     100 * (double)series->overhead.tracer / (double)series->overhead.span :
			     NAN);
	json_decimal(json, "preempted_percent", 100 * series_preempted_share(series));
	json_close(json, '}');
}

static void json_summary(struct document *document, const struct diff *diff,
			 const struct diff_style *style, size_t shown)
{
	struct json *json = &document->json;

	json_open(json, NULL, '{');
	json_side(json, "old", diff, diff->old, style);
	json_side(json, "new", diff, diff->new, style);
	json_bool(json, "noise_judged", diff->is_judged);
	json_bool(json, "paired", diff->request.paired);
	json_decimal(json, "min_change_percent", 100 * diff->request.least_change);
	json_decimal(json, "drift_percent", diff->is_judged ? 100 * diff->drift : NAN);
	json_number(json, "failures", diff->failures);
	json_bool(json, "inconclusive", diff_is_inconclusive(diff));
	json_number(json, "left_out", diff->rows.count - 1 - shown);

	struct table *whole = table_open(document, "whole", TABLE_RECORD);

	table_row(whole);
	put_figures(whole, diff->rows.items);
	table_close(whole);
}

void print_diff(const struct diff *diff, const struct diff_style *style)
{
	struct document document = { .format = style->format };
	const bool is_text = style->format == FORMAT_TEXT;
	struct census census = { 0 };
	AUTO_FREE diff_order order = { 0 };

	choose_diff_rows(&order, diff, style);
	for (size_t i = 1; i < diff->rows.count; i++)
		count_row(&census, &diff->rows.items[i], 1);
	if (is_text)
		print_summary(&document, diff, style, &census);
	else if (style->format == FORMAT_JSON)
		json_summary(&document, diff, style, order.count);
	print_table(&document, diff, style, &order);
	vector_each(row, &order)
		count_row(&census, &diff->rows.items[*row], -1);
	if (is_text && census.of[DIFF_ANY]) {
		AUTO_FREE char *rest = census_text(diff, &census);

		out_format("# Left out %s. See --all, --top and --only.\n", rest);
	}
	document_end(&document);
	if (is_text)
		print_limits(diff);
}

static void log_side(const struct diff *diff, const struct series *side,
		     const struct diff_style *style)
{
	AUTO_CAVEATS caveats = caveats_of_side(diff, side, style->is_of_commands);
	AUTO_FREE char *name = side_name(side, style->is_of_commands);

	vector_each(caveat, &caveats)
		if (style->format == FORMAT_CSV ? caveat->is_logged :
						  caveat->kind == CAVEAT_COMPARISON)
			log_caveat(caveat, name);
}

void log_diff_caveats(const struct diff *diff, const struct diff_style *style)
{
	log_side(diff, diff->old, style);
	log_side(diff, diff->new, style);
}

static void log_failure(const struct diff *diff, const struct diff_row *row, enum measure measure)
{
	const struct change *change = &row->of[measure];
	AUTO_FREE char *name = !row->identity	  ? text_copy("the whole program") :
			       diff->old->by_path ? diff_path_text(diff, row) :
						    identity_label(row->identity);

	log_message("%s of %s: %s -> %s, %s; the limit is +%g%%", measure_name(measure), name,
		    figure_text(change->old, measure).text, figure_text(change->new, measure).text,
		    change->old > 0 ? percent_of_change(row, measure).text : "from nothing",
		    100 * diff->request.limits.growth[measure]);
}

static void log_undecided(const struct diff *diff, enum measure measure)
{
	const struct change *change = &diff->rows.items[0].of[measure];
	const double growth = change_size(change) / change->old;

	log_message(
		"inconclusive: after %zu runs, the whole program's %s changed by %+.1f%% to %+.1f%%, and the limit is +%g%%; %s",
		diff->new->runs.count, measure_name(measure), 100 * (growth - change->ratio_margin),
		100 * (growth + change->ratio_margin), 100 * diff->request.limits.growth[measure],
		change->verdict == VERDICT_DRIFT ?
			"the machine's speed may account for that, which 'ftr compare' rules out" :
			"more runs may tell");
}

void log_diff_failures(const struct diff *diff)
{
	size_t count = 0;

	if (diff_is_inconclusive(diff))
		log_undecided(diff, __builtin_ctz(diff->undecided));
	vector_each(row, &diff->rows)
		for (int measure = 0; measure < MEASURES; measure++)
			if (row->of[measure].fails && count++ < MAX_FAILURES_LOGGED)
				log_failure(diff, row, measure);
	if (count > MAX_FAILURES_LOGGED)
		log_message("and %s more; --all shows them",
			    count_text(count - MAX_FAILURES_LOGGED).text);
}
