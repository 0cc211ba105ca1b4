#include "export/sums.h"

#include <math.h>

#include "analysis/profile/subject.h"
#include "base/text.h"
#include "view/heading.h"

/* Over all stacks. CPython's start-up has up to 14 million. */
#define MAX_FRAMES 50000000

bool sums_init_paths(struct paths *paths, struct selection *selection,
		     const struct export_request *request)
{
	AUTO_FREE bool *roots = subject_functions(&selection->names, request->function);
	struct paths_request wanted = { .roots = roots,
					.with_samples = sums_use_samples(request, selection->trace),
					.merges_recursion = request->merges_recursion };

	if (wanted.with_samples)
		selection_include_samples(selection);
	selection->with_waits = selection->has_waits && wanted.with_samples;
	return paths_init(paths, selection, &wanted) &&
	       (!roots || paths->shown->nodes.count > 1 ||
		subject_refuse(selection, request->function));
}

uint64_t sums_cut(const struct export_request *request, uint64_t whole)
{
	return (uint64_t)fmin(ceil((double)whole * fmax(request->min_percent, 0) / 100), 0x1p63);
}

static bool init_pruned(struct paths *paths, struct selection *selection,
			const struct export_request *request)
{
	if (!sums_init_paths(paths, selection, request))
		return false;

	struct node *nodes = paths->shown->nodes.items;
	uint64_t cut = sums_cut(request, nodes[0].total);

	for (size_t i = paths->shown->nodes.count; cut && --i;) {
		if (nodes[i].parent && nodes[i].total < cut) {
			nodes[nodes[i].parent].self += nodes[i].self;
			nodes[i].self = nodes[i].calls = 0;
		}
	}
	return true;
}

/* The greatest depth at which the stacks are few and short enough, or DEPTH_UNLIMITED. */
static uint32_t depth_that_fits(const struct tree *tree)
{
	AUTO_FREE uint32_t *depths = NEW_ARRAY(uint32_t, tree->nodes.count);
	AUTO_FREE uint32_t *nodes_at = NEW_ARRAY(uint32_t, tree->nodes.count);
	uint64_t frames = 0;

	for (size_t i = 1; i < tree->nodes.count; i++) {
		depths[i] = depths[tree->nodes.items[i].parent] + 1;
		nodes_at[depths[i]] += tree->nodes.items[i].self || tree->nodes.items[i].calls;
	}
	for (uint32_t depth = 1; depth < tree->nodes.count; depth++) {
		frames += (uint64_t)depth * nodes_at[depth];
		if (frames > MAX_FRAMES && depth > 1)
			return depth - 1;
	}
	return DEPTH_UNLIMITED;
}

bool sums_init_stacks(struct paths *paths, struct selection *selection,
		      const struct export_request *request)
{
	struct export_request merging = *request;

	if (!init_pruned(paths, selection, request))
		return false;
	if (request->all || depth_that_fits(paths->shown) == DEPTH_UNLIMITED)
		return true;
	merging.merges_recursion = true;
	if (!request->merges_recursion) {
		warning("the stacks would hold over %s frames, so recursion is merged; --all keeps it",
			count_text(MAX_FRAMES).text);
		paths_deinit(paths);
		if (!init_pruned(paths, selection, &merging))
			return false;
	}

	uint32_t depth = depth_that_fits(paths->shown);

	if (depth == DEPTH_UNLIMITED)
		return true;
	warning("the stacks are too long even with recursion merged, so calls below depth %s count as their callers' own time; --all keeps them",
		count_text(depth).text);
	paths_deinit(paths);
	selection->depth = depth;
	return init_pruned(paths, selection, &merging);
}

void add_caveats_of_sums(caveat_list *caveats, const struct selection *selection,
			 const struct export_request *request, size_t runs)
{
	if (request->function)
		add_remark(caveats, "Only the calls of %s, and what is under them.",
			   request->function);
	if (runs > 1)
		add_remark(caveats, "Medians of %s runs.", count_text(runs).text);
	if (request->merges_recursion)
		add_remark(
			caveats,
			"Recursion is merged: a call of a function that is already on the path counts there.");
	if (sums_use_samples(request, selection->trace))
		add_remark(caveats, "The time of code with no hooks is estimated from samples.");
	add_caveats(caveats, selection, sums_excepts(request, selection->trace));
}

char *command_title(const struct trace *trace)
{
	AUTO_FREE char *command = abridged_command(trace->run->command);

	return text_printable(command);
}
