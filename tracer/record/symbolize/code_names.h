/* Names for the code that samples find, where a symbol table alone falls short. */
#pragma once

#include "record/symbolize/ranges.h"
#include "record/symbolize/symbolizer.h"

#define UNKNOWN_CODE "[unknown]"

/* Code of no known source file. Here and below, the name is a copy, which the caller frees. */
struct code_symbol code_named(uint64_t start, uint64_t size, const char *name);

/* What holds an address of a file: a function, a PLT entry, or all the rest as one. */
struct code_symbol code_name_in_file(struct object_file *module, uint64_t address);

/* What a JIT compiler has listed in /tmp/perf-PID.map. All zero is nothing yet. */
struct jit_names {
	range_list ranges; /* each with its start as the base, and an offset in text as the owner */
	byte_buffer text;
	off_t read; /* of the file */
	uint64_t checked_at; /* CLOCK_MONOTONIC */
};

void jit_names_deinit(struct jit_names *names);

/* What held an address of anonymous memory, at a time that has passed. */
struct code_symbol code_name_in_jit(struct jit_names *names, pid_t pid, uint64_t address,
				    uint64_t time);
