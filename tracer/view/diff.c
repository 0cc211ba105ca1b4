#include "view/diff.h"

#include <math.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "view/heading.h"

#define DEEPEST_INDENT 40
#define MAX_FAILURES_LOGGED 20

#define STYLE_WORSE "\033[31m"
#define STYLE_BETTER "\033[32m"

/* The columns of each measure. Those before AT_OLD are for text, and the rest for JSON and CSV. */
enum {
	AT_OLD_TEXT,
	AT_CHANGE_TEXT,
	AT_PERCENT_TEXT,
	AT_MARGIN_TEXT,
	AT_MARK,
	AT_OLD,
	AT_NEW,
	AT_CHANGE,
	AT_LOW,
	AT_HIGH,
	AT_PERCENT,
	AT_PERCENT_LOW,
	AT_PERCENT_HIGH,
	AT_VERDICT,
	AT_FAILS,
	PER_MEASURE
};

/* The columns that follow those of the measures. */
enum {
	AT_LABEL = MEASURES * PER_MEASURE,
	AT_PRESENCE,
	AT_NAME,
	AT_FILE,
	AT_MODULE,
	AT_PATH,
	AT_ID,
	AT_PARENT,
	COLUMNS
};

static const struct {
	const char *key, *clause;
} verdicts[] = {
	[VERDICT_UNJUDGED] = { "unjudged", "" },
	[VERDICT_NOISE] = { "noise", ": within the noise" },
	[VERDICT_SMALL] = { "small", ": too small to count" },
	[VERDICT_DRIFT] = { "drift", ": the machine may account for it" },
	[VERDICT_REAL] = { "real", ": a real change" },
};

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

static void print_side(const char *title, const struct diff *diff, const struct series *series,
		       const struct diff_style *style)
{
	const struct selection *selection = &series->latest;
	AUTO_FREE char *command = text_command(selection->trace->run->command);
	AUTO_CAVEATS caveats = caveats_of_side(diff, series, style->is_of_commands);

	out_format("# %s: ", title);
	out_printable(command);
	out_format(" (%s run%s", count_text(series->runs.count).text, plural(series->runs.count));
	if (!style->is_of_commands) {
		out_text(" in ");
		out_printable(selection->trace->path);
	}
	out_text(")\n");
	print_caveat_list(&caveats);
}

