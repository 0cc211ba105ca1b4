/* Arguments and return values: planning what the runtime copies, and turning that into text. */
#pragma once

#include <ftr/capture.h>
#include <ftr/protocol.h>

#include "symbols/symtab.h"
#include "values/spec.h"

#define DEFAULT_STRING_LIMIT 128
#define LONGEST_STRING_LIMIT 4096

/* What is wanted of one function. Specs for a side take the place of its automatic values. */
struct value_request {
	const struct value_spec *const *specs; /* in the order given */
	size_t spec_count;
	bool all_arguments, result; /* automatically, by their types */
	bool named; /* by -A, -R or -T, and not just by -a: so a lack of types deserves a caveat */
};

struct capture_list {
	const struct ftr_capture *items;
	size_t count; /* 0 if nothing is shown for this side */
};

struct shown_values;

/* Lives as long as its planner, and makes no further use of the file. */
struct value_plan {
	struct capture_list entry, exit;
	/*
	 * What cannot be known, and the remedy; or NULL. It follows "values of NAME: ", and is the
	 * same text for all functions with the same trouble, so that it is said once.
	 */
	const char *caveat;
	bool doubts_result; /* the compiler may have dropped it, unless the caller uses it */
	const struct shown_values *shown;
};

/* For one file. The symbols may be NULL if only imports are planned. */
struct value_planner *value_planner_create(struct binary *binary, const struct symtab *symtab,
					   unsigned string_limit);
void value_planner_destroy(struct value_planner *planner);

/* NULL if there is nothing to capture or to say. A function without hooks is taken to be patched.
 */
const struct value_plan *plan_function_values(struct value_planner *planner,
					      const struct symbol *symbol,
					      const struct value_request *request);
const struct value_plan *plan_import_values(struct value_planner *planner, const char *name,
					    const struct value_request *request);

/* The name of the file's variable that covers the address, or NULL. It lives as the planner does.
 */
const char *value_planner_variable(struct value_planner *planner, uint64_t address,
				   uint64_t *offset);

/* Whether the code at a return address in this file surely reads the result. */
bool caller_uses_result(const struct binary *caller, uint64_t address,
			const struct value_plan *plan);

/* The caveat for a result that is in doubt. */
extern const char doubtful_result_caveat[];

struct address_namer {
	/* The symbol of the function that begins at the address, or NULL. */
	const char *(*function)(void *context, ftr_address address);
	/* The name of the variable that covers the address, or NULL; and how far into it that is.
	 */
	const char *(*variable)(void *context, ftr_address address, uint64_t *offset);
	void *context;
};

/*
 * Appends one side's values as annotations, within MAX_ANNOTATION_BYTES / 2. The payload has the
 * captures' sizes, but may hold anything; if it is NULL, each value is "?". Runs for every call.
 */
void values_format(const struct value_plan *plan, bool at_exit, const uint8_t *payload,
		   const struct address_namer *namer, byte_buffer *items);
