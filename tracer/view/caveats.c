#include "view/caveats.h"

#include "analysis/read/capabilities.h"
#include "analysis/read/counts.h"
#include "analysis/read/runs.h"
#include "analysis/read/sampled.h"
#include "filter/name_list.h"
#include "trace/snapshot_text.h"
#include "view/overhead_text.h"

#define MAX_NAMELESS_FILES 8
#define WARNING_TITLE "Warning: "

/*
 * These are not worth a line on stderr: the user has typed the cause, or nearly every trace has
 * it, or the rows show it. Whoever opens an incomplete trace has warned of that already.
 */
#define QUIET_CAVEATS                                                                     \
	(CAVEAT_UNUSED_SAMPLES | CAVEAT_SHOWN_WITH | CAVEAT_OVERHEAD | CAVEAT_AGGREGATE | \
	 CAVEAT_INCOMPLETE | CAVEAT_NAMELESS_SAMPLES | CAVEAT_OF_VIEW)

/* Takes over the text. */
static struct caveat *add_text(caveat_list *caveats, enum caveat_kind kind, char *text)
{
	vector_push(caveats,
		    (struct caveat){ kind, text_printable(text), NULL, !(kind & QUIET_CAVEATS) });
	free(text);
	return &vector_last(caveats);
}

#define ADD(caveats, kind, ...) add_text(caveats, kind, text_format(__VA_ARGS__))

void add_remark(caveat_list *caveats, const char *format, ...)
{
	AUTO_FORMATTED(text, format);
	ADD(caveats, CAVEAT_OF_VIEW, "%s", text)->note = text_printable(text);
}

static void add_idle_runs(caveat_list *caveats, const struct selection *selection)
{
	AUTO_RUNS runs = { 0 };

	runs_init(&runs, selection);
	if (runs.idle)
		ADD(caveats, CAVEAT_IDLE_RUNS,
		    "Only %s of %s runs had selected calls; the rest do not count.",
		    count_text(runs.count).text, count_text(runs.count + runs.idle).text);
}

static void add_filters(caveat_list *caveats, enum caveat_kind kind, const char *verb,
			char *const *words)
{
	AUTO_FREE char *text = words && *words ? abridged_command(words) : NULL;

	if (text)
		ADD(caveats, kind, "%s with: %s", verb, text);
}

static void add_overhead(caveat_list *caveats, const struct selection *selection,
			 const struct overhead *overhead)
{
	char **sentences = overhead->is_known ? overhead_sentences(selection, overhead) : NULL;

	for (char **sentence = sentences; sentence && *sentence; sentence++)
		add_text(caveats, CAVEAT_OVERHEAD, *sentence)->is_logged =
			selection->timeline.compensates && overhead->is_uncertain;
	free(sentences);
}

static void add_aggregate(caveat_list *caveats, const struct selection *selection)
{
	const struct trace *trace = selection->trace;
	const bool is_raw = selection->clock.compensates && calibration_error(trace) &&
			    selection_can(selection, CAP_DURATIONS);
	const struct aggregate_totals *totals = &trace->aggregate;
	bool has_joined = false;

	for (size_t i = 1; i < trace->threads.count; i++)
		has_joined |= !trace->threads.items[i].tid;
	ADD(caveats, CAVEAT_AGGREGATE, "An aggregate of %s, with no timeline%s.",
	    counted(totals->paths, "call path").text,
	    is_raw ? "; figures of single calls include the tracer's time" : "");
	if (has_joined)
		ADD(caveats, CAVEAT_JOINED_THREADS,
		    "Threads and processes with id 0 each stand for many that ended, and count as one.");
	if (totals->merged_site)
		ADD(caveats, CAVEAT_MERGED_PATHS,
		    "The rarest paths, with %s, are flattened under " MERGED_PATHS_NAME
		    ": calls and self times are exact, and so are totals in an unfiltered report by function; other totals lack their callees.",
		    counted(totals->merged_calls, "call").text);
}

static void add_counted(caveat_list *caveats, const struct selection *selection)
{
	const struct step_totals steps = step_totals_of(selection);
	char *text = text_format(
		"Counted: the budget stopped timing %s, whose callees are under their callers; %s",
		counted(steps.counted + steps.off, "function").text,
		!selection->counted_clock ? "so are their self time and the cost of counting" :
		selection->hides_counted  ? "so is their self time" :
					    "their self time is from samples");

	if (selection->unit != UNIT_TIME)
		text_append(&text, ". Counted calls have no values, and weigh nothing");
	if (steps.off)
		text_append(&text, ". The calls of the %s marked [off] are a lower bound",
			    count_text(steps.off).text);
	if (selection_narrows_counts(selection))
		text_append(
			&text,
			". These filters cannot choose among counted calls, and leave them out");
	else if (selection->trace->run->snapshot.overwritten)
		text_append(&text, ". Their counts run from the start of each thread");
	text_append(&text, ".");
	add_text(caveats, CAVEAT_COUNTED, text)->note =
		text_format("the budget stopped timing %s",
			    counted(steps.counted + steps.off, "function").text);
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
		ADD(caveats, CAVEAT_NAMELESS_SAMPLES,
		    "Shown by address: sampled functions of %s that have no symbol, there or in a debug file.",
		    list);
}

