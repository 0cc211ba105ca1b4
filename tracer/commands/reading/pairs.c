#include "view/pairs.h"
#include "commands/reading/reading.h"

#define TOP_PAIRS 100
#define TOP_AROUND_FUNCTION 5

struct pairs_options {
	struct pairs_style style;
	bool all;
};

static const struct option_spec specs[] = {
	{ "top", 0, "N", "show N rows (default: 100; with FUNC, 5 a side)", set_count,
	  .offset = offsetof(struct pairs_options, style.top), .excludes = "all" },
	{ "all", 0, NULL, "show every row", set_flag,
	  .offset = offsetof(struct pairs_options, all) },
	{ 0 },
};

static int run(int argc, char **argv)
{
	AUTO_READING reading = { 0 };
	struct pairs_options options = { 0 };
	struct pairs_style *style = &options.style;
	const struct option_group groups[] = { { specs, &options },
					       { format_specs, &style->format },
					       { 0 } };
	CLEANUP(pairs_view_deinit) struct pairs_view view = { 0 };

	style->function =
		reading_parse(&reading, &pairs_command, groups, OPERANDS_OPTIONAL, argc, argv);
	if (!style->top)
		style->top = options.all     ? UINT64_MAX :
			     style->function ? TOP_AROUND_FUNCTION :
					       TOP_PAIRS;
	if (!reading_open(&reading) || !pairs_view_init(&view, &reading.selection, style))
		return EXIT_FAILURE;
	reading_begin_output(&reading);
	print_pairs(&view);
	return finish_output();
}

const struct command pairs_command = {
	.name = "pairs",
	.operands = "[FUNC]",
	.summary = "Show the commonest pairs of consecutive calls, or those around FUNC",
	.examples = "  ftr pairs\n"
		    "  ftr pairs --no-inline --top 20\n"
		    "  ftr pairs PyUnicode_InternInPlace\n",
	.run = run,
	.common = "data top all",
	.needs = CAP_TIMELINE,
};
