#include "cost.h"

#include <ftr/synthetic.h>

#include "code.h"

#define FILE_INPUT 257 /* Py_file_input */
#define CALLS 32
#define ROUNDS 5
#define AS_TEXT(number) #number
#define SOURCE(calls) "def empty(): pass\nfor _ in (0,) * " AS_TEXT(calls) ": empty()\n"

struct object *cost_probe_create(void)
{
	struct object *probe = py.Py_CompileString(SOURCE(CALLS), PROBE_FILE, FILE_INPUT);

	py.PyErr_Clear();
	return probe;
}

uint64_t cost_probe_time(struct object *probe)
{
	OWNED globals = probe ? py.Py_BuildValue("{}") : NULL;
	uint64_t best = UINT64_MAX;

	for (int round = 0; globals && round < ROUNDS; round++) {
		uint64_t start = ftr_synthetic_clock();

		py.Py_DecRef(py.PyEval_EvalCode(probe, globals, globals));

		uint64_t taken = ftr_synthetic_clock() - start;

		best = taken < best ? taken : best;
		py.PyErr_Clear();
	}
	/* The function and its globals hold each other. */
	if (globals)
		py.PyDict_Clear(globals);
	return best;
}

void cost_report(uint64_t time_before, uint64_t time_after)
{
	uint32_t whole = (uint32_t)(time_after - time_before);

	/* The module's own code is a call too. */
	if (time_after > time_before && time_after != UINT64_MAX)
		ftr_synthetic_add_cost(whole, whole / 2, CALLS + 1);
}
