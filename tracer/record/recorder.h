/* Runs a program under the runtime and writes its trace. At most once in a process. */
#pragma once

#include "record/record_request.h"

/* Exit statuses of our own, as env and timeout use them. */
#define STATUS_TRACER_FAILED 125
#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND 127

struct record_result {
	int status; /* the program's as a shell gives it, or one of the above */
	bool crashed_with_stubs; /* by a fault or an abort, and return addresses had been changed */
	bool crashed; /* a traced process was killed by a signal, or ended without notice */
	bool is_unsaved; /* no file could be written, so the counts describe none */
	uint64_t runs, calls, samples, faults, threads, processes, size;
	struct trace_end end; /* the total of all runs */
};

/* False if there is no trace at the path; only the status is then valid. Warnings go to stderr. */
bool record_program(struct record_request *request, struct record_result *result);
