/* What several views say of a trace or a function in the same words. */
#pragma once

#include "analysis/read/selection.h"
#include "base/units.h"
#include "output/json.h"
#include "view/caveats.h"

/* After the name of a function that is_open_ended. */
#define OPEN_ENDED_MARK " [end inferred]"

void print_command(const struct trace *trace);

/* The words as a command, cut short if they are many. The caller frees it. */
char *abridged_command(char *const *words);

/* A "#" line for the filters of the recording, and one for those of this reading, if any. */
void print_filters(const struct selection *selection);

/* A "#" line if some runs have no selected call, and so no part in the medians. */
void print_idle_runs(const struct selection *selection);

/* For a view that goes by calls alone: a "#" line if the trace has samples too, or only those. */
void print_unused_samples(const struct selection *selection);

/* A "#" line for the rows or paths, if any, whose medians are 0 because most runs lack them. */
void print_rare(size_t count, const char *noun);

/* A clause that says whether the tracer's time is in the figures. */
const char *overhead_fate(const struct selection *selection);

/*
 * "#" lines for the tracer's share of the time, and for its error if that is large; and the member
 * "overhead". Both give nothing if the trace does not say what its hooks cost.
 */
void print_overhead(const struct selection *selection);
void json_overhead(struct json *json, const struct selection *selection);

/* On stderr, for formats with no place for them, with the filters and the overhead. */
void log_trace_caveats(const struct selection *selection);

/* For --srcline: a "#" line with the remedy, if the trace has no source lines at all. */
void print_lack_of_sources(const struct trace *trace);

/*
 * "src/a.c:12", safe to print, and relative if it is under the run's directory; or NULL if the file
 * is not known. The caller frees it.
 */
char *definition_text(const struct trace *trace, const struct logical_function *function);

/* " [src/a.c:12]", or nothing. */
void print_source(const struct trace *trace, const struct logical_function *function);

/* The command, the filters, and whether the trace is whole. */
void json_heading(struct json *json, const struct selection *selection);
void json_function(struct json *json, const struct logical_function *function);

/* "exited with status 3", or "killed by SIGSEGV (Segmentation fault)". The caller frees it. */
char *ending_text(uint64_t ending, uint64_t status);
