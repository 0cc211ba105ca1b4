#include "view/annotate.h"

#include <inttypes.h>

#include "analysis/read/aggregate.h"
#include "output/transcript.h"
#include "symbols/debug_info.h"
#include "view/heading.h"

#define LONGEST_WHOLE 60 /* rows */
#define CONTEXT 3
#define MAX_NAMES 4
#define MAX_CALLEES 8
#define CALLS_WIDTH 12
#define LOCATION_WIDTH 8
#define HOT_PERCENT 5
#define STYLE_HOT "\033[1;31m"

struct printer {
	const struct listings *listings;
	const struct annotate_style *style;
	const struct selection *selection;
	const struct listing *listing;
	bool has_shares, has_calls; /* the columns */
};

char *target_text(const struct listed_instruction *instruction, enum demangling style)
{
	if (!instruction->target)
		return NULL;

	AUTO_FREE char *name = demangle(instruction->target, style);

	return instruction->target_offset ?
		       text_format("%s+0x%" PRIx64, name, instruction->target_offset) :
		       text_copy(name);
}

static void print_symbol(const struct printer *printer, const char *symbol)
{
	AUTO_FREE char *name = demangle(symbol, printer->selection->names.style);

	out_printable(name);
}

static void print_location(const struct printer *printer, struct source_location location)
{
	AUTO_FREE char *text =
		location_text(printer->selection->trace, location.file, location.line);

	out_text(text ?: "");
}

/* Before item i of a list. Returns false, having ended the list, if it is too long. */
static bool print_separator(const struct printer *printer, size_t i, size_t count)
{
	if (i == MAX_NAMES && !printer->style->all) {
		out_format(" and %s more", count_text(count - i).text);
		return false;
	}
	out_text(i ? ", " : "");
	return true;
}

static void print_hosts(const struct printer *printer, const char *title, bool inlined)
{
	AUTO_FREE symbol_list hosts = function_code_hosts(&printer->listing->code, inlined);
	enum demangling style = printer->selection->names.style;

	if (!hosts.count || (!inlined && hosts.count == 1))
		return;
	/* A template's instances differ only in what a simple name leaves out. */
	if (!inlined && style < DEMANGLE_FULL)
		style = DEMANGLE_FULL;
	out_format("# %s: ", title);
	for (size_t i = 0; i < hosts.count && print_separator(printer, i, hosts.count); i++) {
		AUTO_FREE char *name = demangle(hosts.items[i], style);

		out_printable(name);
	}
	out_text("\n");
}

char *listed_file_remark(const struct listing *listing, const struct listed_file *file)
{
	if (file->source.error)
		return text_format("Cannot read %s: %s; --source-map OLD=NEW finds moved sources.",
				   file->source.path, file->source.error);
	if (file->is_newer)
		return text_format("Warning: %s is newer than the %s, so its lines may have moved.",
				   file->source.path, listing->python ? "recording" : "binary");
	return NULL;
}

static void print_debug_remark(const struct listing *listing)
{
	const char *obstacle =
		listing->python ? NULL : debug_info_obstacle(listing->code.image->binary);

	if (obstacle)
		out_line("# %s: %s.",
			 listing->lines.count ? "Inlined code may not be told apart" :
						"Its source cannot be shown",
			 obstacle);
	else if (!listing->lines.count)
		out_text("# It has no debug information; build with -g to see its source.\n");
}

static void print_title(const struct printer *printer)
{
	const struct listing *listing = printer->listing;
	struct sample_count sampled = listing->activity.sampled;

	out_text(printer->style->is_bare && listing == printer->listings->all.items ? "" : "\n");
	out_style(STYLE_BOLD);
	out_printable(listing->code.name);
	out_style(STYLE_PLAIN);
	out_text(" [");
	if (listing->code.definition.file) {
		print_location(printer, listing->code.definition);
		out_text(" in ");
	}
	out_line("%s]", text_basename(listing->code.image->module->path));
	print_hosts(printer, "Compiled as", false);
	print_hosts(printer, "Inlined in", true);
	/* A filter leaves out counted calls, but keeps their samples. */
	if (listing->is_traced && (listing->calls || listing->total || !sampled.samples))
		out_format("# %s: %s in all, %s self\n", counted(listing->calls, "call").text,
			   duration_text(listing->total).text, duration_text(listing->self).text);
	if (printer->listings->counter && !listing->python)
		out_format("# %s in its code: %s of all\n", counted(sampled.samples, "sample").text,
			   percent_text(sampled.weight, printer->listings->sampled.weight).text);
	if (listing->is_resolver)
		out_text(
			"# This code only chooses a version for the CPU; samples show the one that ran.\n");
	if (listing->recurses)
		out_text(
			"# It recurses: time in a nested call counts for that call's lines alone.\n");
	print_debug_remark(listing);
	vector_each(file, &listing->files) {
		AUTO_FREE char *remark = listed_file_remark(listing, file);

		if (remark)
			out_line("# %s", remark);
	}
}

