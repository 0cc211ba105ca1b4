/* From an address in a sampled process to a spot in the trace, by way of the file mapped there. */
#pragma once

#include "record/symbolize/code_names.h"
#include "record/symbolize/kernel_names.h"
#include "record/perf/sample_rings.h"

/* Zero but for the first two fields to begin with. */
struct spots {
	struct catalog *catalog;
	const struct counters *counters;
	VECTOR(struct mapped_file) files;
	struct map file_numbers; /* indices plus one, by a hash of what identifies each */
	struct map numbers; /* by a hash of the function and the address */
	kernel_queries in_kernel;
	struct map kernel_numbers; /* of those spots, by address */
};

void spots_deinit(struct spots *spots);

/* The code of one process. All zero is empty. */
struct code_space {
	range_list code; /* owned by files, and based where their address 0 lies */
	range_list trampoline_areas; /* the runtime's, which look like any anonymous code */
	struct jit_names jit;
	uint32_t executable; /* a file number */
	uint64_t searched_at; /* CLOCK_MONOTONIC */
};

void code_space_deinit(struct code_space *space);
void code_space_inherit(struct code_space *space, const struct code_space *parent);

/* Opens the file at once, since it may soon be gone. The first is taken for the executable. */
void spots_map(struct spots *spots, struct code_space *space, pid_t tid,
	       const struct mapped_code *code);

/* Likewise for all that a running process has mapped. */
void spots_map_all(struct spots *spots, struct code_space *space, pid_t tid);

/* Its module's number in the trace, or 0. */
uint32_t spots_executable(struct spots *spots, const struct code_space *space);

/* The number of a sample's spot, which is written if it is new. */
uint32_t spots_find(struct spots *spots, struct code_space *space, const struct news *sample);

/* Once all are found and located. Until then, the spots in the kernel are of one function. */
void spots_name_kernel(struct spots *spots);

/* The one that holds the kernel's functions, and system calls too. */
struct catalog_module *spots_kernel_module(struct spots *spots);
