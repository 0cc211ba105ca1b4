/* Folded stacks, as flamegraph.pl reads them: a line for each path, with its self time. */
#include <inttypes.h>

#include "analysis/profile/outline.h"
#include "export/sums.h"

/* A browser's strings end at 512 MB, and its viewers read the file as one. */
#define VIEWABLE_BYTES 500000000
#define USUAL_DIGITS 6

struct frame_name {
	char *text;
	size_t length;
};

/* The format has no escapes: a semicolon ends a name, and a blank before a number ends a stack. */
static struct frame_name frame_name_of(const char *label)
{
	struct frame_name name = { text_copy(label), strlen(label) };
	char *blank = strrchr(name.text, ' ');

	for (char *at = name.text; (at = strchr(at, ';'));)
		*at = ':';
	if (blank && !blank[1 + strspn(blank + 1, "0123456789.")])
		*blank = '_';
	return name;
}

static uint64_t size_above(const struct tree *tree, const uint64_t *lengths, uint64_t least_total)
{
	uint64_t size = 0;

	for (size_t i = 1; i < tree->nodes.count; i++)
		if (self_of(&tree->metrics, i) && total_of(&tree->metrics, i) >= least_total)
			size += lengths[i] + USUAL_DIGITS;
	return size;
}

static void warn_of_size(const struct tree *tree, const struct frame_name *names, uint64_t unit)
{
	AUTO_FREE uint64_t *lengths = NEW_ARRAY(uint64_t, tree->nodes.count);
	uint64_t threshold = NS_PER_US;

	for (size_t i = 1; i < tree->nodes.count; i++)
		lengths[i] = lengths[tree->nodes.items[i].parent] +
			     names[tree->nodes.items[i].function].length + 1;

	uint64_t size = size_above(tree, lengths, unit);

	if (size <= VIEWABLE_BYTES)
		return;
	while (threshold < UINT64_MAX / 10 && size_above(tree, lengths, threshold) > VIEWABLE_BYTES)
		threshold *= 10;
	warning("the stacks take about %s, too much for a viewer in a browser; -t %" PRIu64
		"us would fit",
		size_text(size).text, (uint64_t)(threshold / NS_PER_US));
}

/* What does not fill a unit is carried to the next line, so that small paths still add up. */
static void write_stacks(const struct tree *tree, const struct frame_name *names, uint64_t unit)
{
	uint64_t carried = 0;
	AUTO_FREE byte_buffer stack = { 0 };
	AUTO_FREE VECTOR(size_t) ends = { 0 }; /* of the frame at each depth, with its semicolon */
	CLEANUP(outline_deinit) struct outline outline;

	vector_reserve(&stack, 1);
	outline_init(&outline, tree, ORDER_FIRST_CALL, 0);
	for (struct outline_line line; !output.closed && outline_next(&outline, &line);) {
		const struct node *node = &tree->nodes.items[line.node];

		vector_grow(&ends, (size_t)line.depth + 1);
		if (!line.depth)
			continue;
		stack.count = ends.items[line.depth - 1];
		put_bytes(&stack, names[node->function].text, names[node->function].length);
		if (node->kinds == CALLS_SAMPLED)
			put_bytes(&stack, SAMPLED_MARK, strlen(SAMPLED_MARK));
		carried += line.self;
		if (carried >= unit) {
			out_buffer(&stack);
			out_text(" ");
			out_number(carried / unit, 0);
			out_text("\n");
			carried %= unit;
		}
		vector_push(&stack, ';');
		ends.items[line.depth] = stack.count;
	}
}

static bool export_folded(const struct selection *selection, const struct export_request *request)
{
	size_t count = selection->names.functions.count;
	AUTO_SUMS sums = { 0 };

	if (!sums_init_stacks(&sums, selection, request))
		return false;

	AUTO_FREE struct frame_name *names = NEW_ARRAY(struct frame_name, count);

	for (size_t i = 1; i < count; i++)
		names[i] = frame_name_of(selection->names.functions.items[i].label);
	log_caveats(&sums.caveats, selection->trace->path);
	warn_of_size(sums.paths.shown, names, request->sample_time ?: 1);
	write_stacks(sums.paths.shown, names, request->sample_time ?: 1);
	for (size_t i = 1; i < count; i++)
		free(names[i].text);
	return true;
}

DEFINE_EXPORT(folded, .patterns = { "*.folded", "*.collapsed" }, .samples = SAMPLES_OF_TIME,
	      .takes = TREE_OPTIONS " merge-recursion sample-time");
