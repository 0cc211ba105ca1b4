#include "record/diagnose/diagnose.h"

#include "base/text.h"
#include "record/core/notes.h"
#include "record/diagnose/patching.h"
#include "record/diagnose/patterns.h"
#include "survey/advice.h"
#include "survey/survey.h"
#include "symbols/demangle/demangle.h"
#include "symbols/program/libraries.h"

#define COVERAGE_SAMPLE 200
/* Where source files are unknown, fewer functions without hooks may just have opted out. */
#define FEWEST_MISSING 8

static void explain_untraced(struct recording *recording, const char *program)
{
	AUTO_FREE char *path = program_find(program);
	const char *obstacle = path ? program_obstacle(program_inspect(path).kind) : NULL;

	if (obstacle)
		note(recording, "not traced: %s %s", program, obstacle);
	else
		note(recording,
		     "not traced: %s did not load the runtime; it may have failed to start, or run as another user, in another root or IPC namespace, or under a tight 'ulimit -v'",
		     program);
}

/* Returns how many programs ran untraced. */
static size_t explain_missing_programs(struct recording *recording)
{
	const char *named[MAX_WARNINGS_OF_A_KIND];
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

static void explain_bare_program(struct recording *recording, const char *program,
				 enum program_kind kind, size_t processes)
{
	AUTO_FREE char *path = program_find(program) ?: text_copy(program);
	const char *remedies = advise_on_hooks_at(path);

	if (kind == PROGRAM_SCRIPT)
		note(recording,
		     "no calls: %s is a script, and neither its interpreter nor any program that it ran has instrumentation; %s",
		     program, remedies);
	else if (processes > 1)
		note(recording,
		     "no calls: neither %s nor any program that it ran has instrumentation; %s",
		     program, remedies);
	else
		note(recording,
		     "no calls: %s has no instrumentation, or none of it ran; %s (see 'ftr check')",
		     program, remedies);
	if (kind != PROGRAM_DYNAMIC)
		return;

	char **libraries = libraries_of(path);
	AUTO_FREE char *advice = advise_on_libraries(path, libraries, recording->plans.choice);

	if (advice)
		log_message("%s", advice);
	words_destroy(libraries);
}

static void explain_empty(struct recording *recording, const char *program, enum program_kind kind,
			  size_t untraced)
{
	size_t processes = recording->processes.all.count - recording->processes.first_of_run;

	if (recording->plans.choice->rules.count)
		note(recording,
		     "no calls: no function of %s that has a hook or was patched has run (see 'ftr check')",
		     program);
	else if (untraced)
		note(recording,
		     "no calls: what %s ran either could not be traced, or has no instrumentation",
		     program);
	else
		explain_bare_program(recording, program, kind, processes);
}

/* Rust's standard library comes built, and outnumbers the functions of most programs. */
static void leave_out_rust(struct coverage *coverage, const struct symtab *symtab)
{
	size_t kept = 0;

	vector_each(function, &coverage->functions) {
		const char *name = symbol_name(symtab, function->symbol);

		if (function->hooks || !(is_rust_symbol(name) || text_starts_with(name, "rust_")))
			coverage->functions.items[kept++] = *function;
	}
	coverage->functions.count = kept;
}

/* A function without hooks in a file that has some has opted out, and is no mistake. */
static bool explain_thin(struct recording *recording, struct symbolizer_module *module)
{
	const struct symtab *symtab = &module->symtab;
	CLEANUP(coverage_deinit) struct coverage coverage;
	CLEANUP(sources_deinit) source_list sources = { 0 };
	size_t files = 0, bare_files = 0, missing = 0, unplaced = 0;

	coverage_init(&coverage, module->binary, symtab, COVERAGE_SAMPLE);
	leave_out_rust(&coverage, symtab);

	size_t all = coverage.functions.count;

	if (coverage.instrumented < all)
		sources_init(&sources, module->binary, symtab, &coverage);
	vector_each(source, &sources) {
		files += source->is_whole || source->instrumented;
		if (!source->is_whole) {
			unplaced += source->functions - source->instrumented;
		} else if (!source->instrumented) {
			bare_files++;
			missing += source->functions;
		}
	}
	/* clang links in a sanitizer's wrappers for much of libc. */
	if (unplaced && symtab_lookup(symtab, "__sanitizer_print_stack_trace"))
		unplaced = 0;
	if (unplaced >= FEWEST_MISSING || symtab->source_files > 1)
		missing += unplaced;

	bool by_functions = missing > all / 2, by_files = bare_files > files / 2;

	if (by_functions || by_files)
		note(recording,
		     "most of %s is not instrumented (about %zu%% of its %s), and that time shows in their callers or not at all; 'ftr check' lists the source files",
		     module->path,
		     by_functions ? 100 * missing / (all ?: 1) : 100 * bare_files / (files ?: 1),
		     by_functions ? "functions" : "source files");
	return by_functions || by_files;
}

static void explain_libraries_only(struct recording *recording, const char *program)
{
	vector_each(process, &recording->processes.all) {
		const struct symbolizer_module *module =
			symbolizer_module(&recording->symbolizer, (*process)->module);

		if (!module->path || module->has_hooks || module->symbols_wanted ||
		    module->import_names.count)
			return;
	}
	note(recording,
	     "%s is not instrumented, so only calls in libraries were traced; see 'ftr check'",
	     program);
}

/* Why a file's functions go by their addresses. */
static const char *why_nameless(const struct symbolizer_module *module)
{
	if (!module->symtab.strings.count)
		return ": the file could not be read, or changed during the run";
	if (module->symtab.stripped)
		return " unless exported: it is stripped, and has no debug file";
	return " if its symbol table leaves them out";
}

static void explain_modules(struct recording *recording)
{
	struct symbolizer *symbolizer = &recording->symbolizer;
	AUTO_FREE bool *has_nameless = NEW_ARRAY(bool, symbolizer->modules.count);
	size_t unnamed = 0, thin = 0;

	vector_each(function, &symbolizer->functions)
		if (function->name && !*function->name &&
		    ftr_address_module(function->start) < symbolizer->modules.count)
			has_nameless[ftr_address_module(function->start)] = true;
	for (size_t i = 1; i < symbolizer->modules.count; i++) {
		struct symbolizer_module *module = &symbolizer->modules.items[i];
		bool is_patched = i < recording->plans.modules.count &&
				  recording->plans.modules.items[i].outcome.patched;
		GElf_Phdr loader;

		if (!module->has_hooks)
			continue;
		if (has_nameless[i]) {
			if (unnamed++ < MAX_WARNINGS_OF_A_KIND)
				note(recording, "functions of %s are shown by address%s",
				     module->path, why_nameless(module));
		} else if (module->is_executable && !is_patched && module->symtab.symbols.count &&
			   !module->symtab.stripped && thin < MAX_WARNINGS_OF_A_KIND &&
			   !binary_changed(module->binary) &&
			   /* A static program is mostly libc. */
			   binary_find_segment(module->binary, PT_INTERP, &loader)) {
			thin += explain_thin(recording, module);
		}
	}
	if (unnamed > MAX_WARNINGS_OF_A_KIND)
		note(recording,
		     "functions of %zu more file%s are shown by address, for want of symbols",
		     unnamed - MAX_WARNINGS_OF_A_KIND, plural(unnamed - MAX_WARNINGS_OF_A_KIND));
}

static void explain_open_ends(struct recording *recording)
{
	const struct ftr_module *shared = recording->segment.shared->modules;

	for (size_t i = 1;
	     recording->symbolizer.has_open_ends && i < recording->symbolizer.modules.count; i++) {
		const char *path = recording->symbolizer.modules.items[i].path;

		if (!path || !(shared[i].traits.is_sanitized || shared[i].traits.managed_size))
			continue;
		note(recording,
		     "calls marked [end inferred] last until the next traced event: the %s in %s reads their return addresses, so ftr left those alone%s",
		     shared[i].traits.is_sanitized ? "sanitizer" : "language runtime", path,
		     shared[i].traits.is_sanitized ? "; -finstrument-functions gives exact times" :
						     "");
		return;
	}
}

void diagnose(struct recording *recording, const char *program, enum program_kind kind)
{
	const struct patch_choice *choice = recording->plans.choice;
	/* Samples and system calls are all that can be expected of a program as it is. */
	bool wants_calls =
		(!recording->sampler.rings.counters->count && !recording->tracees.were_wanted) ||
		choice->force || choice->rules.count;
	size_t untraced = wants_calls || recording->threads || kind == PROGRAM_PRIVILEGED ?
				  explain_missing_programs(recording) :
				  0;

	explain_plans(recording, kind);
	/* Nothing follows from the calls that are missing. */
	if (wants_calls && recording->turns.times.count && !recording->writer.calls_written &&
	    !recording->threads) {
		warning("no calls: tracing was off, or the program made none while it was on");
		return;
	}
	if (recording->processes.isolated_library)
		note(recording,
		     "not traced: %s, if it was built with hooks; a library loaded with dlmopen cannot see them",
		     recording->processes.isolated_library);
	if (recording->actions.filters && !recording->writer.calls_written &&
	    !recording->writer.calls_dropped && recording->segment.shared->last_site)
		note(recording, "no calls: the filters dropped them all");
	else if (wants_calls && !recording->threads &&
		 (recording->processes.all.count || !untraced))
		explain_empty(recording, program, kind, untraced);
	if (recording->threads && !recording->turns.times.count &&
	    !recording->symbolizer.synthetic.module &&
	    !recording->symbolizer.synthetic.region_module && !choice->force &&
	    !choice->rules.count)
		explain_libraries_only(recording, program);
	explain_modules(recording);
	explain_open_ends(recording);
	explain_rules(recording);
}
