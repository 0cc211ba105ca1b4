#include "analysis/profile/tree.h"

#include <sys/param.h>

#include "base/error.h"
#include "base/units.h"

/* Compression lets a tiny file hold a vast tree. Real traces have far fewer nodes than bytes. */
#define NODES_FOR_ANY_FILE 1500000
#define NODES_PER_BYTE 4

#define MAX_LISTED_CHILDREN 6
/* In link.last_child: the children are in the map. */
#define MANY_CHILDREN UINT32_MAX

static uint32_t add_node(struct tree *tree, uint32_t parent, uint32_t function)
{
	vector_push(&tree->nodes, (struct node){ .parent = parent, .function = function });
	vector_push(&tree->links, (struct node_link){ .function = function });
	return (uint32_t)tree->nodes.count - 1;
}

static uint32_t add_child(struct tree *tree, uint32_t parent, uint32_t function, size_t listed)
{
	uint32_t child = add_node(tree, parent, function);
	struct node_link *links = tree->links.items;

	if (links[parent].last_child != MANY_CHILDREN) {
		links[child].earlier_sibling = links[parent].last_child;
		links[parent].last_child = listed < MAX_LISTED_CHILDREN ? child : MANY_CHILDREN;
	}
	for (uint32_t at = child; at && links[parent].last_child == MANY_CHILDREN;
	     at = links[at].earlier_sibling)
		map_put(&tree->children, map_key(parent, links[at].function), at);
	return child;
}

/* 0 if there is none. Counts the children that it passes. */
static inline uint32_t find_child(const struct tree *tree, uint32_t parent, uint32_t function,
				  size_t *listed)
{
	const struct node_link *links = tree->links.items;
	uint32_t child = links[parent].last_child;

	if (child == MANY_CHILDREN)
		child = map_get(&tree->children, map_key(parent, function));
	else
		for (; child && links[child].function != function; ++*listed)
			child = links[child].earlier_sibling;
	return child;
}

static inline uint32_t child_of(struct tree *tree, uint32_t parent, uint32_t function)
{
	size_t listed = 0;

	return find_child(tree, parent, function, &listed) ?:
		       add_child(tree, parent, function, listed);
}

void tree_init_empty(struct tree *tree)
{
	*tree = (struct tree){ 0 };
	add_node(tree, 0, 0);
	tree->nodes.items[0].calls = 1;
}

uint32_t tree_child(struct tree *tree, uint32_t parent, uint32_t function)
{
	return child_of(tree, parent, function);
}

uint32_t tree_find_child(const struct tree *tree, uint32_t parent, uint32_t function)
{
	size_t listed = 0;

	return find_child(tree, parent, function, &listed);
}

/* By site: its function, above its kind of call. The caller frees them. */
static uint32_t *tag_sites(const struct selection *selection)
{
	const struct trace *trace = selection->trace;
	uint32_t *tags = NEW_ARRAY(uint32_t, trace->sites.count);

	for (size_t site = 1; site < trace->sites.count; site++)
		tags[site] = selection->names.by_site[site] << CALL_KIND_BITS |
			     (trace->sites.items[site].flags & SITE_INLINED ? CALLS_INLINED :
									      CALLS_REAL);
	return tags;
}

/* As selection_read, with tags for functions. */
static size_t read_tagged(struct selection_reader *reader, const uint32_t *tags,
			  struct event events[EVENT_BATCH])
{
	size_t count = selection_read_sites(reader, events);

	for (struct event *event = events; event < events + count; event++)
		if (likely(!(event->flags & EVENT_PAUSE)))
			event->site = tags[event->site];
	return count;
}

static void add_wait(struct tree *tree, uint32_t node, const struct event *event)
{
	if (!node || !event_is_wait(event))
		return;
	vector_grow(&tree->waits, (size_t)node + 1);
	if (event_pause_kind(event) == PAUSE_BLOCKED)
		tree->waits.items[node].blocked += event->paused;
	else
		tree->waits.items[node].preempted += event->paused;
}

void tree_pass_waits_up(struct tree *tree)
{
	vector_grow(&tree->waits, tree->nodes.count);
	for (size_t i = tree->nodes.count; --i;)
		waited_add(&tree->waits.items[tree->nodes.items[i].parent], tree->waits.items[i]);
}

