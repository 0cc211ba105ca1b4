#include <stdio.h>

#include "base/text.h"
#include "base/units.h"
#include "commands/commands.h"
#include "commands/recording/budget_summary.h"
#include "options/path_pattern.h"
#include "view/stacks.h"

#define THREADS_SHOWN 4
#define FRAMES_SHOWN 16

#define LONG_WAIT_FOR_RECORDER (250 * NS_PER_MS)

static bool set_pid(void *field, const char *text, const struct option_spec *spec)
{
	return parse_positive32(spec->name, text, INT32_MAX, field);
}

static bool set_duration(void *field, const char *text, const struct option_spec *spec)
{
	return (duration_parse(text, NS_PER_SECOND, field) && *(uint64_t *)field) ||
	       fail("--%s needs a time such as 10s or 500ms, not '%s'", spec->name, text);
}

static const struct option_spec specs[] = {
	{ "data", 'd', "FILE",
	  "the trace (default: ftr.data); %p is ftr's pid,\n%h the host, %q{VAR} a variable and %% a %",
	  set_text, .offset = offsetof(struct common_options, data) },
	{ 0 },
};

static const struct option_spec attach_specs[] = {
	{ "pid", 'p', "PID",
	  "sample a running process instead; with -P, --force, --python or --syscalls, trace its calls",
	  set_pid, .offset = offsetof(struct record_request, pid) },
	{ "duration", 0, "TIME", "with -p, stop after this long, as in 10s", set_duration,
	  .offset = offsetof(struct record_request, duration) },
	{ 0 },
};

static bool ignore(void *field, const char *text, const struct option_spec *spec)
{
	return true;
}

/* uftrace needs these when it records. */
static const struct option_spec needless_specs[] = {
	{ "srcline", 0, NULL, "no effect: source lines are always recorded", .set = ignore },
	{ "libname", 0, NULL, "no effect: replay can always show libraries", .set = ignore },
	{ "demangle", 0, "HOW", "no effect: patterns match every form of a name", .set = ignore },
	{ 0 },
};

/* The first option that only a program which we start can obey, or NULL. */
static const char *launch_option(const struct record_request *request)
{
	if (request->repeats || request->warmups)
		return request->repeats ? "--repeat" : "--warmup";
	return request->pinning.text	? "--cpu" :
	       request->fixes_addresses ? "--no-randomize-addr" :
					  NULL;
}

static bool check_subject(const struct record_request *request)
{
	const char *option = launch_option(request);

	if (!request->pid && !request->command[0])
		return fail("record needs a program; see 'ftr record --help'");
	if (!request->pid)
		return !request->duration ||
		       fail("--duration needs -p; to bound a program, use timeout(1)");
	if (request->command[0])
		return fail("-p cannot go with a program ('%s')", request->command[0]);
	if (option)
		return fail("%s cannot go with -p: the process is running already", option);
	return (!*request->filters && !rules_want_values(&request->rules)) ||
	       record_request_needs_runtime(request) || request->syscalls ||
	       fail("%s cannot go with -p alone, which only samples; to trace calls, add -P, --force, --python or --syscalls",
		    request->filters[0] ?: "-a, -A or -R");
}

static void show_deaths(const char *path)
{
	AUTO_SELECTION selection = { 0 };

	if (!open_selection(&selection, path, &(struct selection_options){ 0 }))
		return;

	AUTO_FREE char *deaths = describe_deaths(&selection, THREADS_SHOWN, FRAMES_SHOWN);

	for (char *rest = deaths, *line; (line = strsep(&rest, "\n")) && *line;)
		log_message("%s", line);
}

static void summarise(const struct record_result *result, const struct record_request *request)
{
	AUTO_FREE char *samples = text_format("%s sample%s, ", count_text(result->samples).text,
					      plural(result->samples));
	AUTO_FREE char *faults = text_format("%s page fault%s, ", count_text(result->faults).text,
					     plural(result->faults));

	counters_explain_limits(&request->counters);
	for (int loss = 0; loss < LOSSES; loss++)
		if (result->end.lost[loss])
			warning("lost %s call%s: %s", count_text(result->end.lost[loss]).text,
				plural(result->end.lost[loss]), loss_cause(loss));
	if (result->end.paused >= LONG_WAIT_FOR_RECORDER)
		log_message(
			"threads waited %s in all for the recorder, which was short of CPU or disk; durations leave that out",
			duration_text(result->end.paused).text);
	/* The counts of threads and samples are the whole run's. */
	if (request->ring_size) {
		log_message("%s call%s, %s in %s, %s lost", count_text(result->calls).text,
			    plural(result->calls), size_text(result->size).text, request->path,
			    count_text(total_lost(&result->end) + result->end.lost_samples).text);
		return;
	}
	log_message("%s call%s, %s%s%s thread%s, %s in %s, %s lost", count_text(result->calls).text,
		    plural(result->calls), request->counters.count > request->faults ? samples : "",
		    request->faults ? faults : "", count_text(result->threads).text,
		    plural(result->threads), size_text(result->size).text, request->path,
		    count_text(total_lost(&result->end) + result->end.lost_samples).text);
}

static int run(int argc, char **argv)
{
	struct common_options common = { 0 };
	struct record_request request = { 0 };
	struct chosen chosen = { 0 };
	struct record_result result;
	const struct option_group groups[] = {
		{ specs, &common },	    RECORD_GROUPS(&chosen, &request),
		{ attach_specs, &request }, { needless_specs, &request },
		{ output_specs, &common },  { 0 },
	};

	request.command =
		options_parse(&record_command, groups, OPERANDS_PROGRAM_OR_NONE, argc, argv);

	AUTO_FREE char *path = expand_trace_path(data_path(&common));

	complete_record_request(&request, &chosen);
	if (!check_subject(&request))
		exit(STATUS_USAGE);
	request.path = path;
	if (record_program(&request, &result) && !result.is_unsaved) {
		if (result.crashed)
			show_deaths(request.path);
		if (result.crashed_with_stubs)
			log_message(
				"if it crashes only when traced, try -e, which changes no return address");
		summarise(&result, &request);
		summarise_budget(&request);
	}
	record_request_deinit(&request);
	return result.status;
}

const struct command record_command = {
	.name = "record",
	.operands = "PROGRAM [ARGS]",
	.summary = "Run a program and save a trace of its calls",
	.examples = "  cc -pg -o app app.c && ftr record ./app\n"
		    "  ftr record -P . -U 'hash_.*' ./app    # an ordinary build\n"
		    "  ftr record -F parse -t 10us -A 'parse@arg1/s' ./app\n"
		    "  ftr record --max-overhead 40% ./app   # count the short functions\n"
		    "  ftr record --ring 16M -T 'serve@snapshot,time=20ms' ./server\n"
		    "  ftr record --sample ./app             # any build: lines, libc\n"
		    "  ftr record python3 app.py             # Python functions, imports\n"
		    "  ftr record -p 4711 --duration 10s     # sample a running process\n"
		    "  ftr record -p 4711 -P . --duration 5s # trace its calls\n"
		    "  ftr record --force -l git status\n"
		    "  ftr record -d startup.ftr ./python -c pass\n",
	.run = run,
	.common = "data patch filter notrace depth time-filter auto-args max-overhead sample pid",
};
