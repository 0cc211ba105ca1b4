/*
 * The part of CPython's C interface that is used, found at run time. Objects are opaque here; the
 * few layouts that are read are in objects.h and frames.h. Names are CPython's: py.PyErr_Clear().
 */
#pragma once

#include <ftr/synthetic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#pragma GCC visibility push(hidden)

#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

#define OLDEST_MINOR 9
#define QUALNAME_MINOR 11 /* the first version with co_qualname and PyFrame_GetLasti */
#define MONITORING_MINOR 12 /* the first version with sys.monitoring */
#define FREE_THREADING_MINOR 13 /* the first version that can be built without the GIL */

struct object;
struct thread_state;
struct interpreter;

/* PyMemAllocatorEx */
struct allocator {
	void *context;
	void *(*malloc)(void *context, size_t size);
	void *(*calloc)(void *context, size_t count, size_t size);
	void *(*realloc)(void *context, void *block, size_t size);
	void (*free)(void *context, void *block);
};

/* PyMutex. A thread that waits for one does not hold up a garbage collection. */
struct mutex {
	uint8_t bits;
};

#define METH_O 8
#define METH_FASTCALL 0x80

/* PyMethodDef, for METH_FASTCALL */
struct method {
	const char *name;
	struct object *(*function)(struct object *self, struct object *const *arguments,
				   ssize_t count);
	int flags;
	const char *doc;
};

/* struct _inittab */
struct builtin_module {
	const char *name;
	struct object *(*initialise)(void);
};

typedef int audit_hook(const char *event, struct object *arguments, void *data);
typedef int profile_hook(struct object *self, struct object *frame, int what, struct object *value);

