#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "commands/reading/reading.h"
#include "commands/reading/report_table.h"
#include "output/output_file.h"
#include "view/page/page.h"

#define DEFAULT_PAGE "ftr.html"
#define LISTED_FUNCTIONS 50
/* xdg-open may not return until the browser ends, and the browser must outlive the terminal. */
#define DESKTOP_OPENER \
	"command -v xdg-open >/dev/null || exit 0; setsid -f xdg-open \"$1\" </dev/null >/dev/null 2>&1"

struct view_options {
	const char *output;
	bool no_open, with_source;
};

static const struct option_spec specs[] = {
	{ "output", 'o', "FILE",
	  "write the page there, or with - to standard\noutput (default: " DEFAULT_PAGE ")",
	  set_text, .offset = offsetof(struct view_options, output) },
	{ "no-open", 0, NULL, "do not open it in a browser", set_flag,
	  .offset = offsetof(struct view_options, no_open) },
	{ "source", 0, NULL,
	  "include the annotated source of the 50 hottest functions; whoever gets the page can read it",
	  set_flag, .offset = offsetof(struct view_options, with_source) },
	{ 0 },
};

static bool is_set(const char *variable)
{
	const char *value = getenv(variable);

	return value && *value;
}

/* A shell script that opens $1, from one command of BROWSER. The caller frees it. */
static char *browser_script(const char *command)
{
	const char *mark = strstr(command, "%s");

	if (!mark)
		return text_format("%s \"$1\"", command);

	/* The path brings its own quotes. */
	int quoted = mark > command && strchr("'\"", mark[-1]) && mark[2] == mark[-1];

	return text_format("%.*s\"$1\"%s", (int)(mark - command) - quoted, command,
			   mark + 2 + quoted);
}

/* This waits for the script, since the browser may be one that runs in the terminal. */
static bool run_script(char *script, char *path)
{
	char *arguments[] = { "sh", "-c", script, "sh", path, NULL };
	pid_t child;
	int status;

	return !posix_spawn(&child, "/bin/sh", NULL, NULL, arguments, environ) &&
	       (waitpid(child, &status, 0) != child || !status);
}

static bool try_browsers(const char *browsers, char *path)
{
	AUTO_FREE char *list = text_copy(browsers);

	for (char *rest = list, *command; (command = strsep(&rest, ":"));) {
		AUTO_FREE char *script = browser_script(command);

		if (*text_trim(command) && run_script(script, path))
			return true;
	}
	return false;
}

static void open_in_browser(char *path)
{
	const char *browsers = getenv("BROWSER");

	if (browsers ? !*browsers : !is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY"))
		return;
	if (browsers ? !try_browsers(browsers, path) : !run_script(DESKTOP_OPENER, path))
		warning("the browser failed; change BROWSER, or use --no-open");
}

static void announce(const struct view_options *options)
{
	AUTO_FREE char *path = realpath(options->output, NULL);
	struct stat file;

	if (!strcmp(options->output, "-") || !path || stat(path, &file) || !S_ISREG(file.st_mode))
		return;
	log_message("wrote %s (%s)", path, size_text((uint64_t)file.st_size).text);
	/* A browser would only offer to save a compressed file. */
	if (!options->no_open && !text_ends_with(path, ".gz"))
		open_in_browser(path);
}

static bool suits_page(const char *path)
{
	const char *format = dump_format_for(path);

	return !format ||
	       fail("view writes only HTML, and the name %s stands for the format %s; 'ftr dump -o' writes that",
		    path, format);
}

static int run(int argc, char **argv)
{
	AUTO_READING reading = { .wanted.request.samples = SAMPLES_OF_TIME };
	struct view_options options = { .output = DEFAULT_PAGE };
	CLEANUP(listing_request_deinit)
	struct listing_request request = { .top = LISTED_FUNCTIONS };
	const struct option_group groups[] = { { specs, &options },
					       { source_map_specs, &request.maps },
					       DEBUG_GROUP,
					       { sample_specs, &reading.wanted.request },
					       { 0 } };
	CLEANUP(listings_deinit) struct listings listings = { 0 };
	CLEANUP(web_page_deinit) struct web_page page = { 0 };

	reading_parse(&reading, &view_command, groups, OPERANDS_NONE, argc, argv);
	if (!suits_page(options.output))
		exit(STATUS_USAGE);
	reading.wanted.request.locates_calls = options.with_source;
	if (!reading_open(&reading) ||
	    (options.with_source && !listings_init(&listings, &reading.selection, &request)) ||
	    !output_open_file(options.output, 0))
		return EXIT_FAILURE;

	const struct report_style usual = usual_report_style(&reading.selection);

	if (!web_page_init(&page, &reading.selection, &usual,
			   options.with_source ? &listings : NULL)) {
		output_abandon();
		return EXIT_FAILURE;
	}
	print_web_page(&page);
	if (finish_output() != EXIT_SUCCESS)
		return EXIT_FAILURE;
	announce(&options);
	return EXIT_SUCCESS;
}

const struct command view_command = {
	.name = "view",
	.operands = "",
	.summary = "Write a web page with flame graphs, a table and a timeline, and open it",
	.examples = "  ftr view\n"
		    "  ftr view --source --my-code -F parse\n"
		    "  ftr view --no-open -o bug.html\n",
	.run = run,
	.common = "data output no-open source my-code filter",
};
