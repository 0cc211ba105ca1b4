/*
 * A function's source lines and instructions, each with the calls made there and the samples taken
 * there, summed over the selected threads and runs. Code that was inlined into the function counts
 * for the function's own line that calls it.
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
	uint64_t
		time; /* without nested calls of the caller, so that lines add up under recursion */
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
	struct place place; /* line 0 is for code that has no line */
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
	const struct body_part *part;
	const struct listed_line *line; /* NULL without debug information */
	const char *inlined; /* the symbol of the innermost function, if that is another */
	struct place inner; /* then, the place within that */
	struct activity activity;
};

struct listed_file {
	const char *path; /* as it was compiled */
	struct source_text source;
	bool is_newer; /* than the binary; for Python, than the recording */
};

struct listing {
	struct body body;
	bool is_traced; /* the trace has sites that enter it */
	uint64_t calls, total, self; /* then, its own figures */
	bool is_python; /* so its body has no parts, and all its calls are unplaced */
	bool is_resolver; /* of an ifunc: its calls ran other code, which this chose */
	bool recurses; /* so some time is left out of its calls' */
	struct activity activity; /* the sum of all instructions */
	struct activity
		unplaced; /* calls shown under it that none of its instructions is known to make */
	VECTOR(struct listed_file)
	files; /* the definition's first; none without debug information */
	VECTOR(struct listed_line)
	lines; /* by file and line, with the source between those with code */
	VECTOR(struct listed_instruction) instructions; /* by address */
};

/* What all listings of one selection are made from. */
struct listing_inputs {
	const struct selection *selection;
	struct images images;
	struct arcs arcs;
	struct sample_count *by_address; /* none in the tracer or the kernel */
	const source_map *maps;
};

/* Takes over the body. The listing must not outlive the inputs. */
void listing_init(struct listing *listing, const struct body *body, struct listing_inputs *inputs);
void listing_init_python(struct listing *listing, const struct logical_function *function,
			 struct listing_inputs *inputs);
void listing_deinit(struct listing *listing);

void activity_add_call(struct activity *activity, uint32_t function,
		       const struct arc_figures *figures);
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
