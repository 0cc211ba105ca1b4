/* The call tree: whole, under one function, or turned over. */
#include "tui/tree_rows.h"
#include "view/graph.h"

#define MAX_REVERSED_NODES 100000
/* The hottest path ends where less than this part of its start's time is left. */
#define HOT_PATH_PARTS 20

static const struct {
	enum tree_order order;
	const char *name;
} orders[] = { { ORDER_TOTAL, "total time" },
	       { ORDER_SELF, "self time" },
	       { ORDER_CALLS, "calls" },
	       { ORDER_NAME, "name" },
	       { ORDER_FIRST_CALL, "first call" } };

static void go_to(struct page *page, uint32_t node)
{
	struct tree_page *tree = (struct tree_page *)page;

	page->cursor = folds_show(&tree->folds, node);
	page->count = tree->folds.rows.count;
}

static void set_title(struct tree_page *tree)
{
	const char *name = page_function(&tree->page, tree->shape.function)->label;
	const char *what = tree->shape.is_reversed ?
				   *name ? "Paths that reach " : "Self time, and the paths to it" :
			   *name ? "Call tree under " :
				   "Call tree";

	free(tree->page.title);
	tree->page.title = text_format(
		"%s%s%s, by %s", what, name, tree->shape.is_merged ? ", recursion merged" : "",
		tree->shape.is_reversed && !tree->order ? "time" : orders[tree->order].name);
	if (tree->paths.runs.count > 1)
		text_append(&tree->page.title, "; medians of %s runs",
			    count_text(tree->paths.runs.count).text);
}

/* The path has at least one step, and ends at a node that spends more itself than in any callee. */
static uint32_t end_of_hottest_path(const struct tree_page *tree, uint32_t start)
{
	uint32_t node = folds_hottest_child(&tree->folds, start);

	for (uint32_t next; (next = folds_hottest_child(&tree->folds, node)) != node; node = next)
		if (total_of(&tree->paths.shown->metrics, next) <
			    total_of(&tree->paths.shown->metrics, start) / HOT_PATH_PARTS ||
		    (!tree->shape.is_reversed &&
		     total_of(&tree->paths.shown->metrics, next) <
			     self_of(&tree->paths.shown->metrics, node)))
			break;
	return node;
}

static bool press(struct page *page, int key)
{
	struct tree_page *tree = (struct tree_page *)page;
	struct folds *folds = &tree->folds;
	uint32_t node = node_at_cursor(page);
	uint32_t parent = node == folds->top ? node : node_of(tree, node)->parent;
	bool is_open = folds->is_open[node] && folds_children(folds, node);

	switch (key) {
	case PRESS_ENTER:
	case ' ':
		folds->is_open[node] = !is_open;
		break;
	case PRESS_LEFT:
	case 'h':
		folds->is_open[node] = false;
		node = is_open ? node : parent;
		break;
	case PRESS_RIGHT:
		folds->is_open[node] = true;
		node = is_open ? folds_child(folds, node, 0) : node;
		break;
	case 'l':
		node = folds_hottest_child(folds, node);
		break;
	case 'H':
	case '*':
		node = end_of_hottest_path(tree, node);
		break;
	case 'u':
		node = parent;
		break;
	case 'n':
	case 'p':
		node = folds_sibling(folds, node, key == 'p');
		break;
	case 'c':
	case 'e':
		folds->is_open[node] = true;
		for (size_t i = 0; i < folds_children(folds, node); i++)
			folds->is_open[folds_child(folds, node, i)] = key == 'e';
		break;
	case 'C':
	case 'E':
		folds_set_all(folds, node, key == 'E');
		folds->is_open[node] = true;
		break;
	case 's':
	case 'S':
		tree->order =
			(tree->order + (key == 's' ? 1 : COUNT_OF(orders) - 1)) % COUNT_OF(orders);
		folds_sort(folds, orders[tree->order].order);
		set_title(tree);
		break;
	default:
		return false;
	}
	go_to(page, node);
	return true;
}

