#include "analysis/profile/arcs.h"

#include "analysis/read/runs.h"
#include "analysis/statistics/medians.h"
#include "base/error.h"

#define ARC_FIGURES (sizeof(struct arc_figures) / sizeof(uint64_t))

struct open_call {
	uint64_t start, in_callees;
	uint64_t in_namesakes; /* nested calls of its own function */
	uint64_t caller_in_namesakes; /* when it began */
	uint32_t arc, function;
	uint32_t chain; /* the arc of the nearest call that its function did not make itself */
	uint32_t outer; /* the depth of the enclosing call of its function, or 0 */
};

/* Most sites have one caller, so this spares nearly every look in the map. */
struct site_memo {
	uint32_t function, caller, arc;
};

struct counting {
	struct arcs *arcs;
	struct site_memo *memos; /* by site */
	uint32_t *innermost; /* by function: the depth of its innermost open call, or 0 */
	VECTOR(uint32_t) nesting; /* by arc */
	VECTOR(struct open_call) stack; /* above an entry that stands for the thread */
};

static uint32_t find_arc(struct arcs *arcs, uint32_t caller, uint32_t site)
{
	uint64_t key = map_key(caller, site);
	uint32_t number = map_get(&arcs->numbers, key);

	if (!number) {
		number = (uint32_t)arcs->all.count;
		vector_push(&arcs->all, (struct arc){ .caller = caller, .site = site });
		map_put(&arcs->numbers, key, number);
	}
	return number;
}

static inline void enter(struct counting *counting, struct open_call *call,
			 const struct event *event, uint64_t calls)
{
	struct arcs *arcs = counting->arcs;
	struct site_memo *memo = &counting->memos[event->site];

	if (unlikely(!memo->arc || memo->caller != call[-1].function)) {
		memo->caller = call[-1].function;
		memo->arc = find_arc(arcs, memo->caller,
				     arcs->alike ? arcs->alike[event->site] : event->site);
		vector_grow(&counting->nesting, arcs->all.count);
	}
	*call = (struct open_call){ .start = event->time,
				    .caller_in_namesakes = call[-1].in_namesakes,
				    .arc = memo->arc,
				    .function = memo->function,
				    .chain = memo->function == memo->caller ? call[-1].chain :
									      memo->arc,
				    .outer = counting->innermost[memo->function] };
	counting->innermost[call->function] = (uint32_t)(call - counting->stack.items);
	counting->nesting.items[call->arc]++;
	arcs->all.items[call->arc].figures.calls += calls;
}

static inline void leave(struct counting *counting, struct open_call *call, uint64_t time)
{
	struct arc_figures *figures = &counting->arcs->all.items[call->arc].figures;
	uint64_t total = time - call->start;

	call[-1].in_callees += total;
	counting->innermost[call->function] = call->outer;
	counting->stack.items[call->outer].in_namesakes += call->outer ? total : 0;
	figures->total += --counting->nesting.items[call->arc] ? 0 : total;
	figures->self += total - call->in_callees;
	figures->of_callee += total - call->in_namesakes;
	counting->arcs->all.items[call->chain].figures.of_chain += total - call->in_namesakes;
	figures->of_caller += total - (call[-1].in_namesakes - call->caller_in_namesakes);
}

static void count_thread(struct counting *counting, const struct selection *selection,
			 uint32_t thread)
{
	struct event events[EVENT_BATCH];
	struct selection_reader reader;

	selection_reader_init(&reader, selection, thread);
	for (size_t count; (count = selection_read_sites(&reader, events));) {
		vector_reserve(&counting->stack, count);

		struct open_call *top = &vector_last(&counting->stack);

		for (const struct event *event = events; event < events + count; event++) {
			if (unlikely(event->flags & EVENT_PAUSE))
				continue;
			if (event->site)
				enter(counting, ++top, event,
				      selection_calls(&reader, event->flags));
			else
				leave(counting, top--, event->time);
		}
		counting->stack.count = (size_t)(top - counting->stack.items) + 1;
	}
	selection_reader_deinit(&reader);
}

void arcs_init(struct arcs *arcs, const struct selection *selection, const uint32_t *alike)
{
	size_t sites = selection->trace->sites.count;
	struct counting counting = {
		.arcs = arcs,
		.memos = NEW_ARRAY(struct site_memo, sites),
		.innermost = NEW_ARRAY(uint32_t, selection->names.functions.count),
	};

	*arcs = (struct arcs){ .alike = alike, .runs = 1 };
	vector_grow(&arcs->all, 1);
	vector_grow(&counting.stack, 1);
	for (size_t site = 1; site < sites; site++)
		counting.memos[site].function = selection->names.by_site[site];
	vector_each(thread, &selection->threads)
		count_thread(&counting, selection, *thread);
	free(counting.memos);
	free(counting.innermost);
	vector_deinit(&counting.nesting);
	vector_deinit(&counting.stack);
}

union figure_list {
	struct arc_figures named;
	uint64_t numbered[ARC_FIGURES];
};

static void add_run(struct arcs *arcs, struct medians *medians, const struct selection *selection)
{
	AUTO_ARCS run;

	arcs_init(&run, selection, arcs->alike);
	for (size_t i = 1; i < run.all.count; i++) {
		const struct arc *arc = &run.all.items[i];
		union figure_list figures = { arc->figures };
		size_t first = find_arc(arcs, arc->caller, arc->site) * ARC_FIGURES;

		for (size_t figure = 0; figure < ARC_FIGURES; figure++)
			medians_add(medians, first + figure, figures.numbered[figure]);
	}
}

void arcs_init_medians(struct arcs *arcs, const struct selection *selection, const uint32_t *alike)
{
	AUTO_RUNS runs;

	runs_init(&runs, selection);

	AUTO_MEDIANS medians = { .runs = runs.count };

	*arcs = (struct arcs){ .alike = alike, .runs = runs.count };
	vector_grow(&arcs->all, 1);
	for (size_t i = 0; i < runs.count; i++) {
		struct selection part = selection_of_run(selection, &runs, i);

		add_run(arcs, &medians, &part);
	}
	for (size_t i = 1; i < arcs->all.count; i++) {
		union figure_list figures;

		for (size_t figure = 0; figure < ARC_FIGURES; figure++)
			figures.numbered[figure] =
				medians_get(&medians, i * ARC_FIGURES + figure).median;
		arcs->all.items[i].figures = figures.named;
	}
}

void arcs_deinit(struct arcs *arcs)
{
	vector_deinit(&arcs->all);
	map_deinit(&arcs->numbers);
}
