#include "analysis/profile/reversed_tree.h"

#include "analysis/profile/merged_tree.h"
#include "base/error.h"

/* Deep recursion would take quadratic time, and a wide tree vast memory. */
#define STEPS_FOR_ANY_TREE 20000000
#define STEPS_PER_NODE 32
#define NODES_FOR_ANY_TREE 1500000
#define NODES_PER_NODE 2

/* The calls of a topmost function by one path, on their way up that path. */
struct climber {
	uint64_t calls, total, self;
	struct waited waited;
	uint32_t at; /* the next node of the path; 0 at its end */
	uint32_t next; /* in the same reversed node, or 0 */
};

struct frontier {
	uint32_t climbers; /* the first of those that have further to go, or 0 */
	uint32_t depth;
	uint32_t in_shape;
};

struct exploration {
	struct tree *tree;
	const struct reversal *reversal;
	const struct node *paths;
	bool with_waits;
	VECTOR(struct climber) climbers; /* 0 is blank */
	VECTOR(struct frontier) frontiers; /* as the tree's nodes */
	node_list heap; /* of nodes that have climbers, the costliest on top */
	uint64_t steps;
};

static bool is_costlier(const struct exploration *exploration, uint32_t a, uint32_t b)
{
	const struct node *nodes = exploration->tree->nodes.items;

	return nodes[a].total > nodes[b].total;
}

