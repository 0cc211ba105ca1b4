#include "view/annotate.h"
#include "view/heading.h"

struct printer {
	struct json json;
	const struct names *names;
	const struct listing *listing;
};

/* The symbol may be NULL. */
static void json_symbol(struct printer *printer, const char *key, const char *symbol)
{
	AUTO_FREE char *name = demangle(symbol ?: "", printer->names->style);

	json_known_string(&printer->json, key, name);
}

static void json_location(struct json *json, struct source_location location)
{
	json_known_string(json, "file", location.file ?: "");
	json_known_number(json, "line", location.line);
}

static void json_samples(struct json *json, struct sample_count count, uint64_t whole)
{
	json_number(json, "samples", count.samples);
	json_number(json, "weight", count.weight);
	json_percent(json, "percent", count.weight, whole);
}

static void json_callees(struct printer *printer, const char *key, const struct activity *activity)
{
	struct json *json = &printer->json;

	json_open(json, key, '[');
	vector_each(call, &activity->callees) {
		json_open(json, NULL, '{');
		json_function(json, &printer->names->functions.items[call->function]);
		json_number(json, "calls", call->calls);
		json_number(json, "time_ns", call->time);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void json_activity(struct printer *printer, const struct activity *activity)
{
	json_samples(&printer->json, activity->sampled, printer->listing->activity.sampled.weight);
	json_number(&printer->json, "calls", activity->calls);
	json_number(&printer->json, "time_ns", activity->time);
	json_callees(printer, "callees", activity);
}

static void json_line(struct printer *printer, const struct listed_line *line)
{
	struct json *json = &printer->json;

	json_open(json, NULL, '{');
	json_location(json, line->location);
	if (line->text)
		json_string(json, "text", line->text);
	else
		json_null(json, "text");
	json_bool(json, "has_code", line->has_code);
	json_activity(printer, &line->activity);
	json_open(json, "inlined", '[');
	vector_each(code, &line->inlined) {
		json_open(json, NULL, '{');
		json_symbol(printer, "name", code->symbol);
		json_samples(json, code->sampled, printer->listing->activity.sampled.weight);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
}

static void json_instruction(struct printer *printer, const struct listed_instruction *instruction)
{
	struct json *json = &printer->json;
	AUTO_FREE char *target = target_text(instruction, printer->names->style);

	json_open(json, NULL, '{');
	json_number(json, "address", instruction->address);
	json_number(json, "size", instruction->size);
	json_string(json, "text", instruction->text);
	json_known_string(json, "target", target ?: "");
	json_symbol(printer, "symbol", instruction->part->host);
	json_location(json, instruction->line ? instruction->line->location :
						(struct source_location){ 0 });
	json_activity(printer, &instruction->activity);
	if (instruction->inlined) {
		json_open(json, "inlined", '{');
		json_symbol(printer, "name", instruction->inlined);
		json_location(json, instruction->inner);
		json_close(json, '}');
	} else {
		json_null(json, "inlined");
	}
	json_close(json, '}');
}

static void json_hosts(struct printer *printer, const char *key, bool inlined)
{
	AUTO_FREE symbol_list hosts = function_code_hosts(&printer->listing->code, inlined);

	json_open(&printer->json, key, '[');
	vector_each(host, &hosts)
		json_symbol(printer, NULL, *host);
	json_close(&printer->json, ']');
}

static void json_files(struct json *json, const struct listing *listing)
{
	json_open(json, "sources", '[');
	vector_each(file, &listing->files) {
		json_open(json, NULL, '{');
		json_string(json, "file", file->path);
		json_string(json, "path", file->source.path);
		json_known_string(json, "error", file->source.error ?: "");
		json_bool(json, "newer_than_binary", file->is_newer);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void json_listing(struct printer *printer, uint64_t all_weight, bool disassembles)
{
	const struct listing *listing = printer->listing;
	struct json *json = &printer->json;

	json_open(json, NULL, '{');
	json_string(json, "name",
		    listing->python ? data_name(listing->python) : listing->code.name);
	if (listing->python)
		json_known_string(json, "python_module", listing->python->python_module);
	json_location(json, listing->code.definition);
	json_string(json, "module", listing->code.image->module->path);
	json_hosts(printer, "symbols", false);
	json_hosts(printer, "inlined_in", true);
	json_bool(json, "resolver", listing->is_resolver);
	json_bool(json, "traced", listing->is_traced);
	json_number(json, "calls", listing->calls);
	json_number(json, "total_ns", listing->total);
	json_number(json, "self_ns", listing->self);
	json_samples(json, listing->activity.sampled, all_weight);
	json_files(json, listing);
	json_open(json, "lines", '[');
	vector_each(line, &listing->lines)
		json_line(printer, line);
	json_close(json, ']');
	if (disassembles || !listing->lines.count) {
		json_open(json, "instructions", '[');
		vector_each(instruction, &listing->instructions)
			json_instruction(printer, instruction);
		json_close(json, ']');
	}
	json_callees(printer, "unplaced", &listing->unplaced);
	json_close(json, '}');
}

void print_listings_json(const struct listings *listings, const struct annotate_style *style)
{
	const struct selection *selection = listings->inputs.selection;
	struct document document = { .format = FORMAT_JSON };
	struct printer printer = { .names = &selection->names };
	struct json *json = &printer.json;

	document_heading(&document, selection, LISTING_EXCEPTS);
	printer.json = document.json;
	json_known_string(json, "event", listings->counter ? listings->counter->name : "");
	json_number(json, "samples", listings->sampled.samples);
	json_number(json, "weight", listings->sampled.weight);
	json_open(json, "functions", '[');
	vector_each(listing, &listings->all) {
		printer.listing = listing;
		json_listing(&printer, listings->sampled.weight, style->disassembles);
	}
	json_close(json, ']');
	json_close(json, '}');
}
