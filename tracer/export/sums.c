#include "export/sums.h"

#include <math.h>

#include "analysis/profile/subject.h"

/* Over all stacks. CPython's start-up has up to 14 million. */
#define MAX_FRAMES 50000000

bool sums_init(struct sums *sums, const struct selection *selection,
	       const struct export_request *request)
{
	AUTO_FREE bool *roots = subject_functions(&selection->names, request->function);
	struct paths_request wanted = { .roots = roots,
					.merges_recursion = request->merges_recursion };

	if (!paths_init(&sums->paths, selection, &wanted))
		return false;
	sums_describe(sums, selection, request, sums->paths.runs.count);
	return !roots || sums->paths.shown->nodes.count > 1 ||
	       subject_refuse(selection, request->function);
}

uint64_t sums_cut(const struct export_request *request, uint64_t whole)
{
	return (uint64_t)fmin(ceil((double)whole * fmax(request->min_percent, 0) / 100), 0x1p63);
}

static bool init_pruned(struct sums *sums, const struct selection *selection,
			const struct export_request *request)
{
	if (!sums_init(sums, selection, request))
		return false;

	struct metrics *metrics = &sums->paths.shown->metrics;
	const uint64_t cut = sums_cut(request, total_of(metrics, 0));

	for (size_t i = sums->paths.shown->nodes.count; cut && --i;) {
		const uint32_t parent = sums->paths.shown->nodes.items[i].parent;

		if (!parent || total_of(metrics, i) >= cut)
			continue;
		metrics_add(metrics, METRIC_TIME, FIGURE_SELF, parent, self_of(metrics, i));
		metrics_add(metrics, METRIC_TIME, FIGURE_SELF, i, -self_of(metrics, i));
		metrics_add(metrics, METRIC_CALLS, FIGURE_SELF, i, -calls_of(metrics, i));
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
		nodes_at[depths[i]] += self_of(&tree->metrics, i) || calls_of(&tree->metrics, i);
	}
	for (uint32_t depth = 1; depth < tree->nodes.count; depth++) {
		frames += (uint64_t)depth * nodes_at[depth];
		if (frames > MAX_FRAMES && depth > 1)
			return depth - 1;
	}
	return DEPTH_UNLIMITED;
}

bool sums_init_stacks(struct sums *sums, const struct selection *selection,
		      const struct export_request *request)
{
	struct export_request merging = *request;
	struct selection shallow = *selection;

	if (!init_pruned(sums, selection, request))
		return false;
	if (request->all || depth_that_fits(sums->paths.shown) == DEPTH_UNLIMITED)
		return true;
	merging.merges_recursion = true;
	if (!request->merges_recursion) {
		warning("the stacks would hold over %s frames, so recursion is merged; --all keeps it",
			count_text(MAX_FRAMES).text);
		sums_deinit(sums);
		if (!init_pruned(sums, selection, &merging))
			return false;
	}

	uint32_t depth = depth_that_fits(sums->paths.shown);

	if (depth == DEPTH_UNLIMITED)
		return true;
	warning("the stacks are too long even with recursion merged, so calls below depth %s count as their callers' own time; --all keeps them",
		count_text(depth).text);
	sums_deinit(sums);
	shallow.depth = depth;
	return init_pruned(sums, &shallow, &merging);
}

void sums_describe(struct sums *sums, const struct selection *selection,
		   const struct export_request *request, size_t runs)
{
	caveat_list *caveats = &sums->caveats;
	AUTO_FREE char *command = abridged_command(selection->trace->run->command);

	sums->title = text_printable(command);
	if (request->function)
		add_remark(caveats, "Only the calls of %s, and what is under them.",
			   request->function);
	if (runs > 1)
		add_remark(caveats, "%s of %s runs.",
			   selection_can(selection, CAP_CALLS) ? "Medians" : "Means",
			   count_text(runs).text);
	if (request->merges_recursion)
		add_remark(
			caveats,
			"Recursion is merged: a call of a function that is already on the path counts there.");
	if (selection->counter)
		add_remark(caveats, "The time of code with no hooks is estimated from samples.");
	add_caveats(caveats, selection, 0);
}

void sums_deinit(struct sums *sums)
{
	paths_deinit(&sums->paths);
	free(sums->title);
	caveats_deinit(&sums->caveats);
	*sums = (struct sums){ 0 };
}