void tree_pass_faults_up(struct tree *tree)
{
	vector_grow(&tree->faults, tree->nodes.count);

	struct faults *faults = tree->faults.items;

	for (size_t i = tree->nodes.count; i--;) {
		faults[i].total += faults[i].self;
		if (i)
			faults[tree->nodes.items[i].parent].total += faults[i].total;
	}
}

void tree_inherit_faults(struct tree *tree, const struct tree *whole, const uint32_t *images)
{
	if (!whole->faults.count)
		return;
	vector_grow(&tree->faults, tree->nodes.count);
	for (size_t i = 0; i < whole->faults.count; i++)
		tree->faults.items[images[i]].self += whole->faults.items[i].self;
	tree_pass_faults_up(tree);
}

struct waited *tree_own_waits(const struct tree *tree)
{
	struct waited *own = tree->waits.count ? NEW_ARRAY(struct waited, tree->nodes.count) : NULL;

	for (size_t i = 1; i < tree->waits.count; i++) {
		own[i] = tree->waits.items[i];
		own[tree->nodes.items[i].parent].blocked -= own[i].blocked;
		own[tree->nodes.items[i].parent].preempted -= own[i].preempted;
	}
	return own;
}

/* Gives up once the tree has more nodes than limit. */
static void add_thread(struct tree *tree, const struct selection *selection, uint32_t thread,
		       const uint32_t *tags, size_t limit)
{
	AUTO_FREE node_list path = { 0 };
	struct event events[EVENT_BATCH];
	struct selection_reader reader;

	vector_push(&path, 0);
	selection_reader_init(&reader, selection, thread);
	for (size_t count;
	     tree->nodes.count <= limit && (count = read_tagged(&reader, tags, events));) {
		vector_reserve(&path, count);

		uint32_t *top = &vector_last(&path);

		for (const struct event *event = events; event < events + count; event++) {
			if (unlikely(event->flags & EVENT_PAUSE)) {
				add_wait(tree, *top, event);
			} else if (event->site) {
				top[1] = child_of(tree, top[0], event->site >> CALL_KIND_BITS);

				struct node *node = &tree->nodes.items[*++top];

				node->kinds |= event->site & (CALLS_REAL | CALLS_INLINED);
				node->total -= event->time;
				node->calls += selection_calls(&reader, event->flags);
			} else {
				tree->nodes.items[*top--].total += event->time;
			}
		}
		path.count = (size_t)(top - path.items) + 1;
	}
	selection_reader_deinit(&reader);
}

static void derive_self_times(struct tree *tree)
{
	struct node *nodes = tree->nodes.items;

	for (size_t i = 1; i < tree->nodes.count; i++) {
		nodes[i].self = nodes[i].total;
		if (nodes[i].parent)
			nodes[nodes[i].parent].self -= nodes[i].total;
		else
			nodes[0].total += nodes[i].total;
	}
}

bool tree_init(struct tree *tree, const struct selection *selection)
{
	const struct trace *trace = selection->trace;
	size_t limit = MIN(NODES_FOR_ANY_FILE + NODES_PER_BYTE * trace->size, INT32_MAX);
	AUTO_FREE uint32_t *tags = tag_sites(selection);

	tree_init_empty(tree);
	vector_each(thread, &selection->threads)
		add_thread(tree, selection, *thread, tags, limit);
	if (tree->nodes.count > limit)
		return fail(
			"%s has more than %s distinct call paths; choose fewer with --depth or --tid",
			trace->path, count_text(limit).text);
	derive_self_times(tree);
	if (selection->with_waits)
		tree_pass_waits_up(tree);
	return true;
}

void tree_deinit(struct tree *tree)
{
	vector_deinit(&tree->nodes);
	vector_deinit(&tree->links);
	vector_deinit(&tree->waits);
	vector_deinit(&tree->recursions);
	vector_deinit(&tree->faults);
	map_deinit(&tree->children);
}

