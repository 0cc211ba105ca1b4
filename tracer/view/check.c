#include "view/check.h"

#include <ctype.h>
#include <inttypes.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "output/table.h"
#include "symbols/demangle/demangle.h"
#include "view/labels.h"

static const char *const kind_names[HOOK_KINDS] = { "cyg", "mcount", "fentry" };

static void print_api_use(const struct module_survey *module)
{
	out_text("\n");
	out_printable(module->path);
	out_format(" uses ftr.h, so 'ftr record' gives its regions, as calls, and its marks%s.\n",
		   module->hooks || module->patching.patched ?
			   " too" :
			   ".\nIts functions need hooks, or -P");
}

/* Functions of unknown source come from many files, with hooks or not. */
#define IS_BARE(source) \
	(*(source)->path ? !(source)->instrumented : (source)->instrumented < (source)->functions)

/* JSON has every source file, and text those with no hooks. */
static void list_sources(struct document *document, const struct module_survey *module)
{
	static const struct column columns[] = {
		{ COLUMN_NUMBER, "Functions", .width = 9 },
		{ COLUMN_TEXT, .title = "File" },
		{ COLUMN_TEXT, .key = "path" },
		{ COLUMN_NUMBER, .key = "functions" },
		{ COLUMN_NUMBER, .key = "instrumented" },
	};
	struct table *table =
		table_open(document, "sources", columns, COUNT_OF(columns), TABLE_PLAIN);

	vector_each(source, &module->sources)
		if (document->format == FORMAT_JSON || IS_BARE(source))
			TABLE_ROW(table, NUMBER_CELL(source->functions - source->instrumented),
				  TEXT_CELL(*source->path ?
						    source->path :
						    "(unknown: stripped, or built without -g)"),
				  known_text_cell(source->path), NUMBER_CELL(source->functions),
				  NUMBER_CELL(source->instrumented));
	table_close(table);
}

static void print_bare_sources(struct document *document, const struct module_survey *module)
{
	bool any_bare = false;

	vector_each(source, &module->sources)
		any_bare |= IS_BARE(source);
	if (module->language != LANGUAGE_C_FAMILY && !module->hooks) {
		out_text("\n");
		out_printable(module->path);
		out_format(" has no hooks: %s.\n", advise_on_hooks(module->language));
	} else if (module->language == LANGUAGE_C_FAMILY && any_bare) {
		out_text("\nSource files of ");
		out_printable(module->path);
		out_format(" without hooks; compile them with %s%s:\n", survey_flags(module),
			   module->hooks ? "" : " or -pg");
		list_sources(document, module);
	}
}

static void list_skipped(struct document *document, const struct patch_outcome *outcome)
{
	static const struct column columns[] = {
		{ COLUMN_TEXT, .key = "name" },
		{ COLUMN_NUMBER, .key = "address" },
		{ COLUMN_FIGURE, "Address", .width = 10 },
		{ COLUMN_NUMBER, "Size", "size", .width = 7 },
		{ COLUMN_TEXT, .title = "Skipped function: reason" },
		{ COLUMN_TEXT, .key = "reason" },
	};
	struct table *table =
		table_open(document, "skipped", columns, COUNT_OF(columns), TABLE_PLAIN);

	vector_each(function, &outcome->skipped) {
		AUTO_FREE char *name = demangle(function->name, DEMANGLE_SIMPLE);
		AUTO_FREE char *address = text_format("%#" PRIx64, function->address);
		AUTO_FREE char *label = text_format("%s: %s", name, skip_cause(function->reason));

		TABLE_ROW(table, TEXT_CELL(name), NUMBER_CELL(function->address),
			  TEXT_CELL(address), NUMBER_CELL(function->size), TEXT_CELL(label),
			  TEXT_CELL(skip_key(function->reason)));
	}
	table_close(table);
}

static void print_patching(struct document *document, const struct module_survey *module)
{
	const struct patch_outcome *outcome = &module->patching;

	out_format("\nCan patch %s of %s chosen function%s in ", count_text(outcome->patched).text,
		   count_text(outcome->matched).text, plural(outcome->matched));
	out_printable(module->path);
	out_text(outcome->stripped ?
			 ", which is stripped: those that it does not export go by address.\n" :
			 ".\n");
	if (outcome->skipped.count)
		list_skipped(document, outcome);
}

static void json_details(struct document *document, const struct module_survey *module)
{
	struct json *json = &document->json;

	json_names(json, "hooks", kind_names, module->hooks);
	json_bool(json, "uses_api", module->uses_api);
	json_string(json, "flags", survey_flags(module));
	list_sources(document, module);
	if (!module->patching.matched) {
		json_null(json, "patching");
		return;
	}
	json_open(json, "patching", '{');
	json_number(json, "matched", module->patching.matched);
	json_number(json, "patched", module->patching.patched);
	list_skipped(document, &module->patching);
	json_close(json, '}');
}

static void list_modules(struct document *document, const struct survey *survey)
{
	static const struct column columns[] = {
		{ COLUMN_TEXT, "Hooks", .width = 10 },
		{ COLUMN_NUMBER, "Instrumented", .key = "instrumented" },
		{ COLUMN_NUMBER, "Functions", "functions", .width = 9 },
		{ COLUMN_SHARE, .title = "Share" },
		{ COLUMN_TEXT, "Module", .key = "path" },
	};
	struct table *table =
		table_open(document, "modules", columns, COUNT_OF(columns), TABLE_RULED);

	vector_each(module, &survey->modules) {
		AUTO_FREE char *hooks = names_text(kind_names, module->hooks);

		if (TABLE_ROW(table,
			      TEXT_CELL(*hooks		 ? hooks :
					module->uses_api ? "ftr.h" :
							   "none"),
			      NUMBER_CELL(module->instrumented), NUMBER_CELL(module->functions),
			      SHARE_CELL(MIN(module->instrumented, module->functions),
					 module->functions),
			      TEXT_CELL(module->path)))
			json_details(document, module);
	}
	table_close(table);
}

static void print_advice(struct document *document, const struct survey *survey)
{
	bool patches = false;

	vector_each(module, &survey->modules)
		patches |= module->patching.matched != 0;
	vector_each(module, &survey->modules)
		if (module->uses_api && !program_obstacle(survey->kind))
			print_api_use(module);
	vector_each(module, &survey->modules) {
		if (module->patching.matched)
			print_patching(document, module);
		else if (module->hooks || !patches)
			print_bare_sources(document, module);
	}
	if (survey->library_advice) {
		out_format("\n%c", toupper(*survey->library_advice));
		out_printable(survey->library_advice + 1);
		out_text("\n");
	}
	if (program_obstacle(survey->kind)) {
		out_text("\nCannot be traced: ");
		out_printable(survey->modules.items[0].path);
		out_format(" %s.\n", program_obstacle(survey->kind));
	}
}

void print_check(const struct survey *survey, enum output_format format)
{
	struct document document = { .format = format };
	struct json *json = document_json(&document);

	if (json) {
		json_open(json, NULL, '{');
		json_known_string(json, "obstacle", program_obstacle(survey->kind) ?: "");
	}
	list_modules(&document, survey);
	if (json)
		json_close(json, '}');
	else
		print_advice(&document, survey);
}
