/* Ends a recording at --max-size, or before the disk is full, while the program runs on. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct recording;

struct size_limit {
	uint64_t max_size; /* 0 for none */
	uint64_t disk_reserve; /* 0 unless the disk is what limits the trace */
	uint64_t looked_at, size_then; /* at the disk; CLOCK_MONOTONIC */
	uint64_t stopped_at; /* nanoseconds in the trace; 0 while recording goes on */
	uint64_t lost_switches, lost_samples; /* by then */
};

/* Brings the writer's limit up to date, if that is due. True if the trace is full. */
bool limit_is_reached(struct recording *recording, uint64_t now);

/* Whether so many bytes more on the file's disk would leave it its reserve. */
bool limit_disk_has_room(int fd, uint64_t bytes);

/* Stops the hooks, the kernel's records and ptrace. Processes are still seen to end. */
void limit_stop(struct recording *recording);

/* If the limit has cut the trace, says when and why, and returns true; no note or gap may follow.
 */
bool limit_explain(struct recording *recording);
