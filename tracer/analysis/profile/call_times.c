#include "analysis/profile/call_times.h"

#include <sys/param.h>

#include "analysis/profile/tree_builder.h"
#include "analysis/read/aggregate.h"
#include "analysis/read/capabilities.h"
#include "base/error.h"
#include "trace/path_blocks.h"

struct sums {
	uint64_t calls, total, self;
};

struct open_call {
	uint64_t start, in_callees;
	uint32_t row, flags;
};

struct counting {
	const uint32_t *rows_by_site;
	struct sums *sums; /* by row */
	uint32_t *nesting; /* by row: how many calls are open */
	struct call_time_table *table;
	VECTOR(struct open_call) stack; /* above an entry that stands for the thread */
};

void call_time_table_deinit(struct call_time_table *table)
{
	vector_each(row, &table->rows) {
		histogram_deinit(&row->of[FIGURE_SELF].histogram);
		histogram_deinit(&row->of[FIGURE_TOTAL].histogram);
	}
	vector_deinit(&table->rows);
}

static inline struct call_times *row_of(struct call_time_table *table, uint32_t row)
{
	if (unlikely(row >= table->rows.count))
		vector_grow(&table->rows, (size_t)row + 1);
	return &table->rows.items[row];
}

static inline void add_time(struct call_time *time, uint64_t ns, bool is_first, bool with_histogram)
{
	time->sum += ns;
	time->min = is_first ? ns : MIN(time->min, ns);
	time->max = MAX(time->max, ns);
	if (with_histogram)
		histogram_add(&time->histogram, ns, 1);
}

inline void call_time_table_add(struct call_time_table *table, uint32_t row, uint64_t total,
				uint64_t self)
{
	struct call_times *times = row_of(table, row);

	add_time(&times->of[FIGURE_TOTAL], total, !times->calls, table->with_histograms);
	add_time(&times->of[FIGURE_SELF], self, !times->calls++, table->with_histograms);
}

static void count_events(struct counting *counting, const struct event *events, size_t count)
{
	vector_reserve(&counting->stack, count);

	struct open_call *top = &vector_last(&counting->stack);
	/* A copy, which stores through its pointers cannot change. */
	const struct counting tables = *counting;

	for (const struct event *event = events; event < events + count; event++) {
		if (unlikely(event->flags & EVENT_PAUSE))
			continue;
		if (event->site) {
			*++top = (struct open_call){ event->time, 0,
						     tables.rows_by_site[event->site],
						     event->flags };
			tables.nesting[top->row]++;
			continue;
		}

		const struct open_call *call = top--;
		const uint64_t total = event->time - call->start, self = total - call->in_callees;
		const bool is_call = !(call->flags & EVENT_RESUMED);

		top->in_callees += total;
		tables.sums[call->row].calls += is_call;
		tables.sums[call->row].total += --tables.nesting[call->row] ? 0 : total;
		tables.sums[call->row].self += self;
		if (tables.table && is_call)
			call_time_table_add(tables.table, call->row, total, self);
	}
	counting->stack.count = (size_t)(top - counting->stack.items) + 1;
}

/* Returns the time from the thread's first entry to its last exit. */
static uint64_t count_thread(struct counting *counting, const struct selection *selection,
			     uint32_t thread)
{
	struct event events[EVENT_BATCH];
	struct selection_reader reader;
	struct call_span span = { 0 };

	selection_reader_init(&reader, selection, thread,
			      counting->table ? READ_DURATIONS : READ_SUMS);
	for (size_t count; (count = selection_read_sites(&reader, events));) {
		call_span_add(&span, events, count);
		count_events(counting, events, count);
	}
	selection_reader_deinit(&reader);
	return span.last - span.first;
}

static void count_stretch(const void *rows_by_site, struct thread_reader *reader, void *sums,
			  void *nesting)
{
	struct counting counting = { rows_by_site, sums, nesting, .table = NULL };
	struct event events[RETIMED_BATCH];

	vector_grow(&counting.stack, 1);
	for (size_t count; (count = thread_reader_next(reader, events));) {
		count_events(&counting, events, count);
		vector_each(token, &reader->omitted_entries)
			counting.sums[counting.rows_by_site[*token - TOKEN_EXIT]].calls++;
		reader->omitted_entries.count = 0;
	}
	vector_deinit(&counting.stack);
}

