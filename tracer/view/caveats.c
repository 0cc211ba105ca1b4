#include "view/caveats.h"

#include "base/text.h"
#include "base/units.h"
#include "filter/name_list.h"
#include "output/output.h"
#include "trace/snapshot_text.h"

#define MAX_NAMELESS_FILES 8
#define RECORDERS_WARNING "Warning: "

PRINTF_LIKE(3) static void add(caveat_list *caveats, bool is_warning, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *text = text_vformat(format, arguments);
	va_end(arguments);
	vector_push(caveats, (struct caveat){ text_printable(text), is_warning });
}

static void add_aggregate(caveat_list *caveats, const struct trace *trace)
{
	const struct aggregate_totals *totals = &trace->aggregate;
	bool has_joined = false;

	for (size_t i = 1; i < trace->threads.count; i++)
		has_joined |= !trace->threads.items[i].tid;
	add(caveats, false, "An aggregate of %s call path%s, with no timeline.",
	    count_text(totals->paths).text, plural(totals->paths));
	if (has_joined)
		add(caveats, true,
		    "Threads and processes with id 0 each stand for many that ended, and count as one.");
	if (totals->merged_site)
		add(caveats, true,
		    "The rarest paths, with %s call%s, are flattened under " MERGED_PATHS_NAME
		    ": calls and self times are exact, and so are totals in an unfiltered report by function; other totals lack their callees.",
		    count_text(totals->merged_calls).text, plural(totals->merged_calls));
}

/* The recorder warns of a file with calls, but nearly every run has samples in a stripped one. */
static void add_nameless_samples(caveat_list *caveats, const struct trace *trace)
{
	AUTO_FREE bool *is_settled = NEW_ARRAY(bool, trace->modules.count);
	CLEANUP(name_list_deinit) name_list files = { 0 };

	vector_each(site, &trace->sites) {
		const struct trace_function *function = &trace->functions.items[site->function];

		is_settled[function->module] |= !*function->name;
	}
	vector_each(sampled_address, &trace->sampled_addresses) {
		const struct trace_function *function =
			&trace->functions.items[sampled_address->function];

		if (*function->name || !function->size ||
		    sampled_address->flags & ADDRESS_IN_TRACER || is_settled[function->module])
			continue;
		is_settled[function->module] = true;
		vector_push(&files, text_printable(text_basename(
					    trace->modules.items[function->module].path)));
	}
	name_list_sort(&files);

	AUTO_FREE char *list = text_list(files.items, files.count, MAX_NAMELESS_FILES);

	if (files.count)
		add(caveats, false,
		    "Shown by address: sampled functions of %s that have no symbol, there or in a debug file.",
		    list);
}

caveat_list caveats_of(const struct trace *trace)
{
	caveat_list caveats = { 0 };

	if (trace->is_aggregate)
		add_aggregate(&caveats, trace);
	if (trace->run->snapshot.reason) {
		AUTO_FREE char *text = snapshot_text(&trace->run->snapshot);

		add(&caveats, true, "Snapshot: %s.", text);
	}
	/* Whoever opened the trace has warned of this. */
	if (!trace->complete)
		add(&caveats, false,
		    "The trace is incomplete or damaged: this is the part that is sound.");
	for (int loss = 0; loss < LOSSES; loss++)
		if (trace->end->lost[loss])
			add(&caveats, true, "Lost %s call%s: %s.",
			    count_text(trace->end->lost[loss]).text, plural(trace->end->lost[loss]),
			    loss_cause(loss));
	add_nameless_samples(&caveats, trace);
	for (size_t i = 1; i < trace->notes.count; i++)
		add(&caveats, true, RECORDERS_WARNING "%s", trace->notes.items[i].text);
	return caveats;
}

void caveats_deinit(caveat_list *caveats)
{
	vector_each(caveat, caveats)
		free(caveat->text);
	vector_deinit(caveats);
}

void print_caveats(const struct trace *trace)
{
	AUTO_CAVEATS caveats = caveats_of(trace);

	vector_each(caveat, &caveats)
		out_format("# %s\n", caveat->text);
}

void json_caveats(struct json *json, const struct trace *trace)
{
	AUTO_CAVEATS caveats = caveats_of(trace);

	json_open(json, "caveats", '[');
	vector_each(caveat, &caveats)
		json_string(json, NULL, caveat->text);
	json_close(json, ']');
}

void log_caveats(const struct trace *trace, const char *name)
{
	AUTO_CAVEATS caveats = caveats_of(trace);

	vector_each(caveat, &caveats) {
		const size_t title = text_starts_with(caveat->text, RECORDERS_WARNING) ?
					     strlen(RECORDERS_WARNING) :
					     0;

		if (caveat->is_warning)
			warning("%s: %s", name, caveat->text + title);
	}
}