static void add_cut_stacks(caveat_list *caveats, const struct selection *selection)
{
	const uint32_t time = time_counter(selection->trace);
	const struct trace_sampled_address *addresses = selection->trace->sampled_addresses.items;
	uint64_t all = 0, cut = 0;
	bool has_any = false;

	vector_each(address, &selection->trace->sampled_addresses)
		has_any |= address->flags & ADDRESS_IS_CUT;
	if (!has_any || !selection->counter)
		return;

	AUTO_SAMPLE_READER reader;

	sample_reader_init(&reader, selection);
	for (struct sample sample; sample_reader_next(&reader, &sample);) {
		uint64_t outermost = sample.sampled_address;

		if (sample.counter != (time ?: selection->counter))
			continue;
		for (size_t i = 0; i < MAX_SAMPLE_FRAMES && addresses[outermost].caller; i++)
			outermost = addresses[outermost].caller;
		all++;
		cut += addresses[outermost].flags & ADDRESS_IS_CUT && reader.frames.count &&
		       *reader.frames.items == selection->names.by_address[outermost];
	}
	/* A few are cut in any run, and the row says so itself. */
	if (cut * 100 >= all && cut)
		ADD(caveats, CAVEAT_NAMELESS_SAMPLES,
		    "Under [stack cut]: %s of %s, whose stacks were too deep, or in code with no unwind table.",
		    count_text(cut).text, counted(all, "sample").text);
}

static void add_lack(caveat_list *caveats, const struct trace *trace)
{
	static const char *const sentences[][2] = {
		[LACKS_A_PART] = { "incomplete or damaged", "the part that is sound" },
		[LACKS_WHAT_IS_TO_COME] = { "still being recorded",
					    "what has been written so far" },
		[LACKS_DEEP_CALLS] = { "nested too deeply", "all but its deepest calls" },
	};
	const char *const *parts = sentences[trace->lack];
	struct caveat *caveat =
		ADD(caveats, CAVEAT_INCOMPLETE, "The trace is %s: this is %s.", parts[0], parts[1]);

	caveat->note = text_format("the trace is %s", parts[0]);
	caveat->is_logged = trace->lack == LACKS_WHAT_IS_TO_COME;
}

static void add_losses(caveat_list *caveats, const struct trace *trace)
{
	const uint64_t *lost = trace->end->lost, all = total_lost(trace->end);
	const size_t first = caveats->count;

	for (int loss = 0; loss < LOSSES; loss++)
		if (lost[loss])
			ADD(caveats, CAVEAT_LOST_CALLS, "Lost %s: %s.",
			    counted(lost[loss], "call").text, loss_cause(loss));
	if (first < caveats->count)
		caveats->items[first].note = text_format(
			"the recording lost %s; 'ftr info' says why", counted(all, "call").text);
	if (trace->end->lost_samples)
		ADD(caveats, CAVEAT_LOST_SAMPLES, "Lost %s.",
		    counted(trace->end->lost_samples, "sample").text);
}

static void caveat_deinit(struct caveat *caveat)
{
	free(caveat->text);
	free(caveat->note);
}

static void drop_kinds(caveat_list *caveats, unsigned kinds)
{
	size_t kept = 0;

	vector_each(caveat, caveats) {
		if (caveat->kind & kinds)
			caveat_deinit(caveat);
		else
			caveats->items[kept++] = *caveat;
	}
	caveats->count = kept;
}

/* The two kinds that take time to find are not looked for if they would be dropped. */
static void add_all(caveat_list *caveats, const struct selection *selection, unsigned except,
		    const struct overhead *overhead)
{
	const struct trace *trace = selection->trace;

	if (selection->has_samples && !selection->counter)
		ADD(caveats, CAVEAT_UNUSED_SAMPLES,
		    "%s; 'ftr report' and 'ftr annotate' show them.",
		    selection->threads.count ? "Samples are left out here" :
					       "There are no calls here, only samples");
	if (!(except & CAVEAT_IDLE_RUNS))
		add_idle_runs(caveats, selection);
	add_filters(caveats, CAVEAT_RECORDED_WITH, "Recorded", trace->run->filters);
	add_filters(caveats, CAVEAT_SHOWN_WITH, "Shown", selection->filters);
	add_overhead(caveats, selection, overhead);
	if (trace->counts_site)
		add_counted(caveats, selection);
	if (trace->is_aggregate)
		add_aggregate(caveats, selection);
	if (trace->run->snapshot.reason) {
		AUTO_FREE char *raw = snapshot_text(&trace->run->snapshot);
		AUTO_FREE char *text = text_printable(raw);

		ADD(caveats, CAVEAT_SNAPSHOT, "Snapshot: %s.", text)->note =
			text_format("a snapshot, %s", text);
	}
	if (!trace->complete)
		add_lack(caveats, trace);
	add_losses(caveats, trace);
	if (!(except & CAVEAT_NAMELESS_SAMPLES)) {
		add_nameless_samples(caveats, trace);
		add_cut_stacks(caveats, selection);
	}
	for (size_t i = 1; i < trace->notes.count; i++)
		ADD(caveats, CAVEAT_RECORDER, WARNING_TITLE "%s", trace->notes.items[i].text)
			->note = text_printable(trace->notes.items[i].text);
	drop_kinds(caveats, except);
}

