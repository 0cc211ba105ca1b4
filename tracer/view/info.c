#include "view/info.h"

#include <inttypes.h>
#include <sys/param.h>

#include "view/heading.h"
#include "view/info_facts.h"

#define FIRST_SECTION "system information"

static const char *const waits_names[WAITS_STATES] = { "unknown", "recorded", "off", "refused" };

/*
 * A fact is an item in text, under its label, and a member in JSON, under its key. Text leaves out
 * a fact whose label is NULL, as it does with most that are zero. JSON has them all.
 */
PRINTF_LIKE(3)
static void item(struct document *document, const char *label, const char *format, ...)
{
	AUTO_FORMATTED(value, format);
	if (label)
		document_line(document, "# %-20s: %s", label, value);
}

static void text_fact(struct document *document, const char *label, const char *key,
		      const char *text)
{
	item(document, label, "%s", text);
	json_string(document_json(document), key, text);
}

static void number_fact(struct document *document, const char *label, const char *key,
			uint64_t number, struct short_text (*as_text)(uint64_t))
{
	item(document, label, "%s", as_text(number).text);
	json_number(document_json(document), key, number);
}

static void share_fact(struct document *document, const char *label, const char *key, uint64_t part,
		       uint64_t whole)
{
	item(document, label, "%s (%s)", duration_text(part).text, percent_text(part, whole).text);
	json_number(key ? document_json(document) : NULL, key, part);
}

static void print_section(const struct document *document, const char *title)
{
	if (document->format != FORMAT_TEXT)
		return;
	out_text(strcmp(title, FIRST_SECTION) ? "#\n" : "");
	out_styled(STYLE_BOLD, "# %s", title);
	out_text("\n# ");
	out_repeat('=', strlen(title));
	out_text("\n");
}

static void print_system(const struct trace_run *run, struct document *document)
{
	struct json *json = document_json(document);

	print_section(document, FIRST_SECTION);
	item(document, "program version", "ftr %s", run->version);
	json_string(json, "ftr_version", run->version);
	text_fact(document, "recorded on", "started", date_text(run->wall_start).text);
	json_open(json, "machine", '{');
	text_fact(document, "hostname", "host", run->host);
	item(document, "kernel version", "Linux %s", run->kernel);
	json_string(json, "kernel", run->kernel);
	text_fact(document, "architecture", "architecture", run->architecture);
	text_fact(document, "cpu info", "cpu", run->cpu);
	item(document, "number of cpus", "%" PRIu64, run->cpus);
	json_number(json, "cpus", run->cpus);
	number_fact(document, "memory info", "memory_bytes", run->memory, size_text);
	text_fact(document, "clock", "clock", run->clock);
	json_close(json, '}');
}

static void json_status(const struct trace_end *end, struct json *json)
{
	if (end->ending == ENDING_EXIT)
		json_number(json, "exit_status", end->status);
	else
		json_null(json, "exit_status");
	json_known_number(json, "signal", end->ending == ENDING_SIGNAL ? end->status : 0);
}

static void print_times(const struct info *info, struct document *document)
{
	const struct phases *phases = &info->phases;
	struct json *json = document_json(document);

	json_open(json, "times", '{');
	number_fact(document, "elapsed time", "wall_ns", phases->wall, duration_text);
	if (info->has_timeline && (json || info->calls || !trace_is_sampled(info->trace))) {
		share_fact(document,
			   phases->before_is_loading ? "  exec and loader" : "  before first call",
			   "before_ns", phases->before, phases->wall);
		json_bool(json, "before_is_loading", phases->before_is_loading);
		share_fact(document, "  in traced calls", "inside_ns", phases->inside,
			   phases->wall);
		share_fact(document, "  between calls", "between_ns", phases->between,
			   phases->wall);
		share_fact(document, "  after last call", "after_ns", phases->after, phases->wall);
	}
	share_fact(document, phases->gaps.off ? "  tracing off" : NULL, "off_ns", phases->gaps.off,
		   phases->wall);
	share_fact(document, phases->gaps.ended ? "  after early end" : NULL, "ended_ns",
		   phases->gaps.ended, phases->wall);
	json_number(json, "user_ns", info->trace->end->user_time);
	json_number(json, "system_ns", info->trace->end->system_time);
	json_known_number(json, "set_up_ns", info->samples.set_up);
	json_number(json, "paused_ns", info->trace->end->paused);
	json_close(json, '}');
}

