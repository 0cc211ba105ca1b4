/* Listings of Python functions, which have a source and calls, but no machine code. */
#include "analysis/source/listing.h"
#include "base/order.h"
#include "base/text.h"
#include "base/units.h"
#include "symbols/demangle/python_names.h"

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

	size_t last = strcmp(data_name(listing->python), MODULE_CODE_NAME) != 0 ?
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

/* By site, the line of this file that makes its calls; or 0. The caller frees it. */
static uint32_t *lines_of_sites(const struct trace *trace, const char *file)
{
	uint32_t *lines = NEW_ARRAY(uint32_t, trace->sites.count);

	vector_each(line, &trace->call_lines)
		if (!strcmp(trace->sources.items[line->source].path, file))
			lines[line->site] = (uint32_t)line->line;
	return lines;
}

/* Without the source, a line is added for each that makes a call. */
static struct activity *activity_at(struct listing *listing, uint32_t number)
{
	const size_t at = vector_count_leading(line, &listing->lines, line->location.line < number);
	const struct listed_line added = { .location = { listing->code.definition.file, number } };

	if (at < listing->lines.count && listing->lines.items[at].location.line == number)
		return &listing->lines.items[at].activity;
	if (!at || listing->lines.items->text)
		return &listing->unplaced;
	vector_push(&listing->lines, added);
	memmove(listing->lines.items + at + 1, listing->lines.items + at,
		(listing->lines.count - at - 1) * sizeof(added));
	listing->lines.items[at] = added;
	return &listing->lines.items[at].activity;
}

static void add_call(struct listing *listing, const struct arc *arc, uint32_t line)
{
	struct activity *activity = activity_at(listing, line);

	activity_add_call(activity, arc->callee, &arc->figures);
	if (activity != &listing->unplaced)
		activity_add_call(&listing->activity, arc->callee, &arc->figures);
	listing->recurses |= arc->figures.of_caller < arc->figures.total;
}

void listing_init_python(struct listing *listing, const struct logical_function *function,
			 struct listing_inputs *inputs)
{
	const struct names *names = &inputs->selection->names;
	uint32_t number = (uint32_t)(function - names->functions.items);
	AUTO_FREE uint32_t *lines = lines_of_sites(inputs->selection->trace, function->file);

	*listing = (struct listing){
		.code = { .module = function->first_copy->module,
			  .image = image_of(&inputs->images, function->first_copy->module),
			  .name = text_copy(function->name),
			  .definition = { function->file, (uint32_t)function->line },
			  .unit = "" },
		.is_traced = true,
		.python = function,
	};
	add_source(listing, inputs);
	vector_each(arc, &inputs->arcs.all) {
		if (arc->caller == number)
			add_call(listing, arc, lines[arc->site]);
		if (arc->callee != number)
			continue;
		listing->calls += arc->figures.calls;
		listing->total += arc->figures.of_callee;
		listing->self += arc->figures.self;
	}
	vector_each(line, &listing->lines)
		activity_sort(&line->activity);
	activity_sort(&listing->activity);
	activity_sort(&listing->unplaced);
}