/* With no filter and no single calls to tell, any CPU can count any stretch. */
static uint64_t count_stretches(const struct counting *counting, const struct selection *selection,
				size_t limit)
{
	const struct summing summing = { count_stretch, counting->rows_by_site,
					 limit * sizeof(*counting->sums),
					 limit * sizeof(*counting->nesting) };
	const uint32_t *threads = selection->threads.items;
	uint64_t spans = 0;

	for (size_t first = 0, count; first < selection->threads.count; first += count) {
		struct read_plan plan = selection_plan(selection, threads[first], READ_SUMS);

		count = selection_threads_in_run(selection, first);
		plan.closes_stretches = true;
		plan.omits_untimed = plan.with_omitted_entries = plan.depth == DEPTH_UNLIMITED;
		spans += sum_threads(&plan, threads + first, count, &summing, counting->sums);
	}
	return spans;
}

static void read_once(const struct selection *selection, const uint32_t *rows_by_site, size_t limit,
		      struct call_time_table *table, struct metrics *sums)
{
	struct counting counting = { rows_by_site, NEW_ARRAY(struct sums, limit),
				     NEW_ARRAY(uint32_t, limit), .table = table };

	vector_grow(&counting.stack, 1);
	if (table || !selection_sums_by_stretch(selection))
		vector_each(thread, &selection->threads)
			counting.sums[0].total += count_thread(&counting, selection, *thread);
	else
		counting.sums[0].total += count_stretches(&counting, selection, limit);
	for (size_t row = limit; sums && row--;) {
		const struct sums own = counting.sums[row];

		counting.sums[0].calls += own.calls;
		counting.sums[0].self += own.self;
		metrics_add(sums, METRIC_CALLS, FIGURE_SELF, row, own.calls);
		metrics_add(sums, METRIC_TIME, FIGURE_SELF, row, own.self);
		metrics_add(sums, METRIC_TIME, FIGURE_TOTAL, row, own.total);
	}
	free(counting.sums);
	free(counting.nesting);
	vector_deinit(&counting.stack);
}

void read_call_times(const struct selection *selection, const uint32_t *rows_by_site, size_t limit,
		     struct call_time_table *table, struct metrics *sums)
{
	/* Samples correct the sums, and not single calls. */
	const bool has_two_clocks = table && sums && selection->corrector;

	if (has_two_clocks)
		read_once(selection, rows_by_site, limit, table, NULL);
	read_once(selection, rows_by_site, limit, has_two_clocks ? NULL : table, sums);
}

/* Under a filter or on the CPU's clock, only the paths can tell the averages. */
static void add_paths(struct call_time_table *table, const struct selection *selection,
		      const uint32_t *rows_by_site, uint32_t thread)
{
	AUTO_FREE shown_path_list paths = aggregate_paths(selection, thread);
	AUTO_FREE uint64_t *totals = NEW_ARRAY(uint64_t, paths.count);

	for (size_t i = paths.count; --i;) {
		const struct shown_path *path = &paths.items[i];
		struct call_times *times = row_of(table, rows_by_site[path->site]);

		totals[path->parent] += totals[i] += path->self;
		if (path->is_resumed)
			continue;
		times->calls += path->calls;
		times->of[FIGURE_SELF].sum += path->self;
		times->of[FIGURE_TOTAL].sum += totals[i];
	}
}

static void add_histogram(struct call_time *time, const struct histogram *histogram)
{
	histogram_join(&time->histogram, histogram);
	time->min = time->histogram.min;
	time->max = time->histogram.max;
	time->sum = time->histogram.sum;
}

/* The time in the functions of one name, with nested calls counted once. */
struct stored_total {
	uint32_t row;
	uint64_t name;
	uint64_t time;
};

typedef VECTOR(struct stored_total) stored_total_list;

static int by_row_then_name(const void *left, const void *right)
{
	const struct stored_total *a = left, *b = right;

	return COMPARE(a->row, b->row) ?: COMPARE(a->name, b->name);
}

