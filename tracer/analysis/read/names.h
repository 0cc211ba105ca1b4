/*
 * Logical functions: functions as a reader thinks of them. The copies of one source function (a
 * static function in a header, or with --demangle simple a template's instances) are one logical
 * function. In analysis and the views, a "function" is the number of one of these.
 */
#pragma once

#include "filter/name_list.h"
#include "symbols/demangle/demangle.h"
#include "trace/trace.h"

#define TRACER_NAME "<tracer>"

/* The lowest that a budget took a function to. */
enum function_step {
	STEP_TIMED,
	STEP_COUNTED,
	STEP_OFF,
};

struct logical_function {
	char *name; /* demangled, or with its Python module; not safe to print */
	const char *python_module; /* NULL unless it is Python's; may be empty */
	/*
	 * The label is safe to print. It tells the function from its namesakes, and names those
	 * folded into it.
	 */
	char *label;
	char *instance; /* its template arguments in short, if namesakes have others; or empty */
	const char *qualifiers; /* the end of the label, after the name or the signature */
	/* The aliases are the symbols of its other copies, and the aliases of all its copies. */
	VECTOR(const char *)
	aliases;
	name_list folded; /* the names of other functions that share its code, in order */
	const struct trace_function *first_copy;
	const char *module; /* a path; may be empty */
	const char *file; /* may be empty */
	uint64_t line; /* or 0 */
	bool is_called; /* some site enters it; otherwise only samples know of it */
	bool has_hooks; /* false if only library calls enter it */
	bool is_open_ended; /* some site of it is SITE_OPEN_ENDED */
	bool is_coroutine;
	bool needs_module; /* without its Python module, it would have another's whole name */
	enum function_step step;
};

/* The name that JSON and CSV give, since they have a Python function's module apart. */
static inline const char *data_name(const struct logical_function *function)
{
	return function->python_module ? function->first_copy->name : function->name;
}

/* Whether each of its calls has a frame, so that a sample in its code belongs to that frame. */
static inline bool is_timed(const struct logical_function *function)
{
	return function->has_hooks && !function->step;
}

/* The names must not outlive their trace. */
struct names {
	/* The functions are sorted by name. Function 0 is blank, and belongs to site 0. */
	VECTOR(struct logical_function) functions;
	uint32_t *by_site;
	uint32_t *by_address; /* the function of each sampled address, which is never 0 */
	/*
	 * The last function stands for all sampled addresses in the tracer. This is its number, or
	 * 0.
	 */
	uint32_t tracer;
	enum demangling style;
};

void names_init(struct names *names, const struct trace *trace, enum demangling style);
void names_deinit(struct names *names);

/*
 * Returns "or g, h" for a function into which g and h were folded. It is safe to print, and the
 * caller frees it.
 */
char *folded_text(const struct logical_function *function);

/* Whether the text is the function's name, its label or any of its symbols. */
bool function_is_called(const struct logical_function *function, const char *text);

/* Whether the name includes a parameter list. The brackets of operator() do not count as one. */
bool function_shows_parameters(const struct names *names, const struct logical_function *function);