// clang-format off
#define PYTHON_FUNCTIONS(X) \
	X(struct object *, PyCMethod_New, (struct method *, struct object *, struct object *, void *)) \
	X(char *, PyBytes_AsString, (struct object *)) \
	X(struct object *, PyBytes_FromStringAndSize, (const char *, ssize_t)) \
	X(ssize_t, PyBytes_Size, (struct object *)) \
	X(double, PyComplex_ImagAsDouble, (struct object *)) \
	X(double, PyComplex_RealAsDouble, (struct object *)) \
	X(void, PyDict_Clear, (struct object *)) \
	X(int, PyDict_DelItemString, (struct object *, const char *)) \
	X(struct object *, PyDict_GetItem, (struct object *, struct object *)) \
	X(struct object *, PyDict_GetItemString, (struct object *, const char *)) \
	X(int, PyDict_SetItemString, (struct object *, const char *, struct object *)) \
	X(void, PyErr_Clear, (void)) \
	X(void, PyErr_Fetch, (struct object **, struct object **, struct object **)) \
	X(void, PyErr_Restore, (struct object *, struct object *, struct object *)) \
	X(void, PyEval_AcquireThread, (struct thread_state *)) \
	X(struct object *, PyEval_EvalCode, (struct object *, struct object *, struct object *)) \
	X(struct object *, PyEval_GetFrame, (void)) \
	X(struct object *, PyEval_GetGlobals, (void)) \
	X(void, PyEval_ReleaseThread, (struct thread_state *)) \
	X(void, PyEval_RestoreThread, (struct thread_state *)) \
	X(struct thread_state *, PyEval_SaveThread, (void)) \
	X(void, PyEval_SetProfile, (profile_hook *, struct object *)) \
	X(double, PyFloat_AsDouble, (struct object *)) \
	X(struct object *, PyFrame_GetBack, (struct object *)) \
	X(struct object *, PyFrame_GetCode, (struct object *)) \
	X(int, PyFrame_GetLineNumber, (struct object *)) \
	X(struct object *, PyFunction_GetCode, (struct object *)) \
	X(int, PyGILState_Ensure, (void)) \
	X(void, PyGILState_Release, (int)) \
	X(struct thread_state *, PyGILState_GetThisThreadState, (void)) \
	X(struct interpreter *, PyInterpreterState_Get, (void)) \
	X(struct object *, PyInterpreterState_GetDict, (struct interpreter *)) \
	X(struct thread_state *, PyInterpreterState_ThreadHead, (struct interpreter *)) \
	X(int, PyList_Append, (struct object *, struct object *)) \
	X(struct object *, PyList_GetItem, (struct object *, ssize_t)) \
	X(ssize_t, PyList_Size, (struct object *)) \
	X(double, PyLong_AsDouble, (struct object *)) \
	X(long, PyLong_AsLong, (struct object *)) \
	X(long long, PyLong_AsLongLongAndOverflow, (struct object *, int *)) \
	X(void, PyMem_Free, (void *)) \
	X(void, PyMem_GetAllocator, (int, struct allocator *)) \
	X(void, PyMem_SetAllocator, (int, struct allocator *)) \
	X(int, PyModule_ExecDef, (struct object *, struct object *)) \
	X(struct object *, PyModule_GetDict, (struct object *)) \
	X(struct object *, PyModule_New, (const char *)) \
	X(struct object *, PyNumber_ToBase, (struct object *, int)) \
	X(char *, PyOS_double_to_string, (double, char, int, int, int *)) \
	X(struct object *, PyObject_CallFunctionObjArgs, (struct object *, ...)) \
	X(struct object *, PyObject_CallMethod, (struct object *, const char *, const char *, ...)) \
	X(struct object *, PyObject_GenericGetDict, (struct object *, void *)) \
	X(struct object *, PyObject_GetAttr, (struct object *, struct object *)) \
	X(struct object *, PyObject_GetAttrString, (struct object *, const char *)) \
	X(int, PyObject_SetAttrString, (struct object *, const char *, struct object *)) \
	X(int, PySys_AddAuditHook, (audit_hook *, void *)) \
	X(struct object *, PySys_GetObject, (const char *)) \
	X(struct thread_state *, PyThreadState_Get, (void)) \
	X(struct object *, PyThreadState_GetDict, (void)) \
	X(uint64_t, PyThreadState_GetID, (struct thread_state *)) \
	X(int, Py_AddPendingCall, (int (*)(void *), void *)) \
	X(struct thread_state *, PyThreadState_Next, (struct thread_state *)) \
	X(struct object *, PyTuple_GetItem, (struct object *, ssize_t)) \
	X(ssize_t, PyTuple_Size, (struct object *)) \
	X(int, PyType_IsSubtype, (struct object *, struct object *)) \
	X(struct object *, PyUnicode_AsEncodedString, (struct object *, const char *, const char *)) \
	X(struct object *, PyUnicode_FromFormat, (const char *, ...)) \
	X(ssize_t, PyUnicode_GetLength, (struct object *)) \
	X(struct object *, PyUnicode_InternFromString, (const char *)) \
	X(uint32_t, PyUnicode_ReadChar, (struct object *, ssize_t)) \
	X(int, Py_AtExit, (void (*)(void))) \
	X(struct object *, Py_BuildValue, (const char *, ...)) \
	X(struct object *, Py_CompileString, (const char *, const char *, int)) \
	X(void, Py_DecRef, (struct object *)) \
	X(void, Py_IncRef, (struct object *)) \
	X(int, Py_IsInitialized, (void))

/* PEP 523's scratch space in code objects, with its names before 3.12. */
#define RENAMED_FUNCTIONS(X) \
	X(int, PyUnstable_Code_GetExtra, (struct object *, ssize_t, void **), _PyCode_GetExtra) \
	X(int, PyUnstable_Code_SetExtra, (struct object *, ssize_t, void *), _PyCode_SetExtra) \
	X(ssize_t, PyUnstable_Eval_RequestCodeExtraIndex, (void (*)(struct object *)), \
	  _PyEval_RequestCodeExtraIndex)

