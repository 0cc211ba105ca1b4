#include "analysis/profile/tree_builder.h"

#include <assert.h>
#include <sys/param.h>

#include "analysis/read/aggregate.h"
#include "analysis/read/counts.h"
#include "base/error.h"

/* Longer stretches have more calls for each path, and so less to merge. */
#define STRETCH_LENGTH 4
#define MAX_STRETCH_NODES 65536
#define STRETCH_MEMORY (1 << 20)

/* Where the builder is in one thread's events. */
struct position {
	node_list path; /* the root, then the open calls */
	uint64_t time; /* of the last entry or exit; UINT64_MAX before the first */
	uint64_t waited[WAIT_KINDS]; /* since then */
};

enum call_kind call_kind_of(const struct trace_site *site)
{
	return site->flags & SITE_COUNTED ? CALLS_COUNTED :
	       site->flags & SITE_UNTIMED ? CALLS_UNTIMED :
	       site->flags & SITE_INLINED ? CALLS_INLINED :
					    CALLS_REAL;
}

/* A tag is the site's key, above its kind of call. */
uint32_t *tag_sites(const struct trace *trace, const uint32_t *keys)
{
	uint32_t *tags = NEW_ARRAY(uint32_t, trace->sites.count);

	for (uint32_t site = 1; site < trace->sites.count; site++)
		tags[site] = (keys ? keys[site] : site) << CALL_KIND_BITS |
			     call_kind_of(&trace->sites.items[site]);
	return tags;
}

static inline uint32_t enter(struct tree *tree, uint32_t parent, uint32_t tag)
{
	const uint32_t node = tree_child(tree, parent, tag >> CALL_KIND_BITS);

	tree->nodes.items[node].kinds |= tag & ((1 << CALL_KIND_BITS) - 1);
	return node;
}

/* Waits are timed by the kernel and calls by the hooks, so waits may seem not to fit the time. */
static void add_waits(struct tree *tree, uint32_t node, const uint64_t waited[WAIT_KINDS],
		      uint64_t time)
{
	const uint64_t blocked = MIN(waited[WAIT_BLOCKED], time);

	metrics_add(&tree->metrics, METRIC_BLOCKED, FIGURE_SELF, node, blocked);
	metrics_add(&tree->metrics, METRIC_PREEMPTED, FIGURE_SELF, node,
		    MIN(waited[WAIT_PREEMPTED], time - blocked));
}

/* The column has room for all the nodes that so many events can add. */
static uint64_t *open_column(struct tree *tree, enum metric metric, size_t events)
{
	metric_column *column = &tree->metrics.columns[metric][FIGURE_SELF];

	vector_grow(column, tree->nodes.count + events);
	return column->items;
}

static void add_events(const struct tree_builder *builder, struct position *position,
		       const struct event *events, size_t count)
{
	struct tree *tree = builder->tree;
	uint64_t *selves = open_column(tree, METRIC_TIME, count);
	uint64_t *calls = open_column(tree, METRIC_CALLS, count);
	uint64_t *inlined =
		builder->with_inlined ? open_column(tree, METRIC_INLINED_CALLS, count) : NULL;
	uint64_t *waited = position->waited, time = position->time;
	bool has_waited = true;

	vector_reserve(&position->path, count);

	const uint32_t *tags = builder->tags;
	uint32_t *top = &vector_last(&position->path);

	for (const struct event *event = events; event < events + count; event++) {
		if (unlikely(event->flags & EVENT_PAUSE)) {
			if (event_is_wait(event))
				waited[event_pause_kind(event) - PAUSE_BLOCKED] += event->paused;
			has_waited = true;
			continue;
		}

		const uint64_t gap = event->time - MIN(time, event->time);
		const bool is_call = !(event->flags & EVENT_RESUMED);

		selves[*top] += gap;
		time = event->time;
		if (unlikely(has_waited)) {
			add_waits(tree, *top, waited, gap);
			waited[WAIT_BLOCKED] = waited[WAIT_PREEMPTED] = has_waited = 0;
		}
		if (!event->site) {
			assert(top > position->path.items);
			top--;
			continue;
		}
		top[1] = enter(tree, top[0], tags[event->site]);
		calls[*++top] += is_call;
		if (unlikely(inlined))
			inlined[*top] += is_call && tags[event->site] & CALLS_IN_HOST;
	}
	position->path.count = (size_t)(top - position->path.items) + 1;
	position->time = time;
}

