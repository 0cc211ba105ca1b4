#include "view/info.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "view/heading.h"
#include "view/info_facts.h"

static const char *const waits_names[WAITS_STATES] = { "unknown", "recorded", "off", "refused" };

PRINTF_LIKE(2) static void print_item(const char *label, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *value = text_vformat(format, arguments);
	va_end(arguments);
	out_format("# %-20s: ", label);
	out_printable(value);
	out_text("\n");
}

static void print_section(const char *title, bool first)
{
	out_text(first ? "" : "#\n");
	out_style(STYLE_BOLD);
	out_format("# %s", title);
	out_style(STYLE_PLAIN);
	out_text("\n# ");
	out_repeat('=', strlen(title));
	out_text("\n");
}

static void print_system(const struct trace_run *run)
{
	print_section("system information", true);
	print_item("program version", "ftr %s", run->version);
	print_item("recorded on", "%s", date_text(run->wall_start).text);
	print_item("hostname", "%s", run->host);
	print_item("kernel version", "Linux %s", run->kernel);
	print_item("architecture", "%s", run->architecture);
	print_item("cpu info", "%s", run->cpu);
	print_item("number of cpus", "%" PRIu64, run->cpus);
	print_item("memory info", "%s", size_text(run->memory).text);
	print_item("clock", "%s", run->clock);
}

static void print_share(const char *label, uint64_t part, uint64_t whole)
{
	print_item(label, "%s (%s)", duration_text(part).text, percent_text(part, whole).text);
}

static void print_usage(const struct info *info)
{
	const struct usage *usage = &info->usage;
	const uint64_t wall = info->phases.wall;
	const bool has_waits =
		trace_has_waits(info->trace) && info->calls && !info->trace->is_aggregate;

	print_item("elapsed, by state", "%s", duration_text(wall).text);
	print_share("  user", usage->user, wall);
	print_share("  system", usage->system, wall);
	if (has_waits) {
		print_share("  all blocked", usage->blocked, wall);
		print_share("  waiting for a cpu", usage->preempted, wall);
	}
	print_share(has_waits ? "  off cpu otherwise" : "  off cpu", usage->other, wall);
	if (usage->parallel)
		print_item("cpu time in parallel", "%s more", duration_text(usage->parallel).text);
}

static void print_waits(const struct info *info)
{
	const struct trace *trace = info->trace;
	const struct phases *phases = &info->phases;
	uint64_t all = phases->on_cpu + phases->blocked + phases->preempted;

	if (!trace_has_waits(trace)) {
		if (trace->run->waits)
			print_item("context switches", "none: %s", trace_why_no_waits(trace));
		return;
	}
	print_item("threads in calls", "%s", duration_text(all).text);
	print_share("  on cpu", phases->on_cpu, all);
	print_share("  blocked", phases->blocked, all);
	print_share("  preempted", phases->preempted, all);
	if (*trace->run->waits_remark)
		print_item("context switches", "%s", trace->run->waits_remark);
	if (trace->end->lost_switches)
		print_item("lost switches", "%s", count_text(trace->end->lost_switches).text);
}

static void print_costs(const struct info *info)
{
	for (int style = HOOK_CYG; style < HOOK_STYLES; style++) {
		struct trace_cost cost = cost_of(info->trace, style);
		AUTO_FREE char *label = text_format("cost of %s", style_names[style]);

		if (cost.samples)
			print_item(label, "%.1f ns a call (%s sample%s)", (double)cost.whole / 1000,
				   count_text(cost.samples).text, plural(cost.samples));
	}
	if (info->samples.set_up)
		print_item("tracer's set-up", "%s before first calls, by samples",
			   duration_text(info->samples.set_up).text);
	if (info->overhead.is_known)
		print_share("tracer's own time", info->overhead.tracer, info->overhead.span);
}

static char *sample_total_text(const struct trace_counter *counter,
			       const struct sample_total *total)
{
	AUTO_FREE char *rate = text_format(
		" at %s Hz (%s)", count_text(counter->hz).text,
		(counter->flags & COUNTER_IS_TIME ? duration_text : count_text)(total->weight)
			.text);
	AUTO_FREE char *tracer =
		text_format("; %s in the tracer", count_text(total->in_tracer).text);

	return text_format("%s of %s%s%s", count_text(total->samples).text, counter->name,
			   counter->hz ? rate : ", every one", total->in_tracer ? tracer : "");
}

