#include "view/graph_margin.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "view/heading.h"

void print_graph_titles(const struct graph *graph)
{
	out_style(STYLE_BOLD);
	for (uint32_t fields = graph->fields; fields; fields &= fields - 1) {
		const int field = __builtin_ctz(fields);

		out_text(fields == graph->fields ? "# " : "  ");
		out_right(amount_title(graph_columns[field].column.title).text,
			  graph->widths[field]);
	}
	out_text(graph->fields ? "   FUNCTION" : "# FUNCTION");
	out_style(STYLE_PLAIN);
	out_text("\n");
}

/* Whether the field, which is total or self time, is shown with WITHIN_ERROR_MARK. */
static bool is_doubtful(const struct graph *graph, enum graph_field field, size_t number)
{
	return graph->has_errors && graph->fields & 1U << field &&
	       is_within_error(graph->metrics, graph_columns[field].figure, number);
}

/* A fold has only its two times. The cell of an address points to the buffer. */
static struct cell cell_of(const struct graph *graph, enum graph_field field,
			   const struct outline_line *line, struct short_text *buffer)
{
	const struct graph_column *column = &graph_columns[field];
	const uint64_t time = column->figure == FIGURE_TOTAL ? line->total : line->self;
	const uint64_t base = graph->paths.base_time;

	if (field != GRAPH_ADDR && !line->folded &&
	    (graph_lists_counts(graph, line->node) ||
	     graph_lists_counts(graph, graph->paths.shown->nodes.items[line->node].parent)))
		return (struct cell){ .is_blank = true };
	if (column->column.type == COLUMN_SHARE)
		return (struct cell){ .number = graph->style->relative_to ? time : MIN(time, base),
				      .whole = base };
	if (field == GRAPH_TOTAL || field == GRAPH_SELF)
		return (struct cell){ .number = time,
				      .is_doubtful = !line->folded &&
						     is_doubtful(graph, field, line->node) };
	if (line->folded || (field == GRAPH_ADDR && !line->node))
		return (struct cell){ .is_blank = true };
	if (1U << field & GRAPH_CALL_FIELDS) {
		const struct node_times *times = &graph->times[line->node];

		return (struct cell){ .number = field == GRAPH_TOTAL_MIN ?
							times->least :
						field == GRAPH_TOTAL_MAX ?
							times->greatest :
							times->sum / (times->calls ?: 1),
				      .is_blank = !times->calls };
	}
	if (field == GRAPH_ADDR) {
		snprintf(
			buffer->text, sizeof(buffer->text), "%" PRIx64,
			graph_function(graph, graph->paths.shown, line->node)->first_copy->address);
		return (struct cell){ .text = buffer->text };
	}
	return (struct cell){ .number = metrics_get(graph->metrics, column->metric, column->figure,
						    line->node) };
}

/* A tree may be vast, so no table holds its lines. */
void print_graph_margin(const struct graph *graph, const struct outline_line *line)
{
	struct cell cell = { 0 };
	struct short_text buffer;

	for (uint32_t fields = graph->fields; fields; fields &= fields - 1) {
		const int field = __builtin_ctz(fields);

		if (!line) {
			out_repeat(' ', 2 + graph->widths[field]);
			continue;
		}
		out_bytes(cell.is_doubtful ? WITHIN_ERROR_MARK " " : "  ", 2);
		cell = cell_of(graph, field, line, &buffer);
		print_cell(&graph_columns[field].column, &cell, graph->widths[field]);
	}
	if (graph->fields)
		out_bytes(cell.is_doubtful ? WITHIN_ERROR_MARK ": " : " : ", 3);
}

bool graph_has_doubts(const struct graph *graph, uint64_t cut)
{
	for (size_t i = 0; graph->has_errors && i < graph->paths.shown->nodes.count; i++)
		if (total_of(graph->metrics, i) >= cut &&
		    (is_doubtful(graph, GRAPH_TOTAL, i) || is_doubtful(graph, GRAPH_SELF, i)))
			return true;
	return false;
}
