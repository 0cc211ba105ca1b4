#include "trace/samples.h"

#include <sys/param.h>

void sample_put(struct sideband_encoder *encoder, struct sample sample)
{
	uint64_t time = MAX(sample.time >> TRACE_TIME_SHIFT, encoder->summary.last_time);

	sideband_encoder_begin_item(encoder, time, time);
	put_varint(&encoder->body, sample.sampled_address);
	put_varint(&encoder->body, sample.counter);
	put_varint(&encoder->body, sample.weight);
}

bool sample_take(struct sideband_reader *reader, uint64_t from, struct sample *sample)
{
	const struct trace *trace = reader->trace;

	while (sideband_reader_has_item(reader, from)) {
		uint64_t gap = take_varint(&reader->rest),
			 sampled_address = take_varint(&reader->rest);
		uint64_t counter = take_varint(&reader->rest), weight = take_varint(&reader->rest);

		if (!sideband_reader_advance(reader, gap, 0))
			continue;
		*sample = (struct sample){ reader->time * trace->time_unit,
					   sampled_address < trace->sampled_addresses.count ?
						   (uint32_t)sampled_address :
						   0,
					   counter < trace->counters.count ? (uint32_t)counter : 0,
					   MIN(weight, MAX_SAMPLE_WEIGHT) };
		if (sample->time >= from)
			return true;
	}
	return false;
}
