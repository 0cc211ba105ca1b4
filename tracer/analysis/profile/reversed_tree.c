#include "analysis/profile/reversed_tree.h"

#include "analysis/profile/merged_tree.h"
#include "analysis/read/selection.h"
#include "base/error.h"

/* Deep recursion would take quadratic time, and a wide tree vast memory. */
#define STEPS_FOR_ANY_TREE 20000000
#define STEPS_PER_NODE 32
#define NODES_FOR_ANY_TREE 1500000
#define NODES_PER_NODE 2

/* The calls of a topmost function by one path, on their way up that path. */
struct climber {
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
	VECTOR(struct climber) climbers; /* 0 is blank */
	/*
	 * The tree's columns that are in use. Each climber has a value for each, and those lie
	 * together.
	 */
	VECTOR(struct used_column {
		enum metric metric;
		int figure;
	}) columns;
	metric_column values;
	VECTOR(struct frontier) frontiers; /* as the tree's nodes */
	node_list heap; /* of nodes that have climbers, the costliest on top */
	uint64_t steps;
};

static bool is_costlier(const struct exploration *exploration, uint32_t a, uint32_t b)
{
	return total_of(&exploration->tree->metrics, a) > total_of(&exploration->tree->metrics, b);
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

static uint64_t *values_of(const struct exploration *exploration, uint32_t climber)
{
	return exploration->values.items + climber * exploration->columns.count;
}

/*
 * A climber has its own node's self figures. Its totals are the self figures of all that it owns.
 */
static void gather_values(struct exploration *exploration, const struct tree *whole, uint32_t node,
			  uint32_t owner, bool is_own)
{
	uint64_t *values = values_of(exploration, owner);

	vector_each(column, &exploration->columns)
		*values++ +=
			is_own || column->figure == FIGURE_TOTAL ?
				metrics_get(&whole->metrics, column->metric, FIGURE_SELF, node) :
				0;
}

/* The images, if not NULL, give the nodes to set out from. */
static void gather_climbers(struct exploration *exploration, const struct tree *whole,
			    const uint32_t *images)
{
	const bool *wanted = exploration->reversal->wanted;
	AUTO_FREE uint32_t *owners = NEW_ARRAY(uint32_t, whole->nodes.count);

	for (int metric = 0; metric < METRICS; metric++)
		for (int figure = FIGURE_SELF; figure <= FIGURE_TOTAL; figure++)
			if (metric == METRIC_TIME || whole->metrics.columns[metric][figure].count)
				vector_push(&exploration->columns,
					    (struct used_column){ metric, figure });
	vector_grow(&exploration->climbers, 1);
	for (uint32_t i = 1; i < whole->nodes.count; i++) {
		const struct node *node = &whole->nodes.items[i];
		const bool is_wanted = !wanted || wanted[node->function];

		owners[i] =
			is_wanted ? (uint32_t)exploration->climbers.count : owners[node->parent];
		if (is_wanted) {
			vector_last(&exploration->climbers).next = owners[i];
			vector_push(&exploration->climbers,
				    (struct climber){ .at = images ? images[i] : i });
			vector_grow(&exploration->values,
				    exploration->climbers.count * exploration->columns.count);
		}
		if (owners[i])
			gather_values(exploration, whole, i, owners[i], is_wanted);
	}
}

static void add_climber(struct exploration *exploration, uint32_t node, uint32_t climber)
{
	const uint64_t *values = values_of(exploration, climber);

	vector_each(column, &exploration->columns)
		metrics_add(&exploration->tree->metrics, column->metric, column->figure, node,
			    *values++);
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
		    !reversal->shape->nodes.items[frontier->in_shape].last_child)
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
		uint32_t child = tree_image_under(tree, node, step, false);

		add_climber(exploration, child, number);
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

/* The callers by a single path all tie, so a count alone could leave nothing to show. */
static bool is_needed(const struct exploration *exploration, size_t explored)
{
	const struct reversal *reversal = exploration->reversal;
	const struct metrics *metrics = &exploration->tree->metrics;

	if (!exploration->heap.count || reversal->shape)
		return exploration->heap.count;

	uint64_t total = total_of(metrics, exploration->heap.items[0]);

	return total >= reversal->least_total &&
	       (!reversal->max_nodes || explored < reversal->max_nodes ||
		total == total_of(metrics, 0));
}

static bool explore_all(struct exploration *exploration, size_t whole_nodes)
{
	const struct reversal *reversal = exploration->reversal;

	vector_push(&exploration->frontiers,
		    (struct frontier){ .climbers = exploration->climbers.items[0].next });
	explore(exploration, 0);
	for (uint32_t climber = 1; climber < exploration->climbers.count; climber++)
		add_climber(exploration, 0, climber);
	for (size_t explored = 0; is_needed(exploration, explored); explored++) {
		if (!reversal->shape &&
		    (exploration->steps > STEPS_FOR_ANY_TREE + STEPS_PER_NODE * whole_nodes ||
		     exploration->tree->nodes.count >
			     NODES_FOR_ANY_TREE + NODES_PER_NODE * whole_nodes))
			return reversal->max_nodes ||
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
					   .paths = images ? merged.nodes.items :
							     whole->nodes.items };

	tree_init(tree);
	tree->is_reversed = true;
	gather_climbers(&exploration, whole, images);

	bool fits = explore_all(&exploration, whole->nodes.count);

	vector_each(node, &exploration.heap)
		vector_push(unexplored, *node);
	vector_deinit(&exploration.climbers);
	vector_deinit(&exploration.columns);
	vector_deinit(&exploration.values);
	vector_deinit(&exploration.frontiers);
	vector_deinit(&exploration.heap);
	return fits;
}