/* Completes the self figures, which is left out of the hot loop. */
static void settle(const struct tree_builder *builder)
{
	struct tree *tree = builder->tree;
	struct metrics *metrics = &tree->metrics;

	metrics_truncate(metrics, tree->nodes.count);
	for (size_t i = 0; builder->with_waits && i < tree->nodes.count; i++)
		metrics_add(metrics, METRIC_ON_CPU, FIGURE_SELF, i,
			    self_of(metrics, i) -
				    metrics_get(metrics, METRIC_BLOCKED, FIGURE_SELF, i) -
				    metrics_get(metrics, METRIC_PREEMPTED, FIGURE_SELF, i));
	for (int metric = 0; metric < METRICS; metric++) {
		tree->between_calls[metric] = metrics_get(metrics, metric, FIGURE_SELF, 0);
		metrics_add(metrics, metric, FIGURE_SELF, 0, -tree->between_calls[metric]);
	}
}

/* Keeps the tree within its size, if it can. The path's nodes get new numbers. */
static bool make_room(const struct tree_builder *builder, node_list *path)
{
	/* Counting the path twice keeps the time linear, however deep it is. */
	if (builder->tree->nodes.count <=
	    builder->max_nodes + (builder->take_piece ? 2 * path->count : 0))
		return true;
	if (!builder->take_piece)
		return false;
	settle(builder);

	AUTO_TREE piece = *builder->tree;

	tree_init(builder->tree);
	for (size_t i = 1; i < path->count; i++) {
		const struct node *node = &piece.nodes.items[path->items[i]];

		path->items[i] = tree_image_under(builder->tree, path->items[i - 1], node, false);
	}
	return builder->take_piece(builder->context, &piece);
}

static unsigned read_flags(const struct tree_builder *builder)
{
	return READ_SUMS | (builder->with_waits ? READ_WAITS : 0);
}

static bool add_timeline(const struct tree_builder *builder, const struct selection *selection,
			 uint32_t thread)
{
	AUTO_FREE struct position position = { .time = UINT64_MAX };
	struct event events[EVENT_BATCH];
	struct selection_reader reader;
	bool has_room = true;

	vector_push(&position.path, 0);
	selection_reader_init(&reader, selection, thread, read_flags(builder));
	for (size_t count; has_room && (count = selection_read_sites(&reader, events));) {
		add_events(builder, &position, events, count);
		has_room = make_room(builder, &position.path);
	}
	selection_reader_deinit(&reader);
	return has_room;
}

static bool add_stretch(const struct tree_builder *builder, struct thread_reader *reader)
{
	const struct retimer *clock = &reader->retimer;
	AUTO_FREE struct position position = { .time = clock->calls.count ? clock->time :
									    UINT64_MAX };
	struct event events[RETIMED_BATCH];

	vector_push(&position.path, 0);
	for (size_t count; (count = thread_reader_next(reader, events));) {
		add_events(builder, &position, events, count);
		if (!make_room(builder, &position.path))
			return false;
	}
	/* The stretch may end between two outermost calls. */
	if (thread_reader_has_more(reader)) {
		const uint64_t gap = clock->time - MIN(position.time, clock->time);

		metrics_add(&builder->tree->metrics, METRIC_TIME, FIGURE_SELF, 0, gap);
		add_waits(builder->tree, 0, position.waited, gap);
	}
	return true;
}

struct stretch_tree {
	struct tree tree;
	uint64_t end; /* on the stretch's own clock */
};

static bool build_ahead(const void *context, struct thread_reader *reader, void *result)
{
	struct tree_builder builder = *(const struct tree_builder *)context;
	struct stretch_tree *own = result;

	tree_clear(builder.tree = &own->tree);
	builder.max_nodes = MAX_STRETCH_NODES;
	if (!add_stretch(&builder, reader))
		return false;
	metrics_truncate(&own->tree.metrics, own->tree.nodes.count);
	own->end = reader->retimer.time;
	return true;
}

static void stretch_tree_deinit(void *result)
{
	tree_deinit(&((struct stretch_tree *)result)->tree);
}

