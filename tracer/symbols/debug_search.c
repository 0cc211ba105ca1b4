#include "symbols/debug_search.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/text.h"

#define SERVERS "DEBUGINFOD_URLS"
#define CLIENT "libdebuginfod.so.1"

/* The binary's directory, its .debug subdirectory, and the system's. */
#define USUAL_PLACES ":.debug:/usr/lib/debug"

static char *added_places; /* each with a colon after it */
static char *search_path; /* NULL is libdw's default, which is USUAL_PLACES */
static bool downloads;

void debug_search_settle(void)
{
	/*
	 * libdw has no other switch for downloads. A program that ftr launches still gets the
	 * variable.
	 */
	if (!downloads && getenv(SERVERS))
		unsetenv(SERVERS);
}

static int find_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			   const char *path, const char *link, GElf_Word crc, char **found)
{
	debug_search_settle();

	/* libdw searches a directory by name only for a binary whose path is absolute. */
	AUTO_FREE char *absolute = path && *path != '/' ? realpath(".", NULL) : NULL;
	AUTO_FREE char *whole = absolute ? text_format("%s/%s", absolute, path) : NULL;

	return dwfl_standard_find_debuginfo(module, data, name, base, whole ?: path, link, crc,
					    found);
}

const Dwfl_Callbacks debug_search_callbacks = {
	.find_debuginfo = find_debug_file,
	.section_address = dwfl_offline_section_address,
	.debuginfo_path = &search_path,
};

const char *debug_search_find(const struct binary *binary)
{
	const char *path = NULL;
	Dwarf_Addr bias;

	/* libdw looks only for what the binary lacks, and symbols are quicker to open than DWARF.
	 */
	if (!binary_find_section(binary, ".symtab").handle)
		dwfl_module_getsymtab(binary->module);
	else if (!binary_find_section(binary, ".debug_info").handle)
		dwfl_module_getdwarf(binary->module, &bias);
	dwfl_module_info(binary->module, NULL, NULL, NULL, NULL, NULL, NULL, &path);
	return path;
}

bool debug_search_add_directory(const char *directory)
{
	AUTO_FREE char *absolute = realpath(directory, NULL);
	struct stat status;

	if (!absolute || stat(absolute, &status))
		return fail("cannot look for debug files in '%s': %m", directory);
	if (!S_ISDIR(status.st_mode))
		return fail("cannot look for debug files in '%s': %s", directory,
			    strerror(ENOTDIR));
	if (strchr(absolute, ':'))
		return fail("cannot look for debug files in '%s': libdw takes no colon in its path",
			    absolute);

	AUTO_FREE char *earlier = added_places;

	added_places = text_format("%s%s:", earlier ?: "", absolute);
	free(search_path);
	search_path = text_format("%s" USUAL_PLACES, added_places);
	return true;
}

/* libdw loads the client in the same way, and says nothing if that fails. */
static bool check_client(void)
{
	void *library = dlopen(CLIENT, RTLD_LAZY);

	if (!library)
		return fail("--debuginfod needs " CLIENT ", which Debian has in libdebuginfod1: %s",
			    dlerror());

	void *(*begin)(void) = dlsym(library, "debuginfod_begin");
	void (*end)(void *) = dlsym(library, "debuginfod_end");
	void *client = begin && end ? begin() : NULL;

	if (!client)
		return fail("--debuginfod needs a " CLIENT
			    " that can download; this one is a stub");
	end(client);
	return true;
}

bool debug_search_allow_downloads(void)
{
	const char *servers = getenv(SERVERS) ?: "";

	if (!servers[strspn(servers, " ")])
		return fail("--debuginfod needs the address of a server in " SERVERS);
	if (!check_client())
		return false;
	return downloads = true;
}

bool debug_search_downloads(void)
{
	return downloads;
}