static void print_columns(const struct printer *printer, const char *last)
{
	transcript_mark_titles();
	out_style(STYLE_FAINT);
	if (printer->has_shares)
		out_right("SHARE", PERCENT_WIDTH);
	if (printer->has_calls) {
		out_right("CALLS", CALLS_WIDTH);
		out_right("TIME", DURATION_WIDTH + 2);
	}
	out_right(last, LOCATION_WIDTH + 1);
	out_style(STYLE_PLAIN);
	out_text("\n");
}

static void print_calls(const struct printer *printer, bool any, uint64_t calls, uint64_t time)
{
	if (any) {
		out_format(" %*s  ", CALLS_WIDTH - 1, count_text(calls).text);
		out_duration(time);
	} else if (printer->has_calls) {
		out_repeat(' ', CALLS_WIDTH + 2 + DURATION_WIDTH);
	}
}

static void print_figures(const struct printer *printer, const struct activity *activity)
{
	uint64_t part = activity->sampled.weight, whole = printer->listing->activity.sampled.weight;

	transcript_mark(activity->callees.count ? activity->callees.items->function : 0,
			printer->has_shares ? part : activity->time);
	if (activity->sampled.samples) {
		bool is_hot = part >= whole / (100 / HOT_PERCENT);

		out_style(is_hot ? STYLE_HOT : "");
		out_percent(part, whole);
		out_style(is_hot ? STYLE_PLAIN : "");
	} else if (printer->has_shares) {
		out_repeat(' ', PERCENT_WIDTH);
	}
	print_calls(printer, activity->callees.count, activity->calls, activity->time);
}

static void print_no_figures(const struct printer *printer)
{
	print_figures(printer, &(struct activity){ 0 });
}

static const char *callee_label(const struct printer *printer, const struct listed_call *call)
{
	return printer->selection->names.functions.items[call->function].label;
}

static void print_callee_rows(const struct printer *printer, const struct activity *activity)
{
	size_t count = activity->callees.count;
	size_t shown = printer->style->all || count <= MAX_CALLEES + 1 ? count : MAX_CALLEES;
	struct listed_call rest = { .calls = activity->calls, .time = activity->time };

	for (size_t i = 0; i < shown + (shown < count); i++) {
		const struct listed_call *call = i < shown ? &activity->callees.items[i] : &rest;

		transcript_mark(call->function, 0);
		out_repeat(' ', printer->has_shares ? PERCENT_WIDTH : 0);
		print_calls(printer, true, call->calls, call->time);
		out_repeat(' ', LOCATION_WIDTH + 3);
		if (i < shown)
			out_styled(STYLE_FAINT, "-> %s", callee_label(printer, call));
		else
			out_styled(STYLE_FAINT, "-> %s more functions",
				   count_text(count - shown).text);
		out_text("\n");
		rest.calls -= call->calls;
		rest.time -= call->time;
	}
}

/* Ends a row. A single callee goes on the row itself, unless the row has just named it. */
static void print_callees(const struct printer *printer, const struct activity *activity,
			  const char *named)
{
	const struct listed_call *first = activity->callees.items;

	if (activity->callees.count == 1 &&
	    (!named || strcmp(named, callee_label(printer, first)) != 0))
		out_format("  -> %s", callee_label(printer, first));
	out_style(STYLE_PLAIN);
	out_text("\n");
	if (activity->callees.count > 1)
		print_callee_rows(printer, activity);
}