static void print_usage(const struct info *info, struct document *document)
{
	const struct usage *usage = &info->usage;
	const uint64_t wall = info->phases.wall;
	const bool has_waits = trace_has_waits(info->trace) && info->calls && info->has_timeline;

	json_open(document_json(document), "wall_split", '{');
	item(document, "elapsed, by state", "%s", duration_text(wall).text);
	share_fact(document, "  user", "user_ns", usage->user, wall);
	share_fact(document, "  system", "system_ns", usage->system, wall);
	if (has_waits || (document->format == FORMAT_JSON && info->has_timeline)) {
		share_fact(document, "  all blocked", "blocked_ns", usage->blocked, wall);
		share_fact(document, "  waiting for a cpu", "preempted_ns", usage->preempted, wall);
	}
	share_fact(document, has_waits ? "  off cpu otherwise" : "  off cpu", "other_ns",
		   usage->other, wall);
	item(document, usage->parallel ? "cpu time in parallel" : NULL, "%s more",
	     duration_text(usage->parallel).text);
	json_number(document_json(document), "parallel_ns", usage->parallel);
	json_close(document_json(document), '}');
}

static void print_waits(const struct info *info, struct document *document)
{
	const struct trace *trace = info->trace;
	const struct phases *phases = &info->phases;
	const uint64_t all = phases->on_cpu + phases->blocked + phases->preempted;
	const uint64_t lost = trace->end->lost_switches;
	struct json *json = document_json(document);

	json_open(json, "waits", '{');
	json_string(json, "state", waits_names[trace->run->waits]);
	json_known_string(json, "remark", trace->run->waits_remark);
	if (trace_has_waits(trace)) {
		item(document, "threads in calls", "%s", duration_text(all).text);
		share_fact(document, "  on cpu", "on_cpu_ns", phases->on_cpu, all);
		share_fact(document, "  blocked", "blocked_ns", phases->blocked, all);
		share_fact(document, "  preempted", "preempted_ns", phases->preempted, all);
		if (*trace->run->waits_remark)
			item(document, "context switches", "%s", trace->run->waits_remark);
		number_fact(document, lost ? "lost switches" : NULL, "lost_switches", lost,
			    count_text);
	} else if (trace->run->waits) {
		item(document, "context switches", "none: %s", trace_why_no_waits(trace));
	}
	json_close(json, '}');
}

static void print_process(const struct info *info, struct document *document)
{
	const struct trace *trace = info->trace;
	const struct trace_end *end = trace->end;
	const bool is_running = trace->run->snapshot.reason && end->ending == ENDING_DETACHED;
	const bool has_ended = end->ending && !is_running;
	AUTO_FREE char *command = text_command(trace->run->command);
	AUTO_FREE char *ending = ending_text(end->ending, end->status);
	struct json *json = document_json(document);

	print_section(document, "process information");
	item(document, "cmdline", "%s", command);
	text_fact(document, "directory", "directory", trace->run->directory);
	if (trace_has_several_runs(trace))
		item(document, "runs", "%zu; times and counts are their sums",
		     trace->runs.count - 1);
	number_fact(document, trace->run->warmups ? "warm-up runs" : NULL, "warmups",
		    trace->run->warmups, count_text);
	item(document, *trace->run->pinned ? "pinned to cpus" : NULL, "%s", trace->run->pinned);
	json_known_string(json, "pinned_cpus", trace->run->pinned);
	item(document, "exit status", "%s", is_running ? "none yet" : ending);
	json_status(end, json);
	print_times(info, document);
	/* CPU times are known only for a whole run. */
	if (has_ended && !trace->run->snapshot.from)
		print_usage(info, document);
	else
		json_null(json, "wall_split");
	if (has_ended)
		item(document, "cpu time", "%s user, %s system", duration_text(end->user_time).text,
		     duration_text(end->system_time).text);
	number_fact(document, has_ended && end->ending != ENDING_DETACHED ? "max rss" : NULL,
		    "max_rss_bytes", end->peak_memory, size_text);
	print_waits(info, document);
}

