#include "trace/waits.h"

#include <assert.h>
#include <sys/param.h>

void wait_put(struct sideband_encoder *encoder, struct wait wait)
{
	uint64_t start = MAX(wait.start >> TRACE_TIME_SHIFT, encoder->summary.last_time);
	uint64_t end = wait.end >> TRACE_TIME_SHIFT;

	assert(wait.kind == PAUSE_BLOCKED || wait.kind == PAUSE_PREEMPTED);
	if (end <= start)
		return;
	sideband_encoder_begin_item(encoder, start, end);
	put_varint(&encoder->body, (end - start) << 1 | (wait.kind == PAUSE_PREEMPTED));
}

bool wait_take(struct sideband_reader *reader, uint64_t after, struct wait *wait)
{
	const uint64_t unit = reader->trace->time_unit;

	while (sideband_reader_has_item(reader, after + 1)) {
		uint64_t gap = take_varint(&reader->rest), word = take_varint(&reader->rest);

		if (!sideband_reader_advance(reader, gap, word >> 1))
			continue;
		*wait = (struct wait){ (reader->time - (word >> 1)) * unit, reader->time * unit,
				       word & 1 ? PAUSE_PREEMPTED : PAUSE_BLOCKED };
		if (wait->end > after)
			return true;
	}
	return false;
}
