/* Says why a trace is empty, thin or less than the whole truth, on stderr and in the trace. */
#pragma once

#include "record/perf/sampler.h"
#include "record/symbolize/plans.h"
#include "symbols/program/program.h"

/* What was asked for, and what came of it in all runs. */
struct evidence {
	const char *program;
	enum program_kind kind;
	bool wants_python, wants_syscalls;
	const struct counters *counters;
	struct symbolizer *symbolizer;
	struct plans *plans;
	const struct processes *processes;
	struct sampler_totals sampled;
	uint64_t threads; /* that ran hooks */
	bool was_toggled;
	uint64_t lost_switches, lost_samples;
};

/* After the streams have ended. */
void diagnose(struct notes *notes, const struct evidence *evidence);
