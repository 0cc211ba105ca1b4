/*
 * The stage that remembers the arguments of a thread's open machine calls. A call that is resumed,
 * after a switch of stacks, a fork or a gap, has them again, so that a condition holds for all its
 * parts or for none. Only a recording that captures values has this stage.
 */
#pragma once

#include "record/pipeline/stage.h"

struct remembered_call {
	uint32_t site; /* in the trace */
	uint32_t start; /* of its annotations among the bytes; the next call's follow them */
};

/* All zero is empty. */
struct open_arguments {
	struct stage stage;
	VECTOR(struct remembered_call) calls; /* outermost first */
	byte_buffer bytes;
};

stage_function open_arguments_take;
void open_arguments_deinit(struct open_arguments *arguments);

/* The annotations of the entry of the open call with this index. */
struct cursor open_arguments_of(const struct open_arguments *arguments, size_t call);
