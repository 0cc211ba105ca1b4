#include "analysis/read/lines.h"

struct member {
	struct line line;
	size_t spot;
};

static int compare_lines(const struct line *a, const struct line *b)
{
	return strcmp(a->file, b->file)		     ?:
		       COMPARE(a->number, b->number) ?:
		       a->number		     ? 0 :
						       COMPARE(a->routine, b->routine);
}

static int by_line(const void *left, const void *right)
{
	return compare_lines(&((const struct member *)left)->line,
			     &((const struct member *)right)->line);
}

void lines_init(struct lines *lines, const struct trace *trace, const struct names *names)
{
	AUTO_FREE VECTOR(struct member) members = { 0 };

	*lines = (struct lines){ .by_spot = NEW_ARRAY(uint32_t, trace->spots.count) };
	for (size_t i = 0; i < trace->spots.count; i++) {
		const struct trace_spot *spot = &trace->spots.items[i];
		const char *file = trace->sources.items[spot->source].path;
		bool is_known = *file && spot->line && !(spot->flags & SPOT_TRACER);

		vector_push(&members,
			    (struct member){ { is_known ? file : "", is_known ? spot->line : 0,
					       names->by_spot[i] },
					     i });
	}
	vector_sort(&members, by_line);
	vector_each(member, &members) {
		if (!lines->all.count || compare_lines(&vector_last(&lines->all), &member->line))
			vector_push(&lines->all, member->line);
		lines->by_spot[member->spot] = (uint32_t)lines->all.count - 1;
	}
}

void lines_deinit(struct lines *lines)
{
	vector_deinit(&lines->all);
	free(lines->by_spot);
}

void lines_choose_routines(struct lines *lines, const struct trace *trace,
			   const struct names *names, const uint64_t *samples_by_spot)
{
	AUTO_FREE uint64_t *most = NEW_ARRAY(uint64_t, lines->all.count);

	for (size_t spot = 0; spot < trace->spots.count; spot++) {
		uint32_t line = lines->by_spot[spot];

		if (samples_by_spot[spot] > most[line]) {
			most[line] = samples_by_spot[spot];
			lines->all.items[line].routine = names->by_spot[spot];
		}
	}
}
