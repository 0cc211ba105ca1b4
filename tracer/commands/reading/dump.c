#include <fnmatch.h>

#include "analysis/read/aggregates.h"
#include "base/text.h"
#include "base/units.h"
#include "commands/commands.h"
#include "export/export.h"
#include "output/output_file.h"

#define GZIP_ENDING ".gz"

/* The options that only some formats have a use for. */
enum extra {
	TAKES_FUNCTION = 1 << 0,
	TAKES_SAMPLE_TIME = 1 << 1,
	TAKES_PRUNING = 1 << 2,
	TAKES_NO_SAMPLES = 1 << 3,
	TAKES_MERGING = 1 << 4,
	TAKES_TREE_OPTIONS = TAKES_FUNCTION | TAKES_PRUNING | TAKES_NO_SAMPLES | TAKES_MERGING,
};

struct format {
	const char *name;
	exporter *write;
	const char *patterns[4]; /* of the names of its files, without .gz */
	unsigned traits; /* enum output_trait */
	unsigned extras;
};

/* The first is the default. */
static const struct format formats[] = {
	{ "raw", export_raw, { "*.txt" }, 0, TAKES_NO_SAMPLES },
	{ "perfetto",
	  export_perfetto,
	  { "*.pftrace", "*.perfetto-trace", "*.perfetto" },
	  OUTPUT_BINARY,
	  0 },
	{ "chrome", export_chrome, { "*.json" }, 0, 0 },
	{ "folded",
	  export_folded,
	  { "*.folded", "*.collapsed" },
	  0,
	  TAKES_TREE_OPTIONS | TAKES_SAMPLE_TIME },
	{ "svg", export_svg, { "*.svg" }, 0, TAKES_TREE_OPTIONS },
	{ "callgrind", export_callgrind, { "*.callgrind", "callgrind.out*" }, 0, TAKES_NO_SAMPLES },
	{ "pprof", export_pprof, { "*.pprof", "*.pb", "*.prof" }, OUTPUT_GZIP, TAKES_TREE_OPTIONS },
	{ "graphviz",
	  export_graphviz,
	  { "*.dot", "*.gv" },
	  0,
	  TAKES_TREE_OPTIONS & ~TAKES_MERGING },
	{ "mermaid",
	  export_mermaid,
	  { "*.mmd", "*.mermaid" },
	  0,
	  TAKES_TREE_OPTIONS & ~TAKES_MERGING },
};

struct dump_options {
	const struct format *format;
	const char *path;
	struct export_request request;
};

static bool choose_format(const struct format **format, const char *name)
{
	struct choice choices[COUNT_OF(formats) + 1] = { 0 };
	int index;

	for (size_t i = 0; i < COUNT_OF(formats); i++)
		choices[i] = (struct choice){ formats[i].name, (int)i };
	if (!choose("format", choices, name, strlen(name), &index))
		return false;
	if (*format && *format != &formats[index])
		return fail("the formats %s and %s cannot go together", (*format)->name, name);
	*format = &formats[index];
	return true;
}

static void list_formats(choice_names *names)
{
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		vector_push(names, formats[i].name);
}

static bool set_format(void *field, const char *text, const struct option_spec *spec)
{
	return choose_format(field, text);
}

static bool set_named_format(void *field, const char *text, const struct option_spec *spec)
{
	return choose_format(field, strcmp(spec->name, "flame-graph") ? spec->name : "folded");
}

static bool set_sample_time(void *field, const char *text, const struct option_spec *spec)
{
	return (duration_parse(text, 1, field) && *(uint64_t *)field) ||
	       fail("bad value '%s' for --%s; give a time such as 1us", text, spec->name);
}

#define FIELD(member) .offset = offsetof(struct dump_options, member)

static const struct option_spec specs[] = {
	{ "format", 0, "FORMAT",
	  "raw (default), perfetto, chrome, folded, svg,\ncallgrind, pprof, graphviz or mermaid",
	  set_format, FIELD(format), .list_choices = list_formats },
	{ "output", 'o', "FILE",
	  "write to FILE, whose ending gives the format;\n.gz after it compresses", set_text,
	  FIELD(path) },
	{ "chrome", 0, NULL, "the same as --format chrome", set_named_format, FIELD(format) },
	{ "flame-graph", 0, NULL, "the same as --format folded", set_named_format, FIELD(format) },
	{ "graphviz", 0, NULL, "the same as --format graphviz", set_named_format, FIELD(format) },
	{ "mermaid", 0, NULL, "the same as --format mermaid", set_named_format, FIELD(format) },
	{ "sample-time", 0, "TIME", "count folded stacks in units of TIME", set_sample_time,
	  FIELD(request.sample_time) },
	{ "min-percent", 0, "P%",
	  "prune what is below P% of the traced time\n(default: what leaves a readable picture)",
	  set_percent, FIELD(request.min_percent) },
	{ "all", 0, NULL, "prune nothing", set_flag, FIELD(request.all) },
	{ "merge-recursion", 0, NULL,
	  "count a call of a function that is already\non the path there", set_flag,
	  FIELD(request.merges_recursion) },
	{ "no-samples", 0, NULL, "leave out samples", set_flag, FIELD(request.no_samples) },
	{ 0 },
};

