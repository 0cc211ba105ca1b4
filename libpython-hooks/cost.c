#include "cost.h"

#include "sites.h"

#define CALLS 64
#define ROUNDS 6
#define AS_TEXT(number) #number
#define REPEATED(call, count) "def run():\n for _ in (0,) * " AS_TEXT(count) ": " call "\nrun()\n"

static const char *const sources[PROBES] = {
	"def empty(): pass\n" REPEATED("empty()", CALLS),
	REPEATED("callable(0)", CALLS),
};

static uint64_t entered_at, time_inside;

static void ignore(uint32_t site)
{
}

static void note_entry(uint32_t site)
{
	entered_at = ftr_synthetic_clock();
}

/* Only the innermost calls count. */
static void note_exit(uint32_t site)
{
	time_inside += entered_at ? ftr_synthetic_clock() - entered_at : 0;
	entered_at = 0;
}

static uint64_t least(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

/* The best of several times: in all, or between the hooks. */
static uint64_t time_probe(struct object *code, bool is_inside)
{
	OWNED globals = code ? py.Py_BuildValue("{}") : NULL;
	const struct site_hooks usual = site_hooks;
	uint64_t best = UINT64_MAX;

	site_hooks = is_inside ? (struct site_hooks){ note_entry, note_exit } :
				 (struct site_hooks){ ignore, ignore };
	for (int round = 0; globals && round < ROUNDS; round++) {
		const uint64_t start = ftr_synthetic_clock();

		time_inside = 0;
		py.Py_DecRef(py.PyEval_EvalCode(code, globals, globals));
		best = least(best, is_inside ? time_inside : ftr_synthetic_clock() - start);
		py.PyErr_Clear();
	}
	site_hooks = usual;
	/* The functions and their globals hold each other. */
	if (globals)
		py.PyDict_Clear(globals);
	return best;
}

/* What the clock itself adds to the time between the hooks. */
static uint64_t time_clock(void)
{
	uint64_t best = UINT64_MAX;

	for (int round = 0; round < ROUNDS; round++) {
		time_inside = 0;
		for (int call = 0; call < CALLS; call++) {
			note_entry(0);
			note_exit(0);
		}
		best = least(best, time_inside);
	}
	return best;
}

struct cost_probes cost_begin(void)
{
	struct cost_probes probes;

	for (int i = 0; i < PROBES; i++) {
		probes.codes[i] = py.Py_CompileString(sources[i], OWN_FILE, AS_MODULE);
		py.PyErr_Clear();
		probes.times[i] = time_probe(probes.codes[i], false);
	}
	return probes;
}

void cost_end(struct cost_probes *probes)
{
	const uint64_t clock = time_clock();

	for (int i = 0; i < PROBES; i++) {
		OWNED code = probes->codes[i];
		const uint64_t whole = time_probe(code, false), inside = time_probe(code, true);

		/* The two calls around the others count too. */
		if (whole > probes->times[i] && whole != UINT64_MAX)
			ftr_synthetic_add_cost(i, (uint32_t)(whole - probes->times[i]),
					       (uint32_t)(inside - least(inside, clock)),
					       CALLS + 2);
	}
	site_cache_clear();
}
