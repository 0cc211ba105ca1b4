/*
 * Resolves an address in a sampled process to a record in the trace, by the file mapped there.
 *
 * A file is known by its inode, so samples and hooks share the records of its module and its
 * functions.
 */
#pragma once

#include "record/perf/sample_rings.h"
#include "record/symbolize/code_names.h"
#include "record/symbolize/kernel_names.h"

/* Zero but for the first two fields to begin with. */
struct resolver {
	struct symbolizer *symbolizer;
	const struct counters *counters;
	VECTOR(struct mapped_file) files;
	struct map file_numbers; /* indices plus one, by a hash of what identifies each */
	struct map numbers; /* by a hash of the function and the address */
	kernel_queries in_kernel;
	struct map kernel_numbers; /* of those sampled addresses, by address */
};

void resolver_deinit(struct resolver *resolver);

/* The code of one process. All zero is empty. */
struct code_space {
	range_list code; /* a range's owner is a file, and its base is the file's address 0 */
	range_list trampoline_areas; /* the runtime's, which look like any anonymous code */
	struct jit_names jit;
	uint32_t executable; /* a file number */
	uint64_t searched_at; /* CLOCK_MONOTONIC */
};

void code_space_deinit(struct code_space *space);
/* For a space that is empty. */
void code_space_inherit(struct code_space *space, const struct code_space *parent);

/* Opens the file at once, since it may soon be gone. The first file counts as the executable. */
void resolver_map(struct resolver *resolver, struct code_space *space, pid_t tid,
		  const struct mapped_code *code);

/* Likewise for the code that a running process has at the address, or for all its code with 0. */
void resolver_map_from_proc(struct resolver *resolver, struct code_space *space, pid_t tid,
			    uint64_t address);

/* Its module's number in the trace, or 0. */
uint32_t resolver_executable(struct resolver *resolver, const struct code_space *space);

/* The number of a sample's sampled address, which is written if it is new. The caller may be 0. */
uint32_t resolver_find(struct resolver *resolver, struct code_space *space,
		       const struct perf_record *sample, uint32_t caller);

/* The same for the function at an address that resolver_locate knows, as a frame of a stack. */
uint32_t resolver_caller(struct resolver *resolver, struct code_space *space,
			 const struct perf_record *sample, uint64_t address, uint32_t caller);

/* The same for what is no code. The name is in brackets, and is that of its module too. */
uint32_t resolver_made_up(struct resolver *resolver, const char *name, uint64_t flags,
			  uint32_t caller);

struct code_place {
	struct located_code code;
	const char *path; /* NULL if no code is there, or a stub */
	bool is_stub; /* or a trampoline */
};

struct code_place resolver_locate(const struct resolver *resolver, const struct code_space *space,
				  uint64_t address);
bool resolver_is_tracers(const struct resolver *resolver, const struct code_space *space,
			 uint64_t address);

/* Whether the sample goes to a function of the kernel, and not to the code that entered it. */
bool resolver_is_kernels(const struct resolver *resolver, const struct code_space *space,
			 const struct perf_record *sample);

/*
 * The sampled address for a sample that only apportions time, which tells no more than the tracer
 * from the program, and one traced function from another. Time in the kernel is that of the code
 * that entered it. All other code is 0, so no function is added to the trace.
 */
uint32_t resolver_find_function(struct resolver *resolver, const struct code_space *space,
				const struct perf_record *sample);

/*
 * One such address for all of a function, or with 0 for all of the tracer. It has no source line.
 */
uint32_t resolver_coarse_address(struct resolver *resolver, uint32_t function, uint64_t flags);

bool resolver_is_in_vdso(const struct resolver *resolver, const struct code_space *space,
			 const struct perf_record *sample);

/* The sampled address that stands for the hooks' reading of the clock. */
uint32_t resolver_hooks_clock(struct resolver *resolver);

/* Names the kernel's addresses at the end. Until then they all belong to one function. */
void resolver_name_kernel(struct resolver *resolver);