static uint32_t function_at(const struct page *page, size_t row)
{
	const struct tree_page *tree = (const struct tree_page *)page;

	return node_of(tree, tree->folds.rows.items[row].node)->function;
}

static bool search(struct page *page, const char *sought, bool backwards)
{
	const struct tree_page *tree = (const struct tree_page *)page;
	size_t functions = page->selection->names.functions.count;
	AUTO_FREE bool *matches = NEW_ARRAY(bool, functions);
	uint32_t start = node_at_cursor(page), node = start;

	for (uint32_t i = 1; i < functions; i++)
		matches[i] = find_sought(page_function(page, i)->label, sought);
	do {
		node = folds_step(&tree->folds, node, backwards);
		if (matches[node_of(tree, node)->function]) {
			go_to(page, node);
			return true;
		}
	} while (node != start);
	return false;
}

/* Goes to the function's costliest node, unless the cursor is on one of its nodes. */
static bool choose(struct page *page, uint32_t function)
{
	const struct tree_page *tree = (const struct tree_page *)page;
	uint32_t best = 0;

	if (function_at(page, page->cursor) == function)
		return true;
	for (uint32_t i = 1; i < tree->paths.shown->nodes.count; i++)
		if (node_of(tree, i)->function == function &&
		    (!best || total_of(&tree->paths.shown->metrics, i) >
				      total_of(&tree->paths.shown->metrics, best)))
			best = i;
	if (best)
		go_to(page, best);
	return best;
}

static void deinit(struct page *page)
{
	struct tree_page *tree = (struct tree_page *)page;

	folds_deinit(&tree->folds);
	paths_deinit(&tree->paths);
	free(tree->is_cut);
}

static const struct page_kind kind = { .fit = tree_rows_fit,
				       .draw_titles = tree_rows_draw_titles,
				       .draw_row = tree_rows_draw_row,
				       .draw_detail = tree_rows_draw_detail,
				       .press = press,
				       .function_at = function_at,
				       .search = search,
				       .choose = choose,
				       .bookmark = node_at_cursor,
				       .go_to = go_to,
				       .deinit = deinit };

/* Reads the tree that `ftr graph` shows by default. */
static bool find_paths(struct paths *paths, const struct selection *selection,
		       struct tree_shape shape)
{
	AUTO_FREE bool *roots = NEW_ARRAY(bool, selection->names.functions.count);
	struct paths_request request = { .roots = shape.function ? roots : NULL,
					 .with_faults = !shape.is_reversed,
					 .with_errors = true,
					 .merges_recursion = shape.is_merged,
					 .reverses = shape.is_reversed,
					 .max_nodes = MAX_REVERSED_NODES };

	roots[shape.function] = true;
	if (!paths_init(paths, selection, &request))
		return false;
	return !shape.function || paths->shown->nodes.count > 1 ||
	       fail("'%s' is not in the call tree",
		    selection->names.functions.items[shape.function].label);
}

struct page *tree_page_create(const struct selection *selection, struct tree_shape shape,
			      size_t rows)
{
	struct tree_page *tree = NEW(struct tree_page);

	tree->page = (struct page){ .kind = &kind,
				    .tab = TAB_TREE,
				    .selection = selection,
				    .subject = shape.function,
				    .hints = "Enter fold  H hottest path  g zoom  b bottom-up" };
	tree->shape = shape;
	if (!find_paths(&tree->paths, selection, shape)) {
		page_destroy(&tree->page);
		return NULL;
	}
	tree->is_cut = NEW_ARRAY(bool, tree->paths.shown->nodes.count);
	vector_each(node, &tree->paths.unexplored)
		tree->is_cut[*node] = true;
	folds_init(&tree->folds, tree->paths.shown, shape.function ? 1 : 0, ORDER_TOTAL);
	folds_fill(&tree->folds, rows);
	go_to(&tree->page, tree->folds.top);
	set_title(tree);
	return &tree->page;
}

struct tree_shape tree_page_shape(const struct page *page)
{
	return ((const struct tree_page *)page)->shape;
}
