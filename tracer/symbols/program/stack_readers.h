/*
 * Looks in a file for code that reads return addresses off the stack, and would be upset by a
 * stub's.
 */
#pragma once

#include "symbols/binary.h"

#define LIBUNWIND "libunwind.so.8"

/* All zero means that there is none. */
struct stack_readers {
	/* The code of a language whose collector or exceptions look its frames up by address. */
	uint64_t managed_start, managed_size;
	bool has_sanitizer; /* its reports show the stack, by frame pointers or its own record */
	bool needs_libunwind;
};

/* This decodes no code and builds no symbol table, since the traced program waits for it. */
struct stack_readers find_stack_readers(const struct binary *binary);
