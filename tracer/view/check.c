#include "view/check.h"

#include <ctype.h>
#include <inttypes.h>

#include "output/table.h"
#include "symbols/demangle/demangle.h"
#include "view/labels.h"

static const char *const kind_names[HOOK_KINDS] = { "cyg", "mcount", "fentry" };

static void print_api_use(const struct module_survey *module)
{
	const bool has_more = module->hooks || module->patching.patched;

	out_text("\n");
	out_line("%s uses ftr.h, so 'ftr record' gives its regions, as calls, and its marks%s.",
		 module->path, has_more ? " too" : "");
	out_text(has_more ? "" : "Its functions need hooks, or -P.\n");
}

/* Functions of unknown source come from many files, with hooks or not. */
#define IS_BARE(source) \
	(*(source)->path ? !(source)->instrumented : (source)->instrumented < (source)->functions)

/* JSON has every source file, and text those with no hooks. */
static void list_sources(struct document *document, const struct module_survey *module)
{
	struct table *table = table_open(document, "sources", TABLE_PLAIN);

	vector_each(source, &module->sources) {
		if (document->format == FORMAT_TEXT && !IS_BARE(source))
			continue;
		table_row(table);
		table_number(table, source->functions - source->instrumented, "Functions",
			     .width = 9);
		table_text(table,
			   *source->path ? source->path :
					   "(unknown: stripped, or built without -g)",
			   "File");
		table_text(table, source->path, NULL, "path", .is_optional = true);
		table_number(table, source->functions, NULL, "functions");
		table_number(table, source->instrumented, NULL, "instrumented");
	}
	table_close(table);
}

static void print_bare_sources(struct document *document, const struct module_survey *module)
{
	bool any_bare = false;

	vector_each(source, &module->sources)
		any_bare |= IS_BARE(source);
	if (module->language != LANGUAGE_C_FAMILY && !module->hooks) {
		out_text("\n");
		out_line("%s has no hooks: %s.", module->path, advise_on_hooks(module->language));
	} else if (module->language == LANGUAGE_C_FAMILY && any_bare) {
		out_text("\n");
		out_line("Source files of %s without hooks; compile them with %s%s:", module->path,
			 survey_flags(module), module->hooks ? "" : " or -pg, or record with -P .");
		list_sources(document, module);
	}
}

static void list_skipped(struct document *document, const struct patch_outcome *outcome)
{
	struct table *table = table_open(document, "skipped", TABLE_PLAIN);

	vector_each(function, &outcome->skipped) {
		AUTO_FREE char *name = demangle(function->name, DEMANGLE_SIMPLE);
		AUTO_FREE char *address = text_format("%#" PRIx64, function->address);
		AUTO_FREE char *label = text_format("%s: %s", name, skip_cause(function->reason));

		table_row(table);
		table_text(table, name, NULL, "name");
		table_number(table, function->address, NULL, "address");
		table_figure(table, address, "Address", .width = 10);
		table_number(table, function->size, "Size", "size", .width = 7);
		table_text(table, label, "Skipped function: reason");
		table_text(table, skip_key(function->reason), NULL, "reason");
	}
	table_close(table);
}

static void print_patching(struct document *document, const struct module_survey *module)
{
	const struct patch_outcome *outcome = &module->patching;

	out_text("\n");
	out_line("Can patch %s of %s in %s%s.", count_text(outcome->patched).text,
		 counted(outcome->matched, "chosen function").text, module->path,
		 outcome->stripped ?
			 ", which is stripped: those that it does not export go by address" :
			 "");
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
	struct table *table = table_open(document, "modules", TABLE_RULED);

	vector_each(module, &survey->modules) {
		AUTO_FREE char *hooks = names_text(kind_names, module->hooks);

		table_row(table);
		table_text(table,
			   *hooks	    ? hooks :
			   module->uses_api ? "ftr.h" :
					      "none",
			   "Hooks", .width = 10);
		table_number(table, module->instrumented, "Instrumented", "instrumented");
		table_number(table, module->functions, "Functions", "functions", .width = 9);
		table_share(table, module->instrumented, module->functions, "Share");
		table_text(table, module->path, "Module", "path");
		if (document->format == FORMAT_JSON)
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
		out_line("%s", survey->library_advice + 1);
	}
	if (program_obstacle(survey->kind)) {
		out_text("\nCannot be traced: ");
		out_line("%s %s.", survey->modules.items[0].path, program_obstacle(survey->kind));
	}
}

void print_check(const struct survey *survey, enum output_format format)
{
	struct document document = { .format = format };
	struct json *json = document_json(&document);

	json_open(json, NULL, '{');
	json_known_string(json, "obstacle", program_obstacle(survey->kind) ?: "");
	list_modules(&document, survey);
	json_close(json, '}');
	if (!json)
		print_advice(&document, survey);
}