/* These are NULL before the version that is given. */
#define LATER_FUNCTIONS(X) \
	X(int, PyFrame_GetLasti, (struct object *), QUALNAME_MINOR) \
	X(struct object *, PyFrame_GetVar, (struct object *, struct object *), MONITORING_MINOR) \
	X(int, PyUnstable_InterpreterFrame_GetLasti, (void *), MONITORING_MINOR) \
	X(int, PyUnstable_InterpreterFrame_GetLine, (void *), MONITORING_MINOR) \
	X(struct object *, PyObject_Vectorcall, \
	  (struct object *, struct object *const *, size_t, struct object *), MONITORING_MINOR) \
	X(void, PyMutex_Lock, (struct mutex *), FREE_THREADING_MINOR) \
	X(void, PyMutex_Unlock, (struct mutex *), FREE_THREADING_MINOR)

#define PYTHON_OBJECTS(X) \
	X(PyBaseObject_Type) X(PyBool_Type) X(PyCFunction_Type) X(PyCode_Type) X(PyComplex_Type) \
	X(PyFloat_Type) X(PyFunction_Type) X(PyMethodDescr_Type) X(PyMethod_Type) X(PyModule_Type) \
	X(_Py_NoneStruct)
// clang-format on

struct python {
	int minor; /* of 3.x */
	bool has_gil;
	size_t head; /* sizeof(PyObject), once an interpreter has started */
	struct builtin_module **PyImport_Inittab;
#define AS_OBJECT(name) struct object *name; // NOLINT
	PYTHON_OBJECTS(AS_OBJECT)
#define AS_MEMBER(result, name, parameters, ...) __typeof__(result parameters) *name; // NOLINT
	PYTHON_FUNCTIONS(AS_MEMBER)
	RENAMED_FUNCTIONS(AS_MEMBER)
	LATER_FUNCTIONS(AS_MEMBER)
	/* Only before 3.12. */
	int (*_PyEval_SetProfile)(struct thread_state *, profile_hook *, struct object *);
};

/* This is written before the interpreter starts. */
extern struct python py;

/*
 * Looks in the file at the address, or with NULL in the whole process. Returns false if there is no
 * CPython; or, after a warning, if there is one that cannot be traced. A version that is newer than
 * any known is taken if it has the functions.
 */
bool api_find(const void *file);

extern THREAD_LOCAL unsigned mute_depth;

/*
 * The interpreter may have hooks, and this library's calls of it are not the program's. These pairs
 * nest.
 */
static inline void mute_begin(void)
{
	if (!mute_depth++)
		ftr_synthetic_mute(true);
}

static inline void mute_end(void)
{
	if (!--mute_depth)
		ftr_synthetic_mute(false);
}

/* All the functions below need the GIL, or without one an attached thread. */

void reference_drop(struct object **object);
/* Declares a new reference, or NULL, that is dropped at the end of the block. */
#define OWNED __attribute__((cleanup(reference_drop))) struct object *

/*
 * The string as UTF-8, which lasts as long as the new reference in *bytes. It is NULL for NULL, and
 * for an object that is no string.
 */
const char *string_text(struct object *string, struct object **bytes);

static inline struct object *interpreter_dictionary(void)
{
	return py.PyInterpreterState_GetDict(py.PyInterpreterState_Get());
}

/* An integer attribute, or -1. The object may be NULL. */
long number_attribute(struct object *object, const char *name);

/* For Py_CompileString. */
#define AS_EXPRESSION 258 /* Py_eval_input */
#define AS_MODULE 257 /* Py_file_input */
#define OWN_FILE "<ftr>"

/*
 * The tracer's own work. The program's exception and errno are preserved, and the time counts as
 * overhead.
 */
struct tracer_work {
	struct object *type, *value, *traceback;
	uint64_t start;
	int error_number;
};

struct tracer_work tracer_work_begin(void);
void tracer_work_end(struct tracer_work *work);
/* Makes the rest of the block the tracer's own work, with the thread muted. */
#define TRACER_WORK                                                                 \
	__attribute__((cleanup(tracer_work_end), unused)) struct tracer_work work = \
		tracer_work_begin()

#pragma GCC visibility pop
