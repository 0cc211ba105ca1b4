#include "code.h"

#include <string.h>

#include "names.h"
#include "objects.h"
#include "stack.h"

#define CO_GENERATOR 0x20
#define CO_COROUTINE 0x80
#define CO_ASYNC_GENERATOR 0x200

/* A program that generates code without end must not use up the sites. */
#define MAX_GENERATED 100000
#define MAX_TUPLE_DEPTH 4

static void forget_code(struct object *callee)
{
	if (callee)
		site_cache_clear();
}

struct code_slots code_slots = { -1, -1 };

static bool reserve(ssize_t *slot, void (*drop)(struct object *))
{
	const ssize_t given = py.PyUnstable_Eval_RequestCodeExtraIndex(drop);

	*slot = *slot < 0 ? given : *slot;
	return given >= 0 && given == *slot;
}

bool code_reserve_slots(void)
{
	return reserve(&code_slots.callee, forget_code) &&
	       (py.minor >= QUALNAME_MINOR || reserve(&code_slots.qualified_name, py.Py_DecRef));
}

/* A site is of one session, whose number is stored above the traits. */
static uint64_t session_stamp(void)
{
	return (union callee){ .traits = stack.session << CALL_TRAIT_BITS }.word;
}

union callee code_callee(struct object *code)
{
	void *word = NULL;

	py.PyUnstable_Code_GetExtra(code, code_slots.callee, &word);

	const union callee callee = { .word = (uintptr_t)word ^ session_stamp() };

	return word && !(callee.traits >> CALL_TRAIT_BITS) ? callee : (union callee){ 0 };
}

/*
 * Without the GIL, threads may run new code at once. A second to make the scratch space would
 * replace the first's.
 */
static void set_callee(struct object *code, union callee callee)
{
	static struct mutex mutex;

	if (!py.has_gil)
		py.PyMutex_Lock(&mutex);
	py.PyUnstable_Code_SetExtra(code, code_slots.callee,
				    (void *)(callee.word | session_stamp()));
	if (!py.has_gil)
		py.PyMutex_Unlock(&mutex);
}

/* FNV-1a. Python's own hash of a string differs from one process to the next. */
static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
	return hash + size;
}

/* A tuple's items are hashed to this depth. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static uint64_t hash_constant(uint64_t hash, struct object *constant, int depth)
{
	OWNED bytes = NULL;
	const char *type = type_fields(type_of(constant))->name;
	const char *text = is_of_type(constant, TYPE_OF_STR) ? string_text(constant, &bytes) : NULL;

	hash = hash_bytes(hash, type, strlen(type));
	if (text)
		return hash_bytes(hash, text, strlen(text));
	if (is_of_type(constant, TYPE_OF_BYTES))
		return hash_bytes(hash, py.PyBytes_AsString(constant),
				  (size_t)py.PyBytes_Size(constant));
	if (is_of_type(constant, TYPE_OF_INT) || type_of(constant) == py.PyFloat_Type) {
		const double number = py.PyFloat_AsDouble(constant);

		py.PyErr_Clear();
		return hash_bytes(hash, &number, sizeof(number));
	}
	for (ssize_t i = depth && is_of_type(constant, TYPE_OF_TUPLE) ? py.PyTuple_Size(constant) :
									0;
	     i--;)
		hash = hash_constant(hash, py.PyTuple_GetItem(constant, i), depth - 1);
	return hash;
}

/* It tells apart two lambdas on one line, and the functions that one template has generated. */
static uint64_t fingerprint_of(struct object *code)
{
	const char *const parts[] = { "co_code", "co_names", "co_consts",
				      py.minor == OLDEST_MINOR ? "co_lnotab" : "co_linetable" };
	uint64_t hash = 0;

	for (size_t i = 0; i < sizeof(parts) / sizeof(*parts); i++) {
		OWNED part = py.PyObject_GetAttrString(code, parts[i]);

		if (part)
			hash = hash_constant(hash, part, MAX_TUPLE_DEPTH);
		py.PyErr_Clear();
	}
	return hash;
}

static bool is_function(const struct code_names *names, const char *module, const char *name)
{
	return !strcmp(names->name, name) && !strcmp(names->module, module);
}

union callee code_describe(struct object *code, struct object *globals, bool is_caller_library)
{
	static unsigned generated;
	__attribute__((cleanup(code_names_deinit))) struct code_names names =
		code_names_of(code, globals);
	const long flags = number_attribute(code, "co_flags");
	const long line = number_attribute(code, "co_firstlineno");
	const bool is_told_apart =
		!names.is_generated ||
		__atomic_add_fetch(&generated, 1, __ATOMIC_RELAXED) <= MAX_GENERATED;
	const struct ftr_synthetic_function function = {
		names.name,
		names.file,
		names.module,
		line > 0 ? (uint32_t)line : 0,
		.traits =
			(code_is_of_library(&names, is_caller_library) ? FTR_SYNTHETIC_LIBRARY :
									 0) |
			(flags & (CO_COROUTINE | CO_ASYNC_GENERATOR) ? FTR_SYNTHETIC_COROUTINE : 0),
		.fingerprint = is_told_apart ? fingerprint_of(code) : 0,
	};
	uint32_t traits = flags & CO_GENERATOR ? CALL_GENERATOR : 0;

	if (is_function(&names, "importlib._bootstrap", "_find_and_load"))
		traits |= CALL_IMPORTER;
	if (is_function(&names, "__main__", "<module>") ||
	    (!strcmp(names.name, "<module>") && !(function.traits & FTR_SYNTHETIC_LIBRARY)))
		traits |= CALL_OF_SCRIPT;
	if (is_function(&names, "runpy", "_run_module_as_main"))
		traits |= CALL_RUNS_MODULE;
	if (is_function(&names, "threading", "Thread._bootstrap_inner") ||
	    is_function(&names, "threading", "_MainThread.__init__") ||
	    (is_function(&names, "threading", "Thread.name") && code_parameters(code) == 2))
		traits |= CALL_NAMES_THREAD;

	const union callee callee = site_of_function(&function, traits);

	set_callee(code, callee);
	return callee;
}
