/*
 * The interpreter's frames. A frame's address identifies a call for as long as it lasts, which for
 * a coroutine is from its first entry to its return.
 *
 * From 3.12 a frame object is made only on request, at about the cost of the whole hook. So the
 * interpreter's own frames are read instead, if a test at the start shows them to be laid out as
 * expected. Otherwise, and before 3.12, a frame is a frame object.
 */
#pragma once

#include "api.h"

#pragma GCC visibility push(hidden)

/* _PyInterpreterFrame; its members may be read only if there is a frame_layout. */
struct frame {
	void *code;
	struct frame *previous; /* for a call from C, one more frame lies before the caller's */
	void *before_instruction[5];
	const void *instruction;
};

/* Where a thread state has its current frame. */
extern struct frame_layout {
	size_t offset; /* 0 if frames are frame objects */
	bool is_indirect; /* 3.12 keeps it on the C stack */
} frame_layout;

/* The functions below need the GIL, and all but the first a muted thread. */

/* This needs a frame_layout. */
static inline struct frame *frame_of_state(const struct thread_state *state)
{
	void *const *place = (void *const *)((const char *)state + frame_layout.offset);

	return frame_layout.is_indirect ? *(void **)*place : *place;
}

/* Call this once, before any other. */
void frames_learn(void);

struct frame *frame_of_object(struct object *frame_object);

/* Either may give NULL. */
struct frame *frame_current(void);
struct frame *frame_caller(struct frame *frame);

/*
 * Whether the frame, which may be NULL, is the current one and runs the code. Cython, when built
 * for profiling, reports calls that have no such frame.
 */
bool frame_runs(struct frame *frame, const struct object *code);

/* A number for the frame's current instruction. No other living code has it. */
uintptr_t frame_place(struct frame *frame, const struct object *code);
uint32_t frame_line(struct frame *frame);

/* The offset of the frame's current instruction, in bytes. It is negative before the first. */
long frame_offset(struct frame *frame);

/* How many parameters the code has, *args and **kwargs too. */
size_t code_parameters(struct object *code);

/*
 * Gives new references to the first arguments of the current frame, which has just begun to run the
 * code. Any of them may be NULL.
 */
void frame_arguments(struct object *code, struct object **arguments, size_t count);

#pragma GCC visibility pop
