/*
 * What the demanglers share: a checked cursor over the symbol, the name so far, and the limits.
 * A symbol may hold any bytes, and may refer back to its own parts so that the name grows
 * exponentially. Work that meets a fault or a limit ends with a jump back to demangler_run().
 */
#pragma once

#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/memory.h"
#include "symbols/demangle/demangle.h"

enum demangled {
	DEMANGLED,
	MALFORMED,
	TOO_BIG
};

struct demangler {
	const char *symbol, *at, *end; /* *end is the terminator */
	bool is_simple;
	bool marks_arguments; /* a simple name keeps its template arguments, between marks
			       */
	unsigned levels; /* Lists that are nested deeper than this are written as "...". */
	unsigned depth;
	size_t steps_left;
	VECTOR(char) name; /* not terminated */
	jmp_buf escape;
};

/* Each of these appends the symbol's demangled name, unless it fails. */
enum demangled demangle_itanium(struct demangler *d);
enum demangled demangle_rust_legacy(struct demangler *d);
enum demangled demangle_rust_v0(struct demangler *d);
enum demangled demangle_rust_v0_with_home(struct demangler *d);

/* Calls work from the start of the symbol, with an empty name and fresh limits. */
enum demangled demangler_run(struct demangler *d, void (*work)(void *), void *context);
__attribute__((noreturn)) void give_up(struct demangler *d, enum demangled reason);

/* Compilers nest templates up to 1024 deep by default, and a level takes up to three descents. */
enum {
	DEMANGLER_DEPTH = 3200
};

static inline void spend(struct demangler *d, size_t steps)
{
	if (steps > d->steps_left)
		give_up(d, TOO_BIG);
	d->steps_left -= steps;
}

/* Every cycle of recursion passes through this pair. */
static inline void descend(struct demangler *d)
{
	spend(d, 1);
	if (++d->depth > DEMANGLER_DEPTH)
		give_up(d, TOO_BIG);
}

static inline void ascend(struct demangler *d)
{
	d->depth--;
}

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool is_lower(char c)
{
	return c >= 'a' && c <= 'z';
}

static inline bool is_upper(char c)
{
	return c >= 'A' && c <= 'Z';
}

static inline bool is_among(char c, const char *set)
{
	while (*set && *set != c)
		set++;
	return *set;
}

/* Moves past the code if it comes next. */
static inline bool take(struct demangler *d, const char *code)
{
	const char *at = d->at;

	while (*code)
		if (*at++ != *code++)
			return false;
	d->at = at;
	return true;
}

static inline void require(struct demangler *d, bool condition)
{
	if (!condition)
		give_up(d, MALFORMED);
}

static inline const char *take_bytes(struct demangler *d, size_t count)
{
	require(d, count <= (size_t)(d->end - d->at));
	d->at += count;
	return d->at - count;
}

static inline char take_byte(struct demangler *d)
{
	return *take_bytes(d, 1);
}

/* A decimal number of at least one digit. */
uint32_t take_decimal(struct demangler *d);

static inline void put_bytes(struct demangler *d, const char *bytes, size_t count)
{
	spend(d, count);
	vector_reserve(&d->name, count + 1);
	memcpy(d->name.items + d->name.count, bytes, count);
	d->name.count += count;
}

static inline void put(struct demangler *d, const char *text)
{
	put_bytes(d, text, strlen(text));
}

static inline char last_put(const struct demangler *d)
{
	return (char)(d->name.count ? vector_last(&d->name) : 0);
}

/* The format has one conversion, for a uint64_t. */
void put_number(struct demangler *d, const char *format, uint64_t number);
/* As UTF-8. */
void put_code_point(struct demangler *d, uint64_t code_point);
