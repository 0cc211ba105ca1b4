/* The kernel's records of when a program's threads leave and regain a CPU: a ring for each CPU. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/memory.h"

enum switch_kind {
	SWITCH_IN,
	SWITCH_BLOCKED,
	SWITCH_PREEMPTED,
};

struct context_switch {
	uint64_t time; /* CLOCK_MONOTONIC */
	uint32_t tid;
	enum switch_kind kind;
};

struct switch_ring {
	int fd;
	struct perf_event_mmap_page *page; /* NULL until it is mapped */
	uint64_t lost; /* records */
	bool overflowed; /* and the kernel has yet to say by how much */
};

/* All zero is closed. */
struct switch_rings {
	VECTOR(struct switch_ring) all;
	size_t size; /* of each ring's data */
	VECTOR(struct context_switch) taken;
	uint64_t gap_start, gap_end; /* the latest stretch that records may be missing from */
	uint64_t earlier_gap_end;
};

/*
 * For a process that has yet to exec, and all that it starts. The remark, which the caller frees,
 * says why that failed or fell short; else it is NULL. Prints nothing.
 */
bool switch_rings_open(struct switch_rings *rings, pid_t pid, char **remark);

/* Whether records may be missing from a stretch that ends among those last taken. */
static inline bool switch_rings_may_lack(const struct switch_rings *rings, uint64_t start,
					 uint64_t end)
{
	return start < rings->earlier_gap_end || (start < rings->gap_end && end > rings->gap_start);
}

/* Returns how many records were lost, at least. */
uint64_t switch_rings_close(struct switch_rings *rings);

/*
 * Replaces what was taken by the records up to a time that has passed, in order. A thread's record
 * is in its ring before its next is timed, so none of these can lack its predecessor.
 */
void switch_rings_take(struct switch_rings *rings, uint64_t until);
