/*
 * The arguments with which one thread's Python frames began. A coroutine, a generator or a
 * greenlet's call has them again when it goes on, by which time its variables may have changed.
 */
#pragma once

#include "base/bytes.h"
#include "base/map.h"

/* A frame's address is used again, and while tracing is off that is not seen. */
struct frame_identity {
	uint64_t address;
	uint32_t function;
	size_t toggles; /* how many the thread has passed */
};

/* All zero is empty. This grows only as the program's memory does. */
struct frame_arguments {
	KEYED_VECTOR(struct begun_frame) frames; /* by address */
};

void frame_arguments_deinit(struct frame_arguments *arguments);

/* The annotations of the frame's arguments, which are empty unless they have been put there. */
byte_buffer *frame_arguments_of(struct frame_arguments *arguments, struct frame_identity frame);
