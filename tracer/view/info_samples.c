#include "view/info_samples.h"

#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "trace/samples.h"

void sample_totals_init(struct sample_totals *totals, struct trace *trace)
{
	*totals = (struct sample_totals){ NEW_ARRAY(struct sample_total, trace->counters.count),
					  NEW_ARRAY(uint64_t, trace->threads.count),
					  NEW_ARRAY(uint64_t, trace->modules.count), 0 };
	for (size_t thread = 1; thread < trace->threads.count; thread++) {
		const struct thread_events *events = &trace->events.items[thread];
		const uint64_t first_call =
			events->blocks.count ?
				events->blocks.items->summary.first_time * trace->time_unit :
				0;
		CLEANUP(sideband_reader_deinit) struct sideband_reader reader;

		sideband_reader_init(&reader, trace, &events->samples);
		for (struct sample sample; sample_take(&reader, 0, &sample);) {
			const struct trace_sampled_address *sampled_address =
				&trace->sampled_addresses.items[sample.sampled_address];
			struct sample_total *total = &totals->by_counter[sample.counter];

			total->samples++;
			total->weight += MIN(sample.weight, UINT64_MAX - total->weight);
			total->in_tracer += !!(sampled_address->flags & ADDRESS_IN_TRACER);
			if (sampled_address->flags & ADDRESS_IN_TRACER &&
			    sample.time < first_call &&
			    trace->counters.items[sample.counter].flags & COUNTER_IS_TIME)
				totals->set_up += sample.weight;
			totals->by_thread[thread]++;
			totals->by_module[trace->functions.items[sampled_address->function]
						  .module]++;
		}
	}
}

void sample_totals_deinit(struct sample_totals *totals)
{
	free(totals->by_counter);
	free(totals->by_thread);
	free(totals->by_module);
}

char *sample_total_text(const struct trace_counter *counter, const struct sample_total *total)
{
	AUTO_FREE char *rate = text_format(
		" at %s Hz (%s)", count_text(counter->hz).text,
		(counter->flags & COUNTER_IS_TIME ? duration_text : count_text)(total->weight)
			.text);
	AUTO_FREE char *tracer =
		text_format("; %s in the tracer", count_text(total->in_tracer).text);

	return text_format("%s of %s%s%s", count_text(total->samples).text, counter->name,
			   counter->hz ? rate : ", every one", total->in_tracer ? tracer : "");
}

void json_sample_totals(struct json *json, const struct trace *trace,
			const struct sample_totals *totals)
{
	json_open(json, "sampling", '{');
	json_open(json, "events", '[');
	for (size_t i = 1; i < trace->counters.count; i++) {
		json_open(json, NULL, '{');
		json_string(json, "name", trace->counters.items[i].name);
		json_known_number(json, "hz", trace->counters.items[i].hz);
		json_number(json, "samples", totals->by_counter[i].samples);
		json_number(json, "weight", totals->by_counter[i].weight);
		json_number(json, "tracer_samples", totals->by_counter[i].in_tracer);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_number(json, "lost_samples", trace->end->lost_samples);
	json_close(json, '}');
}
