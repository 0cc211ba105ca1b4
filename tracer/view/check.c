#include "view/check.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"
#include "symbols/demangle/demangle.h"
#include "output/json.h"

static const char *const kind_names[HOOK_KINDS] = { "cyg", "mcount", "fentry" };

static void print_row(const struct module_survey *module)
{
	char hooks[32] = "none", *end = hooks;

	for (int kind = 0; kind < HOOK_KINDS; kind++)
		if (module->hooks & 1U << kind)
			end = stpcpy(stpcpy(end, end > hooks ? "," : ""), kind_names[kind]);
	if (!module->hooks && module->uses_api)
		stpcpy(hooks, "ftr.h");
	out_format("  %-10s  %12zu  %9zu  %7s  ", hooks, module->instrumented, module->functions,
		   percent_text(module->instrumented, module->functions).text);
	out_printable(module->path);
	out_text("\n");
}

static void print_api_use(const struct module_survey *module)
{
	out_text("\n");
	out_printable(module->path);
	out_format(" uses ftr.h, so 'ftr record' gives its regions, as calls, and its marks%s.\n",
		   module->hooks || module->patching.patched ?
			   " too" :
			   ".\nIts functions need hooks, or -P");
}

static void print_bare_sources(const struct module_survey *module)
{
	bool introduced = false;

	if (module->language != LANGUAGE_C_FAMILY) {
		if (module->hooks)
			return;
		out_text("\n");
		out_printable(module->path);
		out_format(" has no hooks: %s.\n", advise_on_hooks(module->language));
		return;
	}
	vector_each(source, &module->sources) {
		size_t missing = source->functions - source->instrumented;

		/* Functions of unknown source come from many files, with hooks or not. */
		if (*source->path ? source->instrumented : !missing)
			continue;
		if (!introduced) {
			out_text("\nSource files of ");
			out_printable(module->path);
			out_format(" without hooks; compile them with %s%s:\n",
				   survey_flags(module), module->hooks ? "" : " or -pg");
			out_text("  Functions  File\n");
		}
		introduced = true;
		out_format("  %9zu  ", missing);
		out_printable(*source->path ? source->path :
					      "(unknown: stripped, or built without -g)");
		out_text("\n");
	}
}

static void print_patching(const struct module_survey *module)
{
	const struct patch_outcome *outcome = &module->patching;

	out_format("\nCan patch %s of %s chosen function%s in ", count_text(outcome->patched).text,
		   count_text(outcome->matched).text, plural(outcome->matched));
	out_printable(module->path);
	out_text(outcome->stripped ?
			 ", which is stripped: those that it does not export go by address.\n" :
			 ".\n");
	if (outcome->skipped.count)
		out_format("  %10s  %7s  %s\n", "Address", "Size", "Skipped function: reason");
	vector_each(function, &outcome->skipped) {
		AUTO_FREE char *name = demangle(function->name, DEMANGLE_SIMPLE);

		out_format("  %#10" PRIx64 "  %7" PRIu32 "  ", function->address, function->size);
		out_printable(name);
		out_format(": %s\n", skip_cause(function->reason));
	}
}

static void print_text(const struct survey *survey)
{
	bool patches = false;

	vector_each(module, &survey->modules)
		patches |= module->patching.matched != 0;
	out_style(STYLE_BOLD);
	out_text("  Hooks       Instrumented  Functions    Share  Module");
	out_style(STYLE_PLAIN);
	out_text("\n  ==========  ============  =========  =======  ====================\n");
	vector_each(module, &survey->modules)
		print_row(module);
	vector_each(module, &survey->modules)
		if (module->uses_api && !program_obstacle(survey->kind))
			print_api_use(module);
	vector_each(module, &survey->modules) {
		if (module->patching.matched)
			print_patching(module);
		else if (module->hooks || !patches)
			print_bare_sources(module);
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

static void print_json_patching(const struct patch_outcome *outcome, struct json *json)
{
	if (!outcome->matched) {
		json_known_string(json, "patching", "");
		return;
	}
	json_open(json, "patching", '{');
	json_number(json, "matched", outcome->matched);
	json_number(json, "patched", outcome->patched);
	json_open(json, "skipped", '[');
	vector_each(function, &outcome->skipped) {
		AUTO_FREE char *name = demangle(function->name, DEMANGLE_SIMPLE);

		json_open(json, NULL, '{');
		json_string(json, "name", name);
		json_number(json, "address", function->address);
		json_number(json, "size", function->size);
		json_string(json, "reason", skip_key(function->reason));
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
}

static void print_json_module(const struct module_survey *module, struct json *json)
{
	json_open(json, NULL, '{');
	json_string(json, "path", module->path);
	json_open(json, "hooks", '[');
	for (int kind = 0; kind < HOOK_KINDS; kind++)
		if (module->hooks & 1U << kind)
			json_string(json, NULL, kind_names[kind]);
	json_close(json, ']');
	json_bool(json, "uses_api", module->uses_api);
	json_number(json, "functions", module->functions);
	json_number(json, "instrumented", module->instrumented);
	json_string(json, "flags", survey_flags(module));
	json_open(json, "sources", '[');
	vector_each(source, &module->sources) {
		json_open(json, NULL, '{');
		json_known_string(json, "path", source->path);
		json_number(json, "functions", source->functions);
		json_number(json, "instrumented", source->instrumented);
		json_close(json, '}');
	}
	json_close(json, ']');
	print_json_patching(&module->patching, json);
	json_close(json, '}');
}

void print_check(const struct survey *survey, enum output_format format)
{
	struct json json = { 0 };

	if (format != FORMAT_JSON) {
		print_text(survey);
		return;
	}
	json_open(&json, NULL, '{');
	json_known_string(&json, "obstacle", program_obstacle(survey->kind) ?: "");
	json_open(&json, "modules", '[');
	vector_each(module, &survey->modules)
		print_json_module(module, &json);
	json_close(&json, ']');
	json_close(&json, '}');
}
