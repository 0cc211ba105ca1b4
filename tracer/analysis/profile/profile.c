#include "analysis/profile/profile.h"

#include <assert.h>
#include <sys/param.h>

#include "analysis/profile/tree_builder.h"
#include "base/error.h"
#include "base/units.h"

/* Compression lets a tiny file hold a vast tree. Real traces have far fewer nodes than bytes. */
#define NODES_FOR_ANY_FILE 1500000
#define NODES_PER_BYTE 4
/* A piece of this size stays in the second-level cache. */
#define NODES_PER_PIECE 8192

struct profile {
	const struct runs *runs;
	struct profile_request request;
	uint32_t *tags; /* of the trees that projections get */
	struct tree whole; /* has no nodes unless it is needed */
	struct attribution *attribution; /* or NULL */
};

/* One call of profile_project. */
struct reading {
	struct profile *profile;
	size_t run;
	projection *project;
	void *context;
	struct metrics *rows;
};

static struct tree_builder builder_for(const struct profile *profile, struct tree *tree)
{
	const size_t limit = NODES_FOR_ANY_FILE + NODES_PER_BYTE * profile->runs->all.trace->size;

	tree_init(tree);
	return (struct tree_builder){ tree, profile->tags, profile->request.with_waits,
				      profile->request.with_inlined,
				      .max_nodes = MIN(limit, MAX_NODES) };
}

static bool read_whole(struct profile *profile, bool with_samples)
{
	const struct selection *selection = &profile->runs->all;
	AUTO_FREE uint32_t *tags = tag_sites(selection->trace, selection->names.by_site);
	struct tree_builder builder = builder_for(profile, &profile->whole);

	builder.tags = tags;
	if (!tree_builder_add(&builder, selection))
		return fail(
			"%s has more than %s distinct call paths; choose fewer with --depth or --tid",
			selection->trace->path, count_text(builder.max_nodes).text);
	if (with_samples) {
		profile->attribution = attribution_create(&profile->whole, profile->runs,
							  &profile->request.samples);
		attribution_rewind(profile->attribution);
		attribution_apply(profile->attribution, &profile->whole, ALL_RUNS, false);
	}
	tree_sum_totals(&profile->whole);
	return true;
}

struct profile *profile_create(const struct runs *runs, const struct profile_request *request)
{
	const struct selection *selection = &runs->all;
	const bool has_leaves = selection->counter || selection->counted_clock;
	const bool with_samples =
		has_leaves || (request->samples.with_faults && fault_counter(selection->trace));
	struct profile *profile = NEW(struct profile);

	assert(!request->by_site || !request->needs_whole);
	*profile = (struct profile){ runs, *request,
				     .tags = tag_sites(
					     selection->trace,
					     request->by_site ? NULL : selection->names.by_site) };
	/* Samples share out only the time on the CPU. */
	profile->request.with_waits = selection->has_waits && (request->with_waits || has_leaves);
	if ((!with_samples && !request->needs_whole) || read_whole(profile, with_samples))
		return profile;
	profile_destroy(profile);
	return NULL;
}

void profile_destroy(struct profile *profile)
{
	if (!profile)
		return;
	attribution_destroy(profile->attribution);
	tree_deinit(&profile->whole);
	free(profile->tags);
	free(profile);
}

struct tree *profile_whole(struct profile *profile)
{
	assert(profile->request.needs_whole);
	return &profile->whole;
}

static bool project_piece(void *context, struct tree *piece)
{
	const struct reading *reading = context;
	const struct profile *profile = reading->profile;

	if (profile->attribution)
		attribution_apply(profile->attribution, piece, reading->run,
				  profile->request.by_site);
	tree_sum_totals(piece);
	return reading->project(reading->context, piece, reading->rows);
}

bool profile_project(struct profile *profile, const struct run *run, projection *project,
		     void *context, struct metrics *rows)
{
	if (profile->whole.nodes.count && profile->runs->count == 1 && !profile->request.by_site &&
	    run->selection.clock.hook_share == profile->runs->all.clock.hook_share)
		return project(context, &profile->whole, rows);

	struct reading reading = { profile, run->index, project, context, rows };
	AUTO_TREE tree;
	struct tree_builder builder = builder_for(profile, &tree);

	if (!profile->request.needs_whole) {
		builder.max_nodes = NODES_PER_PIECE;
		builder.take_piece = project_piece;
		builder.context = &reading;
	}
	if (profile->attribution && !run->index)
		attribution_rewind(profile->attribution);
	return tree_builder_add(&builder, &run->selection) && project_piece(&reading, &tree);
}
