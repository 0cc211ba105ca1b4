#include "analysis/read/aggregates.h"

#include <sys/param.h>

#include "trace/path_blocks.h"

static uint32_t row_of(const struct selection *selection, const uint32_t *groups, uint32_t site)
{
	const uint32_t function = selection->names.by_site[site];

	return groups ? groups[function] : function;
}

void add_stored_durations(duration_table *table, const struct selection *selection,
			  const uint32_t *groups)
{
	CLEANUP(stored_lengths_deinit) struct stored_lengths lengths = { 0 };

	vector_each(thread, &selection->threads) {
		const byte_buffer *stored = &selection->trace->events.items[*thread].lengths;
		struct cursor bytes = cursor_over(stored->items, stored->count);

		while (stored_lengths_take(selection->trace, &bytes, &lengths)) {
			const uint32_t row = row_of(selection, groups, lengths.site);

			vector_grow(table, (size_t)row + 1);
			distribution_join(&table->items[row].total, &lengths.total);
			distribution_join(&table->items[row].self, &lengths.self);
		}
	}
}

static void mark_pooled_sites(bool *pooled, const struct trace *trace, const path_list *paths)
{
	CLEANUP(map_deinit) struct map first_sites = { 0 };

	vector_each(path, paths) {
		if (!(path->flags & PATH_RECURSIVE))
			continue;

		const uint64_t key =
			(uint64_t)path->parent << 32 | trace->sites.items[path->site].function;
		const uint32_t first = map_get(&first_sites, key);

		if (!first)
			map_put(&first_sites, key, path->site);
		else if (first != path->site)
			pooled[first] = pooled[path->site] = true;
	}
}

bool *find_pooled_sites(const struct trace *trace)
{
	bool *pooled = NEW_ARRAY(bool, trace->sites.count);

	vector_each(thread, &trace->events)
		mark_pooled_sites(pooled, trace, &thread->paths);
	return pooled;
}

bool has_pooled_sites(const struct trace *trace)
{
	AUTO_FREE bool *pooled = find_pooled_sites(trace);

	return memchr(pooled, true, trace->sites.count);
}

struct stored_total {
	uint32_t row;
	uint64_t name;
	uint64_t time;
};

static int by_row_then_name(const void *left, const void *right)
{
	const struct stored_total *a = left, *b = right;

	return COMPARE(a->row, b->row) ?: COMPARE(a->name, b->name);
}

static uint64_t name_of(const struct trace *trace, uint32_t site)
{
	return site_identity_of(&trace->sites.items[site], trace_site_function(trace, site)).name;
}

static void add_stored_totals(uint64_t *totals, const struct selection *selection,
			      const uint32_t *groups, const byte_buffer *stored)
{
	CLEANUP(stored_lengths_deinit) struct stored_lengths lengths = { 0 };
	AUTO_FREE VECTOR(struct stored_total) all = { 0 };
	struct cursor bytes = cursor_over(stored->items, stored->count);
	uint64_t own = 0, longest = 0;

	while (stored_lengths_take(selection->trace, &bytes, &lengths))
		vector_push(&all, (struct stored_total){ row_of(selection, groups, lengths.site),
							 name_of(selection->trace, lengths.site),
							 lengths.outermost });
	vector_sort(&all, by_row_then_name);
	vector_each(total, &all) {
		const bool same_row = total > all.items && total[-1].row == total->row;

		own = total->time + (same_row && total[-1].name == total->name ? own : 0);
		longest = same_row ? longest : 0;
		totals[total->row] += MAX(own, longest) - longest;
		longest = MAX(own, longest);
	}
}

uint64_t *stored_totals(const struct selection *selection, const uint32_t *groups, size_t rows)
{
	uint64_t *totals = NEW_ARRAY(uint64_t, rows);

	vector_each(thread, &selection->threads)
		add_stored_totals(totals, selection, groups,
				  &selection->trace->events.items[*thread].lengths);
	return totals;
}