/* Functions of several names may overlap in a thread, so their row gets the longest. */
static void add_stored_totals(struct metrics *totals, stored_total_list *all)
{
	uint64_t own = 0, longest = 0;

	vector_sort(all, by_row_then_name);
	vector_each(total, all) {
		const bool same_row = total > all->items && total[-1].row == total->row;

		own = total->time + (same_row && total[-1].name == total->name ? own : 0);
		longest = same_row ? longest : 0;
		metrics_add(totals, METRIC_TIME, FIGURE_TOTAL, total->row,
			    MAX(own, longest) - longest);
		longest = MAX(own, longest);
	}
}

static void add_histograms(struct call_time_table *table, struct metrics *totals,
			   const struct selection *selection, const uint32_t *rows_by_site,
			   uint32_t thread)
{
	const struct trace *trace = selection->trace;
	const bool is_own = selection->clock.compensates;
	const byte_buffer *bytes = &trace->events.items[thread].histograms;
	struct cursor rest = cursor_over(bytes->items, bytes->count);
	CLEANUP(stored_histograms_deinit) struct stored_histograms stored = { 0 };
	AUTO_FREE stored_total_list all = { 0 };

	while (stored_histograms_take(trace, &rest, &stored)) {
		const struct site_identity identity = site_identity_of(
			&trace->sites.items[stored.site], trace_site_function(trace, stored.site));

		vector_push(&all, (struct stored_total){ rows_by_site[stored.site], identity.name,
							 stored.outermost });
		if (!table)
			continue;

		struct call_times *times = row_of(table, rows_by_site[stored.site]);

		times->calls += stored.of[DURATION_TOTAL].count;
		add_histogram(&times->of[FIGURE_TOTAL],
			      &stored.of[is_own ? DURATION_OWN_TOTAL : DURATION_TOTAL]);
		add_histogram(&times->of[FIGURE_SELF],
			      &stored.of[is_own ? DURATION_OWN_SELF : DURATION_SELF]);
	}
	add_stored_totals(totals, &all);
}

/*
 * The stored totals are on the recorded clock, so what the paths lack of them is found there. That
 * time is taken to have had as much of the tracer's in it as the whole.
 */
static void restore_totals(struct metrics *sums, const struct metrics *stored,
			   const struct selection *recorded, const uint32_t *rows_by_site,
			   size_t limit)
{
	AUTO_FREE uint32_t *tags = tag_sites(recorded->trace, rows_by_site);
	AUTO_METRICS of_paths = { 0 };
	AUTO_TREE tree;

	tree_init(&tree);
	tree_builder_add(&(struct tree_builder){ &tree, tags, .max_nodes = MAX_NODES }, recorded);
	tree_sum_totals(&tree);

	AUTO_FREE uint32_t *images = tree_images_by_key(&tree, NULL);

	tree_project(&tree, images, limit, &of_paths);
	for (size_t row = 1; row < limit; row++) {
		const uint64_t lacking = total_of(stored, row) -
					 MIN(total_of(stored, row), total_of(&of_paths, row));
		const uint64_t room = self_of(sums, 0) - MIN(self_of(sums, 0), total_of(sums, row));

		metrics_add(sums, METRIC_TIME, FIGURE_TOTAL, row,
			    (uint64_t)MIN((unsigned __int128)lacking * self_of(sums, 0) /
						  (total_of(&tree.metrics, 0) ?: 1),
					  room));
	}
}

void load_call_times(const struct selection *selection, const uint32_t *rows_by_site, size_t limit,
		     struct call_time_table *table, struct metrics *sums)
{
	const bool has_histograms = selection_can(selection, CAP_DURATIONS);
	const bool restores = has_histograms && !selection_can(selection, CAP_WHOLE_PATHS);
	struct selection single = *selection;
	AUTO_METRICS stored = { 0 };

	single.corrector = NULL;
	vector_each(thread, &selection->threads) {
		if (table && !has_histograms)
			add_paths(table, &single, rows_by_site, *thread);
		else if (table || restores)
			add_histograms(table, &stored, selection, rows_by_site, *thread);
	}
	single.clock.compensates = false;
	if (sums && restores)
		restore_totals(sums, &stored, &single, rows_by_site, limit);
}
