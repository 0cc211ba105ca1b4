/* A comparison for programs to read. JSON and CSV have the same figures. */
#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "base/units.h"
#include "output/csv.h"
#include "view/diff_rows.h"
#include "view/heading.h"

enum figure {
	FIGURE_OLD,
	FIGURE_NEW,
	FIGURE_CHANGE,
	FIGURE_LOW,
	FIGURE_HIGH,
	FIGURE_PERCENT,
	FIGURE_PERCENT_LOW,
	FIGURE_PERCENT_HIGH,
	FIGURES
};

static const char *const figure_keys[FIGURES] = {
	"old",	       "new",	  "change",	 "change_low",
	"change_high", "percent", "percent_low", "percent_high",
};

static const char *const verdict_keys[] = {
	[VERDICT_UNJUDGED] = "unjudged", [VERDICT_NOISE] = "noise", [VERDICT_SMALL] = "small",
	[VERDICT_DRIFT] = "drift",	 [VERDICT_REAL] = "real",
};

/* NAN for one that there is not. */
static void list_figures(const struct change *change, double figures[FIGURES])
{
	bool judged = change->verdict != VERDICT_UNJUDGED;
	double size = change_size(change), margin = judged ? change->margin : NAN;
	double percent = change->old > 0 ? 100 * size / change->old : size == 0 ? 0 : NAN;
	double points = judged ? 100 * change->ratio_margin : NAN;

	figures[FIGURE_OLD] = change->old;
	figures[FIGURE_NEW] = change->new;
	figures[FIGURE_CHANGE] = size;
	figures[FIGURE_LOW] = size - margin;
	figures[FIGURE_HIGH] = size + margin;
	figures[FIGURE_PERCENT] = percent;
	figures[FIGURE_PERCENT_LOW] = percent - points < -100 ? -100 : percent - points;
	figures[FIGURE_PERCENT_HIGH] = percent + points;
}

static const char *presence_key(const struct diff_row *row)
{
	return diff_row_is_in(row, DIFF_NEW)  ? "new" :
	       diff_row_is_in(row, DIFF_GONE) ? "gone" :
						"both";
}

static void json_changes(struct json *json, const struct diff_row *row)
{
	for (int measure = 0; measure < MEASURES; measure++) {
		double figures[FIGURES];

		list_figures(&row->of[measure], figures);
		json_open(json, measure_name(measure), '{');
		for (int figure = 0; figure < FIGURES; figure++)
			json_decimal(json, figure_keys[figure], figures[figure]);
		json_string(json, "verdict", verdict_keys[row->of[measure].verdict]);
		json_bool(json, "fails", row->of[measure].fails);
		json_close(json, '}');
	}
}

static void json_side(struct json *json, const char *key, const struct series *series,
		      const struct diff_style *style)
{
	json_open(json, key, '{');
	json_known_string(json, "trace", style->is_of_commands ? "" : series->latest.trace->path);
	json_number(json, "runs", series->runs.count);
	json_heading(json, &series->latest);
	json_bool(json, "sampled", series->with_samples);
	json_decimal(json, "overhead_percent",
		     series->overhead.is_known && series->overhead.span ?
			     100 * (double)series->overhead.tracer / (double)series->overhead.span :
			     NAN);
	json_decimal(json, "preempted_percent", 100 * series_preempted_share(series));
	json_close(json, '}');
}

static void json_row(struct json *json, const struct diff *diff, uint32_t number)
{
	const struct diff_row *row = &diff->rows.items[number];

	json_open(json, NULL, '{');
	json_string(json, "name", row->identity->name);
	json_known_string(json, "file", row->identity->file);
	json_known_string(json, "module", row->identity->module);
	if (diff->old->by_path) {
		const char *names[MAX_NAMES_IN_PATH + 1];

		json_open(json, "path", '[');
		for (size_t count = diff_path_names(diff, row, names); count--;)
			json_string(json, NULL, names[count]);
		json_close(json, ']');
		json_number(json, "id", number);
		json_known_number(json, "parent", row->parent);
	}
	json_string(json, "presence", presence_key(row));
	json_changes(json, row);
	json_close(json, '}');
}

void print_diff_json(const struct diff *diff, const struct diff_style *style,
		     const diff_order *order)
{
	struct json json = { 0 };

	json_open(&json, NULL, '{');
	json_side(&json, "old", diff->old, style);
	json_side(&json, "new", diff->new, style);
	json_bool(&json, "noise_judged", diff->is_judged);
	json_bool(&json, "paired", diff->request.paired);
	json_decimal(&json, "min_change_percent", 100 * diff->request.least_change);
	json_decimal(&json, "drift_percent", diff->is_judged ? 100 * diff->drift : NAN);
	json_number(&json, "failures", diff->failures);
	json_number(&json, "left_out", diff->rows.count - 1 - order->count);
	json_open(&json, "whole", '{');
	json_changes(&json, diff->rows.items);
	json_close(&json, '}');
	json_open(&json, diff->old->by_path ? "paths" : "functions", '[');
	for (size_t i = 0; i < order->count && !output.closed; i++)
		json_row(&json, diff, order->items[i]);
	json_close(&json, ']');
	json_close(&json, '}');
}

static void print_csv_row(const struct diff *diff, uint32_t number)
{
	const struct diff_row *row = &diff->rows.items[number];
	const struct identity whole = { "<whole program>", "", "", "", false };
	const struct identity *identity = row->identity ?: &whole;

	for (int measure = 0; measure < MEASURES; measure++) {
		double figures[FIGURES];

		list_figures(&row->of[measure], figures);
		for (int figure = 0; figure < FIGURES; figure++) {
			if (!isnan(figures[figure]))
				out_text(decimal_text(figures[figure]).text);
			out_text(",");
		}
		out_format("%s,%s,", verdict_keys[row->of[measure].verdict],
			   row->of[measure].fails ? "true" : "false");
	}
	out_format("%s,", presence_key(row));
	print_csv_text(identity->name);
	out_text(",");
	print_csv_text(identity->file);
	out_text(",");
	print_csv_text(identity->module);
	if (diff->old->by_path) {
		AUTO_FREE char *path = diff_path_text(diff, row);

		out_text(",");
		print_csv_text(path);
		out_format(",%.0" PRIu32 ",%.0" PRIu32, number, row->parent);
	}
	out_text("\n");
}

void print_diff_csv(const struct diff *diff, const diff_order *order)
{
	for (int measure = 0; measure < MEASURES; measure++) {
		const char *name = measure_name(measure);

		for (int figure = 0; figure < FIGURES; figure++)
			out_format("%s_%s,", name, figure_keys[figure]);
		out_format("%s_verdict,%s_fails,", name, name);
	}
	out_format("presence,name,file,module%s\n", diff->old->by_path ? ",path,id,parent" : "");
	print_csv_row(diff, 0);
	for (size_t i = 0; i < order->count && !output.closed; i++)
		print_csv_row(diff, order->items[i]);
}
