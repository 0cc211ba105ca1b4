#include "analysis/read/lines.h"

static int compare_lines(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	return strcmp(a->file, b->file)		     ?:
		       COMPARE(a->number, b->number) ?:
		       a->number		     ? 0 :
						       COMPARE(a->function, b->function);
}

void lines_init(struct lines *lines, const struct trace *trace, const struct names *names)
{
	const size_t count = trace->sampled_addresses.count;
	AUTO_FREE VECTOR(struct line) of_addresses = { 0 };

	*lines = (struct lines){ .by_address = NEW_ARRAY(uint32_t, count),
				 .samples = NEW_ARRAY(uint64_t, count) };
	for (uint32_t i = 0; i < count; i++) {
		const struct trace_sampled_address *address = &trace->sampled_addresses.items[i];
		const char *file = trace->sources.items[address->source].path;
		bool is_known = *file && address->line && !(address->flags & ADDRESS_IN_TRACER);

		vector_push(&of_addresses,
			    (struct line){ is_known ? file : "", is_known ? address->line : 0,
					   names->by_address[i], i });
	}
	vector_sort(&of_addresses, compare_lines);
	vector_each(line, &of_addresses) {
		if (!lines->all.count || compare_lines(&vector_last(&lines->all), line))
			vector_push(&lines->all, *line);
		lines->by_address[line->address] = (uint32_t)lines->all.count - 1;
	}
}

void lines_deinit(struct lines *lines)
{
	vector_deinit(&lines->all);
	free(lines->by_address);
	free(lines->samples);
}

void lines_count_sample(struct lines *lines, const struct names *names, uint32_t address)
{
	struct line *line = &lines->all.items[lines->by_address[address]];
	const uint64_t samples = ++lines->samples[address], most = lines->samples[line->address];

	if (samples > most || (samples == most && address < line->address)) {
		line->address = address;
		line->function = names->by_address[address];
	}
}
