#include "analysis/diff/diff_steps.h"

/* A clone's suffix may change from one build to the next. */
static uint64_t key_of(const struct logical_function *function)
{
	return map_key_of(function->name, strcspn(function->name, "."), 0);
}

enum function_step step_among(const struct map *steps, const struct logical_function *function)
{
	return function->python_module ? STEP_TIMED : map_get(steps, key_of(function));
}

void note_steps(struct map *steps, const struct names *names)
{
	vector_each(function, &names->functions)
		if (function->step > step_among(steps, function))
			map_put(steps, key_of(function), function->step);
}

void tree_init_levelled(struct tree *tree, const struct tree *other,
			const struct levelling *levelling)
{
	const struct names *names = levelling->names;
	/* By node: where its callees go, and where its own time goes. */
	AUTO_FREE uint32_t *hosts = NEW_ARRAY(uint32_t, other->nodes.count);
	AUTO_FREE uint32_t *images = NEW_ARRAY(uint32_t, other->nodes.count);
	AUTO_FREE uint8_t *steps = NEW_ARRAY(uint8_t, names->functions.count);

	for (size_t i = 0; i < names->functions.count; i++)
		steps[i] = step_among(levelling->steps, &names->functions.items[i]);
	tree_init(tree);
	images[0] = NO_IMAGE;
	for (size_t i = 1; i < other->nodes.count; i++) {
		const struct node *node = &other->nodes.items[i];
		const uint32_t host = hosts[node->parent];
		const enum function_step step = steps[node->function];
		const bool has_time = levelling->keeps_times && self_of(&other->metrics, i);

		if (!step && node->function != levelling->callers) {
			images[i] = hosts[i] = tree_image_under(tree, host, node, false);
			continue;
		}
		hosts[i] = host;
		images[i] = IMAGE_FOLDED | (has_time ? tree_child(tree, host, node->key) : host);
		if (step && (step == STEP_OFF || calls_of(&other->metrics, i)))
			metrics_add(&tree->metrics, METRIC_CALLS, FIGURE_SELF,
				    tree_child(tree, tree_child(tree, 0, 0), node->key),
				    step == STEP_OFF ? 0 : calls_of(&other->metrics, i));
	}
	metrics_add_figures(&tree->metrics, &other->metrics, images, FIGURE_SELF);
	tree_sum_totals(tree);
}
