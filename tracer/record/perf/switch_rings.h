/* The kernel's records of when a program's threads leave and regain a CPU. */
#pragma once

#include "record/perf/rings.h"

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

/* All zero is closed. */
struct switch_rings {
	struct rings kernel;
	VECTOR(struct context_switch) taken;
	uint64_t gap_start, gap_end; /* the latest interval that records may be missing from */
	uint64_t earlier_gap_end;
};

/*
 * For a process, at once or from its exec, and all that it starts. The remark, which the caller
 * frees, says why that failed or fell short; else it is NULL. Prints nothing.
 */
bool switch_rings_open(struct switch_rings *rings, pid_t pid, bool is_running, char **remark);

/* Whether records may be missing from an interval that ends among those last taken. */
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
