/* How Python's functions and modules are named, and which patterns those names answer to. */
#pragma once

#include <stdbool.h>

#define MAIN_MODULE "__main__"
#define MODULE_CODE_NAME "<module>"
#define IMPORT_PREFIX "import "

/* Both return a new string, as in "json.dumps". The label has no prefix in MAIN_MODULE. */
char *python_label(const char *module, const char *name);
char *python_full_name(const char *module, const char *name);

/* Whether the text is words with single dots between them, as Python's names are. */
bool is_dotted_name(const char *text);

/* Whether the module is the package, or is within it. */
bool python_module_is_in(const char *module, const char *package);

/* The same for the extension module at the path. It is false for any other file. */
bool python_extension_is_in(const char *path, const char *package);
