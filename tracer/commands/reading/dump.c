#include <fnmatch.h>

#include "commands/reading/reading.h"
#include "export/export.h"

#define GZIP_ENDING ".gz"

#define ADDRESS_OF(name) , &name##_export
#define NAME_OF(name) ", " #name

/* The first is the default. */
static const struct export_format *const formats[] = { &raw_export EXPORTS(ADDRESS_OF) };

struct dump_options {
	const struct export_format *format;
	const char *path;
	struct export_request request;
	bool no_samples;
};

static bool choose_format(const struct export_format **format, const char *name)
{
	struct choice choices[COUNT_OF(formats) + 1] = { 0 };
	int index;

	for (size_t i = 0; i < COUNT_OF(formats); i++)
		choices[i] = (struct choice){ formats[i]->name, (int)i };
	if (!strcmp(name, "flame-graph") || !strcmp(name, "normal"))
		name = *name == 'f' ? "folded" : "raw";
	if (!choose("format", choices, name, strlen(name), &index))
		return false;
	if (*format && *format != formats[index])
		return fail("the formats %s and %s cannot go together", (*format)->name, name);
	*format = formats[index];
	return true;
}

static void list_formats(choice_names *names)
{
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		vector_push(names, formats[i]->name);
}

static bool set_format(void *field, const char *text, const struct option_spec *spec)
{
	return choose_format(field, text);
}

static bool set_named_format(void *field, const char *text, const struct option_spec *spec)
{
	return choose_format(field, spec->name);
}

static bool set_sample_time(void *field, const char *text, const struct option_spec *spec)
{
	return (duration_parse(text, 1, field) && *(uint64_t *)field) ||
	       fail("bad value '%s' for --%s; give a time such as 1us", text, spec->name);
}

#define FIELD(member) .offset = offsetof(struct dump_options, member)

static const struct option_spec specs[] = {
	{ "format", 0, "FORMAT", "raw (default)" EXPORTS(NAME_OF), set_format, FIELD(format),
	  .list_choices = list_formats },
	{ "output", 'o', "FILE",
	  "write to FILE, whose ending gives the format;\n.gz after it compresses", set_text,
	  FIELD(path) },
	{ "chrome", 0, NULL, "the same as --format chrome", set_named_format, FIELD(format) },
	{ "flame-graph", 0, NULL, "the same as --format folded", set_named_format, FIELD(format) },
	{ "graphviz", 0, NULL, "the same as --format graphviz", set_named_format, FIELD(format) },
	{ "mermaid", 0, NULL, "the same as --format mermaid", set_named_format, FIELD(format) },
	{ 0 },
};

/* A format takes only those of these that it lists. */
static const struct option_spec request_specs[] = {
	{ "sample-time", 0, "TIME", "count folded stacks in units of TIME", set_sample_time,
	  FIELD(request.sample_time) },
	{ "min-percent", 0, "P%",
	  "prune what is below P% of the traced time\n(default: what leaves a readable picture)",
	  set_percent, FIELD(request.min_percent), .excludes = "all" },
	{ "all", 0, NULL, "prune nothing", set_flag, FIELD(request.all) },
	{ "merge-recursion", 0, NULL,
	  "count a call of a function that is already\non the path there", set_flag,
	  FIELD(request.merges_recursion) },
	{ "no-samples", 0, NULL, "leave out samples", set_flag, FIELD(no_samples) },
	{ 0 },
};

/* NULL if the name says nothing. */
static const struct export_format *format_of_file(const char *path)
{
	AUTO_FREE char *name = text_copy(text_basename(path));

	if (text_ends_with(name, GZIP_ENDING))
		name[strlen(name) - strlen(GZIP_ENDING)] = '\0';
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		for (const char *const *pattern = formats[i]->patterns; *pattern; pattern++)
			if (!fnmatch(*pattern, name, FNM_CASEFOLD))
				return formats[i];
	return NULL;
}

const char *dump_format_for(const char *path)
{
	const struct export_format *format = format_of_file(path);

	return format ? format->name : NULL;
}

static bool settle_format(struct dump_options *options)
{
	if (!options->format)
		options->format = options->path ? format_of_file(options->path) : formats[0];
	return options->format ||
	       fail("cannot tell the format from the name %s; give --format, or an ending such as .pftrace, .json or .svg ('ftr view' writes HTML)",
		    options->path);
}

static bool check_request(const struct dump_options *options, const char *subject)
{
	const char *takes = options->format->takes;

	if (options->request.function && !is_listed("FUNC", takes))
		return fail(
			"unexpected argument '%s'; a trace is named with -d, the output with -o, and a function with -F",
			options->request.function);
	for (const struct option_spec *spec = request_specs; spec->name; spec++)
		if (!is_listed(spec->name, takes) && !options_exclude(subject, spec->name))
			return false;
	return is_listed("weight", takes) || options_exclude(subject, "weight");
}

static int run(int argc, char **argv)
{
	AUTO_READING reading = { 0 };
	struct dump_options options = { .request.min_percent = -1 };
	const struct option_group groups[] = { { specs, &options },
					       { request_specs, &options },
					       { weight_specs, &reading.wanted.chosen },
					       { 0 } };

	options.request.function =
		reading_parse(&reading, &dump_command, groups, OPERANDS_OPTIONAL, argc, argv);
	if (options.path && !strcmp(options.path, "-"))
		options.path = NULL;

	const bool is_by_ending = !options.format && options.path;

	if (!settle_format(&options))
		exit(STATUS_USAGE);

	AUTO_FREE char *subject = text_format("the format %s", options.format->name);

	if (!check_request(&options, subject))
		exit(STATUS_USAGE);
	reading.wanted.request.samples = options.format->samples;
	reading.wanted.request.no_samples = options.no_samples;
	if (!reading_open(&reading) || !require(&reading.selection, options.format->needs, subject))
		return EXIT_FAILURE;
	if (!options.path && !options.format->traits)
		output_open(!reading.common.no_pager, COLOR_NO);
	else if (!output_open_file(options.path, options.format->traits))
		return EXIT_FAILURE;
	if (!options.format->write(&reading.selection, &options.request)) {
		output_abandon();
		return EXIT_FAILURE;
	}

	const int status = finish_output();

	/* Both pprof and cProfile have files with this ending. */
	if (!status && is_by_ending && options.format == &pprof_export &&
	    strcasestr(text_basename(options.path), ".prof"))
		log_message(
			"wrote %s in the format pprof; for Python's pstats and snakeviz, give --format pstats",
			options.path);
	return status;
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
	.common = "data output format time-filter filter",
};