static bool merge_stretch(const struct tree_builder *builder, const struct stretch_tree *other,
			  const struct clock_shift *shift)
{
	AUTO_FREE uint32_t *images = NEW_ARRAY(uint32_t, other->tree.nodes.count);
	struct tree *tree = builder->tree;

	for (size_t i = 1; i < other->tree.nodes.count; i++) {
		const struct node *node = &other->tree.nodes.items[i];

		images[i] = enter(tree, images[node->parent],
				  node->key << CALL_KIND_BITS | node->kinds);
	}
	metrics_add_figures(&tree->metrics, &other->tree.metrics, images, FIGURE_SELF);
	/* What the thread itself held back before the stretch has passed between its calls. */
	metrics_add(&tree->metrics, METRIC_TIME, FIGURE_SELF, 0,
		    shifted(shift, other->end) - shifted(shift, 0) - other->end);
	return make_room(builder, &(node_list){ 0 });
}

/* The threads are of one run. Other CPUs build a tree for each stretch, to be merged in order. */
static bool add_by_stretch(const struct tree_builder *builder, const struct selection *selection,
			   const uint32_t *threads, size_t count)
{
	struct read_plan plan = selection_plan(selection, *threads, read_flags(builder));
	struct stretches stretches;
	bool has_room = true;

	plan.closes_stretches = true;
	stretches_init(&stretches, &plan, threads, count,
		       &(struct stretch_work){ build_ahead, stretch_tree_deinit, builder,
					       sizeof(struct stretch_tree), STRETCH_MEMORY,
					       STRETCH_LENGTH, .most_events = UINT64_MAX });
	for (const uint32_t *thread = threads; has_room && thread < threads + count; thread++) {
		struct thread_reader reader;

		thread_reader_init(&reader, &plan, *thread);
		while (has_room && thread_reader_has_more(&reader)) {
			const struct stretch_tree *built = stretches_next(&stretches, &reader);

			has_room = built ? merge_stretch(builder, built, &stretches.shift) :
					   add_stretch(builder, &reader);
		}
		thread_reader_deinit(&reader);
	}
	stretches_deinit(&stretches);
	return has_room;
}

static bool add_aggregate(const struct tree_builder *builder, const struct selection *selection,
			  uint32_t thread)
{
	AUTO_FREE shown_path_list paths = aggregate_paths(selection, thread);
	AUTO_FREE uint32_t *nodes = NEW_ARRAY(uint32_t, paths.count);
	struct tree *tree = builder->tree;

	for (size_t i = 0; i < paths.count; i++) {
		const struct shown_path *path = &paths.items[i];
		const uint32_t tag = builder->tags[path->site];

		if (i)
			nodes[i] = enter(tree, nodes[path->parent], tag);
		metrics_add(&tree->metrics, METRIC_TIME, FIGURE_SELF, nodes[i], path->self);
		metrics_add(&tree->metrics, METRIC_CALLS, FIGURE_SELF, nodes[i], path->calls);
		if (builder->with_inlined && tag & CALLS_IN_HOST)
			metrics_add(&tree->metrics, METRIC_INLINED_CALLS, FIGURE_SELF, nodes[i],
				    path->calls);
		if (builder->with_waits)
			add_waits(tree, nodes[i], path->waited, path->self);
	}
	return make_room(builder, &(node_list){ 0 });
}

static void add_counts(const struct tree_builder *builder, const struct selection *selection,
		       uint32_t thread)
{
	const struct number_list *counts = &selection->trace->threads.items[thread].counts;
	struct tree *tree = builder->tree;

	for (size_t i = 0; i < counts->count; i += 2) {
		const uint32_t site = (uint32_t)counts->items[i];

		if (!selection_has_counts_of(selection, site))
			continue;

		const uint32_t callers =
			enter(tree, 0, builder->tags[selection->trace->counts_site]);

		metrics_add(&tree->metrics, METRIC_CALLS, FIGURE_SELF,
			    enter(tree, callers, builder->tags[site]), counts->items[i + 1]);
	}
}

bool tree_builder_add(const struct tree_builder *builder, const struct selection *selection)
{
	for (size_t first = 0, count; first < selection->threads.count; first += count) {
		const uint32_t *thread = &selection->threads.items[first];
		/* Pieces must end where they do whichever CPU reads. */
		const bool is_by_stretch = !selection->trace->is_aggregate &&
					   !builder->take_piece &&
					   selection_sums_by_stretch(selection);

		count = is_by_stretch ? selection_threads_in_run(selection, first) : 1;
		if (is_by_stretch ? !add_by_stretch(builder, selection, thread, count) :
		    selection->trace->is_aggregate ? !add_aggregate(builder, selection, *thread) :
						     !add_timeline(builder, selection, *thread))
			return false;
	}
	vector_each(thread, &selection->threads)
		add_counts(builder, selection, *thread);
	settle(builder);
	return true;
}
