#include "record/pipeline/suspended.h"

#include <string.h>

#define REGION_SIZE STACK_BYTES(64 << 10)
#define REGIONS (UINT32_MAX / REGION_SIZE + 1)
#define MAX_STACKS_IN_REGION 64
#define MAX_FRAMES (1 << 20)

static void forget_from(struct suspended *set, struct suspended_stack **link)
{
	while (*link) {
		struct suspended_stack *stack = *link;

		*link = stack->next;
		set->frames -= stack->count;
		free(stack);
	}
}

void suspended_deinit(struct suspended *set)
{
	vector_each(region, &set->regions)
		forget_from(set, region);
	vector_deinit(&set->regions);
	map_deinit(&set->region_numbers);
}

static struct suspended_stack **find_region(const struct suspended *set, uint32_t region)
{
	uint32_t number = map_get(&set->region_numbers, region % REGIONS);

	return number ? &set->regions.items[number - 1] : NULL;
}

static struct suspended_stack **add_region(struct suspended *set, uint32_t region)
{
	vector_grow(&set->regions, set->regions.count + 1);
	map_put(&set->region_numbers, region, (uint32_t)set->regions.count);
	return &vector_last(&set->regions);
}

static struct suspended_stack *stack_create(const struct frame *frames, size_t count, bool fiber)
{
	struct suspended_stack *stack = must(malloc(sizeof(*stack) + count * sizeof(*frames)));

	*stack = (struct suspended_stack){ .copies = 1, .fiber = fiber, .count = count };
	memcpy(stack->frames, frames, count * sizeof(*frames));
	return stack;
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

void suspended_add(struct suspended *set, const struct frame *frames, size_t count, bool fiber)
{
	uint32_t region = frame_position(&frames[count - 1]) / REGION_SIZE;

	if (count > MAX_FRAMES)
		return;
	if (set->frames + count > MAX_FRAMES)
		suspended_deinit(set);

	struct suspended_stack **head = find_region(set, region) ?: add_region(set, region);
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
		stack = stack_create(frames, count, fiber);
		set->frames += count;
	}
	stack->next = *head;
	*head = stack;
}

struct suspended_stack *suspended_take(struct suspended *set, const struct call_site *sites,
				       const struct query *query, int64_t limit)
{
	struct suspended_stack **best_link = NULL;
	struct match best = { .distance = limit };

	for (uint32_t i = 0; i < 3; i++) {
		struct suspended_stack **link =
			find_region(set, query->position / REGION_SIZE + REGIONS + i - 1);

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
	struct suspended_stack *copy = stack_create(stack->frames, best.index + 1, stack->fiber);

	if (!--stack->copies) {
		*best_link = stack->next;
		stack->next = NULL;
		forget_from(set, &stack);
	}
	return copy;
}
