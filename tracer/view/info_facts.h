/* What `ftr info` works out before it prints, in either format. */
#pragma once

#include "analysis/overhead/overhead.h"
#include "analysis/overhead/phases.h"
#include "analysis/overhead/usage.h"
#include "analysis/read/capabilities.h"
#include "base/units.h"

extern const char *const style_names[HOOK_STYLES];
extern const char *const ending_names[ENDINGS];

struct sample_total {
	uint64_t samples, weight;
	uint64_t in_tracer; /* samples */
};

struct sample_totals {
	struct sample_total *by_counter;
	uint64_t *by_thread, *by_module; /* samples */
	uint64_t set_up; /* the tracer's time before each thread's first call */
};

struct module_use {
	uint64_t functions;
	unsigned styles; /* a bit for each */
};

struct info {
	const struct trace *trace;
	struct phases phases;
	struct usage usage;
	struct overhead overhead;
	bool has_timeline;
	uint64_t calls;
	uint64_t *run_calls; /* by run */
	struct module_use *modules;
	struct sample_totals samples;
};

void info_init(struct info *info, const struct selection *selection);
void info_deinit(struct info *info);

/* ISO 8601, in UTC. */
struct short_text date_text(uint64_t ns);

/* Over all runs, each by its number of samples. */
struct trace_cost cost_of(const struct trace *trace, enum hook_style style);

/* Blank if it has none. */
const struct trace_end *end_of_run(const struct trace *trace, size_t run);
