/*
 * Arguments and return values. A planner decides what the runtime copies for each function, from
 * specs, DWARF and the ABI, and values_format turns the copied bytes into text. This is the only
 * header that the recorder needs. A planner is for one thread.
 */
#pragma once

#include <ftr/capture.h>
#include <ftr/protocol.h>

#include "symbols/symtab.h"
#include "values/abi/caveats.h"
#include "values/spec.h"

#define DEFAULT_STRING_LIMIT 128
#define MAX_STRING_LIMIT 4096

/*
 * What is wanted of one function. Specs for the entry, or for the return, replace its automatic
 * values. Operands of conditions come last, and replace nothing.
 */
struct value_request {
	const struct value_spec *const *specs; /* in the order given */
	size_t spec_count;
	bool all_arguments, result; /* show these automatically, by their types */
	/*
	 * -A, -R or -T names the function, and not just -a, so a lack of types deserves a caveat.
	 */
	bool named;
};

struct capture_list {
	const struct ftr_capture *items;
	size_t count; /* 0 if nothing is shown */
};

struct value_templates;

/* A plan lives as long as its planner, and makes no further use of the file. */
struct value_plan {
	struct capture_list entry, exit;
	/*
	 * What cannot be known, and the remedy; or NULL. The text follows "values of NAME: ". It is
	 * the same for all functions with the same trouble, so that it can be printed once.
	 */
	const char *caveat;
	/* The compiler may have dropped the result, unless the caller uses it. */
	bool doubts_result;
	char **names; /* as in struct trace_value_names */
	const struct value_templates *templates;
};

/* A planner serves one file. The symtab may be NULL if only imports are planned. */
struct value_planner *value_planner_create(struct binary *binary, const struct symtab *symtab,
					   unsigned string_limit);
void value_planner_destroy(struct value_planner *planner);

/*
 * These return NULL if there is nothing to capture and no caveat. A function without hooks is taken
 * to be patched.
 */
const struct value_plan *plan_function_values(struct value_planner *planner,
					      const struct symbol *symbol,
					      const struct value_request *request);
const struct value_plan *plan_import_values(struct value_planner *planner, const char *name,
					    const struct value_request *request);

/*
 * The name of the file's variable that covers the address, or NULL. The name lives as long as the
 * planner.
 */
const char *value_planner_variable(struct value_planner *planner, uint64_t address,
				   uint64_t *offset);

/* Whether the code at a return address in this file surely reads the result. */
bool caller_uses_result(const struct binary *caller, uint64_t address,
			const struct value_plan *plan);

struct address_namer {
	/* The symbol of the function that begins at the address, or NULL. */
	const char *(*function)(void *context, ftr_address address);
	/*
	 * The name of the variable that covers the address, or NULL. Also gives the offset into the
	 * variable.
	 */
	const char *(*variable)(void *context, ftr_address address, uint64_t *offset);
	void *context;
};

/*
 * Appends the entry's or the return's values as annotations, within MAX_ANNOTATION_BYTES / 2. The
 * payload has the captures' total size, but may hold anything. If it is NULL, each value is "?".
 * This runs for every call.
 */
void values_format(const struct value_plan *plan, bool at_exit, const uint8_t *payload,
		   const struct address_namer *namer, byte_buffer *items);