static void print_samples(const struct info *info)
{
	const struct trace *trace = info->trace;

	for (size_t i = 1; i < trace->counters.count; i++) {
		AUTO_FREE char *text =
			sample_total_text(&trace->counters.items[i], &info->samples.by_counter[i]);

		print_item("samples", "%s", text);
	}
	if (trace_is_sampled(trace))
		print_item("lost samples", "%s",
			   trace->end->ending ? count_text(trace->end->lost_samples).text :
						"unknown");
}

static void print_early_ends(const struct trace *trace)
{
	for (size_t i = 1; i < trace->gaps.count; i++) {
		const struct trace_gap *gap = &trace->gaps.items[i];

		if (gap->cause != GAP_OFF)
			print_item("ended early", "%s%sat %s, %s", gap->origin,
				   *gap->origin ? " " : "", duration_text(gap->start).text,
				   gap_phrase(gap->cause));
	}
}

static void print_run(const struct info *info)
{
	const struct trace *trace = info->trace;
	const struct trace_end *end = trace->end;
	const bool is_snapshot = trace->run->snapshot.reason;
	AUTO_FREE char *command = text_command(trace->run->command);
	AUTO_FREE char *filters = abridged_command(trace->run->filters);
	AUTO_FREE char *ending = ending_text(end->ending, end->status);

	print_section("process information", false);
	print_item("cmdline", "%s", command);
	print_item("directory", "%s", trace->run->directory);
	if (trace_has_several_runs(trace))
		print_item("runs", "%zu; times and counts are their sums", trace->runs.count - 1);
	if (trace->run->warmups)
		print_item("warm-up runs", "%" PRIu64, trace->run->warmups);
	if (*trace->run->pinned)
		print_item("pinned to cpus", "%s", trace->run->pinned);
	print_item("exit status", "%s",
		   is_snapshot && end->ending == ENDING_DETACHED ? "none yet" : ending);
	print_item("elapsed time", "%s", duration_text(info->phases.wall).text);
	if (!trace->is_aggregate && (info->calls || !trace_is_sampled(trace))) {
		print_share(info->phases.before_is_loading ? "  exec and loader" :
							     "  before first call",
			    info->phases.before, info->phases.wall);
		print_share("  in traced calls", info->phases.inside, info->phases.wall);
		print_share("  between calls", info->phases.between, info->phases.wall);
		print_share("  after last call", info->phases.after, info->phases.wall);
	}
	if (info->phases.gaps.off)
		print_share("  tracing off", info->phases.gaps.off, info->phases.wall);
	if (info->phases.gaps.ended)
		print_share("  after early end", info->phases.gaps.ended, info->phases.wall);
	if (end->ending && !(is_snapshot && end->ending == ENDING_DETACHED)) {
		if (!trace->run->snapshot.from)
			print_usage(info);
		print_item("cpu time", "%s user, %s system", duration_text(end->user_time).text,
			   duration_text(end->system_time).text);
		if (end->ending != ENDING_DETACHED)
			print_item("max rss", "%s", size_text(end->peak_memory).text);
	}
	print_waits(info);
	print_section("trace information", false);
	print_item("file", "%s (%s, format %" PRIu32 ")", trace->path, size_text(trace->size).text,
		   trace->version);
	if (is_snapshot)
		print_item("ring", "%s", size_text(trace->run->snapshot.ring_size).text);
	if (*filters)
		print_item("recorded with", "%s", filters);
	print_early_ends(trace);
	print_item("calls", "%s", count_text(info->calls).text);
	print_item("lost calls", "%s", end->ending ? count_text(total_lost(end)).text : "unknown");
	print_samples(info);
	print_item("waited for recorder", "%s",
		   end->ending ? duration_text(end->paused).text : "unknown");
	print_costs(info);
	print_item("processes", "%zu", trace->processes.count - 1);
	print_item("threads", "%zu", trace->threads.count - 1);
}

static void print_json_status(const struct trace_end *end, struct json *json)
{
	if (end->ending == ENDING_EXIT)
		json_number(json, "exit_status", end->status);
	else
		json_null(json, "exit_status");
	json_known_number(json, "signal", end->ending == ENDING_SIGNAL ? end->status : 0);
}

