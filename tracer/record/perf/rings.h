/*
 * Perf events that follow threads and all that they start, and their records: a ring for each CPU.
 */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "base/bytes.h"

/* By default a user may lock this much for each CPU, before RLIMIT_MEMLOCK is drawn on. */
#define MAX_RING (512 << 10)

struct ring {
	int cpu, fd;
	struct perf_event_mmap_page *page; /* NULL until it is mapped */
	uint64_t lost; /* records */
	bool overflowed; /* and the kernel has yet to say by how much */
};

/* All zero is closed. */
struct rings {
	VECTOR(struct ring) all;
	VECTOR(int) events; /* all their descriptors, in the order of opening */
	size_t size, wanted_size; /* of each ring's data */
	size_t stack_size; /* that each sample has room for; set it before rings_map */
	byte_buffer joined; /* a record that went round the end */
	int64_t clock_offset; /* to add to the kernel's times, which ignore time namespaces */
};

/*
 * What all our events have: no privileges, CLOCK_MONOTONIC, and a thread and a time in each record.
 * With at_exec, they begin when the thread next calls exec.
 */
struct perf_event_attr rings_attributes(uint32_t type, uint64_t config, bool at_exec);

/* Whether we may do without exclude_kernel. */
bool rings_may_see_kernel(void);

/* Opens the event on each CPU, or sets errno. After the first, rings_map must come next. */
bool rings_add_event(struct rings *rings, struct perf_event_attr attributes, pid_t tid);

/* Settles for less than the size if it must, or sets errno. */
bool rings_map(struct rings *rings, size_t size);

/* Returns how many records were lost, at least. */
uint64_t rings_close(struct rings *rings);

/* Gets a record's bytes after its header. False leaves it, and all after it, for another time. */
typedef bool record_taker(void *context, struct perf_event_header header, struct cursor body);

/* True if the ring was so full that records may be missing after these. */
bool ring_take(struct rings *rings, struct ring *ring, record_taker *take, void *context);
