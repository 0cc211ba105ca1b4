/* The function that an option names, with its namesakes; and how long its single calls took. */
#pragma once

#include "analysis/read/grouping.h"
#include "analysis/read/selection.h"
#include "trace/histogram.h"

#define SUBJECT_GROUP 2
#define MAX_SLOWEST 10000
/* A slow call keeps no more of its path, or deep recursion would take quadratic time. */
#define MAX_PATH 256

/* Puts the functions of that name in SUBJECT_GROUP, or fails. Needs deinit either way. */
bool subject_init(struct grouping *subject, const struct selection *selection, const char *name);

/* By function, whether it has that name; or NULL for no name. The caller frees it. */
bool *subject_functions(const struct names *names, const char *name);

/* Fails, because the selection has no call of that name, and offers the nearest name. */
bool subject_refuse(const struct selection *selection, const char *name);

struct slow_call {
	uint64_t start, end; /* on the timeline's clock */
	uint64_t total, self;
	uint64_t blocked, preempted; /* parts of the total, unless it is a coroutine's */
	byte_buffer values; /* the annotations of its entry, and then of its exit */
	uint64_t time; /* the total or the self time, which it is ranked by */
	uint32_t thread;
	size_t depth; /* 1 for a call with no caller */
	uint32_t *path; /* functions, ending with its own: the last MAX_PATH at most */
};

/* Over all runs. A call that was suspended counts until then. */
struct subject_calls {
	struct histogram durations;
	VECTOR(struct slow_call) slowest; /* slowest first; of equal ones, those that ended first */
	bool is_coroutine;
	bool has_switches; /* some call was suspended by a switch of stacks */
};

struct subject_request {
	const char *function;
	bool by_self;
	bool of_coroutines; /* whole calls, and not each resumption */
	size_t slowest; /* how many to keep */
};

/* Fails if none of its calls is selected; needs deinit anyway. */
bool subject_calls_init(struct subject_calls *calls, const struct selection *selection,
			const struct subject_request *request);
void subject_calls_deinit(struct subject_calls *calls);
