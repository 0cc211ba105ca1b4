/* Unwind tables for the code in a trampoline area: a CIE, its FDEs, and an .eh_frame_hdr that lists
 * them. */
#pragma once

#include "patch/draft.h"

struct frame_row {
	uint32_t code, fde;
};

/* All zero is ready. */
struct frames {
	size_t cie;
	VECTOR(struct frame_row) rows;
};

/*
 * A trampoline has a frame of no size, whose "return address" is the original of the instruction in
 * hand. It is called a signal frame, so that unwinders take that address as it is. They then go on
 * by the function's own rules and landing pads.
 */
void frames_begin(struct frames *frames, struct draft *draft, uint8_t stack_pointer,
		  uint8_t return_column);

/* For code of the trampoline area, in order. The rules must give those two registers. */
void frames_add(struct frames *frames, struct draft *draft, size_t code, size_t size,
		const byte_buffer *rules);

/* Where the rules that are added next will lie. */
size_t frames_next_rules(const struct draft *draft);

void frames_finish(struct frames *frames, struct draft *draft);
