/* The options that say how to run and record a program. */
#include <ftr/counter.h>

#include "base/error.h"
#include "commands/commands.h"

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
	{ "no-sched", 0, NULL, "do not record when threads are off the CPU", set_flag,
	  .offset = offsetof(struct record_request, no_waits) },
	{ "no-event", 0, NULL, "the same", set_flag,
	  .offset = offsetof(struct record_request, no_waits) },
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
