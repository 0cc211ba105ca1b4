#include "record/diagnose/sampling.h"

#include "base/text.h"
#include "base/units.h"
#include "record/core/notes.h"

static void explain_unnamed(struct recording *recording)
{
	size_t count = 0;

	vector_each(entry, &recording->symbolizer.sampled) {
		const struct symbolizer_module *module = *entry;

		if (module->has_addresses && !module->has_hooks && *module->path == '/' &&
		    !text_starts_with(module->path, "/memfd:") && !module->symtab.strings.count &&
		    count++ < MAX_WARNINGS_OF_A_KIND)
			note(recording,
			     "samples in %s have no names: the file could not be read, or is no longer the one that was loaded",
			     module->path);
	}
}

void diagnose_samples(struct recording *recording, uint64_t lost)
{
	const struct sampler *sampler = &recording->sampler;

	if (!sampler->rings.counters->count)
		return;
	if (lost)
		note(recording,
		     "lost at least %s sample%s: the kernel's buffer was full; try a lower --hz, or a higher 'ulimit -l'",
		     count_text(lost).text, plural(lost));
	if (sampler->throttles)
		note(recording,
		     "the kernel throttled sampling %s time%s, so some samples were never taken; try a lower --hz, or a higher kernel.perf_event_max_sample_rate",
		     count_text(sampler->throttles).text, plural(sampler->throttles));
	if (!sampler->samples && !lost && !recording->writer.calls_written)
		note(recording, "no samples: the program %s",
		     sampler->rings.counters->items->kind->is_time ?
			     "hardly ran where it could be sampled; try a longer run, or a higher --hz" :
			     "caused too few of those events");
	if (sampler->has_foreigners && recording->threads)
		note(recording,
		     "threads in another PID namespace are listed twice, with their samples apart from their calls");
	explain_unnamed(recording);
}
