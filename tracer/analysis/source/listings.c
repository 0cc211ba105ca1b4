#include "analysis/source/listings.h"

#include "analysis/read/sampled.h"
#include "base/error.h"

static void count_samples(struct listings *listings)
{
	const struct trace *trace = listings->inputs.selection->trace;
	AUTO_SAMPLE_READER reader;

	sample_reader_init(&reader, listings->inputs.selection);
	for (struct sample sample; sample_reader_next(&reader, &sample);) {
		struct sample_count count = { 1, sample.weight };

		if (&trace->counters.items[sample.counter] != listings->counter)
			continue;
		sample_count_add(&listings->sampled, count);
		if (!(trace->sampled_addresses.items[sample.sampled_address].flags &
		      (ADDRESS_IN_TRACER | ADDRESS_IN_KERNEL)))
			sample_count_add(&listings->inputs.by_address[sample.sampled_address],
					 count);
	}
}

struct candidate {
	const struct trace_function *function;
	uint64_t weight, time;
};

static int hottest_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return COMPARE(b->weight, a->weight)	 ?:
		       COMPARE(b->time, a->time) ?:
						   COMPARE(a->function, b->function);
}

/* Returns a candidate for each function of the trace, the hottest first. */
static struct candidate *rank_functions(const struct listing_inputs *inputs)
{
	const struct trace *trace = inputs->selection->trace;
	struct candidate *candidates = NEW_ARRAY(struct candidate, trace->functions.count);

	for (size_t i = 0; i < trace->functions.count; i++)
		candidates[i].function = &trace->functions.items[i];
	for (size_t i = 1; i < trace->sampled_addresses.count; i++)
		candidates[trace->sampled_addresses.items[i].function].weight +=
			inputs->by_address[i].weight;
	/* The time of a library call is not that of the function's own code. */
	vector_each(arc, &inputs->arcs.all)
		if (trace->sites.items[arc->site].style != HOOK_LIBRARY)
			candidates[trace->sites.items[arc->site].function].time +=
				arc->figures.self;
	qsort(candidates, trace->functions.count, sizeof(*candidates), hottest_first);
	return candidates;
}

static void add_python(struct listings *listings, const struct logical_function *function)
{
	vector_grow(&listings->all, listings->all.count + 1);
	listing_init_python(&vector_last(&listings->all), function, &listings->inputs);
}

static bool find_named(struct listings *listings, code_list *codes, const char *name)
{
	const struct names *names = &listings->inputs.selection->names;
	bool has_python = false, has_native = false;

	vector_each(function, &names->functions) {
		if (!function_is_called(function, name))
			continue;
		has_python |= !!function->python_module;
		has_native |= !function->python_module;
		if (function->python_module && function->line)
			add_python(listings, function);
	}
	if (has_native || !has_python)
		return code_list_find(codes, &listings->inputs.images, names, name);
	return listings->all.count ||
	       fail("'%s' has no source of its own; 'ftr graph' shows what it calls", name);
}

static bool find_hottest(struct listings *listings, code_list *codes, uint64_t top)
{
	struct listing_inputs *inputs = &listings->inputs;
	const struct trace *trace = inputs->selection->trace;
	AUTO_FREE struct candidate *candidates = rank_functions(inputs);

	log_drop_repeats();
	for (size_t i = 0; i < trace->functions.count && codes->count + listings->all.count < top;
	     i++) {
		const struct trace_function *copy = candidates[i].function;

		if (!(candidates->weight ? candidates[i].weight : candidates[i].time))
			break;
		vector_each(function, &inputs->selection->names.functions)
			if (function->first_copy == copy && function->line &&
			    function->python_module)
				add_python(listings, function);
		/* The vDSO and generated code are in no file. */
		if (*trace->modules.items[copy->module].path != '/')
			continue;

		const char *obstacle = image_of(&inputs->images, copy->module)->obstacle;

		if (obstacle && !codes->count && !listings->all.count)
			return fail("%s", obstacle);
		if (obstacle)
			warning("%s", obstacle);
		code_list_add(codes, &inputs->images, copy);
	}
	return codes->count || listings->all.count ||
	       fail("nothing that is selected has samples or time in its own code; name a function");
}

static bool has_run(const struct listing *listing)
{
	return listing->calls || activity_is_any(&listing->activity);
}

static uint64_t start_of(const struct listing *listing)
{
	return listing->python ? listing->code.definition.line : listing->code.ranges.items->start;
}

static int by_heat(const void *left, const void *right)
{
	const struct listing *a = left, *b = right;

	return COMPARE(has_run(b), has_run(a))					       ?:
		       COMPARE(b->activity.sampled.weight, a->activity.sampled.weight) ?:
		       COMPARE(b->self, a->self)				       ?:
		       COMPARE(a->code.module, b->code.module)			       ?:
		       COMPARE(start_of(a), start_of(b));
}

static uint64_t location_by_site(void *context, uint32_t caller, uint32_t site)
{
	return site;
}

/* A listing has the sums of all runs, and shows the samples beside the measured times. */
static void read_arcs(struct arcs *arcs, const struct selection *selection)
{
	AUTO_RUNS all;

	runs_init_joined(&all, selection);
	all.all.counter = 0;
	arcs_init(arcs, &all, location_by_site, NULL);
}

bool listings_init(struct listings *listings, const struct selection *selection,
		   const struct listing_request *request)
{
	struct listing_inputs *inputs = &listings->inputs;
	const struct trace *trace = selection->trace;
	AUTO_FREE code_list codes = { 0 };

	*listings =
		(struct listings){ .inputs = { .selection = selection, .maps = &request->maps } };
	images_init(&inputs->images, trace);
	inputs->by_address = NEW_ARRAY(struct sample_count, trace->sampled_addresses.count);
	listings->counter = selection->counter ? &trace->counters.items[selection->counter] : NULL;
	read_arcs(&inputs->arcs, selection);
	if (listings->counter)
		count_samples(listings);

	bool found = request->function ? find_named(listings, &codes, request->function) :
					 find_hottest(listings, &codes, request->top);

	vector_each(code, &codes) {
		vector_grow(&listings->all, listings->all.count + 1);
		listing_init(&vector_last(&listings->all), code, inputs);
	}
	vector_sort(&listings->all, by_heat);
	/* Namesakes that never ran are of no interest beside one that did. */
	while (listings->all.count > 1 && has_run(listings->all.items) &&
	       !has_run(&vector_last(&listings->all)))
		listing_deinit(&listings->all.items[--listings->all.count]);
	return found;
}

void listings_deinit(struct listings *listings)
{
	vector_each(listing, &listings->all)
		listing_deinit(listing);
	vector_deinit(&listings->all);
	images_deinit(&listings->inputs.images);
	arcs_deinit(&listings->inputs.arcs);
	free(listings->inputs.by_address);
}
