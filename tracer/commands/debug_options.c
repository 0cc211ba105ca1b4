/* The options that say where separate debug files are. They hold for the whole process. */
#include "commands/commands.h"
#include "symbols/debug_search.h"

static bool add_directory(void *field, const char *text, const struct option_spec *spec)
{
	return debug_search_add_directory(text);
}

static bool allow_downloads(void *field, const char *text, const struct option_spec *spec)
{
	return debug_search_allow_downloads();
}

const struct option_spec debug_specs[] = {
	{ "debug-dir", 0, "DIR", "also look in DIR for separate debug files;\nmay be repeated",
	  add_directory, .offset = 0 },
	{ "debuginfod", 0, NULL, "fetch missing debug files from the servers in\nDEBUGINFOD_URLS",
	  allow_downloads, .offset = 0 },
	{ 0 },
};
