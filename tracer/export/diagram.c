#include "export/diagram.h"

#include <sys/param.h>

#define READABLE_BOXES 30
#define READABLE_ARROWS 48
#define LONGEST_LABEL 80

const char *const heat_colors[HEAT_LEVELS] = { "#f4f4f2", "#fdeec9", "#fdd59a", "#fbb07a",
					       "#f58a6b" };

struct candidate {
	uint32_t function;
	uint64_t calls, total, self;
	uint64_t parting; /* time that does not go on to the longest callee */
	unsigned kinds;
};

/* Returns a candidate for each function. The caller frees them. */
static struct candidate *sum_functions(const struct tree *tree, size_t functions)
{
	const struct node *nodes = tree->nodes.items;
	struct candidate *all = NEW_ARRAY(struct candidate, functions);
	AUTO_FREE uint32_t *images = tree_images_by_key(tree, NULL);
	AUTO_FREE uint64_t *longest = NEW_ARRAY(uint64_t, tree->nodes.count); /* callee, by node */
	AUTO_METRICS rows = { 0 };

	tree_project(tree, images, functions, &rows);
	for (size_t i = tree->nodes.count; --i;) {
		const uint32_t function = nodes[i].function;
		const uint64_t total = total_of(&tree->metrics, i);

		longest[nodes[i].parent] = MAX(longest[nodes[i].parent], total);
		/*
		 * The outermost calls are where a reader starts, so all their time counts as
		 * parting.
		 */
		all[function] =
			(struct candidate){ function,
					    calls_of(&rows, function),
					    total_of(&rows, function),
					    self_of(&rows, function),
					    all[function].parting + total -
						    (nodes[i].parent ? MIN(longest[i], total) : 0),
					    all[function].kinds | nodes[i].kinds };
	}
	return all;
}

static double interest(const struct candidate *candidate)
{
	return (double)MIN(candidate->parting, candidate->total) + 4 * (double)candidate->self;
}

static int by_interest(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return COMPARE(!a->function, !b->function)	 ?:
		       COMPARE(interest(b), interest(a)) ?:
							   COMPARE(a->function, b->function);
}

static char *short_label(const char *label)
{
	size_t length = LONGEST_LABEL;

	if (strlen(label) <= length)
		return text_copy(label);
	while (is_continuation_byte(label[length]))
		length--;
	return text_format("%.*s\u2026", (int)length, label);
}

/* Returns how many functions the tree has. */
static size_t choose_boxes(struct diagram *diagram, const struct tree *tree,
			   const struct names *names, size_t limit, uint64_t cut)
{
	AUTO_FREE struct candidate *all = sum_functions(tree, names->functions.count);
	size_t count = 0;

	qsort(all, names->functions.count, sizeof(*all), by_interest);
	vector_grow(&diagram->boxes, 1);
	for (const struct candidate *next = all; next->function; next++)
		if (++count <= limit && next->total >= cut)
			vector_push(
				&diagram->boxes,
				(struct box){
					next->function,
					short_label(names->functions.items[next->function].label),
					next->calls, next->total, next->self,
					next->kinds == CALLS_SAMPLED });
	return count;
}

/* The arrows from box 0 lead to the outermost boxes. */
static void draw_arrows(struct diagram *diagram, const struct tree *tree, size_t functions)
{
	const struct node *nodes = tree->nodes.items;
	AUTO_FREE uint32_t *box_of = NEW_ARRAY(uint32_t, functions);
	AUTO_FREE uint32_t *nearest_box = NEW_ARRAY(uint32_t, tree->nodes.count);
	AUTO_FREE uint32_t *images = NEW_ARRAY(uint32_t, tree->nodes.count); /* arrows */
	CLEANUP(map_deinit) struct map by_ends = { 0 }; /* an arrow's place plus one */
	AUTO_METRICS rows = { 0 };

	for (uint32_t i = 1; i < diagram->boxes.count; i++)
		box_of[diagram->boxes.items[i].function] = i;
	for (size_t i = 0; i < tree->nodes.count; i++) {
		const uint32_t from = nearest_box[nodes[i].parent], to = box_of[nodes[i].function];

		nearest_box[i] = to ?: from;
		if (to && !map_get(&by_ends, map_key(from, to))) {
			vector_push(&diagram->arrows, (struct arrow){ .from = from, .to = to });
			map_put(&by_ends, map_key(from, to), (uint32_t)diagram->arrows.count);
		}
		images[i] = to ? map_get(&by_ends, map_key(from, to)) - 1 : NO_IMAGE;
		if (to)
			diagram->arrows.items[images[i]].is_indirect |=
				!box_of[nodes[nodes[i].parent].function];
	}
	tree_project(tree, images, diagram->arrows.count, &rows);
	for (size_t i = 0; i < diagram->arrows.count; i++) {
		diagram->arrows.items[i].calls = calls_of(&rows, i);
		diagram->arrows.items[i].time = total_of(&rows, i);
	}
}

