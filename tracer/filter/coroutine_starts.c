#include "filter/coroutine_starts.h"

#include <search.h>

#include "base/memory.h"
#include "base/order.h"

struct begun_call {
	uint64_t number, start;
};

static int by_number(const void *left, const void *right)
{
	return COMPARE(((const struct begun_call *)left)->number,
		       ((const struct begun_call *)right)->number);
}

void coroutine_starts_deinit(struct coroutine_starts *starts)
{
	tdestroy(starts->suspended, free);
	starts->suspended = NULL;
}

uint64_t coroutine_starts_pass(struct coroutine_starts *starts, uint64_t call, uint64_t part_start,
			       bool goes_on)
{
	const struct begun_call part = { call, part_start };
	struct begun_call **node = tfind(&part, &starts->suspended, by_number);
	struct begun_call *begun = node ? *node : NULL;
	const uint64_t start = begun ? begun->start : part_start;

	if (begun && !goes_on) {
		tdelete(begun, &starts->suspended, by_number);
		free(begun);
	} else if (call && !begun && goes_on) {
		begun = NEW(struct begun_call);
		*begun = part;
		must(tsearch(begun, &starts->suspended, by_number));
	}
	return start;
}
