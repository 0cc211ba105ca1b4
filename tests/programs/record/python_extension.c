/* A Python module with one function, triangle(n). */
#include <Python.h>

static long add(long a, long b)
{
	return a + b;
}

static PyObject *triangle(PyObject *module, PyObject *argument)
{
	long sum = 0;

	for (long n = PyLong_AsLong(argument); n > 0; n--)
		sum = add(sum, n);
	return PyLong_FromLong(sum);
}

static PyMethodDef methods[] = { { "triangle", triangle, METH_O, NULL }, { 0 } };
static PyModuleDef definition = { PyModuleDef_HEAD_INIT, .m_name = "extension",
				  .m_methods = methods };

PyMODINIT_FUNC PyInit_extension(void);
PyMODINIT_FUNC PyInit_extension(void)
{
	return PyModule_Create(&definition);
}
