/*
 * Imports are recorded as calls around those of importlib's _find_and_load, which is what -X
 * importtime times. The "import" audit event would miss importlib.import_module, and does not say
 * when an import ends.
 */
#pragma once

#include "sites.h"

#pragma GCC visibility push(hidden)

/*
 * For the call of _find_and_load that has just begun. The result is unknown if the module is loaded
 * already, since import_module makes that call even then. This is the tracer's own work.
 */
union callee import_describe(struct object *importer, bool is_caller_library);

#pragma GCC visibility pop