static void heap_add(struct exploration *exploration, uint32_t node)
{
	size_t at = exploration->heap.count;

	vector_push(&exploration->heap, node);

	uint32_t *heap = exploration->heap.items;

	for (; at && is_costlier(exploration, node, heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = node;
}

static uint32_t heap_take(struct exploration *exploration)
{
	uint32_t *heap = exploration->heap.items, top = heap[0];
	size_t count = --exploration->heap.count, at = 0;

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child +=
			child + 1 < count && is_costlier(exploration, heap[child + 1], heap[child]);
		if (!is_costlier(exploration, heap[child], heap[count]))
			break;
		heap[at] = heap[child];
	}
	heap[at] = heap[count];
	return top;
}

/* The images, if not NULL, give the nodes to set out from. */
static void gather_climbers(struct exploration *exploration, const struct tree *whole,
			    const uint32_t *images)
{
	const bool *wanted = exploration->reversal->wanted;
	AUTO_FREE struct waited *waits = tree_own_waits(whole);
	AUTO_FREE uint32_t *owners = NEW_ARRAY(uint32_t, whole->nodes.count);

	vector_grow(&exploration->climbers, 1);
	for (uint32_t i = 1; i < whole->nodes.count; i++) {
		const struct node *node = &whole->nodes.items[i];

		owners[i] = owners[node->parent];
		if (!wanted || wanted[node->function]) {
			owners[i] = (uint32_t)exploration->climbers.count;
			vector_last(&exploration->climbers).next = owners[i];
			vector_push(&exploration->climbers,
				    (struct climber){ .calls = node->calls,
						      .self = node->self,
						      .at = images ? images[i] : i });
		}
		exploration->climbers.items[owners[i]].total += node->self;
		if (waits)
			waited_add(&exploration->climbers.items[owners[i]].waited, waits[i]);
	}
}

static void add_climber(struct exploration *exploration, uint32_t number,
			const struct climber *climber)
{
	struct tree *tree = exploration->tree;
	struct node *node = &tree->nodes.items[number];

	node->calls += climber->calls;
	node->total += climber->total;
	node->self += climber->self;
	node->kinds |= exploration->paths[climber->at].kinds;
	if (exploration->with_waits) {
		vector_grow(&tree->waits, tree->nodes.count);
		waited_add(&tree->waits.items[number], climber->waited);
	}
}

static void queue_child(struct exploration *exploration, struct frontier parent, uint32_t child)
{
	const struct reversal *reversal = exploration->reversal;
	struct frontier *frontier = &exploration->frontiers.items[child];

	frontier->depth = parent.depth + 1;
	if (reversal->shape) {
		frontier->in_shape =
			tree_find_child(reversal->shape, parent.in_shape,
					exploration->tree->nodes.items[child].function);
		if (!frontier->in_shape ||
		    !reversal->shape->links.items[frontier->in_shape].last_child)
			return;
	}
	if (frontier->climbers && frontier->depth < reversal->depth)
		heap_add(exploration, child);
}

/* Moves each of the node's climbers up by one call, into a child. */
static void explore(struct exploration *exploration, uint32_t node)
{
	struct tree *tree = exploration->tree;
	struct frontier frontier = exploration->frontiers.items[node];
	uint32_t first_child = (uint32_t)tree->nodes.count;

	for (uint32_t number = frontier.climbers, next; number; number = next) {
		struct climber *climber = &exploration->climbers.items[number];
		const struct node *step = &exploration->paths[climber->at];
		uint32_t child = tree_child(tree, node, step->function);

		add_climber(exploration, child, climber);
		if (exploration->frontiers.count <= child)
			vector_push(&exploration->frontiers, (struct frontier){ 0 });
		next = climber->next;
		climber->at = step->parent;
		if (climber->at) {
			climber->next = exploration->frontiers.items[child].climbers;
			exploration->frontiers.items[child].climbers = number;
		}
		exploration->steps++;
	}
	for (uint32_t child = first_child; child < tree->nodes.count; child++)
		queue_child(exploration, frontier, child);
}

/* Climbers are handed on last first; this keeps children in the order of their first calls. */
static void restore_order(struct exploration *exploration, uint32_t node)
{
	uint32_t *first = &exploration->frontiers.items[node].climbers, number = *first;

	for (*first = 0; number;) {
		struct climber *climber = &exploration->climbers.items[number];
		uint32_t next = climber->next;

		climber->next = *first;
		*first = number;
		number = next;
	}
}

static void sum_root(struct tree *tree)
{
	for (size_t i = 1; i < tree->nodes.count; i++) {
		tree->nodes.items[0].total += tree->nodes.items[i].total;
		tree->nodes.items[0].self += tree->nodes.items[i].self;
		if (tree->waits.count)
			waited_add(&tree->waits.items[0], tree->waits.items[i]);
	}
}

/* The callers by a single path all tie, so a count alone could leave nothing to show. */
static bool is_needed(const struct exploration *exploration, size_t explored)
{
	const struct reversal *reversal = exploration->reversal;
	const struct node *nodes = exploration->tree->nodes.items;

	if (!exploration->heap.count || reversal->shape)
		return exploration->heap.count;

	uint64_t total = nodes[exploration->heap.items[0]].total;

	return total >= reversal->least_total &&
	       (!reversal->most_nodes || explored < reversal->most_nodes ||
		total == nodes[0].total);
}

static bool explore_all(struct exploration *exploration, size_t whole_nodes)
{
	const struct reversal *reversal = exploration->reversal;

	vector_push(&exploration->frontiers,
		    (struct frontier){ .climbers = exploration->climbers.items[0].next });
	explore(exploration, 0);
	sum_root(exploration->tree);
	for (size_t explored = 0; is_needed(exploration, explored); explored++) {
		if (!reversal->shape &&
		    (exploration->steps > STEPS_FOR_ANY_TREE + STEPS_PER_NODE * whole_nodes ||
		     exploration->tree->nodes.count >
			     NODES_FOR_ANY_TREE + NODES_PER_NODE * whole_nodes))
			return reversal->most_nodes ||
			       fail("the reversed tree is too large; limit it with --depth, --merge-recursion or a higher --min-percent");

		uint32_t node = heap_take(exploration);

		restore_order(exploration, node);
		explore(exploration, node);
	}
	return true;
}

bool tree_init_reversed(struct tree *tree, const struct tree *whole,
			const struct reversal *reversal, node_list *unexplored)
{
	CLEANUP(tree_deinit) struct tree merged = { 0 };
	AUTO_FREE uint32_t *images =
		reversal->hub_ranks ?
			tree_init_merged(&merged, whole, reversal->hub_ranks, DEPTH_UNLIMITED) :
			NULL;
	struct exploration exploration = { .tree = tree,
					   .reversal = reversal,
					   .paths =
						   images ? merged.nodes.items : whole->nodes.items,
					   .with_waits = whole->waits.count };

	tree_init_empty(tree);
	tree->is_reversed = true;
	gather_climbers(&exploration, whole, images);

	bool fits = explore_all(&exploration, whole->nodes.count);

	vector_each(node, &exploration.heap)
		vector_push(unexplored, *node);
	vector_deinit(&exploration.climbers);
	vector_deinit(&exploration.frontiers);
	vector_deinit(&exploration.heap);
	return fits;
}
