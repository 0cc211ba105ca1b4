/*
 * How every view names a command, a function, a location in the source, and the end of a process.
 */
#pragma once

#include "analysis/profile/tree.h"
#include "analysis/read/locks.h"
#include "analysis/read/selection.h"
#include "output/json.h"

/* After the name of a function that is_open_ended. */
#define OPEN_ENDED_MARK " [end inferred]"

/* How many of some calls are of one kind. */
enum extent {
	EXTENT_NONE,
	EXTENT_PARTLY,
	EXTENT_ALWAYS,
};

static inline enum extent extent_of(bool has_such, bool has_others)
{
	return !has_such ? EXTENT_NONE : has_others ? EXTENT_PARTLY : EXTENT_ALWAYS;
}

/* The kinds are of enum call_kind. */
static inline enum extent untimed_of(unsigned kinds)
{
	return extent_of(kinds & CALLS_UNTIMED, kinds & (CALLS_REAL | CALLS_INLINED));
}

/* "partly", "always" or nothing. JSON has no member for nothing. */
const char *extent_word(enum extent extent);
void json_extent(struct json *json, const char *key, enum extent extent);

/* What follows a name: " [untimed]", " [partly untimed]" or nothing. */
const char *untimed_mark(enum extent extent);

/* "counted", "off" or nothing; and the same as it follows a name. */
const char *step_word(enum function_step step);
const char *step_mark(enum function_step step);

/* The words as a command, cut short if they are many. The caller frees it. */
char *abridged_command(char *const *words);

/*
 * "src/a.c:12", safe to print, and relative if it is under the run's directory; or NULL if the file
 * is not known. The caller frees it.
 */
char *location_text(const struct trace *trace, const char *file, uint64_t line);

/* The same for the location where a function is defined. */
static inline char *definition_text(const struct trace *trace,
				    const struct logical_function *function)
{
	return location_text(trace, function->file, function->line);
}

/* " [src/a.c:12]", or nothing. */
void print_source(const struct trace *trace, const struct logical_function *function);

/* The members that identify a function: its name, file, line and module, and any rare marks. */
void json_function(struct json *json, const struct logical_function *function);

/* "exited with status 3", or "killed by SIGSEGV (Segmentation fault)". The caller frees it. */
char *ending_text(uint64_t ending, uint64_t status);

/* The names whose bits are set: as "cyg,libcall", which the caller frees, and as a JSON list. */
char *names_text(const char *const *names, unsigned bits);
void json_names(struct json *json, const char *key, const char *const *names, unsigned bits);

/*
 * By function: the enum hook_style that decides its colour or its category. A function with hooks
 * of its own is no library call, even where another module calls it. The caller frees them.
 */
uint8_t *hook_styles_of(const struct selection *selection);

/* "held by thread 4711 in flush", which is safe to print. The caller frees it. */
char *holder_text(const struct selection *selection, const struct lock_wait *wait);
