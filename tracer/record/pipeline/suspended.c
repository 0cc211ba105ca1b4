#include "record/pipeline/suspended.h"

#include <string.h>

#define REGION_SIZE STACK_BYTES(64 << 10)
#define REGIONS (UINT32_MAX / REGION_SIZE + 1)
#define NEAR_REGIONS 3
#define MAX_STACKS_IN_REGION 64
#define MAX_FRAMES (1 << 20)
#define MAX_SAVED_BYTES (256 << 20)

static void forget_from(struct suspended *set, struct suspended_stack **link)
{
	while (*link) {
		struct suspended_stack *stack = *link;

		*link = stack->next;
		set->frames -= stack->count;
		set->saved_bytes -= stack->saved_size;
		free(stack);
	}
}

static void forget_all(struct suspended *set)
{
	vector_each(region, &set->regions)
		forget_from(set, region);
	keyed_deinit(&set->regions);
}

void suspended_deinit(struct suspended *set)
{
	pthread_mutex_lock(&set->lock);
	forget_all(set);
	pthread_mutex_unlock(&set->lock);
}

static struct suspended_stack *stack_create(const struct frame *frames, size_t count, bool fiber,
					    struct cursor saved)
{
	const size_t saved_size = cursor_left(&saved);
	struct suspended_stack *stack =
		must(malloc(sizeof(*stack) + count * sizeof(*frames) + saved_size));

	*stack = (struct suspended_stack){
		.copies = 1, .fiber = fiber, .saved_size = saved_size, .count = count
	};
	memcpy(stack->frames, frames, count * sizeof(*frames));
	if (saved_size)
		memcpy(stack->frames + count, saved.at, saved_size);
	return stack;
}

struct cursor suspended_arguments(const struct suspended_stack *stack)
{
	return cursor_over(stack->frames + stack->count, stack->saved_size);
}

/* One of the position's region and its two neighbours. */
static struct suspended_stack **region_near(struct suspended *set, uint32_t position,
					    uint32_t which)
{
	return keyed_find(&set->regions, (position / REGION_SIZE + REGIONS + which - 1) % REGIONS);
}

/*
 * Fibers that share a stack, or that have it one after another, may be taken for each other. So
 * this drops the arguments of any stack that lies where the frames do, and says if there is one.
 */
static bool doubt_overlapping(struct suspended *set, const struct frame *frames, size_t count)
{
	const uint32_t top = frame_position(frames), bottom = frame_position(&frames[count - 1]);
	bool overlaps = false;

	for (uint32_t i = 0; i < NEAR_REGIONS; i++) {
		struct suspended_stack **head = region_near(set, bottom, i);

		for (struct suspended_stack *other = head ? *head : NULL; other;
		     other = other->next) {
			if (height(frame_position(other->frames), bottom) < 0 ||
			    height(top, frame_position(&other->frames[other->count - 1])) < 0)
				continue;
			overlaps = true;
			set->saved_bytes -= other->saved_size;
			other->saved_size = 0;
		}
	}
	return overlaps;
}

static bool same_frames(const struct suspended_stack *stack, const struct frame *frames,
			size_t count)
{
	if (stack->count != count)
		return false;
	while (count--)
		if (stack->frames[count].key != frames[count].key ||
		    stack->frames[count].site != frames[count].site)
			return false;
	return true;
}

void suspended_add(struct suspended *set, const struct frame *frames, size_t count, bool fiber,
		   struct cursor saved)
{
	uint32_t region = frame_position(&frames[count - 1]) / REGION_SIZE;

	if (count > MAX_FRAMES)
		return;
	pthread_mutex_lock(&set->lock);
	if (set->frames + count > MAX_FRAMES)
		forget_all(set);
	set->has_had_arguments |= cursor_left(&saved) != 0;
	if (set->has_had_arguments &&
	    (doubt_overlapping(set, frames, count) || set->saved_bytes > MAX_SAVED_BYTES))
		saved = (struct cursor){ 0 };

	struct suspended_stack **head = keyed_get(&set->regions, region);
	struct suspended_stack **link = head, *stack;

	for (int seen = 1; *link && !same_frames(*link, frames, count); seen++) {
		link = &(*link)->next;
		if (seen == MAX_STACKS_IN_REGION)
			forget_from(set, link);
	}
	if (*link) {
		stack = *link;
		*link = stack->next;
		stack->copies++;
	} else {
		stack = stack_create(frames, count, fiber, saved);
		set->frames += count;
		set->saved_bytes += stack->saved_size;
	}
	stack->next = *head;
	*head = stack;
	pthread_mutex_unlock(&set->lock);
}

static struct suspended_stack *take_closest(struct suspended *set, const struct call_site *sites,
					    const struct query *query, int64_t limit)
{
	struct suspended_stack **best_link = NULL;
	struct match best = { .distance = limit };

	for (uint32_t i = 0; i < NEAR_REGIONS; i++) {
		struct suspended_stack **link = region_near(set, query->position, i);

		for (; link && *link && best.distance; link = &(*link)->next) {
			struct match match =
				frames_match(sites, (*link)->frames, (*link)->count, query);

			if (match.distance < best.distance) {
				best = match;
				best_link = link;
			}
		}
	}
	if (!best_link)
		return NULL;

	struct suspended_stack *stack = *best_link;
	/*
	 * Threads are not drained in the order of time. So another may have run the fiber to its
	 * end meanwhile, and begun a new one on its stack.
	 */
	const bool is_sure = set->threads <= 1 && best.distance < NEAR;
	struct suspended_stack *copy =
		stack_create(stack->frames, best.index + 1, stack->fiber,
			     is_sure ? suspended_arguments(stack) : (struct cursor){ 0 });

	if (!--stack->copies) {
		*best_link = stack->next;
		stack->next = NULL;
		forget_from(set, &stack);
	}
	return copy;
}

struct suspended_stack *suspended_take(struct suspended *set, const struct call_site *sites,
				       const struct query *query, int64_t limit)
{
	pthread_mutex_lock(&set->lock);

	struct suspended_stack *stack = take_closest(set, sites, query, limit);

	pthread_mutex_unlock(&set->lock);
	return stack;
}
