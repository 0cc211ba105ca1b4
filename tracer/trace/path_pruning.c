/* Making one set of paths from another: joining threads, and merging the rarest paths. */
#include <float.h>
#include <sys/param.h>

#include "trace/path_counter.h"

#define SAMPLED_WEIGHTS 8192

typedef VECTOR(double) weight_list;

static void add_figures(struct path *sum, const struct path *more)
{
	for (size_t i = 0; i < PATH_FIGURES; i++)
		sum->numbered[i] += more->numbered[i];
}

static uint32_t add_path(struct path_counter *counter, uint32_t parent, const struct path *path)
{
	const uint32_t child = path_counter_child(counter, parent, path);

	add_figures(&counter->paths.items[child], path);
	return child;
}

static void join_durations(struct durations *durations, const struct durations *more)
{
	CLEANUP(histogram_deinit) struct histogram all = durations_histogram(more);

	histogram_join(&durations->rest, &all);
}

static void add_samples(struct path_counter *counter, const struct path_samples *sums, size_t count,
			const uint32_t *images)
{
	for (size_t i = 0; i < count; i++) {
		struct path_samples sum = sums[i];

		sum.path = images[sum.path];
		path_counter_join_samples(counter, sum);
	}
}

void path_counter_join(struct path_counter *counter, const struct path_counter *more)
{
	AUTO_FREE uint32_t *images = NEW_ARRAY(uint32_t, more->paths.count);
	AUTO_FREE uint32_t *numbers = NEW_ARRAY(uint32_t, more->functions.count);

	if (counter->paths.count == 1)
		counter->first = counter->time = more->first;
	counter->time += more->time - more->first;
	for (size_t i = 1; i < more->functions.count; i++) {
		const struct counted_function *function = &more->functions.items[i];

		numbers[i] = path_counter_function(counter, function->site);
		counter->functions.items[numbers[i]].outermost += function->outermost;
		for (int kind = 0; kind < DURATION_KINDS; kind++)
			join_durations(&counter->functions.items[numbers[i]].of[kind],
				       &function->of[kind]);
	}
	add_figures(counter->paths.items, more->paths.items);
	for (size_t i = 1; i < more->paths.count; i++) {
		struct path path = more->paths.items[i];

		path.function = numbers[path.function];
		images[i] = add_path(counter, images[path.parent], &path);
	}
	add_samples(counter, more->samples.items, more->samples.count, images);
}

/* By path: its share of the calls plus its share of the time, callees included. */
static double *weigh(const struct path_counter *counter)
{
	const struct path *paths = counter->paths.items;
	double *weights = NEW_ARRAY(double, counter->paths.count);
	double calls = 1, time = 1;

	vector_each(path, &counter->paths) {
		calls += (double)path->figures.calls;
		time += (double)path->figures.self;
	}
	vector_each(call, &counter->stack)
		weights[call->path] = __builtin_inf();
	for (size_t i = counter->paths.count; --i;) {
		weights[i] += (double)paths[i].figures.calls / calls +
			      (double)paths[i].figures.self / time;
		weights[paths[i].parent] += weights[i];
	}
	return weights;
}

static int heaviest_first(const void *left, const void *right)
{
	return COMPARE(*(const double *)right, *(const double *)left);
}

/*
 * Gives the counter the old paths that weigh more than the cut. Each other goes straight under the
 * mark of its nearest such ancestor. The images, by old path, are of the path or of that mark.
 */
static void rebuild(struct path_counter *counter, const path_list *old, const double *weights,
		    double cut, uint32_t *images)
{
	const struct path mark = { .site = SITE_OF_MERGED, .flags = PATH_RESUMED };
	AUTO_FREE bool *has_children = NEW_ARRAY(bool, old->count);
	AUTO_FREE bool *is_marked = NEW_ARRAY(bool, old->count);

	map_deinit(&counter->children);
	map_deinit(&counter->hosts);
	counter->children = counter->hosts = (struct map){ 0 };
	counter->paths.count = 0;
	vector_push(&counter->paths, *old->items);
	vector_each(path, old)
		has_children[path->parent] = true;
	for (size_t i = 1; i < old->count; i++) {
		struct path path = old->items[i];
		const uint32_t parent = images[path.parent];

		if (!is_marked[path.parent] && path.site != SITE_OF_MERGED &&
		    (weights[i] > cut || !has_children[i])) {
			images[i] = add_path(counter, parent, &path);
			continue;
		}
		is_marked[i] = true;
		images[i] = is_marked[path.parent] ? parent :
						     path_counter_child(counter, parent, &mark);
		path.flags &= ~PATH_RECURSIVE;
		if (path.site != SITE_OF_MERGED)
			add_path(counter, images[i], &path);
	}
}

static bool has_mark(const struct path_counter *counter)
{
	for (size_t i = 1; i < counter->paths.count; i++)
		if (counter->paths.items[i].site == SITE_OF_MERGED)
			return true;
	return false;
}

/* Heaviest first, and few enough to sort at once. */
static weight_list sample_weights(const double *weights, size_t count)
{
	weight_list sample = { 0 };

	for (size_t i = 0; i < count; i += count / SAMPLED_WEIGHTS + 1)
		vector_push(&sample, MIN(weights[i], DBL_MAX));
	vector_sort(&sample, heaviest_first);
	return sample;
}

bool path_counter_prune(struct path_counter *counter, size_t wanted)
{
	const size_t count = counter->paths.count;

	if (count <= wanted)
		return false;

	AUTO_FREE double *weights = weigh(counter);
	AUTO_FREE weight_list sample = sample_weights(weights, count);
	AUTO_FREE uint32_t *images = NEW_ARRAY(uint32_t, count);
	AUTO_FREE path_list old = counter->paths;
	/* What the rest take when they are flattened is known only by trying. */
	size_t kept = MIN(wanted / 2, (counter->last_kept ?: wanted) * 9 / 8 + 1);

	counter->paths = (path_list){ 0 };
	for (;; kept /= 2) {
		const double cut = sample.items[kept * sample.count / count];

		rebuild(counter, &old, weights, cut, images);
		if (counter->paths.count <= wanted || cut >= sample.items[0])
			break;
	}
	counter->last_kept = kept;
	vector_each(call, &counter->stack)
		call->path = images[call->path];

	__auto_type samples = counter->samples;

	memset(&counter->samples, 0, sizeof(counter->samples));
	add_samples(counter, samples.items, samples.count, images);
	keyed_deinit(&samples);
	return has_mark(counter);
}
