#include <stdio.h>

#include <ftr/counter.h>

#include "base/text.h"
#include "base/units.h"
#include "commands/commands.h"
#include "view/stacks.h"

#define THREADS_SHOWN 4
#define FRAMES_SHOWN 16

static const struct choice clocks[] = {
	{ "auto", 0 },
	{ FTR_COUNTER_CLOCKSOURCE, FTR_CLOCK_COUNTER },
	{ "mono", FTR_CLOCK_MONOTONIC },
	{ 0 },
};

const struct option_spec record_specs[] = {
	{ "nest-libcall", 'l', NULL, "also trace the library calls that libraries make", set_flag,
	  .offset = offsetof(struct record_request, patching.nest_libcall) },
	{ "force", 0, NULL, "trace library calls even in a program that has\nno instrumentation",
	  set_flag, .offset = offsetof(struct record_request, patching.force) },
	{ "clock", 0, "CLOCK",
	  FTR_COUNTER_CLOCKSOURCE
	  ", or mono for clock_gettime (default: auto,\nthe former where the kernel trusts it)",
	  set_choice, .offset = offsetof(struct record_request, clock), .choices = clocks },
	{ 0 },
};

void complete_record_request(struct record_request *request, struct chosen *chosen)
{
	request->filters = make_rules(&request->rules, chosen, true);
	make_patch_choice(&request->patching, chosen);
	chosen_deinit(chosen);
	/* They are not even hooked, so no filter has to look for them. */
	request->patching.no_libcall = request->rules.no_libcall;
	request->rules.no_libcall = false;
	if (request->patching.no_libcall && request->patching.nest_libcall) {
		say("--no-libcall cannot go with --nest-libcall");
		exit(STATUS_USAGE);
	}
}

static void show_deaths(const char *path)
{
	AUTO_SELECTION selection = { 0 };

	if (!open_selection(&selection, path, &(struct selection_options){ 0 }))
		return;

	AUTO_FREE char *deaths = describe_deaths(&selection, THREADS_SHOWN, FRAMES_SHOWN);

	for (char *rest = deaths, *line; (line = strsep(&rest, "\n")) && *line;)
		say("%s", line);
}

static void summarise(const struct record_result *result, const char *path)
{
	for (int loss = 0; loss < LOSSES; loss++)
		if (result->end.lost[loss])
			warning("lost %s call%s: %s", count_text(result->end.lost[loss]).text,
				plural(result->end.lost[loss]), loss_cause(loss));
	say("%s call%s, %s thread%s, %s in %s, %s lost", count_text(result->calls).text,
	    plural(result->calls), count_text(result->threads).text, plural(result->threads),
	    size_text(result->size).text, path, count_text(total_lost(&result->end)).text);
}

static int run(int argc, char **argv)
{
	struct common_options common = { 0 };
	struct record_request request = { 0 };
	struct chosen chosen = { 0 };
	struct record_result result;
	const struct option_group groups[] = {
		{ data_specs, &common },
		RECORD_GROUPS(&chosen, &request),
		{ output_specs, &common },
		{ 0 },
	};

	request.command = options_parse(&record_command, groups, OPERANDS_PROGRAM, argc, argv);
	complete_record_request(&request, &chosen);
	request.path = data_path(&common);
	if (record_program(&request, &result)) {
		if (result.crashed)
			show_deaths(request.path);
		summarise(&result, request.path);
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
		    "  ftr record --force -l git status\n"
		    "  ftr record -d startup.ftr ./python -c pass\n",
	.run = run,
};
