#include "record/pipeline/suspended.h"

#include <string.h>

#define REGION_SIZE STACK_BYTES(64 << 10)
#define REGIONS (UINT32_MAX / REGION_SIZE + 1)
#define MAX_STACKS_IN_REGION 64
#define MAX_FRAMES (1 << 20)

static size_t size_in_frames(const struct suspended_stack *stack)
{
	return stack->count + stack->arguments.capacity / sizeof(struct frame);
}

static void forget_from(struct suspended *set, struct suspended_stack **link)
{
	while (*link) {
		struct suspended_stack *stack = *link;

		*link = stack->next;
		set->frames -= size_in_frames(stack);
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
					    const byte_buffer *arguments)
{
	struct suspended_stack *stack =
		must(malloc(sizeof(*stack) + count * sizeof(*frames) + arguments->count));

	*stack = (struct suspended_stack){ .copies = 1, .fiber = fiber, .count = count };
	stack->arguments.items = mempcpy(stack->frames, frames, count * sizeof(*frames));
	stack->arguments.count = stack->arguments.capacity = arguments->count;
	if (arguments->count)
		memcpy(stack->arguments.items, arguments->items, arguments->count);
	return stack;
}

static bool same_arguments(const struct suspended_stack *stack, const struct frame *frames,
			   const byte_buffer *arguments)
{
	return arguments->count && stack->arguments.count == arguments->count &&
	       !memcmp(stack->arguments.items, arguments->items, arguments->count) &&
	       !memcmp(stack->frames, frames, stack->count * sizeof(*frames));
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
		   const byte_buffer *arguments)
{
	uint32_t region = frame_position(&frames[count - 1]) / REGION_SIZE;

	if (count > MAX_FRAMES)
		return;
	pthread_mutex_lock(&set->lock);
	if (set->frames + count > MAX_FRAMES)
		forget_all(set);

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
		if (!same_arguments(stack, frames, arguments))
			stack->arguments.count = 0;
	} else {
		stack = stack_create(frames, count, fiber, arguments);
		set->frames += size_in_frames(stack);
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

	for (uint32_t i = 0; i < 3; i++) {
		const uint32_t region = (query->position / REGION_SIZE + REGIONS + i - 1) % REGIONS;
		struct suspended_stack **link = keyed_find(&set->regions, region);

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
	struct suspended_stack *copy =
		stack_create(stack->frames, best.index + 1, stack->fiber, &stack->arguments);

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
