#include "thread_names.h"

#include <pthread.h>
#include <unistd.h>

#include "frames.h"

/* The code is a thread's first method, the main thread's constructor, or the setter of the name. */
void thread_names_take(struct object *code)
{
	TRACER_WORK;
	const bool is_setter = code_parameters(code) == 2;
	struct object *arguments[2] = { 0 };

	frame_arguments(code, arguments, 1 + is_setter);

	OWNED thread = arguments[0];
	OWNED given = arguments[1];
	OWNED attributes = thread ? py.PyObject_GenericGetDict(thread, NULL) : NULL;
	OWNED bytes = NULL;

	if (!attributes)
		return;

	struct object *id = py.PyDict_GetItemString(attributes, "_native_id");
	const long tid = !is_setter ? gettid() : id ? py.PyLong_AsLong(id) : 0;
	const char *name =
		string_text(given ?: py.PyDict_GetItemString(attributes, "_name"), &bytes);

	/* The constructor has yet to name its object. */
	if (!name && !is_setter && tid == getpid())
		name = "MainThread";
	if (name && tid > 0)
		ftr_synthetic_name_thread((int32_t)tid, name);
}

void thread_names_take_own(void)
{
	struct object *modules = py.PySys_GetObject("modules");
	struct object *threading = modules ? py.PyDict_GetItemString(modules, "threading") : NULL;
	OWNED threads = threading ? py.PyObject_GetAttrString(threading, "_active") : NULL;
	OWNED key = threads ? py.Py_BuildValue("k", (unsigned long)pthread_self()) : NULL;
	struct object *thread = key ? py.PyDict_GetItem(threads, key) : NULL;
	OWNED attributes = thread ? py.PyObject_GenericGetDict(thread, NULL) : NULL;
	OWNED bytes = NULL;
	const char *name =
		attributes ? string_text(py.PyDict_GetItemString(attributes, "_name"), &bytes) :
			     NULL;

	if (name)
		ftr_synthetic_name_thread(gettid(), name);
}
