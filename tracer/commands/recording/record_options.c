/* The options that say how to run and record a program. */
#include <ftr/counter.h>

#include "base/text.h"
#include "commands/commands.h"
#include "trace/path_counter.h"

#define FIELD(name) .offset = offsetof(struct record_request, name)

/* A live service must not be slowed by surprise. */
#define BUDGET_WHEN_ATTACHED 0.1
#define NO_BUDGET (-1)

static const struct choice clocks[] = {
	{ "auto", 0 },
	{ FTR_COUNTER_CLOCKSOURCE, FTR_CLOCK_COUNTER },
	{ "mono", FTR_CLOCK_MONOTONIC },
	{ 0 },
};

static bool set_max_paths(void *field, const char *text, const struct option_spec *spec)
{
	return parse_positive32(spec->name, text, GREATEST_MAX_PATHS, field) &&
	       (*(uint32_t *)field >= LEAST_MAX_PATHS ||
		fail("--%s must be at least %d, not '%s'", spec->name, LEAST_MAX_PATHS, text));
}

static bool set_budget(void *field, const char *text, const struct option_spec *spec)
{
	*(double *)field = NO_BUDGET;
	return !strcmp(text, "off") || set_share(field, text, spec);
}

static bool set_pinning(void *field, const char *text, const struct option_spec *spec)
{
	return pinning_parse(field, text);
}

static bool set_hz(void *field, const char *text, const struct option_spec *spec)
{
	return parse_positive32(spec->name, text, MAX_HZ, field);
}

static void list_sample_events(choice_names *names)
{
	for (const struct counter_kind *kind = counter_kinds; kind->name; kind++)
		vector_push(names, kind->name);
}

static bool set_sample_event(void *field, const char *text, const struct option_spec *spec)
{
	AUTO_FREE VECTOR(struct choice) choices = { 0 };
	int index;

	for (index = 0; counter_kinds[index].name; index++)
		vector_push(&choices, (struct choice){ counter_kinds[index].name, index });
	vector_push(&choices, (struct choice){ 0 });
	if (!choose(spec->name, choices.items, text, strlen(text), &index))
		return false;
	*(const struct counter_kind **)field = &counter_kinds[index];
	return true;
}

const struct option_spec budget_specs[] = {
	{ "max-overhead", 0, "P%",
	  "slow the program by at most P%: short, frequent\nfunctions come to be counted instead of timed\n(default: off, or with -p 10%)",
	  set_budget, FIELD(max_overhead) },
	{ 0 },
};

const struct option_spec record_specs[] = {
	{ "nest-libcall", 'l', NULL, "also trace the library calls that libraries make", set_flag,
	  FIELD(patching.nest_libcall), .excludes = "no-libcall my-code" },
	{ "force", 0, NULL, "trace library calls even in a program that has\nno instrumentation",
	  set_flag, FIELD(patching.force) },
	{ "allocations", 0, NULL,
	  "record the sizes that malloc, new and their like\nare asked for; read them with --weight bytes",
	  set_flag, FIELD(allocations) },
	{ "estimate-return", 'e', NULL,
	  "change no return address, for debuggers and\nprofilers; calls last until the next traced event",
	  set_flag, FIELD(patching.keeps_returns) },
	{ "time-inlined", 0, NULL,
	  "time every inlined call; by default short ones\nare untimed, and their time is their host's",
	  set_flag, FIELD(times_inlined) },
	{ "python", 0, NULL,
	  "also trace Python functions and imports; a Python\nscript or an ordinary interpreter implies it",
	  set_flag, FIELD(python) },
	{ "no-python", 0, NULL, "do not trace Python, whatever the program", set_flag,
	  FIELD(no_python), .excludes = "python" },
	{ "clock", 0, "CLOCK",
	  FTR_COUNTER_CLOCKSOURCE
	  ", or mono for clock_gettime (default: auto,\nthe former where the kernel trusts it)",
	  set_choice, FIELD(clock), .choices = clocks },
	{ "max-size", 0, "SIZE",
	  "end the trace at this size, as in 100M, and let\nthe program run on", set_size,
	  FIELD(max_size) },
	{ "aggregate", 0, NULL,
	  "keep sums for each call path and no timeline, so\nthat the trace does not grow with time",
	  set_flag, FIELD(aggregates) },
	{ "max-paths", 0, "N", "with --aggregate, merge the rarest paths past N\n(default: 200000)",
	  set_max_paths, FIELD(max_paths) },
	{ "ring", 0, "SIZE",
	  "keep only the latest events, up to this size;\nsave them at exit, a crash or -T 'FUNC@snapshot'",
	  set_size, FIELD(ring_size) },
	{ "max-snapshots", 0, "N",
	  "let triggers and crashes save N snapshots\n(default: 10, then one a minute, up to 100)",
	  set_runs, FIELD(max_snapshots) },
	{ "repeat", 0, "N", "run the program N times, into one trace", set_runs, FIELD(repeats) },
	{ "warmup", 0, "K", "first run it K times, and keep none of those", set_warmups,
	  FIELD(warmups) },
	{ "cpu", 0, "LIST", "keep the program to these CPUs, as in 0,2-3", set_pinning,
	  FIELD(pinning) },
	{ "no-randomize-addr", 0, NULL, "load the program at the same addresses each time",
	  set_flag, FIELD(fixes_addresses) },
	{ "sample", 0, NULL, "also sample the instruction pointer, which needs\nno instrumentation",
	  set_flag, FIELD(samples) },
	{ "no-samples", 0, NULL, "do not take the samples that make self times true", set_flag,
	  FIELD(no_samples), .excludes = "sample hz sample-event" },
	{ "hz", 0, "N", "sample N times in a second of CPU (default: 4000)", set_hz, FIELD(hz) },
	{ "sample-event", 0, "EVENT",
	  "sample cpu-clock (default), page-faults,\nmajor-faults, cycles, instructions, branches,\nbranch-misses, cache-references or cache-misses",
	  set_sample_event, FIELD(sample_event), .list_choices = list_sample_events },
	{ "faults", 0, NULL, "count the page faults of each function", set_flag, FIELD(faults) },
	{ "syscalls", 0, NULL,
	  "also record each system call and its result, which\nneeds no instrumentation; with -a, its paths too",
	  set_flag, FIELD(syscalls) },
	{ "no-sched", 0, NULL, "do not record when threads are off the CPU", set_flag,
	  FIELD(no_waits) },
	{ "no-event", 0, NULL, "the same as --no-sched", set_flag, FIELD(no_waits) },
	{ 0 },
};

