#include "export/flame.h"

#include <inttypes.h>
#include <sys/param.h>

#include "analysis/profile/outline.h"
#include "base/embed.h"
#include "export/xml.h"

EMBED(search_script, "tracer/view/search.js");
EMBED(flame_script, "tracer/export/flame.js");
EMBED(flame_style, "tracer/export/flame.css");

/* These sizes are in pixels, and must agree with those in flame.js. */
#define WIDTH 1200
#define MARGIN 12
#define ROW 18
#define CHARACTER 6.7
#define LINE 16
#define REMARKS_TOP 42

/* These limits are for the picture that is there before the script runs. */
#define NARROWEST 1.0
#define MAX_ROWS 200

static const char *const hue_names[HUES] = { "plain",  "program", "library", "syscall",
					     "python", "sampled", "slower",  "faster" };

struct frame {
	uint32_t node, depth;
	uint32_t parent; /* an earlier frame */
	double start, width, used; /* in nanoseconds; its callees have the last */
};

typedef VECTOR(struct frame) frame_list;

/* Medians need not add up, so a frame is widened if its callees would not fit. */
static void place_frames(frame_list *frames, const struct metrics *figures)
{
	for (size_t i = frames->count; i--;) {
		struct frame *frame = &frames->items[i];

		frame->width = MAX(frame->width, (double)total_of(figures, frame->node));
		if (i)
			frames->items[frame->parent].width += frame->width;
	}
	for (size_t i = 1; i < frames->count; i++) {
		struct frame *frame = &frames->items[i], *parent = &frames->items[frame->parent];

		frame->start = parent->start + parent->used;
		parent->used += frame->width;
	}
}

static void list_frames(frame_list *frames, const struct flame *flame)
{
	const struct tree *tree = flame->tree;
	const struct export_request *request = flame->request;
	uint64_t cut = request->all || request->min_percent >= 0 ?
			       sums_cut(request, total_of(&tree->metrics, 0)) :
			       tree_cut_for(tree, MAX_SEARCHED_PATHS);
	AUTO_FREE uint32_t *by_node = NEW_ARRAY(uint32_t, tree->nodes.count);
	CLEANUP(outline_deinit) struct outline outline;

	outline_init(&outline, tree, ORDER_TOTAL, cut);
	for (struct outline_line line; outline_next(&outline, &line);) {
		if (line.folded)
			continue;
		by_node[line.node] = (uint32_t)frames->count;
		vector_push(
			frames,
			(struct frame){ .node = line.node,
					.depth = line.depth,
					.parent = by_node[tree->nodes.items[line.node].parent] });
	}
	if (frames->count < tree->nodes.count) {
		add_remark(
			flame->caveats,
			"Showing %s of %s paths: those under %s are left out, and a search misses them (see --min-percent and --all).",
			count_text(frames->count - 1).text, count_text(tree->nodes.count - 1).text,
			amount_text(cut).text);
		log_message("%s", vector_last(flame->caveats).text);
	}
	place_frames(frames, flame->figures);
}

static void write_legend(const struct flame *flame, const frame_list *frames, size_t y)
{
	bool is_used[HUES] = { 0 };
	double x = MARGIN;

	vector_each(frame, frames)
		is_used[flame->paints[frame->node].hue] = true;
	for (int hue = 0; hue < HUES; hue++) {
		if (!is_used[hue] || !flame->legend[hue])
			continue;
		out_format(
			"<rect class=\"%s s2\" x=\"%.0f\" y=\"%zu\" width=\"10\" height=\"10\" rx=\"2\"/>"
			"<text x=\"%.0f\" y=\"%zu\">%s</text>\n",
			hue_names[hue], x, y - 9, x + 15, y, flame->legend[hue]);
		x += 32 + CHARACTER * (double)strlen(flame->legend[hue]);
	}
}

static void write_heading(const struct flame *flame, const frame_list *frames)
{
	size_t y = REMARKS_TOP;

	out_format("<g id=\"heading\">\n<text id=\"title\" x=\"%d\" y=\"24\">", MARGIN);
	out_xml(flame->title, SIZE_MAX);
	out_text("</text>\n");
	vector_each(caveat, flame->caveats) {
		out_format("<text class=\"remark\" x=\"%d\" y=\"%zu\">", MARGIN, y);
		out_xml(caveat->text, SIZE_MAX);
		out_text("</text>\n");
		y += LINE;
	}
	write_legend(flame, frames, y + 2);
	out_text("</g>\n");
}