/* NULL if the name says nothing. */
static const struct format *format_of_file(const char *path)
{
	AUTO_FREE char *name = text_copy(text_basename(path));

	if (text_ends_with(name, GZIP_ENDING))
		name[strlen(name) - strlen(GZIP_ENDING)] = '\0';
	for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++)
		for (size_t i = 0; i < COUNT_OF(format->patterns) && format->patterns[i]; i++)
			if (!fnmatch(format->patterns[i], name, FNM_CASEFOLD))
				return format;
	return NULL;
}

const char *dump_format_for(const char *path)
{
	const struct format *format = format_of_file(path);

	return format ? format->name : NULL;
}

static bool settle_format(struct dump_options *options)
{
	if (!options->format)
		options->format = options->path ? format_of_file(options->path) : formats;
	return options->format ||
	       fail("cannot tell the format from the name %s; give --format, or an ending such as .pftrace, .json or .svg ('ftr view' writes HTML)",
		    options->path);
}

static bool check_extras(const struct format *format, const struct export_request *request)
{
	const struct {
		const char *name;
		bool is_given;
		enum extra extra;
	} extras[] = {
		{ "--sample-time", request->sample_time, TAKES_SAMPLE_TIME },
		{ "--min-percent", request->min_percent >= 0, TAKES_PRUNING },
		{ "--all", request->all, TAKES_PRUNING },
		{ "--merge-recursion", request->merges_recursion, TAKES_MERGING },
		{ "--no-samples", request->no_samples, TAKES_NO_SAMPLES },
	};

	if (request->function && !(format->extras & TAKES_FUNCTION))
		return fail(
			"unexpected argument '%s'; a trace is named with -d, the output with -o, and a function with -F",
			request->function);
	for (size_t i = 0; i < COUNT_OF(extras); i++)
		if (extras[i].is_given && !(format->extras & extras[i].extra))
			return fail("%s cannot go with the format %s", extras[i].name,
				    format->name);
	return !request->all || request->min_percent < 0 ||
	       fail("--min-percent cannot go with --all");
}

static bool suits_trace(const struct format *format, const struct trace *trace)
{
	AUTO_FREE char *what = text_format("the format %s", format->name);

	return (format->write != export_raw && format->write != export_perfetto &&
		format->write != export_chrome) ||
	       need_timeline(trace, what);
}

static int run(int argc, char **argv)
{
	struct common_options common = { 0 };
	struct selection_options wanted = { 0 };
	struct dump_options options = { .request.min_percent = -1 };
	const struct option_group groups[] = {
		{ data_specs, &common },
		{ specs, &options },
		SELECTION_GROUPS(&wanted),
		{ output_specs, &common },
		{ 0 },
	};
	AUTO_SELECTION selection = { 0 };

	options.request.function =
		options_parse(&dump_command, groups, OPERANDS_OPTIONAL, argc, argv)[0];
	if (options.path && !strcmp(options.path, "-"))
		options.path = NULL;
	if (!settle_format(&options) || !check_extras(options.format, &options.request))
		exit(STATUS_USAGE);
	if (!open_selection(&selection, data_path(&common), &wanted) ||
	    !suits_trace(options.format, selection.trace))
		return EXIT_FAILURE;
	if (!options.path && !options.format->traits)
		output_open(!common.no_pager, COLOR_NO);
	else if (!output_open_file(options.path, options.format->traits))
		return EXIT_FAILURE;
	if (options.format->write(&selection, &options.request))
		return finish_output();
	output_abandon();
	return EXIT_FAILURE;
}

const struct command dump_command = {
	.name = "dump",
	.operands = "[FUNC]",
	.summary = "Export the trace for another tool, or show its raw events",
	.examples = "  ftr dump -o trace.pftrace -t 1us\n"
		    "  ftr dump -o flame.svg --compensate\n"
		    "  ftr dump --format graphviz | dot -Tpdf -o calls.pdf\n"
		    "  ftr dump --tid 4711 -r 1ms~2ms\n",
	.run = run,
};
