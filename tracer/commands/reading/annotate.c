#include "view/annotate.h"
#include "commands/reading/reading.h"

#define DEFAULT_TOP 3

static bool add_map(void *field, const char *text, const struct option_spec *spec)
{
	if (!strchr(text, '=') || *text == '=')
		return fail("bad value '%s' for --%s; give OLD=NEW", text, spec->name);
	vector_push((source_map *)field, text);
	return true;
}

static const struct option_spec style_specs[] = {
	{ "disassemble", 0, NULL, "show the instructions, with the source between", set_flag,
	  .offset = offsetof(struct annotate_style, disassembles) },
	{ "all", 0, NULL, "keep the lines with no calls and no samples", set_flag,
	  .offset = offsetof(struct annotate_style, all) },
	{ 0 },
};

const struct option_spec source_map_specs[] = {
	{ "source-map", 0, "OLD=NEW", "look in NEW for sources that were in OLD;\nmay be repeated",
	  add_map, .offset = 0 },
	{ 0 },
};

static const struct option_spec request_specs[] = {
	{ "top", 0, "N", "with no FUNC, how many functions (default: 3)", set_count,
	  .offset = offsetof(struct listing_request, top) },
	{ 0 },
};

static int run(int argc, char **argv)
{
	AUTO_READING reading = { .wanted.request.samples = SAMPLES_OF_ANY_EVENT };
	struct annotate_style style = { 0 };
	CLEANUP(listing_request_deinit) struct listing_request request = { 0 };
	const struct option_group groups[] = { { style_specs, &style },
					       { source_map_specs, &request.maps },
					       DEBUG_GROUP,
					       { request_specs, &request },
					       { counter_specs, &reading.wanted.request },
					       { format_specs, &style.format },
					       { 0 } };
	CLEANUP(listings_deinit) struct listings listings = { 0 };

	request.function =
		reading_parse(&reading, &annotate_command, groups, OPERANDS_OPTIONAL, argc, argv);
	if (request.function && (!options_exclude("a function's name", "top") ||
				 (!*request.function && !fail("the function's name is empty"))))
		exit(STATUS_USAGE);
	request.top = request.top ?: DEFAULT_TOP;
	reading.wanted.request.locates_calls = true;
	if (!reading_open(&reading) || !listings_init(&listings, &reading.selection, &request))
		return EXIT_FAILURE;
	reading_begin_output(&reading);
	if (style.format == FORMAT_JSON)
		print_listings_json(&listings, &style);
	else
		print_listings(&listings, &style);
	return finish_output();
}

const struct command annotate_command = {
	.name = "annotate",
	.operands = "[FUNC]",
	.summary = "Show the calls and samples at each line of FUNC, or of the hottest functions",
	.examples = "  ftr annotate\n"
		    "  ftr annotate parse -F load_config\n"
		    "  ftr annotate x_mul --disassemble\n"
		    "  ftr annotate main --source-map /build/app=src\n",
	.run = run,
	.common = "data all disassemble top",
};
