/* Names for addresses in the running kernel. */
#pragma once

#include <stdint.h>

#include "base/memory.h"

struct kernel_query {
	uint64_t address;
	uint32_t number; /* of its sampled address in the trace */
	uint64_t start; /* of the symbol */
	char *name; /* the caller's to free; NULL if the kernel does not tell */
};

typedef VECTOR(struct kernel_query) kernel_queries;

/* Sorts and answers them in one reading of /proc/kallsyms, which takes tens of milliseconds. */
void kernel_names_find(kernel_queries *queries);
