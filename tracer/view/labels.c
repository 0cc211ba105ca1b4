#include "view/labels.h"

#include <inttypes.h>

#include "base/path.h"
#include "output/output.h"

#define MAX_WORDS_SHOWN 24

const char *extent_word(enum extent extent)
{
	return extent == EXTENT_ALWAYS ? "always" : extent ? "partly" : "";
}

void json_extent(struct json *json, const char *key, enum extent extent)
{
	if (extent)
		json_string(json, key, extent_word(extent));
}

const char *untimed_mark(enum extent extent)
{
	return extent == EXTENT_ALWAYS ? " [untimed]" : extent ? " [partly untimed]" : "";
}

const char *step_word(enum function_step step)
{
	return step == STEP_OFF ? "off" : step ? "counted" : "";
}

const char *step_mark(enum function_step step)
{
	return step == STEP_OFF ? " [off]" : step ? " [counted]" : "";
}

char *abridged_command(char *const *words)
{
	char *first[MAX_WORDS_SHOWN + 1] = { 0 };
	size_t count = 0;

	for (; words[count]; count++)
		if (count < MAX_WORDS_SHOWN)
			first[count] = words[count];

	AUTO_FREE char *text = text_command(first);

	if (count <= MAX_WORDS_SHOWN)
		return text_copy(text);
	count -= MAX_WORDS_SHOWN;
	return text_format("%s and %s", text, counted(count, "more word").text);
}

char *location_text(const struct trace *trace, const char *file, uint64_t line)
{
	if (!file || !*file)
		return NULL;
	file = path_within(file, trace->run->directory) ?: file;

	AUTO_FREE char *location = line ? text_format("%s:%" PRIu64, file, line) : NULL;

	return text_printable(location ?: file);
}

void print_source(const struct trace *trace, const struct logical_function *function)
{
	AUTO_FREE char *source = definition_text(trace, function);

	if (source)
		out_format(" [%s]", source);
}

void json_function(struct json *json, const struct logical_function *function)
{
	json_string(json, "name", data_name(function));
	if (function->python_module)
		json_known_string(json, "python_module", function->python_module);
	if (function->instance && *function->instance)
		json_string(json, "instance", function->instance);
	json_known_string(json, "file", function->file);
	json_known_number(json, "line", function->line);
	json_known_string(json, "module", function->module);
	if (function->is_open_ended)
		json_bool(json, "end_inferred", true);
	if (function->step)
		json_string(json, "step", step_word(function->step));
	if (!function->folded.count)
		return;
	json_open(json, "folded", '[');
	vector_each(name, &function->folded)
		json_string(json, NULL, *name);
	json_close(json, ']');
}

char *ending_text(uint64_t ending, uint64_t status)
{
	AUTO_FREE char *name = ending == ENDING_SIGNAL ? signal_text((int)status) : NULL;

	switch (ending) {
	case ENDING_EXIT:
		return text_format("exited with status %" PRIu64, status);
	case ENDING_EXEC:
		return text_copy("replaced by exec");
	case ENDING_SIGNAL:
		return text_format("killed by %s", name);
	case ENDING_ABRUPT:
		return text_copy(
			"ended without notice: by a signal, or by an exit or exec that bypassed libc");
	case ENDING_DETACHED:
		return text_copy("unknown: ftr was not its parent, or the recording ended first");
	default:
		return text_copy("not seen to end");
	}
}

char *names_text(const char *const *names, unsigned bits)
{
	char *text = text_copy("");

	for (; bits; bits &= bits - 1)
		text_append(&text, "%s%s", *text ? "," : "", names[__builtin_ctz(bits)]);
	return text;
}

void json_names(struct json *json, const char *key, const char *const *names, unsigned bits)
{
	json_open(json, key, '[');
	for (; bits; bits &= bits - 1)
		json_string(json, NULL, names[__builtin_ctz(bits)]);
	json_close(json, ']');
}

uint8_t *hook_styles_of(const struct selection *selection)
{
	uint8_t *styles = NEW_ARRAY(uint8_t, selection->names.functions.count);

	for (size_t site = 1; site < selection->trace->sites.count; site++) {
		const uint64_t style = selection->trace->sites.items[site].style;
		const uint32_t function = selection->names.by_site[site];

		if (style != HOOK_LIBRARY || !selection->names.functions.items[function].has_hooks)
			styles[function] = style < HOOK_STYLES ? (uint8_t)style : 0;
	}
	return styles;
}

char *holder_text(const struct selection *selection, const struct lock_wait *wait)
{
	return text_format(
		"held by thread %" PRIu64 "%s%s", selection->trace->threads.items[wait->holder].tid,
		wait->function ? " in " : "",
		wait->function ? selection->names.functions.items[wait->function].label : "");
}
