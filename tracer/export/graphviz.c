/* The call graph in Graphviz's DOT language. */
#include <inttypes.h>

#include "export/diagram.h"
#include "export/xml.h"

/* dot reads no string of more than 16,384 bytes, but joins strings with a plus. */
#define LONGEST_STRING 2000

/* Within quotes. A label takes entities too, so an ampersand needs one. */
static void out_escaped(const char *text)
{
	for (size_t length = 0; *text; text++) {
		if (++length > LONGEST_STRING && !is_continuation_byte(*text)) {
			out_text("\" + \"");
			length = 0;
		}
		if (*text == '"' || *text == '\\')
			out_text("\\");
		out_bytes(text, 1);
		if (*text == '&')
			out_text("amp;");
	}
}

/* Within an HTML-like label, where a backslash still begins an escape. */
static void out_markup(const char *text)
{
	AUTO_FREE char *copy = text_copy(text);

	for (char *rest = copy; rest;) {
		out_xml(strsep(&rest, "\\"), SIZE_MAX);
		out_text(rest ? "\\\\" : "");
	}
}

static void write_heading(const struct diagram *diagram)
{
	out_text("digraph calls {\n\tlabel=\"");
	out_escaped(diagram->sums.title);
	vector_each(caveat, &diagram->sums.caveats) {
		out_text("\\l\"\n\t\t+ \"");
		out_escaped(caveat->text);
	}
	out_text(
		"\\l \";\n"
		"\tgraph [labelloc=t, labeljust=l, fontname=Helvetica, fontsize=13, nodesep=0.3, ranksep=0.3, pad=0.2];\n"
		"\tnode [shape=box, margin=\"0.12,0.07\", style=\"rounded,filled\", color=\"#8a8580\", fontname=Helvetica, fontsize=12];\n"
		"\tedge [color=\"#77726d\", fontcolor=\"#55504b\", fontname=Helvetica, fontsize=9, arrowsize=0.8];\n");
}

static bool export_graphviz(const struct selection *selection, const struct export_request *request)
{
	AUTO_DIAGRAM diagram;

	if (!diagram_init(&diagram, selection, request))
		return false;
	write_heading(&diagram);
	/* Samples alone give no arrows, and their boxes read better in a column than in a row. */
	out_text(diagram.arrows.count ? "" : "\trankdir=LR;\n");
	for (size_t i = 1; i < diagram.boxes.count; i++) {
		const struct box *box = &diagram.boxes.items[i];
		AUTO_FREE char *figures = box_figures(&diagram, box, "<br/>");

		out_format("\tf%zu [label=<<b>", i);
		out_markup(box->label);
		out_format("</b><br/><font point-size=\"10\">%s</font>>, fillcolor=\"%s\"];\n",
			   figures, heat_colors[box_heat(&diagram, box)]);
	}
	vector_each(arrow, &diagram.arrows) {
		AUTO_FREE char *figures = arrow_figures(arrow, "\\l ");
		unsigned width = arrow_width(&diagram, arrow);

		out_format("\tf%" PRIu32 " -> f%" PRIu32
			   " [label=\" %s\\l\", penwidth=%u, weight=%u%s];\n",
			   arrow->from, arrow->to, figures, width, width * width,
			   arrow->is_indirect ? ", style=dashed" : "");
	}
	out_text("}\n");
	return true;
}

DEFINE_EXPORT(graphviz, .patterns = { "*.dot", "*.gv" }, .samples = SAMPLES_OF_TIME,
	      .takes = TREE_OPTIONS);