static void print_line_text(const struct listed_line *line)
{
	AUTO_FREE char *text = source_line_printable(
		line->location.line ? line->text ?: "" : "(code that has no line)");

	out_number(line->location.line, LOCATION_WIDTH + 1);
	out_text(*text ? "  " : "");
	out_text(text);
}

static void print_inlined(const struct printer *printer, const struct listed_line *line)
{
	size_t count = line->inlined.count;

	if (!count)
		return;
	out_text("  [inlined: ");
	for (size_t i = 0; i < count && print_separator(printer, i, count); i++) {
		const struct inlined_code *code = &line->inlined.items[i];

		print_symbol(printer, code->symbol);
		if (code->sampled.samples)
			out_format(" %s", percent_text(code->sampled.weight,
						       printer->listing->activity.sampled.weight)
						  .text);
	}
	out_text("]");
}

/* A row with no figures. Its text is made safe. */
PRINTF_LIKE(2) static void print_remark(const struct printer *printer, const char *format, ...)
{
	AUTO_FORMATTED(text, format);
	AUTO_FREE char *printable = text_printable(text);

	print_no_figures(printer);
	out_repeat(' ', LOCATION_WIDTH + 3);
	out_styled(STYLE_FAINT, "%s", printable);
	out_text("\n");
}

static void print_file_change(const struct printer *printer, const char **file,
			      struct source_location location)
{
	if (*file == location.file)
		return;

	AUTO_FREE char *path = location_text(printer->selection->trace, location.file, 0);

	*file = location.file;
	print_remark(printer, "in %s:", path ?: "");
}

/* Which of the rows to show. Their activities lie stride bytes apart. The caller frees it. */
static bool *choose_rows(const struct printer *printer, const struct activity *first, size_t stride,
			 size_t count)
{
	bool all = printer->style->all || count <= LONGEST_WHOLE ||
		   !activity_is_any(&printer->listing->activity);
	bool *shown = NEW_ARRAY(bool, count + CONTEXT);

	for (size_t i = 0; i < count; i++)
		if (all || !i || activity_is_any((const void *)((const char *)first + i * stride)))
			for (size_t j = i > CONTEXT ? i - CONTEXT : 0; j <= i + CONTEXT; j++)
				shown[j] = true;
	/* The mark for one row would be as long as the row. */
	for (size_t i = 1; i < count; i++)
		shown[i] |= shown[i - 1] && (i + 1 == count || shown[i + 1]);
	return shown;
}

/* Marks a run of lines that is left out, and returns its last row. */
static size_t skip_rows(const struct printer *printer, const bool *shown, size_t first,
			size_t count, const char *noun)
{
	size_t end = first;

	while (end < count && !shown[end])
		end++;
	print_remark(printer, "... %s %s", count_text(end - first).text, noun);
	return end - 1;
}

static void print_lines(const struct printer *printer)
{
	const struct listed_line *lines = printer->listing->lines.items;
	const char *file = printer->listing->code.definition.file;
	size_t count = printer->listing->lines.count;
	AUTO_FREE bool *shown = choose_rows(printer, &lines->activity, sizeof(*lines), count);

	print_columns(printer, "LINE");
	for (size_t i = 0; i < count && !output.closed; i++) {
		if (!shown[i]) {
			if (lines[i].text)
				i = skip_rows(printer, shown, i, count, "lines");
			continue;
		}
		if (!(lines[i].location.line && lines[i].text) &&
		    !activity_is_any(&lines[i].activity) && !lines[i].inlined.count)
			continue;
		print_file_change(printer, &file, lines[i].location);
		print_figures(printer, &lines[i].activity);
		print_line_text(&lines[i]);
		out_style(STYLE_FAINT);
		print_inlined(printer, &lines[i]);
		print_callees(printer, &lines[i].activity, NULL);
	}
}

