/*
 * Unwind tables for the code in a trampoline area: a CIE, its FDEs, and an .eh_frame_hdr that lists
 * them.
 */
#pragma once

#include "patch/plan_builder.h"

struct eh_frame_row {
	uint32_t code, fde;
};

/* All zero is ready to use. */
struct eh_frame {
	size_t cie;
	VECTOR(struct eh_frame_row) rows;
};

/*
 * A trampoline has a frame of no size, whose "return address" is the original of the current
 * instruction. It is marked as a signal frame, so that unwinders take that address as it is. They
 * then go on by the function's own rules and landing pads.
 */
void eh_frame_begin(struct eh_frame *frames, struct plan_builder *builder, uint8_t stack_pointer,
		    uint8_t return_column);

/*
 * Adds an FDE. The code must come in order of address, and the rules must give the stack pointer
 * and the return column.
 */
void eh_frame_add(struct eh_frame *frames, struct plan_builder *builder, size_t code, size_t size,
		  const byte_buffer *rules);

/* The offset at which the next FDE's rules will lie. */
size_t eh_frame_next_rules(const struct plan_builder *builder);

void eh_frame_finish(struct eh_frame *frames, struct plan_builder *builder);