static int longest_first(const void *left, const void *right)
{
	const struct arrow *a = left, *b = right;

	return COMPARE(b->time, a->time) ?: COMPARE(a->from, b->from) ?: COMPARE(a->to, b->to);
}

/* No box may float free, so each keeps the longest arrow from the boxes that are reached. */
static size_t keep_spanning_arrows(struct diagram *diagram)
{
	AUTO_FREE bool *is_reached = NEW_ARRAY(bool, diagram->boxes.count);
	size_t kept = 0;

	is_reached[0] = true;
	for (size_t i = 0; i < diagram->arrows.count;) {
		struct arrow *arrow = &diagram->arrows.items[i++];

		if (is_reached[arrow->from] && !is_reached[arrow->to]) {
			is_reached[arrow->to] = arrow->is_kept = true;
			kept += arrow->from != 0;
			i = 0;
		}
	}
	return kept;
}

/* Each box keeps its longest arrow. That takes linear time, but a cycle may float free. */
static void keep_longest_arrows(struct diagram *diagram)
{
	AUTO_FREE bool *is_reached = NEW_ARRAY(bool, diagram->boxes.count);

	vector_each(arrow, &diagram->arrows)
		if (arrow->from != arrow->to && !is_reached[arrow->to])
			is_reached[arrow->to] = arrow->is_kept = true;
}

/* Returns how many it leaves out. */
static size_t choose_arrows(struct diagram *diagram, bool is_unlimited, uint64_t cut)
{
	size_t count = 0, left_out = 0, room = SIZE_MAX;

	vector_sort(&diagram->arrows, longest_first);
	if (is_unlimited)
		keep_longest_arrows(diagram);
	else
		room = READABLE_ARROWS - keep_spanning_arrows(diagram);

	vector_each(arrow, &diagram->arrows) {
		if (!arrow->from)
			continue;
		if (arrow->is_kept || (room && arrow->time >= cut)) {
			room -= !arrow->is_kept;
			diagram->arrows.items[count++] = *arrow;
		} else {
			left_out++;
		}
	}
	diagram->arrows.count = count;
	return left_out;
}

bool diagram_init(struct diagram *diagram, const struct selection *selection,
		  const struct export_request *request)
{
	*diagram = (struct diagram){ 0 };
	if (!sums_init(&diagram->sums, selection, request))
		return false;

	const struct tree *tree = diagram->sums.paths.shown;

	diagram->time = total_of(&tree->metrics, 0);

	bool is_unlimited = request->all || request->min_percent >= 0;
	uint64_t cut = sums_cut(request, diagram->time);
	size_t functions = choose_boxes(diagram, tree, &selection->names,
					is_unlimited ? SIZE_MAX : READABLE_BOXES, cut);

	draw_arrows(diagram, tree, selection->names.functions.count);

	size_t left_out = choose_arrows(diagram, is_unlimited, cut),
	       shown = diagram->boxes.count - 1;

	if (left_out || shown < functions) {
		add_remark(
			&diagram->sums.caveats,
			"Showing %zu of %s functions, and %zu of the %zu arrows between them (see --min-percent and --all).",
			shown, count_text(functions).text, diagram->arrows.count,
			diagram->arrows.count + left_out);
		log_message("%s", vector_last(&diagram->sums.caveats).text);
	}
	if (shown < functions)
		add_remark(
			&diagram->sums.caveats,
			"A dashed arrow has calls that pass through functions that are left out.");
	return true;
}

void diagram_deinit(struct diagram *diagram)
{
	sums_deinit(&diagram->sums);
	vector_each(box, &diagram->boxes)
		free(box->label);
	vector_deinit(&diagram->boxes);
	vector_deinit(&diagram->arrows);
}

char *box_figures(const struct diagram *diagram, const struct box *box, const char *line_break)
{
	return text_format("total %s (%s)%sself %s (%s)%s%s", amount_text(box->total).text,
			   percent_text(box->total, diagram->time).text, line_break,
			   amount_text(box->self).text, percent_text(box->self, diagram->time).text,
			   line_break,
			   box->is_sampled ? "sampled" : counted(box->calls, "call").text);
}

char *arrow_figures(const struct arrow *arrow, const char *line_break)
{
	if (!arrow->calls)
		return text_copy(amount_text(arrow->time).text);
	return text_format("%s%s%s", amount_text(arrow->time).text, line_break,
			   counted(arrow->calls, "call").text);
}

unsigned box_heat(const struct diagram *diagram, const struct box *box)
{
	static const double least_shares[HEAT_LEVELS - 1] = { 0.005, 0.015, 0.05, 0.15 };
	unsigned heat = 0;

	while (heat < HEAT_LEVELS - 1 &&
	       (double)box->self > least_shares[heat] * (double)diagram->time)
		heat++;
	return heat;
}

unsigned arrow_width(const struct diagram *diagram, const struct arrow *arrow)
{
	return 1 + (unsigned)MIN(4, 5 * (double)arrow->time / (double)(diagram->time ?: 1));
}
