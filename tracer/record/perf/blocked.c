#include "record/perf/blocked.h"

#include <sys/param.h>

#include "base/units.h"

#define STACK_SIZE (64 << 10)
/* With many threads the looks come less often, so that they take at most this part of a CPU. */
#define COST_DIVISOR 20

void blocked_watch_deinit(struct blocked_watch *watch)
{
	vector_deinit(&watch->stack);
	*watch = (struct blocked_watch){ 0 };
}

void blocked_watch_plan(struct blocked_watch *watch, uint64_t time, uint64_t cost)
{
	const uint64_t period = MAX(NS_PER_SECOND / BLOCKED_HZ, cost * COST_DIVISOR);

	/* A steady period could fall into step with one of the program's. */
	watch->next_at = time + period / 2 + map_key_of(&time, sizeof(time), 0) % period;
	watch->looked_at = time;
}

bool blocked_watch_look(struct blocked_watch *watch, struct perf_record *sample)
{
	const struct proc_blocked blocked = proc_blocked(sample->tid);
	struct stack_copy *stack = &sample->sample.stack;

	if (!blocked.sp)
		return blocked.is_hidden && proc_status(sample->tid).is_asleep;
	sample->sample.address = blocked.pc;
	if (!CAN_WALK_STACKS)
		return true;
	vector_reserve(&watch->stack, STACK_SIZE);

	const ssize_t size =
		proc_read_memory(sample->tid, blocked.sp, watch->stack.items, STACK_SIZE);
	const struct proc_blocked after = proc_blocked(sample->tid);
	const bool has_stayed = after.sp == blocked.sp && after.pc == blocked.pc;

	stack->registers[WALK_PC] = blocked.pc;
	stack->registers[WALK_STACK_POINTER] = blocked.sp;
	stack->known = 1U << WALK_PC | 1U << WALK_STACK_POINTER;
	stack->bytes = cursor_over(watch->stack.items, has_stayed ? (size_t)MAX(size, 0) : 0);
	return true;
}
