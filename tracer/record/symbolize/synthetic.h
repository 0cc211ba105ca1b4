/* The symbolizer's synthetic frames, which are functions of a module that is no file. */
#pragma once

#include "record/symbolize/symbolizer.h"

struct synthetic_site {
	uint32_t number; /* in the trace; 0 if there is no such site */
	struct trace_site record;
	struct synthetic_function function;
};

/* For the shared site with this index. Records that are new are written. */
struct synthetic_site symbolizer_describe_synthetic(struct symbolizer *symbolizer, uint32_t index);

/* The same for FORKED_CHILD_NAME. */
struct synthetic_site symbolizer_describe_forked_child(struct symbolizer *symbolizer);
