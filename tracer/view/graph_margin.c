#include "view/graph_margin.h"

#include <inttypes.h>

#include "base/units.h"

static const struct column {
	const char *title;
	size_t width; /* with the space before it */
	enum {
		SHOWS_TIME,
		SHOWS_SPREAD,
		SHOWS_PERCENT,
		SHOWS_COUNT,
		SHOWS_ADDRESS
	} kind;
	enum figure figure;
} columns[GRAPH_FIELDS] = {
	[GRAPH_TOTAL] = { "TOTAL TIME", 12, SHOWS_TIME, FIGURE_TOTAL },
	[GRAPH_TOTAL_SPREAD] = { "TOTAL \u00b1", 12, SHOWS_SPREAD, FIGURE_TOTAL },
	[GRAPH_TOTAL_PERCENT] = { "TOTAL %", 9, SHOWS_PERCENT, FIGURE_TOTAL },
	[GRAPH_ON_CPU] = { "ON CPU", 12, SHOWS_TIME, FIGURE_ON_CPU },
	[GRAPH_BLOCKED] = { "BLOCKED", 12, SHOWS_TIME, FIGURE_BLOCKED },
	[GRAPH_PREEMPTED] = { "PREEMPTED", 12, SHOWS_TIME, FIGURE_PREEMPTED },
	[GRAPH_SELF] = { "SELF TIME", 12, SHOWS_TIME, FIGURE_SELF },
	[GRAPH_SELF_SPREAD] = { "SELF \u00b1", 12, SHOWS_SPREAD, FIGURE_SELF },
	[GRAPH_SELF_PERCENT] = { "SELF %", 9, SHOWS_PERCENT, FIGURE_SELF },
	[GRAPH_TOTAL_FAULTS] = { "TOTAL FAULTS", 14, SHOWS_COUNT, FIGURE_TOTAL_FAULTS },
	[GRAPH_SELF_FAULTS] = { "SELF FAULTS", 13, SHOWS_COUNT, FIGURE_SELF_FAULTS },
	[GRAPH_ADDR] = { "ADDRESS", 14, SHOWS_ADDRESS, FIGURE_CALLS },
};

/* Relative to a short function, a percentage can have any number of digits. */
static size_t width_of(const struct graph *graph, const struct column *column)
{
	return column->width + (column->kind == SHOWS_PERCENT ? graph->more_digits : 0);
}

void print_graph_titles(const struct graph *graph)
{
	bool first = true;

	out_text("========== FUNCTION CALL GRAPH ==========\n");
	out_style(STYLE_BOLD);
	for (int field = 0; field < GRAPH_FIELDS; field++) {
		if (graph->fields & 1U << field) {
			out_text(first ? "#" : " ");
			out_right(columns[field].title, width_of(graph, &columns[field]) - 1);
			first = false;
		}
	}
	out_text(first ? "# FUNCTION" : "   FUNCTION");
	out_style(STYLE_PLAIN);
	out_text("\n");
}

/* A fold has only its time and its calls. */
static bool is_blank(const struct column *column, const struct outline_line *line)
{
	if (column->kind == SHOWS_ADDRESS)
		return line->folded || !line->node;
	return line->folded && (column->kind == SHOWS_SPREAD || column->figure > FIGURE_SELF);
}

static bool is_marked(const struct graph *graph, enum graph_field field,
		      const struct outline_line *line)
{
	const struct path_error *errors = graph->paths.errors;

	return errors && !line->folded &&
	       ((field == GRAPH_TOTAL && is_within_error(line->total, errors[line->node].total)) ||
		(field == GRAPH_SELF && is_within_error(line->self, errors[line->node].self)));
}

static void print_cell(const struct graph *graph, const struct column *column,
		       const struct outline_line *line)
{
	uint64_t time = column->figure == FIGURE_TOTAL ? line->total : line->self;
	uint64_t base = graph->paths.base_time;

	if (column->kind == SHOWS_ADDRESS) {
		out_format(
			"%*" PRIx64, (int)column->width - 1,
			graph_function(graph, graph->paths.shown, line->node)->first_copy->address);
		return;
	}
	out_text(" ");
	if (column->kind == SHOWS_SPREAD)
		out_duration(paths_figure(&graph->paths, line->node, column->figure).spread);
	else if (column->kind == SHOWS_COUNT)
		out_number(paths_figure(&graph->paths, line->node, column->figure).median,
			   column->width - 2);
	else if (column->figure > FIGURE_SELF)
		out_duration(paths_figure(&graph->paths, line->node, column->figure).median);
	else if (column->kind == SHOWS_TIME)
		out_duration(time);
	else if (graph->style->relative_to)
		out_format("%*.2f%%", (int)(PERCENT_WIDTH - 1 + graph->more_digits),
			   100 * (double)time / (double)base);
	else
		out_percent(time, base);
}

void print_graph_margin(const struct graph *graph, const struct outline_line *line)
{
	bool marked = false;

	for (uint32_t fields = graph->fields; fields; fields &= fields - 1) {
		enum graph_field field = __builtin_ctz(fields);

		out_bytes(marked ? WITHIN_ERROR_MARK : " ", 1);
		if (!line || is_blank(&columns[field], line))
			out_repeat(' ', width_of(graph, &columns[field]) - 1);
		else
			print_cell(graph, &columns[field], line);
		marked = line && is_marked(graph, field, line);
	}
	if (graph->fields)
		out_bytes(marked ? WITHIN_ERROR_MARK ": " : " : ", 3);
}
