/* An extension module whose function is of the kind that Cython makes, with profiling on. */
#include <Python.h>

static PyObject *code;

static PyObject *apply(PyObject *self, PyObject *arguments, PyObject *keywords)
{
#if PY_VERSION_HEX >= 0x030d0000
	static const uint8_t events[] = { PY_MONITORING_EVENT_PY_START,
					  PY_MONITORING_EVENT_PY_RETURN };
	PyMonitoringState states[2];
	uint64_t version = 0;

	PyMonitoring_EnterScope(states, &version, events, 2);
	PyMonitoring_FirePyStartEvent(&states[0], code, 0);
#endif

	PyObject *result = PyObject_CallNoArgs(PyTuple_GetItem(arguments, 0));

#if PY_VERSION_HEX >= 0x030d0000
	PyMonitoring_FirePyReturnEvent(&states[1], code, 0, result);
#endif
	return result;
}

static PyObject *get_text(PyObject *self, void *text)
{
	return PyUnicode_FromString(text);
}

static PyGetSetDef attributes[] = { { "__qualname__", get_text, .closure = "apply" },
				    { "__module__", get_text, .closure = "like_cython" },
				    { 0 } };
static PyTypeObject type = { .ob_base = { PyObject_HEAD_INIT(NULL) 0 },
			     .tp_name = "_cython_3.cython_function_or_method",
			     .tp_basicsize = sizeof(PyCFunctionObject),
			     .tp_call = apply,
			     .tp_getset = attributes };
static PyMethodDef method = { .ml_name = "apply" };
static PyModuleDef definition = { PyModuleDef_HEAD_INIT, .m_name = "like_cython" };

PyMODINIT_FUNC PyInit_like_cython(void);
PyMODINIT_FUNC PyInit_like_cython(void)
{
	PyObject *module = PyModule_Create(&definition);

	PyType_Ready(&type);
	code = (PyObject *)PyCode_NewEmpty("like_cython.pyx", "profiled", 1);

	PyObject *function = PyType_GenericAlloc(&type, 0);

	((PyCFunctionObject *)function)->m_ml = &method;
	PyModule_AddObject(module, "apply", function);
	return module;
}