void tree_init_under(struct tree *tree, const struct tree *whole, const bool *wanted,
		     uint32_t depth, node_list *origins)
{
	struct image {
		uint32_t node, depth; /* depth is 0 outside the wanted subtrees */
	};
	AUTO_FREE struct image *images = NEW_ARRAY(struct image, whole->nodes.count);

	tree_init_empty(tree);
	for (uint32_t i = 1; i < whole->nodes.count; i++) {
		const struct node *node = &whole->nodes.items[i];
		struct image parent = images[node->parent];

		if (!parent.depth && !wanted[node->function])
			continue;
		if (!parent.depth)
			vector_push(origins, i);
		images[i].depth = parent.depth + 1;
		images[i].node = images[i].depth > depth ?
					 parent.node :
					 child_of(tree, parent.node, node->function);
		if (whole->faults.count) {
			vector_grow(&tree->faults, tree->nodes.count);
			tree->faults.items[images[i].node].self += whole->faults.items[i].self;
		}
		if (images[i].depth > depth)
			continue;
		tree->nodes.items[images[i].node].calls += node->calls;
		tree->nodes.items[images[i].node].total += node->total;
		tree->nodes.items[images[i].node].kinds |= node->kinds;
		if (whole->waits.count) {
			vector_grow(&tree->waits, tree->nodes.count);
			waited_add(&tree->waits.items[images[i].node], whole->waits.items[i]);
		}
	}
	derive_self_times(tree);
	if (whole->faults.count)
		tree_pass_faults_up(tree);
}

void tree_path(const struct tree *tree, uint32_t node, node_list *path)
{
	for (path->count = 0; node; node = tree->nodes.items[node].parent)
		vector_push(path, node);
}

bool *tree_find_nested(const struct tree *tree, const uint32_t *keys, size_t limit)
{
	const struct node *nodes = tree->nodes.items;
	AUTO_FREE uint32_t *first_child = NEW_ARRAY(uint32_t, tree->nodes.count);
	AUTO_FREE uint32_t *next_sibling = NEW_ARRAY(uint32_t, tree->nodes.count);
	AUTO_FREE uint32_t *open = NEW_ARRAY(uint32_t, limit);
	bool *is_nested = NEW_ARRAY(bool, tree->nodes.count);

	for (uint32_t i = 1; i < tree->nodes.count; i++) {
		next_sibling[i] = first_child[nodes[i].parent];
		first_child[nodes[i].parent] = i;
	}
	for (uint32_t parent = 0, node = first_child[0]; node || parent;) {
		if (node) {
			is_nested[node] = open[keys[node]]++;
			parent = node;
			node = first_child[node];
		} else {
			open[keys[parent]]--;
			node = next_sibling[parent];
			parent = nodes[parent].parent;
		}
	}
	return is_nested;
}

bool *tree_find_recursive(const struct tree *tree, size_t functions)
{
	AUTO_FREE uint32_t *keys = NEW_ARRAY(uint32_t, tree->nodes.count);

	for (size_t i = 1; i < tree->nodes.count; i++)
		keys[i] = tree->nodes.items[i].function;
	return tree_find_nested(tree, keys, functions);
}

uint32_t *tree_match(const struct tree *tree, const struct tree *other)
{
	uint32_t *images = NEW_ARRAY(uint32_t, other->nodes.count);

	for (size_t i = 1; i < other->nodes.count; i++) {
		const struct node *node = &other->nodes.items[i];
		uint32_t parent = images[node->parent];

		images[i] = parent == NO_NODE				  ? NO_NODE :
			    tree_find_child(tree, parent, node->function) ?:
									    NO_NODE;
	}
	return images;
}

static int descending(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)b, *(const uint64_t *)a);
}

uint64_t tree_cut_for(const struct tree *tree, size_t count)
{
	AUTO_FREE VECTOR(uint64_t) totals = { 0 };
	uint64_t cut = 0;

	/* Keeping only what beats the cut so far spares sorting the many small nodes. */
	vector_each(node, &tree->nodes) {
		if (node->total >= cut)
			vector_push(&totals, node->total);
		if (totals.count > count &&
		    (totals.count > 4 * count || node == &vector_last(&tree->nodes))) {
			vector_sort(&totals, descending);
			cut = totals.items[count] + 1;
			totals.count = count;
		}
	}
	return cut;
}
