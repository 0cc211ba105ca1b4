/* Names for the code that samples find, where a symbol table alone falls short. */
#pragma once

#include "record/symbolize/ranges.h"
#include "record/symbolize/symbolizer.h"

#define UNKNOWN_CODE "[unknown]"

/* The name is the caller's to free. */
struct code_name {
	uint64_t start;
	uint32_t size;
	char *name;
	const char *unit;
	char **aliases; /* ended by NULL; or NULL */
	uint32_t peers; /* as in struct symbol */
};

/* What holds an address of a file: a function, a PLT entry, or all the rest as one. */
struct code_name code_name_in_file(struct symbolizer_module *module, uint64_t address);

/* What a JIT compiler has listed in /tmp/perf-PID.map. All zero is nothing yet. */
struct jit_names {
	range_list ranges; /* each with its start as the base, and an offset in text as the owner */
	byte_buffer text;
	off_t read; /* of the file */
	uint64_t checked_at; /* CLOCK_MONOTONIC */
};

void jit_names_deinit(struct jit_names *names);

/* What held an address of anonymous memory, at a time that has passed. */
struct code_name code_name_in_jit(struct jit_names *names, pid_t pid, uint64_t address,
				  uint64_t time);
