#include "record/pipeline/forks.h"

#include "base/workers.h"

#define MAX_FRAMES (1 << 20)
#define MAX_SAVED_BYTES (32 << 10) /* of one fork's arguments */

void fork_point_set(struct fork_point *point, const struct interleaver *calls)
{
	shadow_save_arguments(calls->shadow, 1);
	vector_append(&point->stack.saved, calls->shadow->saved.items, calls->shadow->saved.count);
	point->stack.out.time = calls->shadow->out.time;
	vector_append(&point->stack.frames, calls->shadow->frames.items,
		      calls->shadow->frames.count);
	vector_append(&point->stack.segments, calls->shadow->segments.items,
		      calls->shadow->segments.count);
	vector_append(&point->synthetic, calls->open.items, calls->open.count);
}

void fork_point_deinit(struct fork_point *point)
{
	shadow_deinit(&point->stack);
	vector_deinit(&point->synthetic);
}

void forks_deinit(struct forks *forks)
{
	for (size_t i = 0; forks->points && i < MAX_FORKS; i++)
		fork_point_deinit(&forks->points[i]);
	free(forks->points);
	*forks = (struct forks){ 0 };
}

void forks_add(struct forks *forks, uint32_t token, const struct interleaver *calls)
{
	workers_exclude();
	if (forks->frames > MAX_FRAMES)
		forks_deinit(forks);
	if (!forks->points)
		forks->points = NEW_ARRAY(struct fork_point, MAX_FORKS);

	struct fork_point *point = &forks->points[token % MAX_FORKS];

	forks->frames += calls->shadow->frames.count - point->stack.frames.count;
	forks->frames += calls->open.count - point->synthetic.count;
	fork_point_deinit(point);
	point->token = token;
	fork_point_set(point, calls);
	if (point->stack.saved.count > MAX_SAVED_BYTES)
		vector_deinit(&point->stack.saved);
}

const struct fork_point *forks_find(const struct forks *forks, uint32_t token)
{
	const struct fork_point *point = forks->points ? &forks->points[token % MAX_FORKS] : NULL;

	return point && token && point->token == token ? point : NULL;
}
