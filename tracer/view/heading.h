/* What several views say of a trace or a routine in the same words. */
#pragma once

#include "analysis/selection.h"
#include "view/json.h"

/* "#" lines for whatever makes the numbers less than the whole truth. */
void print_caveats(const struct trace *trace);

/* The command, and whether the trace is whole. */
void json_heading(struct json *json, const struct trace *trace);
void json_routine(struct json *json, const struct routine *routine);

/* "exited with status 3", or "killed by SIGSEGV (Segmentation fault)". The caller frees it. */
char *ending_text(uint64_t ending, uint64_t status);
