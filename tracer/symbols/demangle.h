/* C++ and Rust symbol names, as their programmers wrote them. */
#pragma once

#include <stdbool.h>

enum demangling {
	DEMANGLE_SIMPLE, /* no parameters or template arguments */
	DEMANGLE_FULL,
	DEMANGLE_NO,
};

/* A new string: the name itself if it is not mangled. A clone keeps its suffix, as in f.isra.0. */
char *demangle(const char *name, enum demangling style);

/* Whether the name is mangled in either of Rust's ways. */
bool is_rust_symbol(const char *name);
