#include "imports.h"

#include "frames.h"
#include "objects.h"

union callee import_describe(struct object *importer, bool is_caller_library)
{
	struct object *modules = py.PySys_GetObject("modules");
	OWNED module = NULL;
	OWNED bytes = NULL;

	frame_arguments(importer, &module, 1);
	if (!module || !is_of_type(module, TYPE_OF_STR) ||
	    (modules && py.PyDict_GetItem(modules, module)))
		return (union callee){ 0 };

	OWNED name = py.PyUnicode_FromFormat("import %U", module);

	return site_of_function(
		&(struct ftr_synthetic_function){
			string_text(name, &bytes) ?: "import <unknown>",
			.traits = is_caller_library ? FTR_SYNTHETIC_LIBRARY : 0 },
		0);
}
