/* The call trees of the page's data; model.js describes them. */
#include <sys/param.h>

#include "analysis/profile/outline.h"
#include "view/page/page.h"

/* What a node's children below the threshold add up to. */
struct remainder {
	uint64_t paths, total;
};

/* A median can exceed its parent's, so a node also needs its parent to have been kept. */
static void json_flame(struct json *json, const char *key, const struct page_flame *flame)
{
	const struct tree *tree = flame->paths.shown;
	AUTO_FREE uint32_t *places = NEW_ARRAY(uint32_t, tree->nodes.count);
	AUTO_FREE VECTOR(struct remainder) remainders = { 0 }; /* by place */

	json_open(json, key, '{');
	json_number(json, "threshold_ns", flame->threshold);
	json_open(json, "nodes", '[');
	for (size_t i = 0; i < tree->nodes.count; i++) {
		const struct node *node = &tree->nodes.items[i];
		uint32_t parent = i ? places[node->parent] : 0;

		places[i] = NO_IMAGE;
		if (parent == NO_IMAGE)
			continue;
		if (i && total_of(&tree->metrics, i) < flame->threshold) {
			remainders.items[parent].paths++;
			remainders.items[parent].total += total_of(&tree->metrics, i);
			continue;
		}
		places[i] = (uint32_t)remainders.count;
		vector_push(&remainders, (struct remainder){ 0 });
		JSON_NUMBERS(json, parent, node->function, calls_of(&tree->metrics, i),
			     total_of(&tree->metrics, i), self_of(&tree->metrics, i));
	}
	for (size_t place = 0; place < remainders.count; place++)
		if (remainders.items[place].paths)
			JSON_NUMBERS(json, place, 0, remainders.items[place].paths,
				     remainders.items[place].total, 0);
	json_close(json, ']');
	json_close(json, '}');
}

/*
 * A search sums the outermost calls of its matches. So it needs even the paths that are too small
 * to draw, but none that has no time, and none whose function is above it already.
 */
static void json_searched_paths(struct json *json, const struct web_page *page)
{
	const struct tree *tree = page->flames[FLAME_TOP_DOWN].paths.shown;
	AUTO_FREE uint32_t *nesting = NEW_ARRAY(uint32_t, page->selection->names.functions.count);
	AUTO_FREE node_list path = { 0 }; /* of functions */
	CLEANUP(outline_deinit) struct outline outline;
	size_t level = 0;

	json_open(json, "searched", '[');
	outline_init(&outline, tree, ORDER_FIRST_CALL,
		     MAX(tree_cut_for(tree, MAX_SEARCHED_PATHS), 1));
	for (struct outline_line line; outline_next(&outline, &line);) {
		const uint32_t function = tree->nodes.items[line.node].function;

		if (line.folded || !line.depth)
			continue;
		while (path.count >= line.depth)
			level -= !--nesting[path.items[--path.count]];
		vector_push(&path, function);
		if (!nesting[function]++)
			JSON_NUMBERS(json, level++, function, line.total);
	}
	json_close(json, ']');
}

void json_page_trees(struct json *json, const struct web_page *page)
{
	json_flame(json, "top_down", &page->flames[FLAME_TOP_DOWN]);
	json_flame(json, "merged", &page->flames[FLAME_MERGED]);
	json_flame(json, "bottom_up", &page->flames[FLAME_BOTTOM_UP]);
	json_searched_paths(json, page);
}