static void print_json_run(const struct info *info, struct json *json)
{
	const struct trace_run *run = info->trace->run;
	const struct trace_end *end = info->trace->end;

	json_string(json, "directory", run->directory);
	json_string(json, "started", date_text(run->wall_start).text);
	json_string(json, "ftr_version", run->version);
	json_number(json, "format_version", info->trace->version);
	json_number(json, "file_bytes", info->trace->size);
	json_open(json, "machine", '{');
	json_string(json, "host", run->host);
	json_string(json, "kernel", run->kernel);
	json_string(json, "architecture", run->architecture);
	json_string(json, "cpu", run->cpu);
	json_number(json, "cpus", run->cpus);
	json_number(json, "memory_bytes", run->memory);
	json_string(json, "clock", run->clock);
	json_close(json, '}');
	print_json_status(end, json);
	json_open(json, "times", '{');
	json_number(json, "wall_ns", info->phases.wall);
	if (!info->trace->is_aggregate) {
		json_number(json, "before_ns", info->phases.before);
		json_bool(json, "before_is_loading", info->phases.before_is_loading);
		json_number(json, "inside_ns", info->phases.inside);
		json_number(json, "between_ns", info->phases.between);
		json_number(json, "after_ns", info->phases.after);
	}
	json_number(json, "off_ns", info->phases.gaps.off);
	json_number(json, "ended_ns", info->phases.gaps.ended);
	json_number(json, "user_ns", end->user_time);
	json_number(json, "system_ns", end->system_time);
	json_known_number(json, "set_up_ns", info->samples.set_up);
	json_number(json, "paused_ns", end->paused);
	json_close(json, '}');
	json_number(json, "max_rss_bytes", end->peak_memory);
	json_number(json, "calls", info->calls);
	json_open(json, "losses", '{');
	for (int loss = 0; loss < LOSSES; loss++)
		json_number(json, loss_key(loss), end->lost[loss]);
	json_close(json, '}');
}

