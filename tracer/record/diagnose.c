#include "record/diagnose.h"

#include "base/text.h"
#include "symbols/coverage.h"

#define COVERAGE_SAMPLE 200
/* In a smaller program, a few functions without hooks say nothing about how it was built. */
#define FEWEST_MISSING 8
#define MOST_WARNINGS_OF_A_KIND 5

#define REBUILD "rebuild it with -finstrument-functions or -pg"

PRINTF_LIKE(2) static void note(struct recording *recording, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *text = text_vformat(format, arguments);
	va_end(arguments);
	warning("%s", text);
	trace_writer_add(&recording->writer, BLOCK_NOTES, &(struct trace_note){ text });
}

static void explain_untraced(struct recording *recording, const char *program)
{
	AUTO_FREE char *path = program_find(program);
	const char *obstacle = path ? program_obstacle(program_inspect(path).kind) : NULL;

	if (obstacle)
		note(recording, "not traced: %s %s", program, obstacle);
	else
		note(recording,
		     "not traced: %s did not load the runtime; it may have run as another user, or in another root or IPC namespace",
		     program);
}

/* Returns how many programs ran untraced. */
static size_t explain_missing_programs(struct recording *recording)
{
	const char *named[MOST_WARNINGS_OF_A_KIND];
	size_t distinct = 0, count = 0, unnamed = 0;

	vector_each(exec, &recording->processes.execs) {
		size_t i = 0;

		if (exec->missing <= 0 || !exec->program)
			continue;
		count++;
		while (i < distinct && strcmp(named[i], exec->program) != 0)
			i++;
		if (i == COUNT_OF(named))
			unnamed++;
		else if (i == distinct)
			explain_untraced(recording, named[distinct++] = exec->program);
	}
	if (unnamed)
		note(recording, "not traced: %zu more program%s", unnamed, plural(unnamed));
	return count;
}

static void explain_empty(struct recording *recording, const char *program, enum program_kind kind)
{
	size_t processes = recording->processes.all.count;

	if (kind == PROGRAM_SCRIPT)
		note(recording,
		     "no calls: %s is a script, and neither its interpreter nor any program that it ran has instrumentation; trace a program built with -finstrument-functions or -pg",
		     program);
	else if (processes > 1)
		note(recording,
		     "no calls: neither %s nor any program that it ran has instrumentation; rebuild with -finstrument-functions or -pg",
		     program);
	else
		note(recording,
		     "no calls: %s has no instrumentation, or none of it ran; " REBUILD
		     " (see 'ftr check')",
		     program);
}

static bool explain_thin(struct recording *recording, struct catalog_module *module)
{
	struct coverage coverage;

	coverage_init(&coverage, module->binary, &module->symtab, COVERAGE_SAMPLE);

	size_t all = coverage.functions.count, missing = all - coverage.instrumented;
	bool thin = missing > all / 2 && missing >= FEWEST_MISSING;

	if (thin)
		note(recording,
		     "most of %s is not instrumented (about %zu%% of its functions), and that time shows in their callers or not at all; 'ftr check' lists the source files",
		     module->path, 100 * missing / all);
	coverage_deinit(&coverage);
	return thin;
}

static void explain_modules(struct recording *recording)
{
	struct catalog *catalog = &recording->catalog;
	AUTO_FREE bool *is_executable = NEW_ARRAY(bool, catalog->modules.count);
	size_t unnamed = 0, thin = 0;

	vector_each(process, &recording->processes.all)
		if ((*process)->module < catalog->modules.count)
			is_executable[(*process)->module] = true;
	for (size_t i = 1; i < catalog->modules.count; i++) {
		struct catalog_module *module = &catalog->modules.items[i];
		GElf_Phdr loader;

		if (!module->has_hooks)
			continue;
		if (!module->symtab.symbols.count) {
			if (unnamed++ < MOST_WARNINGS_OF_A_KIND)
				note(recording,
				     "functions of %s are shown by address: the file could not be read, or changed during the run",
				     module->path);
		} else if (module->symtab.stripped) {
			if (unnamed++ < MOST_WARNINGS_OF_A_KIND)
				note(recording,
				     "functions of %s are shown by address unless exported: it is stripped, and has no debug file",
				     module->path);
		} else if (is_executable[i] && thin < MOST_WARNINGS_OF_A_KIND &&
			   !binary_changed(module->binary) &&
			   /* A static program is mostly libc. */
			   binary_find_segment(module->binary, PT_INTERP, &loader)) {
			thin += explain_thin(recording, module);
		}
	}
}

void diagnose(struct recording *recording, const char *program, enum program_kind kind)
{
	size_t untraced = explain_missing_programs(recording);

	if (!recording->threads && (recording->processes.all.count || !untraced))
		explain_empty(recording, program, kind);
	explain_modules(recording);
}
