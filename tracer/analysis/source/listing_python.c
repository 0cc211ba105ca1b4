/* Listings of Python functions, which have a source and calls, but no machine code. */
#include "analysis/source/listing.h"
#include "base/text.h"
#include "base/units.h"

static size_t indent_of(const char *line)
{
	return strspn(line, " \t");
}

/*
 * Returns the triple quote that is open after the line, given the one that was open before it; or
 * NULL.
 */
static const char *open_quote(const char *line, const char *quote)
{
	for (; *line && (quote || *line != '#'); line++) {
		if (!text_starts_with(line, "\"\"\"") && !text_starts_with(line, "'''"))
			continue;
		quote = !quote ? line : *quote == *line ? NULL : quote;
		line += 2;
	}
	return quote;
}

/*
 * The trace has only the first line, which may be a decorator's. Indentation gives the last line.
 */
static size_t last_line(const struct source_text *source, size_t first)
{
	const char *line = source_text_line(source, first), *quote = NULL;
	size_t indent = line ? indent_of(line) : 0, last = first;
	bool is_awaited = true; /* the statement that the decorators belong to is yet to come */

	for (size_t number = first; (line = source_text_line(source, number)); number++) {
		char start = line[indent_of(line)];

		if (!quote && (!start || start == '#'))
			continue;
		if (!quote && indent_of(line) <= indent && !strchr(")]}", start)) {
			if (!is_awaited)
				break;
			is_awaited = start == '@';
		}
		quote = open_quote(line, quote);
		last = number;
	}
	return last;
}

static void add_source(struct listing *listing, const struct listing_inputs *inputs)
{
	const struct trace *trace = inputs->selection->trace;
	struct source_location location = listing->code.definition;
	struct listed_file file = { .path = location.file };

	source_text_init(&file.source, location.file, inputs->maps, trace->run->directory);
	file.is_newer = (uint64_t)file.source.written.tv_sec * NS_PER_SECOND +
				(uint64_t)file.source.written.tv_nsec >
			trace->run->wall_start + trace->end->time;

	size_t last = strcmp(listing->code.name, "<module>") != 0 ?
			      last_line(&file.source, location.line) :
			      file.source.lines.count;

	do {
		vector_push(&listing->lines,
			    (struct listed_line){
				    .location = location,
				    .text = source_text_line(&file.source, location.line) });
	} while (++location.line <= last && location.line);
	vector_push(&listing->files, file);
}

void listing_init_python(struct listing *listing, const struct logical_function *function,
			 struct listing_inputs *inputs)
{
	const struct names *names = &inputs->selection->names;
	uint32_t number = (uint32_t)(function - names->functions.items);

	*listing = (struct listing){
		.code = { .module = function->first_copy->module,
			  .image = image_of(&inputs->images, function->first_copy->module),
			  .name = text_copy(function->name),
			  .definition = { function->file, (uint32_t)function->line },
			  .unit = "" },
		.is_traced = true,
		.is_python = true,
	};
	add_source(listing, inputs);
	vector_each(arc, &inputs->arcs.all) {
		if (arc->caller == number)
			activity_add_call(&listing->unplaced, arc->callee, &arc->figures);
		if (arc->callee != number)
			continue;
		listing->calls += arc->figures.calls;
		listing->total += arc->figures.of_callee;
		listing->self += arc->figures.self;
	}
	activity_sort(&listing->unplaced);
}