static void print_gaps(const struct trace *trace, struct document *document)
{
	struct table *table = table_open(document, "gaps", TABLE_PLAIN);

	for (size_t i = 1; i < trace->gaps.count; i++) {
		const struct trace_gap *gap = &trace->gaps.items[i];
		const uint64_t end = MAX(gap->start, gap->end ?: trace->end->time);
		const bool has_end = gap->end || trace->end->ending;

		if (gap->cause != GAP_OFF)
			item(document, "ended early", "%s%sat %s, %s", gap->origin,
			     *gap->origin ? " " : "", duration_text(gap->start).text,
			     gap_phrase(gap->cause));
		table_row(table);
		table_text(table, gap_key(gap->cause), NULL, "cause");
		table_duration(table, gap->start, NULL, "start_ns");
		TABLE_PUT(table, DURATION, CELL(.number = end, .is_missing = !has_end), NULL,
			  "end_ns");
		TABLE_PUT(table, DURATION,
			  CELL(.number = gap->joined ? gap->joined_time : end - gap->start,
			       .is_missing = !has_end),
			  NULL, "duration_ns");
		table_number(table, gap->joined ?: 1, NULL, "stretches");
		table_text(table, gap->origin, NULL, "trace", .is_optional = true);
	}
	table_close(table);
}

static void print_samples(const struct info *info, struct document *document)
{
	const struct trace *trace = info->trace;
	struct json *json = document_json(document);

	json_open(json, "sampling", '{');
	json_open(json, "events", '[');
	for (size_t i = 1; i < trace->counters.count && was_asked_for(trace, i); i++) {
		const struct trace_counter *counter = &trace->counters.items[i];
		const struct sample_total *total = &info->samples.by_counter[i];
		AUTO_FREE char *rest =
			!counter->hz ?
				text_copy(", every one") :
				text_format(
					" at %s Hz (%s)", count_text(counter->hz).text,
					(counter->flags & (COUNTER_IS_TIME | COUNTER_IS_BLOCKED) ?
						 duration_text :
						 count_text)(total->weight)
						.text);

		if (total->in_tracer)
			text_append(&rest, "; %s in the tracer", count_text(total->in_tracer).text);
		item(document, "samples", "%s of %s%s", count_text(total->samples).text,
		     counter->name, rest);
		json_open(json, NULL, '{');
		json_string(json, "name", counter->name);
		json_known_number(json, "hz", counter->hz);
		json_number(json, "samples", total->samples);
		json_number(json, "weight", total->weight);
		json_number(json, "tracer_samples", total->in_tracer);
		json_close(json, '}');
	}
	json_close(json, ']');
	if (trace_is_sampled(trace))
		item(document, "lost samples", "%s",
		     trace->end->ending ? count_text(trace->end->lost_samples).text : "unknown");
	json_number(json, "lost_samples", trace->end->lost_samples);
	json_close(json, '}');
}

static void print_costs(const struct info *info, struct document *document)
{
	struct json *json = document_json(document);

	json_open(json, "hook_costs", '[');
	for (int style = HOOK_CYG; style < HOOK_STYLES; style++) {
		struct trace_cost cost = cost_of(info->trace, style);
		AUTO_FREE char *label = text_format("cost of %s", style_names[style]);

		if (!cost.samples)
			continue;
		item(document, label, "%.1f ns a call (%s)", (double)cost.whole / 1000,
		     counted(cost.samples, "sample").text);
		json_open(json, NULL, '{');
		json_string(json, "hook", style_names[style]);
		json_number(json, "call_ps", cost.whole);
		json_number(json, "inside_ps", cost.inside);
		json_number(json, "samples", cost.samples);
		json_close(json, '}');
	}
	json_close(json, ']');
	if (info->samples.set_up)
		item(document, "tracer's set-up", "%s before first calls, by samples",
		     duration_text(info->samples.set_up).text);
	if (!info->overhead.is_known)
		return;
	item(document, "tracer's own time", "%s (%s of the threads' time), by timestamps",
	     duration_text(info->overhead.tracer).text,
	     percent_text(info->overhead.tracer, info->overhead.span).text);
	item(document, "tracer's cpu time", "%s (%s of their CPU time), as in headings",
	     duration_text(info->overhead.tracer_on_cpu).text,
	     percent_text(info->overhead.tracer_on_cpu, info->overhead.on_cpu).text);
}