static bool check_aggregate(const struct record_request *request)
{
	if (!request->aggregates)
		return !request->max_paths || fail("--max-paths needs --aggregate");
	if (request->counters.count)
		return fail("--aggregate cannot go with %s: samples are placed by their times",
			    request->pid && !request->syscalls &&
					    !record_request_needs_runtime(request) ?
				    "-p alone" :
			    request->faults ? "--faults" :
					      "--sample");
	if (rules_want_values(&request->rules))
		return fail(
			"--aggregate cannot go with -A, -R, -a, --allocations or a condition: it keeps no single calls");
	return !request->max_size ||
	       fail("--aggregate cannot go with --max-size; --max-paths bounds its size");
}

static bool check_ring(const struct record_request *request)
{
	if (!request->ring_size && rules_actions(&request->rules) & ACTION_SNAPSHOT)
		return fail("the snapshot trigger needs --ring SIZE, as in --ring 16M");
	if (!request->ring_size)
		return !request->max_snapshots || fail("--max-snapshots needs --ring SIZE");
	if (request->aggregates)
		return fail("--aggregate cannot go with --ring: it keeps no events");
	if (request->max_size)
		return fail(
			"--max-size cannot go with --ring, which bounds each snapshot; --max-snapshots bounds their number");
	return (!request->repeats && !request->warmups) ||
	       fail("%s cannot go with --ring, which keeps only the end of one run",
		    request->repeats ? "--repeat" : "--warmup");
}

void complete_record_request(struct record_request *request, struct chosen *chosen)
{
	request->filters = make_rules(&request->rules, chosen, true);
	if (!check_ring(request))
		exit(STATUS_USAGE);
	make_patch_choice(&request->patching, chosen);
	if (request->allocations) {
		choose_allocations(&request->rules, &request->patching);
		words_add(&request->filters, "--allocations");
	}
	request->samples |=
		request->pid && !request->syscalls && !record_request_needs_runtime(request);
	/* Only when attaching does that differ from the default. */
	if (request->max_overhead < 0 && request->pid) {
		words_add(&request->filters, "--max-overhead");
		words_add(&request->filters, "off");
	}
	if (request->max_overhead < 0)
		request->max_overhead = 0;
	/* A counted function's allocations would go to its caller. */
	else if (request->pid && !request->max_overhead && !request->allocations &&
		 (request->patching.force || patch_choice_patches(&request->patching)))
		request->max_overhead = BUDGET_WHEN_ATTACHED;
	if (request->patching.nest_libcall)
		words_add(&request->filters, "-l");
	if (request->patching.force)
		words_add(&request->filters, "--force");
	if (request->max_overhead > 0) {
		AUTO_FREE char *percent = text_format("%g%%", 100 * request->max_overhead);

		words_add(&request->filters, "--max-overhead");
		words_add(&request->filters, percent);
	}
	request->rules.times_inlined = request->times_inlined;
	if (request->python)
		words_add(&request->filters, "--python");
	if (request->samples || request->hz || request->sample_event)
		counters_add(&request->counters, request->sample_event ?: counter_kinds,
			     request->hz);
	if (request->faults)
		counters_add_faults(&request->counters);
	chosen_deinit(chosen);
	request->patching.no_libcall = request->rules.no_libcall;
	if (!check_aggregate(request))
		exit(STATUS_USAGE);
}
