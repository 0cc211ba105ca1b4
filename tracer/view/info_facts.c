#include "view/info_facts.h"

#include <sys/param.h>
#include <time.h>

#include "trace/samples.h"

const char *const style_names[HOOK_STYLES] = {
	"",	   "cyg",    "mcount",	"fentry",    "patch",	"libcall",	 "python",
	"syscall", "region", "untimed", "interrupt", "counted", "counted patch", "built-in"
};
const char *const ending_names[ENDINGS] = { "unknown", "exit",	 "exec",
					    "signal",  "abrupt", "detached" };

static void sample_totals_init(struct sample_totals *totals, struct trace *trace)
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
			if (!was_asked_for(trace, sample.counter))
				continue;
			total->weight += MIN(sample.weight, UINT64_MAX - total->weight);
			total->in_tracer += !!(sampled_address->flags & ADDRESS_IN_TRACER);
			if (sampled_address->flags & ADDRESS_IN_TRACER &&
			    sample.time < first_call &&
			    trace->counters.items[sample.counter].flags & COUNTER_IS_TIME)
				totals->set_up += sample.weight;
			if (trace->counters.items[sample.counter].flags & COUNTER_IS_BLOCKED)
				continue;
			totals->by_thread[thread]++;
			totals->by_module[trace->functions.items[sampled_address->function]
						  .module]++;
		}
	}
}

void info_init(struct info *info, const struct selection *selection)
{
	const struct trace *trace = selection->trace;

	*info = (struct info){ .trace = trace,
			       .has_timeline = selection_can(selection, CAP_TIMELINE),
			       .phases = phases_of(selection),
			       .usage = usage_of(selection->trace),
			       .overhead = overhead_of(selection),
			       .run_calls = NEW_ARRAY(uint64_t, trace->runs.count),
			       .modules = NEW_ARRAY(struct module_use, trace->modules.count) };
	sample_totals_init(&info->samples, selection->trace);
	for (uint32_t i = 1; i < trace->threads.count; i++) {
		info->calls += trace->events.items[i].calls;
		info->run_calls[trace_thread_process(trace, i)->run] +=
			trace->events.items[i].calls;
	}
	vector_each(function, &trace->functions)
		info->modules[function->module].functions++;
	vector_each(site, &trace->sites)
		info->modules[site->hook_module].styles |= 1U << site->style;
}

void info_deinit(struct info *info)
{
	free(info->samples.by_counter);
	free(info->samples.by_thread);
	free(info->samples.by_module);
	free(info->run_calls);
	free(info->modules);
}

struct short_text date_text(uint64_t ns)
{
	struct short_text result = { "" };
	time_t seconds = (time_t)(ns / NS_PER_SECOND);
	struct tm date;

	if (gmtime_r(&seconds, &date))
		strftime(result.text, sizeof(result.text), "%FT%TZ", &date);
	return result;
}

struct trace_cost cost_of(const struct trace *trace, enum hook_style style)
{
	double whole = 0, inside = 0, samples = 0;

	vector_each(cost, &trace->costs) {
		double weight = cost->style == style ? (double)MIN(cost->samples, UINT32_MAX) : 0;

		whole += weight * (double)MIN(cost->whole, INT64_MAX);
		inside += weight * (double)MIN(cost->inside, INT64_MAX);
		samples += weight;
	}
	return (struct trace_cost){ .whole = (uint64_t)(whole / MAX(samples, 1)),
				    .inside = (uint64_t)(inside / MAX(samples, 1)),
				    .samples = (uint64_t)samples };
}

const struct trace_end *end_of_run(const struct trace *trace, size_t run)
{
	return &trace->ends.items[run < trace->ends.count ? run : 0];
}