static void print_recorder(const struct trace_end *end, struct document *document)
{
	struct json *json = document_json(document);

	if (!end->workers)
		return;
	item(document, "recorder's cpu time", "%s on %s, %s serial",
	     duration_text(end->recorder_time).text, counted(end->workers, "worker").text,
	     percent_text(end->serial_time, end->recorder_time).text);
	json_open(json, "recorder", '{');
	json_number(json, "cpu_ns", end->recorder_time);
	json_number(json, "serial_ns", end->serial_time);
	json_number(json, "workers", end->workers);
	json_close(json, '}');
}

static void print_trace(const struct info *info, struct document *document)
{
	const struct trace *trace = info->trace;
	const struct trace_end *end = trace->end;
	AUTO_FREE char *filters = abridged_command(trace->run->filters);
	struct json *json = document_json(document);

	print_section(document, "trace information");
	item(document, "file", "%s (%s, format %" PRIu32 ")", trace->path,
	     size_text(trace->size).text, trace->version);
	json_number(json, "format_version", trace->version);
	json_number(json, "file_bytes", trace->size);
	if (trace->run->snapshot.reason)
		item(document, "ring", "%s", size_text(trace->run->snapshot.ring_size).text);
	item(document, *filters ? "recorded with" : NULL, "%s", filters);
	print_gaps(trace, document);
	number_fact(document, "calls", "calls", info->calls, count_text);
	item(document, "lost calls", "%s",
	     end->ending ? count_text(total_lost(end)).text : "unknown");
	json_open(json, "losses", '{');
	for (int loss = 0; loss < LOSSES; loss++)
		json_number(json, loss_key(loss), end->lost[loss]);
	json_close(json, '}');
	print_samples(info, document);
	item(document, "waited for recorder", "%s",
	     end->ending ? duration_text(end->paused).text : "unknown");
	print_recorder(end, document);
	print_costs(info, document);
	item(document, "processes", "%zu", trace->processes.count - 1);
	item(document, "threads", "%zu", trace->threads.count - 1);
}

/* Its first row is that of the blank entry that each table of a trace begins with. */
static struct table *open_list(struct document *document, const char *name)
{
	print_section(document, name);

	struct table *table = table_open(document, name, TABLE_COMMENTED);

	table_titles(table);
	return table;
}

static void list_runs(const struct info *info, struct document *document)
{
	const struct trace *trace = info->trace;
	struct table *table = open_list(document, "runs");

	for (size_t i = 0; i < trace->runs.count; i++) {
		const struct trace_end *end = end_of_run(trace, i);
		AUTO_FREE char *ending = ending_text(end->ending, end->status);
		struct json *json = table_row(table);

		table_number(table, i, "RUN", .width = 8);
		table_duration(table, trace->runs.items[i].start, NULL, "start_ns");
		table_duration(table, trace_run_time(trace, i), "ELAPSED", "wall_ns",
			       .is_optional = true);
		TABLE_PUT(table, DURATION,
			  CELL(.number = end->user_time + end->system_time,
			       .is_missing = !end->ending),
			  "CPU TIME");
		table_duration(table, end->user_time, NULL, "user_ns");
		table_duration(table, end->system_time, NULL, "system_ns");
		table_count(table, info->run_calls[i], "CALLS", "calls", .width = 12);
		table_count(table, total_lost(end), NULL, "lost_calls");
		table_text(table, ending, "END");
		json_status(end, json);
	}
	table_close(table);
}

