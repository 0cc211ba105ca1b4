/* What a recording is asked for, and what follows from that for the program at hand. */
#pragma once

#include <ftr/protocol.h>

#include "base/map.h"
#include "filter/rules.h"
#include "patch/choice.h"
#include "record/launch/pinning.h"
#include "record/perf/counters.h"
#include "trace/trace.h"

struct record_request {
	char **command;
	pid_t pid; /* of a running process to attach to instead, or 0 */
	uint64_t duration; /* for how long; 0 is until it ends */
	int ready_fd; /* unless it is 0, a byte is written there once the process is attached */
	const char *path; /* of the trace */
	uint64_t max_size; /* of the trace; 0 for none */
	bool aggregates;
	uint32_t max_paths; /* or 0 */
	uint64_t ring_size; /* 0 to keep every event */
	uint32_t max_snapshots; /* 0 for the default limits */
	enum ftr_clock clock; /* 0 for the best there is */
	bool no_waits, no_samples;
	bool allocations, fixes_addresses;
	bool times_inlined;
	bool syscalls;
	bool samples, faults; /* these, hz and sample_event are the options behind the counters */
	bool python, no_python; /* with neither, the command decides */
	uint32_t hz;
	const struct counter_kind *sample_event;
	struct counters counters;
	uint32_t repeats; /* 0 is 1 */
	uint32_t warmups;
	double max_overhead; /* a share of the program's own time; 0 for no budget */
	/*
	 * The steps that functions begin on, by step_name_key. If they are settled, no more are
	 * taken.
	 */
	struct map steps;
	bool steps_are_settled;
	struct pinning pinning;
	struct patch_choice patching;
	struct rules rules;
	char **filters; /* the options behind those rules */
};

void record_request_deinit(struct record_request *request);

bool record_request_traces_machine_code(const struct record_request *request);

/* Whether it asks for calls that only the runtime can give of a running process. */
bool record_request_needs_runtime(const struct record_request *request);

/* Adds the steps that a recording has taken to those that the request begins with. */
void record_request_take_steps(struct record_request *request, const struct trace *trace);

/* The path is the executable's. With is_script, it is to run a script that the user has named. */
bool record_request_wants_python(const struct record_request *request, const char *path,
				 bool is_script);

/* One of these completes the request, before anything is recorded. */
void record_request_fit_program(struct record_request *request, const char *path, bool with_python);
void record_request_fit_process(struct record_request *request);
