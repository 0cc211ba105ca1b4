#include "symbols/demangle/python_names.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"

char *python_full_name(const char *module, const char *name)
{
	return text_format("%s%s%s", module, *module ? "." : "", name);
}

char *python_label(const char *module, const char *name)
{
	return python_full_name(strcmp(module, MAIN_MODULE) ? module : "", name);
}

bool is_dotted_name(const char *text)
{
	return strchr(text, '.') && *text != '.' && !text_ends_with(text, ".") &&
	       !strstr(text, "..") && !strpbrk(text, "?*+^$|()[]{}\\");
}

bool python_module_is_in(const char *module, const char *package)
{
	return text_starts_with(module, package) && strchr(".", module[strlen(package)]);
}

/* What follows the folder that packages are installed in; or NULL. */
static const char *within_installation(const char *path)
{
	static const char *const roots[] = { "/site-packages/", "/dist-packages/" };

	for (size_t i = 0; i < COUNT_OF(roots); i++)
		if (strstr(path, roots[i]))
			return strstr(path, roots[i]) + strlen(roots[i]);
	return NULL;
}

bool python_extension_is_in(const char *path, const char *package)
{
	const char *name = text_basename(path), *ending = strchrnul(name, '.');
	const char *installed = within_installation(path);

	if (!text_starts_with(ending, ".cpython-") && !text_starts_with(ending, ".abi3") &&
	    !(installed && !strcmp(ending, ".so")))
		return false;

	/* A package that is built in place may begin at any folder. */
	path = installed ?: path;

	AUTO_FREE char *module = must(strndup(path, (size_t)(ending - path)));

	for (char *at = module; *at; at++)
		*at = (char)(*at == '/' ? '.' : *at == '.' ? '/' : *at);
	for (const char *at = module; at; at = installed ? NULL : strchr(at + !!*at, '.'))
		if (python_module_is_in(at + (*at == '.'), package))
			return true;
	return false;
}
