#include "imports.h"

#include <ftr/synthetic.h>

#include "api.h"

/* This is more than the default recursion limit allows. Deeper imports count as lost calls. */
#define MAX_IMPORT_DEPTH 256

static THREAD_LOCAL uint32_t open_sites[MAX_IMPORT_DEPTH];
static THREAD_LOCAL uint32_t depth;

/*
 * Returns false if the module is loaded already, since import_module calls _find_and_load even
 * then.
 */
static bool find_site(uint32_t *site)
{
	TRACER_WORK;
	struct object *frame = py.PyEval_GetFrame(), *modules = py.PySys_GetObject("modules");
	OWNED locals = frame ? py.PyObject_GetAttrString(frame, "f_locals") : NULL;
	OWNED module = locals ? py.PyMapping_GetItemString(locals, "name") : NULL;
	OWNED bytes = NULL;

	if (!module || (modules && py.PyDict_GetItem(modules, module)))
		return false;

	OWNED string = py.PyUnicode_FromFormat("import %S", module);
	const char *name = string_text(string, &bytes);

	*site = name ? ftr_synthetic_site(name, NULL, 0, FTR_SYNTHETIC_IMPORT) : 0;
	return true;
}

void import_begin(void)
{
	uint32_t site = 0;

	if (find_site(&site))
		ftr_synthetic_enter(depth < MAX_IMPORT_DEPTH ? site : 0);
	if (depth < MAX_IMPORT_DEPTH)
		open_sites[depth] = site;
	depth++;
}

void import_end(void)
{
	if (depth && --depth < MAX_IMPORT_DEPTH)
		ftr_synthetic_leave(open_sites[depth]);
}
