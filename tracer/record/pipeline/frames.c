#include "record/pipeline/frames.h"

#define MAX_INLINING 64
/* A dead frame looks alive only where a later, larger frame covers it, which is rare. */
#define MAX_LIVE_MISSES 256

uint32_t frame_base(const struct frame *frames, size_t index)
{
	for (int steps = 0; index && frames[index].key & KEY_INLINED && steps < MAX_INLINING;
	     steps++)
		index--;
	return frame_position(&frames[index]);
}

/* Whether the event's position leaves room for the frame still to be on the stack. */
static bool may_be_alive(const struct frame *frames, size_t index, const struct query *query)
{
	return height(frame_base(frames, index), query->position) >=
	       (query->relation == CALLED_FROM);
}

/* A coroutine's resumption has no hook to say where it returns to. */
static bool returns_alike(const struct call_site *open, const struct call_site *site)
{
	return open->caller == site->caller || !open->caller;
}

static bool is_related(const struct call_site *open, const struct frame *frame,
		       const struct query *query)
{
	const struct call_site *site = query->site;

	switch (query->relation) {
	case CALLED_FROM:
		return open->host == site->caller_host;
	case INLINED_IN:
		return open->host == site->host && returns_alike(open, site);
	case SAME_SLOT:
		return open->role == ROLE_STUBBED && open->caller == site->caller &&
		       frame_position(frame) == query->position;
	case JUMPED_FROM:
		return open->role == ROLE_STUBBED && open->caller == site->caller;
	case LEFT_BY:
		return open->role == ROLE_ENTER && open->function == site->function;
	case LEFT_BY_JUMP:
		return open->role == ROLE_ENTER && open->function == site->function &&
		       returns_alike(open, site);
	}
	return false;
}

struct match frames_match(const struct call_site *sites, const struct frame *frames, size_t count,
			  const struct query *query)
{
	struct match match = { .distance = NO_MATCH };
	bool by_jump = query->relation == LEFT_BY_JUMP;
	int misses = 0;

	if (!count || height(query->position, frame_position(&frames[0])) > FAR)
		return match;
	for (size_t i = count; i-- && misses < MAX_LIVE_MISSES;) {
		int64_t above = height(frame_position(&frames[i]), query->position);

		/* After the jump the frame lies below the event, and is the outermost that does. */
		if (by_jump && above >= 0)
			break;
		if (!by_jump && !may_be_alive(frames, i, query))
			continue;
		if (is_related(&sites[frames[i].site], &frames[i], query)) {
			match = (struct match){ i, above < 0 ? -above : above };
			if (!by_jump)
				break;
		} else if (!by_jump) {
			misses += query->innermost_only ? MAX_LIVE_MISSES : 1;
		}
	}
	return match;
}
