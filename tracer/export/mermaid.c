/* The call graph as a Mermaid flowchart. */
#include <ctype.h>
#include <inttypes.h>

#include "export/diagram.h"

/* Mermaid's defaults, which a diagram cannot raise for itself. */
#define MAX_EDGES 500
#define MAX_CHARACTERS 50000
#define MARKUP_PER_LINE 110

/* A label is HTML, Markdown and more, so all but the plainest characters go as their numbers. */
static void out_escaped(const char *text)
{
	for (const char *at = text; *at; at++) {
		bool is_within_word = *at == '_' && at > text && isalnum((unsigned char)at[-1]) &&
				      isalnum((unsigned char)at[1]);

		if (*at & 0x80 || isalnum((unsigned char)*at) || strchr(" ,/=()", *at) ||
		    is_within_word)
			out_bytes(at, 1);
		else
			out_format("#%d;", *at);
		/* Mermaid looks for \n, $$ and fa:fa-NAME after it has read the numbers. */
		if (*at == '\\' || *at == '$' || (*at == ':' && at[1] == 'f'))
			out_text("<wbr>");
	}
}

static void warn_of_size(const struct diagram *diagram)
{
	size_t size = (diagram->boxes.count + diagram->arrows.count) * MARKUP_PER_LINE;

	for (size_t i = 1; i < diagram->boxes.count; i++)
		size += strlen(diagram->boxes.items[i].label);
	if (diagram->arrows.count > MAX_EDGES || size > MAX_CHARACTERS)
		warning("Mermaid draws at most 500 arrows and 50,000 characters; choose fewer with --min-percent");
}

static void write_arrows(const struct diagram *diagram)
{
	vector_each(arrow, &diagram->arrows) {
		AUTO_FREE char *figures = arrow_figures(arrow, "<br>");

		out_format("  f%" PRIu32 " %s|\"%s\"| f%" PRIu32 "\n", arrow->from,
			   arrow->is_indirect ? "-.->" : "-->", figures, arrow->to);
	}
	for (size_t i = 0; i < diagram->arrows.count; i++) {
		const struct arrow *arrow = &diagram->arrows.items[i];

		out_format("  linkStyle %zu stroke-width:%upx%s\n", i, arrow_width(diagram, arrow),
			   arrow->is_indirect ? ",stroke-dasharray:8 5" : "");
	}
}

static bool export_mermaid(const struct selection *selection, const struct export_request *request)
{
	AUTO_DIAGRAM diagram;

	if (!diagram_init(&diagram, selection, request))
		return false;
	warn_of_size(&diagram);
	out_text(
		"%%{init: {\"flowchart\": {\"wrappingWidth\": 480, \"nodeSpacing\": 40, \"rankSpacing\": 70}}}%%\n"
		"flowchart ");
	out_text(diagram.arrows.count ? "TD" : "LR");
	out_text("\n  about[\"<b>");
	out_escaped(diagram.sums.title);
	out_text("</b>");
	vector_each(caveat, &diagram.sums.caveats) {
		out_text("<br>");
		out_escaped(caveat->text);
	}
	out_text("\"]\n  style about fill:none,stroke:none\n");
	for (size_t i = 1; i < diagram.boxes.count; i++) {
		const struct box *box = &diagram.boxes.items[i];
		AUTO_FREE char *figures = box_figures(&diagram, box, "<br>");

		out_format("  f%zu(\"<b>", i);
		out_escaped(box->label);
		out_format("</b><br>%s\"):::heat%u\n", figures, box_heat(&diagram, box));
	}
	write_arrows(&diagram);
	for (unsigned heat = 0; heat < HEAT_LEVELS; heat++)
		out_format("  classDef heat%u fill:%s,stroke:#8a8580,color:#1c1917\n", heat,
			   heat_colors[heat]);
	return true;
}

DEFINE_EXPORT(mermaid, .patterns = { "*.mmd", "*.mermaid" }, .samples = SAMPLES_OF_TIME,
	      .takes = TREE_OPTIONS);
