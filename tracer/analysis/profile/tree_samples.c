#include "analysis/profile/tree_samples.h"

#include <sys/param.h>

#include "analysis/read/sampled.h"

void tree_gather_counter(struct shares *shares, const struct tree *tree,
			 const struct selection *selection, uint32_t counter)
{
	AUTO_FREE node_list path = { 0 }; /* the root, then as the reader's stack */
	AUTO_SAMPLE_READER reader;

	vector_push(&path, 0);
	sample_reader_init(&reader, selection);
	for (struct sample sample; sample_reader_next(&reader, &sample);) {
		path.count = MIN(path.count, reader.unchanged + 1);
		while (path.count <= reader.stack.count) {
			uint32_t site = reader.stack.items[path.count - 1];
			uint32_t child = tree_find_child(tree, vector_last(&path),
							 selection->names.by_site[site]);

			if (!child)
				break;
			vector_push(&path, child);
		}
		if (!counter || sample.counter != counter || path.count <= reader.stack.count)
			continue;
		/* A leaf must not lie below the depth that was asked for. */
		shares_add(
			shares, vector_last(&path),
			reader.stack.count < selection->depth ?
				sample_function(selection, &sample, sample_reader_site(&reader)) :
				tree->nodes.items[vector_last(&path)].function,
			sample.weight);
	}
}

void tree_gather_samples(struct shares *shares, const struct tree *tree,
			 const struct selection *selection)
{
	tree_gather_counter(shares, tree, selection, time_counter(selection->trace));
}

static void add_leaf(struct tree *tree, uint32_t parent, const struct share *share)
{
	uint32_t leaf = tree_child(tree, parent, share->part);
	struct node *nodes = tree->nodes.items;

	nodes[leaf].kinds |= CALLS_SAMPLED;
	nodes[leaf].total += share->time;
	nodes[leaf].self += share->time;
	if (parent)
		nodes[parent].self -= share->time;
	else
		nodes[0].total += share->time;
}

void tree_add_samples(struct tree *tree, struct shares *shares, const struct tree *model,
		      size_t runs)
{
	AUTO_FREE uint32_t *images = tree_match(model, tree);
	AUTO_FREE uint32_t *owners = NEW_ARRAY(uint32_t, model->nodes.count);
	AUTO_FREE uint64_t *on_cpu = NEW_ARRAY(uint64_t, model->nodes.count);
	AUTO_FREE struct waited *waits = tree_own_waits(tree);

	for (uint32_t i = 1; i < tree->nodes.count; i++) {
		uint64_t self = tree->nodes.items[i].self;

		if (images[i] == NO_NODE)
			continue;
		owners[images[i]] = i;
		on_cpu[images[i]] =
			self - (waits ? MIN(self, waits[i].blocked + waits[i].preempted) : 0);
	}
	shares_split(shares, on_cpu, runs);
	vector_each(share, &shares->all) {
		uint32_t owner = owners[share->owner];

		if (share->time && share->part != tree->nodes.items[owner].function)
			add_leaf(tree, owner, share);
	}
	if (waits)
		vector_grow(&tree->waits, tree->nodes.count);
}