static void print_instruction(const struct printer *printer,
			      const struct listed_instruction *instruction)
{
	AUTO_FREE char *target = target_text(instruction, printer->selection->names.style);

	print_figures(printer, &instruction->activity);
	out_format(" %*s    %" PRIx64 ":  %s", LOCATION_WIDTH, "", instruction->address,
		   instruction->text);
	if (target)
		out_safe(" <%s>", target);
	out_style(STYLE_FAINT);
	if (instruction->inlined) {
		out_text("  [");
		print_symbol(printer, instruction->inlined);
		if (instruction->inner.line) {
			out_text(" ");
			print_location(printer, (struct source_location){
							text_basename(instruction->inner.file),
							instruction->inner.line });
		}
		out_text("]");
	}
	print_callees(printer, &instruction->activity, target);
}

static void print_part_change(const struct printer *printer, const struct code_range *last,
			      const struct code_range *part)
{
	AUTO_FREE char *host = demangle(part->host, printer->selection->names.style);

	if (last && last->host == part->host)
		print_remark(printer, "...");
	else
		print_remark(printer, "%sin %s:", part->is_inlined ? "inlined " : "", host);
}

static void print_instructions(const struct printer *printer)
{
	const struct listing *listing = printer->listing;
	const struct listed_instruction *instructions = listing->instructions.items;
	const struct code_range *part = listing->code.ranges.items;
	const struct listed_line *line = NULL;
	const char *file = listing->code.definition.file;
	size_t count = listing->instructions.count;
	AUTO_FREE bool *shown =
		choose_rows(printer, &instructions->activity, sizeof(*instructions), count);

	print_columns(printer, listing->lines.count ? "LINE" : "");
	for (size_t i = 0; i < count && !output.closed; i++) {
		const struct listed_instruction *instruction = &instructions[i];

		if (!shown[i]) {
			i = skip_rows(printer, shown, i, count, "instructions");
			line = NULL;
			continue;
		}
		if (instruction->part != part || (!i && listing->code.ranges.count > 1)) {
			print_part_change(printer, i ? part : NULL, instruction->part);
			part = instruction->part;
		}
		if (instruction->line && instruction->line != line) {
			line = instruction->line;
			print_file_change(printer, &file, line->location);
			print_no_figures(printer);
			out_style(STYLE_BOLD);
			print_line_text(line);
			out_style(STYLE_PLAIN);
			out_text("\n");
		}
		print_instruction(printer, instruction);
	}
}

static void print_listing(struct printer *printer, const struct listing *listing)
{
	printer->listing = listing;
	printer->has_shares = listing->activity.sampled.samples;
	printer->has_calls = listing->activity.callees.count || listing->unplaced.callees.count;
	print_title(printer);
	if (listing->lines.count && (!printer->style->disassembles || listing->python))
		print_lines(printer);
	else if (listing->instructions.count)
		print_instructions(printer);
	if (listing->unplaced.callees.count) {
		out_text(
			listing->python ?
				"# From no known line:\n" :
				"# From no known line, as for callbacks, signals and indirect tail calls:\n");
		print_callee_rows(printer, &listing->unplaced);
	}
}

static void print_heading(struct document *document, const struct listings *listings)
{
	const struct selection *selection = listings->inputs.selection;

	add_command(document, selection->trace);
	if (has_pooled_sites(selection->trace))
		document_remark(
			document,
			"Where functions recurse through each other from several lines, an aggregate may time one line for another.");
	if (selection->trace->runs.count > 2)
		document_fact(document, "sums", "Figures are sums over the runs.");
	if (listings->counter) {
		document_title(document,
			       "Samples: %s of %s; a share is of those in the function's code.",
			       count_text(listings->sampled.samples).text, listings->counter->name);
		if (listings->inputs.arcs.all.count && time_counter(selection->trace))
			document_remark(
				document,
				"Self time includes code with no hooks, which 'ftr report' shows apart.");
	} else if (!listings->all.items->python) {
		document_remark(document,
				"For each line's share of self time too, record with --sample.");
	}
	document_heading(document, selection,
			 LISTING_EXCEPTS | (listings->inputs.arcs.all.count ? 0 : CAVEAT_OVERHEAD));
}

void print_listings(const struct listings *listings, const struct annotate_style *style)
{
	struct printer printer = { listings, style, .selection = listings->inputs.selection };
	struct document document = { 0 };

	if (!style->is_bare)
		print_heading(&document, listings);
	vector_each(listing, &listings->all)
		print_listing(&printer, listing);
	document_end(&document);
}
