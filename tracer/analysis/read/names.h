/*
 * Functions as a reader thinks of them. The copies of one source function (a static function in a
 * header, or a template's instances under their simple name) are one function.
 */
#pragma once

#include "filter/name_list.h"
#include "symbols/demangle/demangle.h"
#include "trace/trace.h"

#define TRACER_NAME "<tracer>"

struct logical_function {
	char *name; /* demangled, and not safe to print */
	char *label; /* safe to print; tells it from namesakes, and names what was folded into it */
	const char *qualifiers; /* the end of the label, after the name or the signature */
	VECTOR(const char *)
	aliases; /* symbols: those of its other copies, and all their aliases */
	name_list folded; /* the names of other functions that share its code, in order */
	const struct trace_function *first_copy;
	const char *module; /* a path; may be empty */
	const char *file; /* may be empty */
	uint64_t line; /* or 0 */
	bool is_called; /* some site enters it; else only samples know of it */
	bool has_hooks; /* of its own, unlike one that only library calls enter */
	bool is_open_ended; /* some site of it is SITE_OPEN_ENDED */
};

/* Must not outlive its trace. */
struct names {
	VECTOR(struct logical_function) functions; /* by name; 0 is blank, and belongs to site 0 */
	uint32_t *by_site;
	uint32_t *by_address; /* never 0 */
	uint32_t tracer; /* the last function, which stands for all sampled addresses in the tracer;
			    or 0 */
	enum demangling style;
};

void names_init(struct names *names, const struct trace *trace, enum demangling style);
void names_deinit(struct names *names);

/* "or g, h" for a function that has those folded into it, safe to print. The caller frees it. */
char *folded_text(const struct logical_function *function);

/* Whether the text is the function's name, its label or any of its symbols. */
bool function_is_called(const struct logical_function *function, const char *text);

/* Whether the name includes a parameter list. The brackets of operator() are none. */
bool function_shows_parameters(const struct names *names, const struct logical_function *function);
