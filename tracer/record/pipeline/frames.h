/* What stack repair knows of open calls, and how it matches an event to a call. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <ftr/protocol.h>

#include "base/memory.h"
#include "record/symbolize/call_site.h"

/* A frame's key is its position above its place and these bits, so one comparison checks all. */
#define KEY_FRAME (1U << 31) /* always set, so that no key equals an event */
#define KEY_SILENT (1U << 30) /* the second hook of a function that has two; not in the output */
#define KEY_INLINED (1U << 29) /* shares the machine frame of the call below it */
#define KEY_TAIL (1U << 28)
#define KEY_PLACE (KEY_TAIL - 1)

struct frame {
	uint64_t key;
	uint32_t site; /* index among the shared sites; 0 in the marker that begins a segment */
	/* Only in a saved copy: the offset of its counted annotations in the copy, plus one; or 0.
	 */
	uint32_t arguments;
};

typedef VECTOR(struct frame) frame_list;

/* Distances between positions, in their units. */
#define STACK_BYTES(bytes) ((bytes) >> FTR_POSITION_SHIFT)
/* Two positions this close are on one stack. */
#define CLOSE STACK_BYTES(512)
/* Code without hooks rarely uses more stack than this, and a fiber's stack is rarely smaller. */
#define NEAR STACK_BYTES(12 << 10)
#define FAR STACK_BYTES(1 << 20)
#define NO_MATCH INT64_MAX

static inline bool frame_is_output(const struct frame *frame)
{
	return frame->site && !(frame->key & KEY_SILENT);
}

static inline uint32_t frame_position(const struct frame *frame)
{
	return (uint32_t)(frame->key >> 32);
}

/* How far a lies above b. Stacks grow down, and positions wrap round. */
static inline int64_t height(uint32_t a, uint32_t b)
{
	return (int32_t)(a - b);
}

/* The position of the machine frame that frames[index] belongs to. */
uint32_t frame_base(const struct frame *frames, size_t index);

enum relation {
	CALLED_FROM, /* the frame's host holds the site's return address */
	INLINED_IN, /* the site's hook runs in the frame's machine frame */
	SAME_SLOT, /* the frame returns through the slot that the event names */
	JUMPED_FROM, /* the site returns through the frame's stub */
	LEFT_BY, /* the event is the frame's exit hook */
	LEFT_BY_JUMP, /* the same, but the hook was reached after the machine frame was given up */
};

struct query {
	enum relation relation;
	const struct call_site *site;
	uint32_t position;
	bool innermost_only; /* look no further than the first frame that is not dead */
};

struct match {
	size_t index;
	int64_t distance; /* between the event and the frame; NO_MATCH if there is none */
};

/* The innermost match among frames that lie on one machine stack, outermost first. */
struct match frames_match(const struct call_site *sites, const struct frame *frames, size_t count,
			  const struct query *query);
