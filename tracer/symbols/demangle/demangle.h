/*
 * C++, Rust and Cython symbol names, as their programmers wrote them.
 *
 * The demangler is ftr's own. The libiberty of most systems cannot read C++20's constraints or
 * Rust's non-ASCII names, and takes exponential time on a symbol that refers back to itself. LLVM's
 * demangler is as bound to its version, and spells names differently. ftr follows GNU's spelling.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum demangling {
	DEMANGLE_SHORT, /* the same names as the next, but each instance of a template is a function
			 */
	DEMANGLE_SIMPLE, /* no parameters or template arguments */
	DEMANGLE_FULL,
	DEMANGLE_NO,
};

/*
 * Returns a new string, which is a copy of the name if that is not mangled. A clone keeps its
 * suffix, as in f.isra.0. Any bytes are safe, and time and memory are linear in their length: a
 * name that would be huge has "..." for its inner lists.
 */
char *demangle(const char *name, enum demangling style);

/*
 * For one of Rust's v0 symbols, returns a new string: the module that its impl is in, and then the
 * simple name, as in "app::<u32 as core::convert::From>::from". Returns NULL for any other symbol.
 */
char *demangle_with_home(const char *name);

/* Unlike < and >, these are in no operator. */
#define ARGUMENTS_BEGIN "\1"
#define ARGUMENTS_END "\2"

/* A new simple name that has its template arguments between those marks; or NULL. */
char *demangle_with_marks(const char *name);

/* A new string for a function with no symbol, such as libz.so.1+0x3f0. The path may be empty. */
char *name_by_address(const char *path, uint64_t address);

/* Whether the name is mangled in either of Rust's ways. */
bool is_rust_symbol(const char *name);

/*
 * Whether a demangled name is the other, or ends with "::" and the other. In DWARF, gcc gives a
 * static C++ function only the last part of its name.
 */
bool name_ends_with(const char *name, const char *last_parts);
