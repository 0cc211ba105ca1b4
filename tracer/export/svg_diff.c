#include "export/svg_diff.h"

#include <math.h>
#include <sys/param.h>

#include "export/flame.h"

/* Each shade begins at a ratio of the longer time to the shorter. */
static struct paint paint_change(const struct diff *diff, const struct change *change)
{
	static const double ratios[SHADES] = { 1, 1.15, 1.35, 1.75, 3 };
	double longer = fmax(change->old, change->new), shorter = fmin(change->old, change->new);
	struct paint paint = { change->new > change->old ? HUE_SLOWER : HUE_FASTER, 0 };

	if (longer == shorter ||
	    (diff->is_judged ? change->verdict != VERDICT_REAL :
			       longer - shorter < diff->request.least_change * change->old))
		return (struct paint){ HUE_PLAIN, 0 };
	while (paint.shade < SHADES - 1 && longer >= shorter * ratios[paint.shade + 1])
		paint.shade++;
	return paint;
}

static uint64_t whole_number(double amount)
{
	return (uint64_t)fmin(round(fmax(amount, 0)), 0x1p63);
}

static void add_caveats_of_side(caveat_list *caveats, const char *title, const struct diff *diff,
				const struct series *series, bool is_of_commands)
{
	const struct trace *trace = series->latest.trace;
	AUTO_FREE char *command = abridged_command(trace->run->command);
	AUTO_CAVEATS own = caveats_of_side(diff, series, is_of_commands);

	add_remark(caveats, "%s: %s (%s%s%s)", title, command,
		   counted(series->runs.count, "run").text, is_of_commands ? "" : " in ",
		   is_of_commands ? "" : trace->path);
	vector_each(caveat, &own)
		add_remark(caveats, "\u2003%s", caveat->text);
}

static void add_caveats_of_diff(caveat_list *caveats, const struct diff *diff, bool is_of_commands)
{
	double gone = 0;

	add_caveats_of_side(caveats, "Old", diff, diff->old, is_of_commands);
	add_caveats_of_side(caveats, "New", diff, diff->new, is_of_commands);
	if (!diff->is_judged)
		add_remark(
			caveats,
			"With one run on a side, noise cannot be judged: use 'record --repeat' or 'ftr compare'.");
	vector_each(row, &diff->rows)
		gone += row->new_node == ABSENT_NODE ? row->of[MEASURE_SELF].old : 0;
	if (gone > 0)
		add_remark(
			caveats,
			"Paths that are gone took %s. They show when the widths are the old times.",
			duration_text(whole_number(gone)).text);
}

static char *title_of(const struct change *whole)
{
	char *title = text_format("%s \u2192 %s", duration_text(whole_number(whole->old)).text,
				  duration_text(whole_number(whole->new)).text);

	if (whole->old > 0)
		text_append(&title, " (%+.1f%%)", 100 * change_size(whole) / whole->old);
	return title;
}

/* Numbers the old identities, and then the new. */
static uint32_t number_of(const struct diff *diff, const struct diff_row *row)
{
	const struct identities *old = &diff->old->identities, *new = &diff->new->identities;

	return (uint32_t)(row->new_node == ABSENT_NODE ?
				  (size_t)(row->identity - old->all.items) :
				  (size_t)(row->identity - new->all.items) + old->all.count);
}

static void add_figures(struct metrics *metrics, size_t node, double calls, double total,
			double self)
{
	metrics_add(metrics, METRIC_CALLS, FIGURE_SELF, node, whole_number(calls));
	metrics_add(metrics, METRIC_TIME, FIGURE_TOTAL, node, whole_number(total));
	metrics_add(metrics, METRIC_TIME, FIGURE_SELF, node, node ? whole_number(self) : 0);
}

void write_diff_svg(const struct diff *diff, bool is_of_commands, bool all)
{
	size_t count = diff->rows.count;
	size_t names = 1 + diff->old->identities.all.count + diff->new->identities.all.count;
	AUTO_FREE char **labels = NEW_ARRAY(char *, names);
	AUTO_FREE const char **files = NEW_ARRAY(const char *, names);
	AUTO_METRICS old = { 0 }, new = { 0 };
	AUTO_FREE struct paint *paints = NEW_ARRAY(struct paint, count);
	AUTO_FREE char *title = title_of(&diff->rows.items[0].of[MEASURE_TOTAL]);
	AUTO_CAVEATS caveats = { 0 };
	AUTO_TREE tree;

	tree_init(&tree);
	for (size_t i = 0; i < count; i++) {
		const struct diff_row *row = &diff->rows.items[i];
		const struct change *of = row->of;
		uint32_t name = i ? number_of(diff, row) : 0;

		files[name] = i ? row->identity->file : NULL;
		if (!labels[name])
			labels[name] = i ? identity_label(row->identity) : text_copy("all");
		add_figures(&old, i, of[MEASURE_CALLS].old, of[MEASURE_TOTAL].old,
			    of[MEASURE_SELF].old);
		add_figures(&new, i, of[MEASURE_CALLS].new, of[MEASURE_TOTAL].new,
			    of[MEASURE_SELF].new);
		metrics_add(&tree.metrics, METRIC_TIME, FIGURE_TOTAL, i,
			    MAX(total_of(&old, i), total_of(&new, i)));
		paints[i] = paint_change(diff, &of[MEASURE_TOTAL]);
		if (i)
			tree_add_child(&tree, row->parent, name);
	}
	add_caveats_of_diff(&caveats, diff, is_of_commands);
	write_flame(&(struct flame){
		.title = title,
		.caveats = &caveats,
		.legend = { [HUE_PLAIN] = diff->is_judged ? "no real change" : "about the same",
			    [HUE_SLOWER] = "slower",
			    [HUE_FASTER] = "faster" },
		.tree = &tree,
		.labels = labels,
		.files = files,
		.paints = paints,
		.figures = &new,
		.old_figures = &old,
		.request = &(struct export_request){ .min_percent = -1, .all = all } });
	for (size_t i = 0; i < names; i++)
		free(labels[i]);
}
