#include "record/stream/forks.h"

#define MAX_FRAMES (1 << 20)

void fork_point_set(struct fork_point *point, const struct shadow *shadow,
		    const synthetic_stack *synthetic)
{
	point->stack.time = shadow->time;
	vector_each(frame, &shadow->frames)
		vector_push(&point->stack.frames, *frame);
	vector_each(segment, &shadow->segments)
		vector_push(&point->stack.segments, *segment);
	vector_each(call, synthetic)
		vector_push(&point->synthetic, *call);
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

void forks_add(struct forks *forks, uint32_t token, const struct shadow *parent,
	       const synthetic_stack *synthetic)
{
	if (forks->frames > MAX_FRAMES)
		forks_deinit(forks);
	if (!forks->points)
		forks->points = NEW_ARRAY(struct fork_point, MAX_FORKS);

	struct fork_point *point = &forks->points[token % MAX_FORKS];

	forks->frames += parent->frames.count - point->stack.frames.count;
	forks->frames += synthetic->count - point->synthetic.count;
	fork_point_deinit(point);
	point->token = token;
	fork_point_set(point, parent, synthetic);
}

const struct fork_point *forks_find(const struct forks *forks, uint32_t token)
{
	const struct fork_point *point = forks->points ? &forks->points[token % MAX_FORKS] : NULL;

	return point && token && point->token == token ? point : NULL;
}
