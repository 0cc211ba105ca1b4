#include "analysis/profile/faults.h"

#include "analysis/profile/tree_samples.h"

uint32_t fault_counter(const struct trace *trace)
{
	for (uint32_t i = 1; i < trace->counters.count; i++)
		if (trace->counters.items[i].flags & COUNTER_IS_FAULTS)
			return i;
	return 0;
}

void fault_tally_add(struct fault_tally *tally, uint64_t run, uint32_t row, struct faults more)
{
	if (!more.total && !more.self)
		return;

	uint64_t key = (run + 1) << 32 | row;
	uint32_t number = map_get(&tally->numbers, key);

	if (!number) {
		vector_push(&tally->all, (struct row_faults){ .row = row });
		map_put(&tally->numbers, key, number = (uint32_t)tally->all.count);
	}
	tally->all.items[number - 1].faults.total += more.total;
	tally->all.items[number - 1].faults.self += more.self;
}

void fault_tally_deinit(struct fault_tally *tally)
{
	vector_deinit(&tally->all);
	map_deinit(&tally->numbers);
}

struct faults *fault_tally_medians(const struct fault_tally *tally, size_t rows, size_t runs)
{
	struct faults *faults = NEW_ARRAY(struct faults, rows);
	AUTO_MEDIANS totals = { .runs = runs };
	AUTO_MEDIANS selves = { .runs = runs };

	vector_each(entry, &tally->all) {
		medians_add(&totals, entry->row, entry->faults.total);
		medians_add(&selves, entry->row, entry->faults.self);
	}
	for (size_t row = 0; row < rows; row++)
		faults[row] = (struct faults){ medians_get(&totals, row).median,
					       medians_get(&selves, row).median };
	return faults;
}

void tree_add_faults(struct tree *tree, const struct selection *selection, bool with_leaves)
{
	const bool has_calls = tree->nodes.count > 1 && tree->nodes.items[1].kinds != CALLS_SAMPLED;
	AUTO_SHARES shares = { 0 };

	tree_gather_counter(&shares, tree, selection, fault_counter(selection->trace));
	vector_each(share, &shares.all) {
		uint32_t node = share->owner;

		if (with_leaves && !node && has_calls) {
			/* The loader alone would add dozens of leaves that have no time. */
			node = tree_find_child(tree, 0, share->part);
			node = tree->nodes.items[node].kinds & CALLS_SAMPLED ? node : 0;
		} else if (with_leaves && share->part != tree->nodes.items[node].function) {
			node = tree_child(tree, node, share->part);
			if (!tree->nodes.items[node].kinds)
				tree->nodes.items[node].kinds = CALLS_SAMPLED;
		}
		vector_grow(&tree->faults, tree->nodes.count);
		tree->faults.items[node].self += share->samples;
	}
	if (tree->waits.count)
		vector_grow(&tree->waits, tree->nodes.count);
	tree_pass_faults_up(tree);
}
