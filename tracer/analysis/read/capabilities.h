/*
 * What a selection can answer. Each command, format, column and option lists the capabilities that
 * it needs, as a set of these bits. This module alone refuses one, with the cause and the remedy.
 */
#pragma once

#include "analysis/read/selection.h"

/* If several are lacking, a refusal names the first. */
enum capability {
	CAP_TIMELINE = 1 << 0, /* single calls, with their times and values: not an aggregate */
	CAP_CALLS = 1 << 1, /* the selected threads have more than samples */
	CAP_DURATIONS = 1 << 2, /* how long single calls took, at least as histograms */
	CAP_THREAD_SPANS = 1 << 3, /* when each thread's selected calls began and ended */
	CAP_OFF_CPU = 1 << 4, /* time off the CPU counts: there is no --time cpu */
	CAP_WHOLE_PATHS = 1 << 5, /* no call paths were merged, so all totals have their callees */
	CAP_WAITS = 1 << 6, /* context switches */
	CAP_ERRORS = 1 << 7, /* times are compensated, by a calibration that has an error */
	CAP_FAULTS = 1 << 8, /* page faults */
	CAP_SAMPLES = 1 << 9,
	CAP_EVENT_COUNTS = 1 << 10, /* samples of an event that is not time */
	CAP_SYSCALLS = 1 << 11,
	CAP_RUNS = 1 << 12, /* several runs have selected calls */
	CAP_COROUTINES = 1 << 13,
	CAP_IMPORTS = 1 << 14,
	CAP_SHORT_CALLS = 1 << 15, /* the recording did not choose among a function's calls */
};

/* Those of the needs that the selection lacks. CAP_RUNS may read the start of each run. */
unsigned lacking_capabilities(const struct selection *selection, unsigned needs);

static inline bool selection_can(const struct selection *selection, unsigned needs)
{
	return !lacking_capabilities(selection, needs);
}

/* Fails unless the set is empty. The subject begins the message, as in "--slowest needs ...". */
bool refuse_lacking(const struct selection *selection, unsigned lacking, const char *subject);

/* Fails unless the selection has all of the needs. */
static inline bool require(const struct selection *selection, unsigned needs, const char *subject)
{
	return refuse_lacking(selection, lacking_capabilities(selection, needs), subject);
}

/* Fails if a filter or clock of the request needs more than the selection's trace has. */
bool require_for_request(const struct selection *selection,
			 const struct selection_request *request);
