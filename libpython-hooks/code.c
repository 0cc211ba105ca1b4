#include "code.h"

#include <ftr/synthetic.h>
#include <string.h>

#define CO_OPTIMIZED 1 /* a function, rather than the body of a class or module */

bool code_reserve_slots(void)
{
	return py.PyUnstable_Eval_RequestCodeExtraIndex(NULL) == SLOT_INFO &&
	       (py.minor >= QUALNAME_MINOR ||
		py.PyUnstable_Eval_RequestCodeExtraIndex(py.Py_DecRef) == SLOT_QUALIFIED_NAME);
}

static struct object *qualified_name(struct object *code)
{
	void *given = NULL;

	if (py.minor >= QUALNAME_MINOR)
		return py.PyObject_GetAttrString(code, "co_qualname");
	py.PyUnstable_Code_GetExtra(code, SLOT_QUALIFIED_NAME, &given);
	py.Py_IncRef(given);
	return given ?: py.PyObject_GetAttrString(code, "co_name");
}

static bool is_comprehension(const char *name)
{
	const char *last = strrchr(name, '<');

	return last && name[strlen(name) - 1] == '>' && strcmp(last, "<lambda>") != 0;
}

/*
 * Outer code runs before the code that it defines, so it can give that code the names that the
 * compiler would.
 */
static void qualify_inner_code(struct object *code, const char *name)
{
	bool has_locals =
		number_attribute(code, "co_flags") & CO_OPTIMIZED && !is_comprehension(name);
	OWNED constants = py.PyObject_GetAttrString(code, "co_consts");
	OWNED code_type = py.PyObject_Type(code);

	for (ssize_t i = constants ? py.PyTuple_Size(constants) : 0; i-- > 0;) {
		struct object *inner = py.PyTuple_GetItem(constants, i);
		OWNED type = py.PyObject_Type(inner);
		OWNED own = type == code_type ? py.PyObject_GetAttrString(inner, "co_name") : NULL;
		struct object *whole =
			own ? py.PyUnicode_FromFormat("%s.%s%U", name,
						      has_locals ? "<locals>." : "", own) :
			      NULL;

		if (whole && py.PyUnstable_Code_SetExtra(inner, SLOT_QUALIFIED_NAME, whole))
			py.Py_DecRef(whole);
	}
}

/*
 * Without the GIL, threads may run new code at once. A second to make the scratch space would
 * replace the first's, and for a moment that thread's calls would have no end.
 */
static void set_info(struct object *code, uintptr_t info)
{
	static struct mutex mutex;

	if (!py.has_gil)
		py.PyMutex_Lock(&mutex);
	py.PyUnstable_Code_SetExtra(code, SLOT_INFO, (void *)info);
	if (!py.has_gil)
		py.PyMutex_Unlock(&mutex);
}

uintptr_t code_describe(struct object *code)
{
	TRACER_WORK;
	OWNED name_string = qualified_name(code);
	OWNED file_string = py.PyObject_GetAttrString(code, "co_filename");
	OWNED name_bytes = NULL;
	OWNED file_bytes = NULL;
	const char *name = string_text(name_string, &name_bytes) ?: "<unknown>";
	const char *file = string_text(file_string, &file_bytes);
	long line = number_attribute(code, "co_firstlineno");
	bool is_probe = file && !strcmp(file, PROBE_FILE);
	uint32_t site = is_probe ? 0 :
				   ftr_synthetic_site(name, file, line > 0 ? (uint32_t)line : 0,
						      FTR_SYNTHETIC_PYTHON);
	uintptr_t info =
		(uintptr_t)site << INFO_SITE_SHIFT | INFO_KNOWN | (is_probe ? INFO_PROBE : 0);

	if (!strcmp(name, "_find_and_load") && file &&
	    !strcmp(file, "<frozen importlib._bootstrap>"))
		info |= INFO_IMPORTER;
	if (py.minor < QUALNAME_MINOR && strcmp(name, "<module>") != 0)
		qualify_inner_code(code, name);
	set_info(code, info);
	return info;
}
