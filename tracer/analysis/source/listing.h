/*
 * A function's source lines and instructions, each with the calls made there and the samples taken
 * there, summed over the selected threads and runs. Code that was inlined into the function counts
 * for the line of the function that calls it.
 */
#pragma once

#include "analysis/profile/arcs.h"
#include "analysis/source/code_ranges.h"
#include "analysis/source/source_text.h"

struct sample_count {
	uint64_t samples, weight;
};

struct listed_call {
	uint32_t function;
	uint64_t calls;
	/*
	 * The time leaves out nested calls of the caller, so that the lines add up under recursion.
	 */
	uint64_t time;
};

/* What happened at a line, at an instruction, or in a whole function. */
struct activity {
	struct sample_count sampled;
	uint64_t calls, time;
	VECTOR(struct listed_call) callees; /* the longest first */
};

struct inlined_code {
	const char *symbol;
	struct sample_count sampled;
};

struct listed_line {
	struct source_location location; /* line 0 is for code that has no line */
	const char *text; /* or NULL; not safe to print */
	bool has_code;
	struct activity activity;
	VECTOR(struct inlined_code) inlined; /* what the line calls directly; the heaviest first */
};

struct listed_instruction {
	uint64_t address;
	uint32_t size;
	char *text;
	const char *target; /* the symbol that it leads to or names; or NULL */
	uint64_t target_offset;
	const struct code_range *part;
	const struct listed_line *line; /* NULL without debug information */
	const char *inlined; /* the innermost function's symbol, if that is another one */
	struct source_location inner; /* the location within that inlined function */
	struct activity activity;
};

struct listed_file {
	const char *path; /* as it was compiled */
	struct source_text source;
	/* The source is newer than the binary, or for Python than the recording. */
	bool is_newer;
};

struct listing {
	struct function_code code;
	bool is_traced; /* the trace has sites that enter it */
	uint64_t calls, total, self; /* the function's own figures, if it is traced */
	const struct logical_function *python; /* if it is Python's, and so has no code ranges */
	/* An ifunc's resolver chose the code that its calls ran. */
	bool is_resolver;
	bool recurses; /* nested calls are left out of its calls' times */
	struct activity activity; /* the sum of all instructions */
	/*
	 * These calls are shown under the function, but none of its instructions is known to make
	 * them.
	 */
	struct activity unplaced;
	/* The definition's file comes first. There are no files without debug information. */
	VECTOR(struct listed_file)
	files;
	/*
	 * The lines are ordered by file and number, and include the source between those that have
	 * code.
	 */
	VECTOR(struct listed_line)
	lines;
	VECTOR(struct listed_instruction) instructions; /* by address */
};

/* What all listings of one selection are made from. */
struct listing_inputs {
	const struct selection *selection;
	struct images images;
	struct arcs arcs;
	/* Samples in the tracer and in the kernel are left out. */
	struct sample_count *by_address;
	const source_map *maps;
};

/* Takes over the code. The listing must not outlive the inputs. */
void listing_init(struct listing *listing, const struct function_code *code,
		  struct listing_inputs *inputs);
void listing_init_python(struct listing *listing, const struct logical_function *function,
			 struct listing_inputs *inputs);
void listing_deinit(struct listing *listing);

void activity_add_call(struct activity *activity, uint32_t function,
		       const struct arc_figures *figures);
/* Comes after the last call has been added, and leaves one item for each callee. */
void activity_sort(struct activity *activity);

static inline void sample_count_add(struct sample_count *count, struct sample_count more)
{
	count->samples += more.samples;
	count->weight += more.weight;
}

static inline bool activity_is_any(const struct activity *activity)
{
	return activity->sampled.samples || activity->callees.count;
}