static void draw_frame(const struct flame *flame, const struct frame *frame, double scale)
{
	const char *label = flame->labels[flame->tree->nodes.items[frame->node].function];
	struct paint paint = flame->paints[frame->node];
	double x = MARGIN + frame->start * scale, width = frame->width * scale;
	size_t room = (size_t)(MAX(width - 6, 0) / CHARACTER);
	uint64_t total = total_of(flame->figures, frame->node);

	out_text("<g><title>");
	out_xml(label, SIZE_MAX);
	if (flame->old_figures)
		out_format(": %s \u2192 %s",
			   amount_text(total_of(flame->old_figures, frame->node)).text,
			   amount_text(total).text);
	else
		out_format(": %s (%s)", amount_text(total).text,
			   percent_text(total, total_of(flame->figures, 0)).text);
	out_format("</title><rect class=\"%s s%d\" x=\"%.1f\" y=\"%" PRIu32
		   "\" width=\"%.1f\" height=\"%d\" rx=\"2\"/>",
		   hue_names[paint.hue], paint.shade, x, frame->depth * ROW, width - 0.5, ROW - 1);
	if (room >= 3) {
		bool fits = strlen(label) <= room;

		out_format("<text x=\"%.1f\" y=\"%" PRIu32 "\">", x + 3, frame->depth * ROW + 12);
		out_xml(label, fits ? room : room - 1);
		out_text(fits ? "</text>" : "\u2026</text>");
	}
	out_text("</g>\n");
}

static bool is_drawn(const struct frame *frame, double scale)
{
	return frame->width * scale >= NARROWEST && frame->depth < MAX_ROWS;
}

static void write_numbers(const uint64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		out_bytes(" ", i > 0);
		out_number(numbers[i], 0);
	}
}

/* A line for each name, with its file after a tab. Then one for each frame, callers first, with the
 * numbers below. */
static void write_data(const struct flame *flame, const frame_list *frames)
{
	AUTO_FREE VECTOR(uint32_t) names = { 0 }; /* by function: its line, from 1 */
	uint32_t count = 0;

	out_text("<metadata id=\"names\">");
	vector_each(frame, frames) {
		uint32_t function = flame->tree->nodes.items[frame->node].function;

		vector_grow(&names, (size_t)function + 1);
		if (names.items[function])
			continue;
		names.items[function] = ++count;
		out_xml(flame->labels[function], SIZE_MAX);
		out_text("\t");

		AUTO_FREE char *file = text_printable(flame->files[function] ?: "");

		out_xml(file, SIZE_MAX);
		out_text("\n");
	}
	out_text("</metadata>\n<metadata id=\"hues\">");
	for (int hue = 0; hue < HUES; hue++)
		out_format("%s\n", hue_names[hue]);
	out_text("</metadata>\n<metadata id=\"paths\">");
	vector_each(frame, frames) {
		const struct metrics *new = flame->figures, *old = flame->old_figures ?: new;
		struct paint paint = flame->paints[frame->node];
		const uint64_t numbers[] = {
			frame->depth,
			names.items[flame->tree->nodes.items[frame->node].function] - 1,
			(uint64_t)paint.hue * SHADES + paint.shade,
			calls_of(new, frame->node),
			total_of(new, frame->node),
			self_of(new, frame->node),
			calls_of(old, frame->node),
			total_of(old, frame->node),
			self_of(old, frame->node)
		};

		write_numbers(numbers, COUNT_OF(numbers) - (flame->old_figures ? 0 : 3));
		out_text("\n");
	}
	out_text("</metadata>\n");
}

void write_flame(const struct flame *flame)
{
	AUTO_FREE frame_list frames = { 0 };
	size_t rows = 1;

	list_frames(&frames, flame);

	double scale = (WIDTH - 2 * MARGIN) / MAX(frames.count ? frames.items[0].width : 0, 1);
	size_t top = REMARKS_TOP + LINE * flame->caveats->count + 12;

	vector_each(frame, &frames)
		if (is_drawn(frame, scale))
			rows = MAX(rows, (size_t)frame->depth + 1);

	size_t height = top + (rows + 1) * ROW + MARGIN;

	out_format(
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" viewBox=\"0 0 %d %zu\" data-top=\"%zu\">\n<title>",
		WIDTH, height, WIDTH, height, top);
	out_xml(flame->title, SIZE_MAX);
	out_format("</title>\n<style><![CDATA[\n%s]]></style>\n"
		   "<rect id=\"paper\" width=\"100%%\" height=\"100%%\"/>\n",
		   flame_style);
	write_heading(flame, &frames);
	out_format("<g id=\"frames\" transform=\"translate(0 %zu)\">\n", top);
	vector_each(frame, &frames)
		if (is_drawn(frame, scale))
			draw_frame(flame, frame, scale);
	if (rows == MAX_ROWS)
		out_format(
			"<text class=\"remark\" x=\"%d\" y=\"%d\">Open this file in a browser to go deeper.</text>\n",
			MARGIN, MAX_ROWS * ROW + 12);
	out_text("</g>\n");
	write_data(flame, &frames);
	/* An SVG cannot have modules, so the search goes in without its export. */
	out_format("<script><![CDATA[\n%s%s]]></script>\n</svg>\n",
		   strstr(search_script, "function "), flame_script);
}
