/* An aggregate's unit: all the calls that one thread made through one chain of sites. */
#pragma once

#include "base/memory.h"
#include "trace/event.h"

/* These values are stored in trace files. */
enum path_flag {
	PATH_RESUMED = 1 << 0, /* its entries are no calls */
	/*
	 * Its function is among its callers. Such siblings of one function keep their recursive
	 * callees under one of them, or two sites of recursion would double the paths at each
	 * level.
	 */
	PATH_RECURSIVE = 1 << 1,
};

/* In place of a site: the children are rare paths that began here, flattened. */
#define SITE_OF_MERGED 0

/* Readers refuse more, so that a tiny file cannot take vast memory. */
#define MAX_THREAD_PATHS (1U << 20)

enum wait_kind {
	WAIT_BLOCKED,
	WAIT_PREEMPTED,
	WAIT_KINDS
};

/* Times are nanoseconds. Those after the self time are parts of it. */
struct path_sums {
	uint64_t calls, callees;
	uint64_t self;
	uint64_t paused; /* for the recorder, or in the tracer */
	uint64_t waited[WAIT_KINDS];
	uint64_t waited_in_pause[WAIT_KINDS];
};

#define PATH_FIGURES (sizeof(struct path_sums) / sizeof(uint64_t))

struct path {
	uint32_t parent, site, flags;
	uint32_t host, function; /* only while it is counted; see path_counter.h */
	union {
		struct path_sums figures;
		uint64_t numbered[PATH_FIGURES];
	};
};

/* Path 0 is the thread outside all calls. Each other follows its parent. */
typedef VECTOR(struct path) path_list;

/* The samples of time that fell at one sampled address while one path was innermost. */
struct path_samples {
	uint32_t path;
	uint64_t sampled_address;
	uint64_t count, weight;
};