static void print_whole(const struct diff *diff, enum measure measure, const char *title)
{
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
	out_format("%s\n", size != 0 ? verdicts[change->verdict].clause : "");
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

static void print_summary(const struct diff *diff, const struct diff_style *style,
			  const struct census *census)
{
	print_side("Old", diff, diff->old, style);
	print_side("New", diff, diff->new, style);
	if (diff->old->with_samples || diff->new->with_samples)
		out_text(
			"# Samples give code with no hooks its own rows; --no-samples leaves them out.\n");
	out_text("#\n");
	print_whole(diff, MEASURE_TOTAL, "Total");
	print_whole(diff, MEASURE_CALLS, "Calls");
	out_text("# ");
	print_census(diff, census);
	out_text("\n");
	print_method(diff);
	print_preemption(diff);
	print_limits(diff);
}

static void list_measure_columns(struct column *columns, const struct diff *diff,
				 const struct diff_style *style, enum measure measure)
{
	static const char *const titles[MEASURES][2] = {
		[MEASURE_TOTAL] = { "Old total", "Total diff" },
		[MEASURE_SELF] = { "Old self", "Self diff" },
		[MEASURE_CALLS] = { "Old calls", "Calls diff" },
	};
	static const char *const keys[PER_MEASURE] = { [AT_OLD] = "old", "new",		 "change",
						       "change_low",	 "change_high",	 "percent",
						       "percent_low",	 "percent_high", "verdict",
						       "fails" };

	for (int i = AT_OLD; i < PER_MEASURE; i++)
		columns[i] = (struct column){ i == AT_FAILS   ? COLUMN_FLAG :
					      i == AT_VERDICT ? COLUMN_TEXT :
								COLUMN_DECIMAL,
					      .key = keys[i], .group = measure_name(measure) };
	if (!(style->fields & 1U << measure))
		return;
	/* All three old figures would not fit on a line. */
	if (measure == MEASURE_TOTAL || style->fields != (1U << MEASURES) - 1)
		columns[AT_OLD_TEXT] =
			(struct column){ COLUMN_FIGURE, titles[measure][0], .width = 10 };
	columns[AT_CHANGE_TEXT] = (struct column){ COLUMN_FIGURE, titles[measure][1], .width = 11 };
	columns[AT_PERCENT_TEXT] = (struct column){ COLUMN_FIGURE, "%", .width = PERCENT_WIDTH };
	if (diff->is_judged && measure != MEASURE_CALLS)
		columns[AT_MARGIN_TEXT] = (struct column){ COLUMN_FIGURE, "+-", .width = 5 };
	columns[AT_MARK] = (struct column){ COLUMN_FIGURE, "", .width = 1, .is_tight = true };
}

static void list_columns(struct column *columns, const struct diff *diff,
			 const struct diff_style *style)
{
	for (size_t measure = 0; measure < MEASURES; measure++)
		list_measure_columns(columns + measure * PER_MEASURE, diff, style, measure);
	columns[AT_LABEL] =
		(struct column){ COLUMN_TEXT,
				 .title = diff->old->by_path ? "Call path" : "Function" };
	columns[AT_PRESENCE] = (struct column){ COLUMN_TEXT, .key = "presence" };
	columns[AT_NAME] = (struct column){ COLUMN_TEXT, .key = "name", .except = NOT_IN_JSON };
	columns[AT_FILE] = (struct column){ COLUMN_TEXT, .key = "file" };
	columns[AT_MODULE] = (struct column){ COLUMN_TEXT, .key = "module" };
	if (!diff->old->by_path)
		return;
	columns[AT_PATH] = (struct column){ COLUMN_TEXT, .key = "path", .except = NOT_IN_JSON };
	columns[AT_ID] = (struct column){ COLUMN_NUMBER, .key = "id" };
	columns[AT_PARENT] = (struct column){ COLUMN_NUMBER, .key = "parent" };
}

/* A figure that there is not is NAN. */
static void set_figures(struct cell *cells, const struct change *change)
{
	bool judged = change->verdict != VERDICT_UNJUDGED;
	double size = change_size(change), margin = judged ? change->margin : NAN;
	double percent = change->old > 0 ? 100 * size / change->old : size == 0 ? 0 : NAN;
	double points = judged ? 100 * change->ratio_margin : NAN;

	cells[AT_OLD] = DECIMAL_CELL(change->old);
	cells[AT_NEW] = DECIMAL_CELL(change->new);
	cells[AT_CHANGE] = DECIMAL_CELL(size);
	cells[AT_LOW] = DECIMAL_CELL(size - margin);
	cells[AT_HIGH] = DECIMAL_CELL(size + margin);
	cells[AT_PERCENT] = DECIMAL_CELL(percent);
	cells[AT_PERCENT_LOW] = DECIMAL_CELL(percent - points < -100 ? -100 : percent - points);
	cells[AT_PERCENT_HIGH] = DECIMAL_CELL(percent + points);
	cells[AT_VERDICT] = TEXT_CELL(verdicts[change->verdict].key);
	cells[AT_FAILS] = NUMBER_CELL(change->fails);
}

/* The cells point to the texts, which are empty at first. */
static void set_texts(struct cell *cells, struct short_text texts[AT_OLD],
		      const struct diff_row *row, enum measure measure)
{
	const struct change *change = &row->of[measure];
	const bool stands_out = change->verdict == VERDICT_REAL || change->fails;

	if (!diff_row_is_in(row, DIFF_NEW))
		texts[AT_OLD_TEXT] = amount_text(change->old, measure);
	texts[AT_CHANGE_TEXT] = size_of_change(change, measure);
	texts[AT_PERCENT_TEXT] = percent_of_change(row, measure);
	if (change->ratio_margin > 0 && !diff_row_is_in(row, DIFF_GONE))
		snprintf(texts[AT_MARGIN_TEXT].text, sizeof(texts->text), "%.*f%%",
			 change->ratio_margin < 1, 100 * change->ratio_margin);
	if (stands_out)
		*texts[AT_MARK].text = change->fails ? '!' : '*';
	for (int i = 0; i < AT_OLD; i++) {
		cells[i] = TEXT_CELL(texts[i].text);
		if (stands_out && i != AT_OLD_TEXT)
			cells[i].style = change_size(change) > 0 ? STYLE_WORSE : STYLE_BETTER;
	}
}

static void add_text_row(struct table *table, const struct diff_row *row)
{
	const int indent = 2 * ((int)MIN(row->depth, DEEPEST_INDENT) - 1);
	AUTO_FREE char *name = identity_label(row->identity);
	AUTO_FREE char *label = row->depth > DEEPEST_INDENT ?
					text_format("%*s[%u] %s", indent, "", row->depth, name) :
					text_format("%*s%s", indent, "", name);
	struct short_text texts[MEASURES][AT_OLD] = { 0 };
	struct cell cells[COLUMNS];

	for (size_t measure = 0; measure < MEASURES; measure++)
		set_texts(cells + measure * PER_MEASURE, texts[measure], row, measure);
	cells[AT_LABEL] = TEXT_CELL(label);
	table_row(table, cells, COLUMNS);
}

static void add_data_row(struct table *table, const struct diff *diff, uint32_t number)
{
	static const struct identity whole = { "<whole program>", "", "", "", false };
	const struct diff_row *row = &diff->rows.items[number];
	const struct identity *identity = row->identity ?: &whole;
	struct json *json = table_begin_row(table);
	AUTO_FREE char *path = diff->old->by_path && !json ? diff_path_text(diff, row) : NULL;
	struct cell cells[COLUMNS];

	for (size_t measure = 0; measure < MEASURES; measure++)
		set_figures(cells + measure * PER_MEASURE, &row->of[measure]);
	cells[AT_PRESENCE] = TEXT_CELL(diff_row_is_in(row, DIFF_NEW)  ? "new" :
				       diff_row_is_in(row, DIFF_GONE) ? "gone" :
									"both");
	cells[AT_NAME] = TEXT_CELL(identity->name);
	cells[AT_FILE] = known_text_cell(identity->file);
	cells[AT_MODULE] = known_text_cell(identity->module);
	cells[AT_PATH] = TEXT_CELL(path);
	cells[AT_ID] = known_number_cell(number);
	cells[AT_PARENT] = known_number_cell(row->parent);
	if (json)
		json_string(json, "name", identity->name);
	if (json && diff->old->by_path) {
		const char *names[MAX_NAMES_IN_PATH + 1];

		json_open(json, "path", '[');
		for (size_t count = diff_path_names(diff, row, names); count--;)
			json_string(json, NULL, names[count]);
		json_close(json, ']');
	}
	table_row(table, cells, COLUMNS);
}

static void print_table(struct document *document, const struct diff *diff,
			const struct column *columns, const diff_order *order)
{
	struct table *table = table_open(document, diff->old->by_path ? "paths" : "functions",
					 columns, COLUMNS, TABLE_BOLD);

	/* Text and JSON have the whole program in their headings. */
	if (document->format == FORMAT_CSV)
		add_data_row(table, diff, 0);
	for (size_t i = 0; i < order->count && !output.closed; i++) {
		if (document->format == FORMAT_TEXT)
			add_text_row(table, &diff->rows.items[order->items[i]]);
		else
			add_data_row(table, diff, order->items[i]);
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
	json_bool(json, "sampled", series->with_samples);
	json_decimal(json, "overhead_percent",
		     series->overhead.is_known && series->overhead.span ?
			     100 * (double)series->overhead.tracer / (double)series->overhead.span :
			     NAN);
	json_decimal(json, "preempted_percent", 100 * series_preempted_share(series));
	json_close(json, '}');
}

static void json_summary(struct document *document, const struct diff *diff,
			 const struct diff_style *style, const struct column *columns, size_t shown)
{
	struct json *json = &document->json;
	struct cell cells[AT_LABEL];

	json_open(json, NULL, '{');
	json_side(json, "old", diff, diff->old, style);
	json_side(json, "new", diff, diff->new, style);
	json_bool(json, "noise_judged", diff->is_judged);
	json_bool(json, "paired", diff->request.paired);
	json_decimal(json, "min_change_percent", 100 * diff->request.least_change);
	json_decimal(json, "drift_percent", diff->is_judged ? 100 * diff->drift : NAN);
	json_number(json, "failures", diff->failures);
	json_number(json, "left_out", diff->rows.count - 1 - shown);
	for (size_t measure = 0; measure < MEASURES; measure++)
		set_figures(cells + measure * PER_MEASURE, &diff->rows.items[0].of[measure]);
	json_open(json, "whole", '{');
	json_record(document, columns, cells, AT_LABEL);
	json_close(json, '}');
}

void print_diff(const struct diff *diff, const struct diff_style *style)
{
	struct document document = { .format = style->format };
	const bool is_text = style->format == FORMAT_TEXT;
	struct column columns[COLUMNS] = { 0 };
	struct census census = { 0 };
	AUTO_FREE diff_order order = { 0 };

	choose_diff_rows(&order, diff, style);
	list_columns(columns, diff, style);
	for (size_t i = 1; i < diff->rows.count; i++)
		count_row(&census, &diff->rows.items[i], 1);
	if (is_text)
		print_summary(diff, style, &census);
	else if (style->format == FORMAT_JSON)
		json_summary(&document, diff, style, columns, order.count);
	if (order.count || !is_text)
		print_table(&document, diff, columns, &order);
	vector_each(row, &order)
		count_row(&census, &diff->rows.items[*row], -1);
	if (is_text && census.of[DIFF_ANY]) {
		out_text("# Left out ");
		print_census(diff, &census);
		out_text(". See --all, --top and --only.\n");
	}
	document_end(&document);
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
		    amount_text(change->old, measure).text, amount_text(change->new, measure).text,
		    change->old > 0 ? percent_of_change(row, measure).text : "from nothing",
		    100 * diff->request.limits.growth[measure]);
}

void log_diff_failures(const struct diff *diff)
{
	size_t count = 0;

	vector_each(row, &diff->rows)
		for (int measure = 0; measure < MEASURES; measure++)
			if (row->of[measure].fails && count++ < MAX_FAILURES_LOGGED)
				log_failure(diff, row, measure);
	if (count > MAX_FAILURES_LOGGED)
		log_message("and %s more; --all shows them",
			    count_text(count - MAX_FAILURES_LOGGED).text);
}
