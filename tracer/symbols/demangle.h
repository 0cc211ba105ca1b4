/* C++ and Rust symbol names, as their programmers wrote them. */
#pragma once

enum demangling {
	DEMANGLE_SIMPLE, /* no parameters or template arguments */
	DEMANGLE_FULL,
	DEMANGLE_NO,
};

/* A new string: the name itself if it is not mangled. A clone keeps its suffix, as in f.isra.0. */
char *demangle(const char *name, enum demangling style);