static void print_json_gaps(const struct trace *trace, struct json *json)
{
	json_open(json, "gaps", '[');
	for (size_t i = 1; i < trace->gaps.count; i++) {
		const struct trace_gap *gap = &trace->gaps.items[i];
		const uint64_t end = MAX(gap->start, gap->end ?: trace->end->time);

		json_open(json, NULL, '{');
		json_string(json, "cause", gap_key(gap->cause));
		json_number(json, "start_ns", gap->start);
		if (gap->end || trace->end->ending) {
			json_number(json, "end_ns", end);
			json_number(json, "duration_ns",
				    gap->joined ? gap->joined_time : end - gap->start);
		} else {
			json_null(json, "end_ns");
			json_null(json, "duration_ns");
		}
		json_number(json, "stretches", gap->joined ?: 1);
		json_known_string(json, "trace", gap->origin);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void print_json_usage(const struct info *info, struct json *json)
{
	const struct trace *trace = info->trace;

	/* CPU times are known only for a whole run. */
	if (!trace->end->ending || trace->run->snapshot.from ||
	    (trace->run->snapshot.reason && trace->end->ending == ENDING_DETACHED)) {
		json_null(json, "wall_split");
		return;
	}
	json_open(json, "wall_split", '{');
	json_number(json, "user_ns", info->usage.user);
	json_number(json, "system_ns", info->usage.system);
	if (!info->trace->is_aggregate) {
		json_number(json, "blocked_ns", info->usage.blocked);
		json_number(json, "preempted_ns", info->usage.preempted);
	}
	json_number(json, "other_ns", info->usage.other);
	json_number(json, "parallel_ns", info->usage.parallel);
	json_close(json, '}');
}

static void print_json_waits(const struct info *info, struct json *json)
{
	const struct trace *trace = info->trace;

	json_open(json, "waits", '{');
	json_string(json, "state", waits_names[trace->run->waits]);
	json_known_string(json, "remark", trace->run->waits_remark);
	if (trace_has_waits(trace)) {
		json_number(json, "on_cpu_ns", info->phases.on_cpu);
		json_number(json, "blocked_ns", info->phases.blocked);
		json_number(json, "preempted_ns", info->phases.preempted);
		json_number(json, "lost_switches", trace->end->lost_switches);
	}
	json_close(json, '}');
}

static void print_json_costs(const struct trace *trace, struct json *json)
{
	json_open(json, "hook_costs", '[');
	for (int style = HOOK_CYG; style < HOOK_STYLES; style++) {
		struct trace_cost cost = cost_of(trace, style);

		if (!cost.samples)
			continue;
		json_open(json, NULL, '{');
		json_string(json, "hook", style_names[style]);
		json_number(json, "call_ps", cost.whole);
		json_number(json, "inside_ps", cost.inside);
		json_number(json, "samples", cost.samples);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void json_sample_totals(struct json *json, const struct trace *trace,
			       const struct sample_totals *totals)
{
	json_open(json, "sampling", '{');
	json_open(json, "events", '[');
	for (size_t i = 1; i < trace->counters.count; i++) {
		json_open(json, NULL, '{');
		json_string(json, "name", trace->counters.items[i].name);
		json_known_number(json, "hz", trace->counters.items[i].hz);
		json_number(json, "samples", totals->by_counter[i].samples);
		json_number(json, "weight", totals->by_counter[i].weight);
		json_number(json, "tracer_samples", totals->by_counter[i].in_tracer);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_number(json, "lost_samples", trace->end->lost_samples);
	json_close(json, '}');
}

static struct table *open_list(struct document *document, const char *name,
			       const struct column *columns, size_t count)
{
	if (document->format == FORMAT_TEXT)
		print_section(name, false);
	return table_open(document, name, columns, count, TABLE_COMMENTED);
}

static void list_runs(const struct info *info, struct document *document)
{
	static const struct column columns[] = {
		{ COLUMN_NUMBER, "RUN", .width = 8 },
		{ COLUMN_DURATION, .key = "start_ns" },
		{ COLUMN_DURATION, "ELAPSED", .key = "wall_ns" },
		{ COLUMN_DURATION, .title = "CPU TIME" },
		{ COLUMN_DURATION, .key = "user_ns" },
		{ COLUMN_DURATION, .key = "system_ns" },
		{ COLUMN_COUNT, "CALLS", "calls", .width = 12 },
		{ COLUMN_COUNT, .key = "lost_calls" },
		{ COLUMN_TEXT, .title = "END" },
	};
	const struct trace *trace = info->trace;
	struct table *table = open_list(document, "runs", columns, COUNT_OF(columns));

	for (size_t i = 1; i < trace->runs.count; i++) {
		const struct trace_end *end = end_of_run(trace, i);
		const struct cell cpu_time = { .number = end->user_time + end->system_time,
					       .is_missing = !end->ending };
		AUTO_FREE char *ending = ending_text(end->ending, end->status);
		struct json *json =
			TABLE_ROW(table, NUMBER_CELL(i), NUMBER_CELL(trace->runs.items[i].start),
				  known_number_cell(trace_run_time(trace, i)), cpu_time,
				  NUMBER_CELL(end->user_time), NUMBER_CELL(end->system_time),
				  NUMBER_CELL(info->run_calls[i]), NUMBER_CELL(total_lost(end)),
				  TEXT_CELL(ending));

		if (json)
			print_json_status(end, json);
	}
	table_close(table);
}

static void list_processes(const struct trace *trace, struct document *document)
{
	static const struct column columns[] = {
		{ COLUMN_NUMBER, .key = "id" },
		{ COLUMN_NUMBER, .key = "run" },
		{ COLUMN_NUMBER, "PID", "pid", .width = 8 },
		{ COLUMN_NUMBER, "PARENT", "parent_pid", .width = 7 },
		{ COLUMN_TEXT, .key = "executable" },
		{ COLUMN_DURATION, .key = "start_ns" },
		{ COLUMN_DURATION, .key = "end_ns" },
		{ COLUMN_TEXT, "ENDED BY", .key = "ended_by" },
		{ COLUMN_NUMBER, .key = "signal" },
		{ COLUMN_TEXT, .title = "COMMAND" },
	};
	struct table *table = open_list(document, "processes", columns, COUNT_OF(columns));

	for (size_t i = 1; i < trace->processes.count; i++) {
		const struct trace_process *process = &trace->processes.items[i];
		AUTO_FREE char *command = text_command(process->command);
		AUTO_FREE char *with_origin =
			text_format("%s (%s, pid %" PRIu64 " on %s)", command, process->origin,
				    process->recorded_pid, process->host);
		struct json *json =
			TABLE_ROW(table, NUMBER_CELL(i), NUMBER_CELL(process->run),
				  NUMBER_CELL(process->pid), NUMBER_CELL(process->parent_pid),
				  known_text_cell(trace->modules.items[process->module].path),
				  NUMBER_CELL(process->start), known_number_cell(process->end),
				  TEXT_CELL(ending_names[process->ending]),
				  known_number_cell(process->signal),
				  TEXT_CELL(process->part ? with_origin : command));

		if (json)
			json_words(json, "command", process->command);
		if (json && process->part) {
			json_string(json, "host", process->host);
			json_string(json, "trace", process->origin);
			json_number(json, "recorded_pid", process->recorded_pid);
		}
	}
	table_close(table);
}

/* Text has this column only for a trace with samples. */
static struct column samples_column(const struct trace *trace)
{
	return (struct column){ COLUMN_COUNT, trace_is_sampled(trace) ? "SAMPLES" : NULL, "samples",
				.width = 11 };
}

static void list_threads(const struct info *info, struct document *document)
{
	const struct trace *trace = info->trace;
	const struct column columns[] = {
		{ COLUMN_NUMBER, "TID", "tid", .width = 8 },
		{ COLUMN_NUMBER, "PID", "pid", .width = 7 },
		{ COLUMN_NUMBER, .key = "process" },
		{ COLUMN_COUNT, "CALLS", "calls", .width = 12 },
		samples_column(trace),
		{ COLUMN_TEXT, "NAME", .key = "name" },
	};
	struct table *table = open_list(document, "threads", columns, COUNT_OF(columns));

	for (uint32_t i = 1; i < trace->threads.count; i++) {
		const struct trace_thread *thread = &trace->threads.items[i];

		TABLE_ROW(table, NUMBER_CELL(thread->tid),
			  NUMBER_CELL(trace_thread_process(trace, i)->pid),
			  known_number_cell(thread->process),
			  NUMBER_CELL(trace->events.items[i].calls),
			  NUMBER_CELL(info->samples.by_thread[i]), TEXT_CELL(thread->name));
	}
	table_close(table);
}

static void list_modules(const struct info *info, struct document *document)
{
	const struct column columns[] = {
		{ COLUMN_NUMBER, "FUNCTIONS", "functions", .width = 9 },
		samples_column(info->trace),
		{ COLUMN_TEXT, "HOOKS", .width = 10 },
		{ COLUMN_TEXT, "BUILD ID", "build_id", .width = 40 },
		{ COLUMN_TEXT, "PATH", .key = "path" },
	};
	struct table *table = open_list(document, "modules", columns, COUNT_OF(columns));

	for (size_t i = 1; i < info->trace->modules.count; i++) {
		const struct trace_module *module = &info->trace->modules.items[i];
		const unsigned styles = info->modules[i].styles & ~((1U << HOOK_CYG) - 1);
		AUTO_FREE char *hooks = names_text(style_names, styles);
		struct json *json =
			TABLE_ROW(table, NUMBER_CELL(info->modules[i].functions),
				  NUMBER_CELL(info->samples.by_module[i]), known_text_cell(hooks),
				  known_text_cell(module->build_id), TEXT_CELL(module->path));

		if (json)
			json_names(json, "hooks", style_names, styles);
	}
	table_close(table);
}

void print_info(const struct selection *selection, enum output_format format)
{
	struct document document = { .format = format };
	struct json *json = document_json(&document);
	/* Text has items of its own for these. */
	const unsigned itemized = FILTER_CAVEATS | OVERHEAD_CAVEATS | CAVEAT_LOST_SAMPLES;
	CLEANUP(info_deinit) struct info info;

	info_init(&info, selection);
	if (!json) {
		print_system(info.trace->run);
		print_run(&info);
	}
	document_heading(&document, selection, CAVEAT_UNUSED_SAMPLES | (json ? 0 : itemized));
	if (json) {
		print_json_run(&info, json);
		print_json_gaps(info.trace, json);
		print_json_usage(&info, json);
		print_json_waits(&info, json);
		json_sample_totals(json, info.trace, &info.samples);
		print_json_costs(info.trace, json);
		json_number(json, "warmups", info.trace->run->warmups);
		json_known_string(json, "pinned_cpus", info.trace->run->pinned);
	}
	if (json || trace_has_several_runs(info.trace))
		list_runs(&info, &document);
	list_processes(info.trace, &document);
	list_threads(&info, &document);
	list_modules(&info, &document);
	document_end(&document);
}
