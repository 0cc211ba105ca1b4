/* The formats of `ftr dump`. Each writes to the output, which is open, and compressed if need be.
 */
#pragma once

#include "analysis/read/selection.h"

struct export_request {
	const char *function; /* the operand; or NULL */
	uint64_t sample_time; /* nanoseconds to a unit of folded stacks; 0 if not given */
	double min_percent; /* negative if not given */
	bool all; /* prune nothing */
	bool no_samples;
	bool merges_recursion;
};

/* May set what is the caller's to set in the selection. If it fails, no file is left. */
typedef bool exporter(struct selection *selection, const struct export_request *request);

exporter export_raw, export_chrome, export_perfetto;
exporter export_folded, export_svg, export_callgrind, export_pprof, export_graphviz, export_mermaid;
