/* The part of `ftr info` that tells of samples. */
#pragma once

#include "trace/trace.h"
#include "output/json.h"

struct sample_total {
	uint64_t samples, weight;
	uint64_t in_tracer; /* samples */
};

struct sample_totals {
	struct sample_total *by_counter;
	uint64_t *by_thread, *by_module; /* samples */
	uint64_t set_up; /* the tracer's time before each thread's first call */
};

void sample_totals_init(struct sample_totals *totals, struct trace *trace);
void sample_totals_deinit(struct sample_totals *totals);

/* Such as "412 of cpu-clock at 4,000 Hz (103.000 ms)". The caller frees it. */
char *sample_total_text(const struct trace_counter *counter, const struct sample_total *total);

void json_sample_totals(struct json *json, const struct trace *trace,
			const struct sample_totals *totals);