static void list_processes(const struct trace *trace, struct document *document)
{
	struct table *table = open_list(document, "processes");

	for (size_t i = 0; i < trace->processes.count; i++) {
		const struct trace_process *process = &trace->processes.items[i];
		AUTO_FREE char *command = text_command(process->command);
		struct json *json = table_row(table);

		if (process->part)
			text_append(&command, " (%s, pid %" PRIu64 " on %s)", process->origin,
				    process->recorded_pid, process->host);
		table_number(table, i, NULL, "id");
		table_number(table, process->run, NULL, "run");
		table_number(table, process->pid, "PID", "pid", .width = 8);
		table_number(table, process->parent_pid, "PARENT", "parent_pid", .width = 7);
		table_text(table, trace->modules.items[process->module].path, NULL, "executable",
			   .is_optional = true);
		table_duration(table, process->start, NULL, "start_ns");
		table_duration(table, process->end, NULL, "end_ns", .is_optional = true);
		table_text(table, ending_names[process->ending], "ENDED BY", "ended_by");
		table_number(table, process->signal, NULL, "signal", .is_optional = true);
		table_text(table, command, "COMMAND");
		json_words(json, "command", process->command);
		if (process->part) {
			json_string(json, "host", process->host);
			json_string(json, "trace", process->origin);
			json_number(json, "recorded_pid", process->recorded_pid);
		}
	}
	table_close(table);
}

/* Text has this column only for a trace with samples. */
static void put_samples(struct table *table, const struct trace *trace, uint64_t samples)
{
	table_count(table, samples, trace_is_sampled(trace) ? "SAMPLES" : NULL, "samples",
		    .width = 11);
}

static void list_threads(const struct info *info, struct document *document)
{
	const struct trace *trace = info->trace;
	struct table *table = open_list(document, "threads");

	for (uint32_t i = 0; i < trace->threads.count; i++) {
		const struct trace_thread *thread = &trace->threads.items[i];

		table_row(table);
		table_number(table, thread->tid, "TID", "tid", .width = 8);
		table_number(table, trace_thread_process(trace, i)->pid, "PID", "pid", .width = 7);
		table_number(table, thread->process, NULL, "process", .is_optional = true);
		table_count(table, trace->events.items[i].calls, "CALLS", "calls", .width = 12);
		put_samples(table, trace, info->samples.by_thread[i]);
		table_text(table, thread->name, "NAME", "name");
	}
	table_close(table);
}

static void list_modules(const struct info *info, struct document *document)
{
	struct table *table = open_list(document, "modules");

	for (size_t i = 0; i < info->trace->modules.count; i++) {
		const struct trace_module *module = &info->trace->modules.items[i];
		const unsigned styles = info->modules[i].styles & ~((1U << HOOK_CYG) - 1);
		AUTO_FREE char *hooks = names_text(style_names, styles);
		struct json *json = table_row(table);

		table_number(table, info->modules[i].functions, "FUNCTIONS", "functions",
			     .width = 9);
		put_samples(table, info->trace, info->samples.by_module[i]);
		table_text(table, hooks, "HOOKS", .width = 10, .is_optional = true);
		table_text(table, module->build_id, "BUILD ID", "build_id", .width = 40,
			   .is_optional = true);
		table_text(table, module->path, "PATH", "path");
		json_names(json, "hooks", style_names, styles);
	}
	table_close(table);
}

void print_info(const struct selection *selection, enum output_format format)
{
	struct document document = { .format = format };
	/* Text has items of its own for these. */
	const unsigned itemized = FILTER_CAVEATS | CAVEAT_OVERHEAD | CAVEAT_LOST_SAMPLES;
	CLEANUP(info_deinit) struct info info;

	info_init(&info, selection);
	if (format == FORMAT_JSON)
		document_heading(&document, selection, CAVEAT_UNUSED_SAMPLES);
	print_system(info.trace->run, &document);
	print_process(&info, &document);
	print_trace(&info, &document);
	if (format == FORMAT_TEXT)
		print_caveats(selection, CAVEAT_UNUSED_SAMPLES | itemized);
	if (format == FORMAT_JSON || trace_has_several_runs(info.trace))
		list_runs(&info, &document);
	list_processes(info.trace, &document);
	list_threads(&info, &document);
	list_modules(&info, &document);
	document_end(&document);
}

void print_task_info(const struct selection *selection, enum output_format format)
{
	struct document document = { .format = format };
	CLEANUP(info_deinit) struct info info;

	info_init(&info, selection);
	document_heading(&document, selection, CAVEAT_UNUSED_SAMPLES | CAVEAT_OVERHEAD);
	list_processes(info.trace, &document);
	list_threads(&info, &document);
	document_end(&document);
}
