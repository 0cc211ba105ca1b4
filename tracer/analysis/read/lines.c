#include "analysis/read/lines.h"

struct member {
	struct line line;
	size_t sampled_address;
};

static int compare_lines(const struct line *a, const struct line *b)
{
	return strcmp(a->file, b->file)		     ?:
		       COMPARE(a->number, b->number) ?:
		       a->number		     ? 0 :
						       COMPARE(a->function, b->function);
}

static int by_line(const void *left, const void *right)
{
	return compare_lines(&((const struct member *)left)->line,
			     &((const struct member *)right)->line);
}

void lines_init(struct lines *lines, const struct trace *trace, const struct names *names)
{
	AUTO_FREE VECTOR(struct member) members = { 0 };

	*lines =
		(struct lines){ .by_address = NEW_ARRAY(uint32_t, trace->sampled_addresses.count) };
	for (size_t i = 0; i < trace->sampled_addresses.count; i++) {
		const struct trace_sampled_address *sampled_address =
			&trace->sampled_addresses.items[i];
		const char *file = trace->sources.items[sampled_address->source].path;
		bool is_known = *file && sampled_address->line &&
				!(sampled_address->flags & ADDRESS_IN_TRACER);

		vector_push(&members, (struct member){ { is_known ? file : "",
							 is_known ? sampled_address->line : 0,
							 names->by_address[i] },
						       i });
	}
	vector_sort(&members, by_line);
	vector_each(member, &members) {
		if (!lines->all.count || compare_lines(&vector_last(&lines->all), &member->line))
			vector_push(&lines->all, member->line);
		lines->by_address[member->sampled_address] = (uint32_t)lines->all.count - 1;
	}
}

void lines_deinit(struct lines *lines)
{
	vector_deinit(&lines->all);
	free(lines->by_address);
}

void lines_choose_functions(struct lines *lines, const struct trace *trace,
			    const struct names *names, const uint64_t *samples_by_address)
{
	AUTO_FREE uint64_t *most = NEW_ARRAY(uint64_t, lines->all.count);

	for (size_t sampled_address = 0; sampled_address < trace->sampled_addresses.count;
	     sampled_address++) {
		uint32_t line = lines->by_address[sampled_address];

		if (samples_by_address[sampled_address] > most[line]) {
			most[line] = samples_by_address[sampled_address];
			lines->all.items[line].function = names->by_address[sampled_address];
		}
	}
}