void add_caveats(caveat_list *caveats, const struct selection *selection, unsigned except)
{
	const struct overhead overhead = overhead_of(selection);

	add_all(caveats, selection, except, &overhead);
}

caveat_list caveats_of(const struct selection *selection, unsigned except)
{
	caveat_list caveats = { 0 };

	add_caveats(&caveats, selection, except);
	return caveats;
}

static void add_unlike_recordings(caveat_list *caveats, char *const *old, char *const *new)
{
	AUTO_FREE char *whole_old = text_command(old);
	AUTO_FREE char *whole_new = text_command(new);
	AUTO_FREE char *short_old = abridged_command(old);
	AUTO_FREE char *short_new = abridged_command(new);

	if (strcmp(whole_old, whole_new) != 0)
		ADD(caveats, CAVEAT_COMPARISON,
		    WARNING_TITLE
		    "the traces were recorded with different filters or instrumentation: %s, and %s",
		    *short_old ? short_old : "none", *short_new ? short_new : "none");
}

char *side_name(const struct series *side, bool is_of_commands)
{
	const struct trace *trace = side->latest.trace;

	return is_of_commands ? text_command(trace->run->command) : text_copy(trace->path);
}

caveat_list caveats_of_side(const struct diff *diff, const struct series *side, bool is_of_commands)
{
	const struct trace *trace = side->latest.trace;
	AUTO_FREE char *name = side_name(side, is_of_commands);
	struct overhead overhead = side->overhead;
	caveat_list caveats = { 0 };

	/* A comparison tells of preemption itself, and more exactly. */
	overhead.span -= overhead.preempted;
	overhead.preempted = 0;
	add_all(&caveats, &side->latest, 0, &overhead);
	if (side->has_gaps && (is_of_commands || trace->complete))
		ADD(&caveats, CAVEAT_COMPARISON,
		    WARNING_TITLE "calls of %s were lost, so its figures are too low", name);
	if (side->cut)
		ADD(&caveats, CAVEAT_COMPARISON,
		    WARNING_TITLE "%s%s was ended early %s, so its figures are too low",
		    is_of_commands ? "a recording of " : "", name, side->cut);
	if (side == diff->new && !is_of_commands)
		add_unlike_recordings(&caveats, diff->old->latest.trace->run->filters,
				      trace->run->filters);
	return caveats;
}

void caveats_deinit(caveat_list *caveats)
{
	vector_each(caveat, caveats)
		caveat_deinit(caveat);
	vector_deinit(caveats);
}

void print_caveats(const struct selection *selection, unsigned except)
{
	AUTO_CAVEATS caveats = caveats_of(selection, except);

	vector_each(caveat, &caveats)
		out_format("# %s\n", caveat->text);
}

/* NULL for a kind that is only a remark. */
static const char *topic_of(enum caveat_kind kind)
{
	switch (kind) {
	case CAVEAT_IDLE_RUNS:
		return "idle runs";
	case CAVEAT_RECORDED_WITH:
	case CAVEAT_SHOWN_WITH:
		return "options";
	case CAVEAT_MERGED_PATHS:
		return "merged paths";
	case CAVEAT_SNAPSHOT:
		return "the snapshot";
	case CAVEAT_INCOMPLETE:
		return "what is missing";
	case CAVEAT_LOST_CALLS:
	case CAVEAT_LOST_SAMPLES:
		return "losses";
	case CAVEAT_RECORDER:
	case CAVEAT_COMPARISON:
		return "warnings";
	case CAVEAT_COUNTED:
		return "counted functions";
	default:
		return NULL;
	}
}

void document_caveat(struct document *document, const struct caveat *caveat, const char *lead,
		     bool is_usual)
{
	const char *topic = topic_of(caveat->kind);

	document_add(document,
		     topic    ? LINE_FACT :
		     is_usual ? LINE_USUAL :
				LINE_REMARK,
		     topic, "%s%s", lead, caveat->text);
}

void log_caveat(const struct caveat *caveat, const char *name)
{
	const char *text = caveat->text;

	text += text_starts_with(text, WARNING_TITLE) ? strlen(WARNING_TITLE) : 0;
	if (caveat->kind == CAVEAT_COMPARISON)
		warning("%s", text);
	else if (caveat->kind == CAVEAT_RECORDED_WITH)
		log_message("%s: %s", name, text);
	else
		warning("%s: %s", name, text);
}

void log_caveats(const caveat_list *caveats, const char *name)
{
	vector_each(caveat, caveats)
		if (caveat->is_logged)
			log_caveat(caveat, name);
}
