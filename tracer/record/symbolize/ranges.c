#include "record/symbolize/ranges.h"

#include <string.h>

#include "base/order.h"

static size_t count_up_to(const range_list *ranges, uint64_t address)
{
	return vector_count_leading(range, ranges, range->start <= address);
}

void ranges_put(range_list *ranges, struct range range)
{
	if (range.start >= range.end)
		return;

	size_t first = count_up_to(ranges, range.start), end = count_up_to(ranges, range.end - 1);
	struct range pieces[3];
	size_t count = 0;

	first -= first && ranges->items[first - 1].end > range.start;
	if (first < end && ranges->items[first].start < range.start) {
		pieces[count] = ranges->items[first];
		pieces[count++].end = range.start;
	}
	pieces[count++] = range;
	if (first < end && ranges->items[end - 1].end > range.end) {
		pieces[count] = ranges->items[end - 1];
		pieces[count++].start = range.end;
	}
	vector_reserve(ranges, count);
	memmove(ranges->items + first + count, ranges->items + end,
		(ranges->count - end) * sizeof(range));
	memcpy(ranges->items + first, pieces, count * sizeof(range));
	ranges->count = ranges->count + count - (end - first);
}

const struct range *ranges_before(const range_list *ranges, uint64_t address)
{
	size_t count = count_up_to(ranges, address);

	return count ? &ranges->items[count - 1] : NULL;
}

const struct range *ranges_find(const range_list *ranges, uint64_t address)
{
	const struct range *range = ranges_before(ranges, address);

	return range && address < range->end ? range : NULL;
}
