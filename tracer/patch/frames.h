/* Unwind tables for the code in a trampoline area: a CIE, its FDEs, and an .eh_frame_hdr that lists
 * them. */
#pragma once

#include "patch/draft.h"

struct frame_row {
	uint32_t code, fde;
};

/* All zero is ready to use. */
struct frames {
	size_t cie;
	VECTOR(struct frame_row) rows;
};

/*
 * A trampoline has a frame of no size, whose "return address" is the original of the current
 * instruction. It is marked as a signal frame, so that unwinders take that address as it is. They
 * then go on by the function's own rules and landing pads.
 */
void frames_begin(struct frames *frames, struct draft *draft, uint8_t stack_pointer,
		  uint8_t return_column);

/*
 * Adds an FDE. The code must come in order of address, and the rules must give the stack pointer
 * and the return column.
 */
void frames_add(struct frames *frames, struct draft *draft, size_t code, size_t size,
		const byte_buffer *rules);

/* The offset at which the next FDE's rules will lie. */
size_t frames_next_rules(const struct draft *draft);

void frames_finish(struct frames *frames, struct draft *draft);
