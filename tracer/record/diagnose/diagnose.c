#include "record/diagnose/diagnose.h"

#include "base/text.h"
#include "base/units.h"
#include "record/diagnose/patching.h"
#include "record/diagnose/patterns.h"
#include "survey/survey.h"
#include "symbols/demangle/demangle.h"
#include "symbols/program/libraries.h"

#define COVERAGE_SAMPLE 200
/* Where source files are unknown, fewer functions without hooks may just have opted out. */
#define MIN_MISSING 8

static const char *obstacle_in(const char *program)
{
	AUTO_FREE char *path = program_find(program);

	return path ? program_obstacle(program_inspect(path).kind) : NULL;
}

static void explain_untraced(struct notes *notes, const char *program)
{
	const char *obstacle = obstacle_in(program);

	if (obstacle)
		note(notes, "not traced: %s %s", program, obstacle);
	else
		note(notes,
		     "not traced: %s did not load the runtime; it may have failed to start, or run as another user, in another root or IPC namespace, or under a tight 'ulimit -v'",
		     program);
}

/* Returns how many programs ran untraced. */
static size_t explain_missing_programs(struct notes *notes, const struct evidence *evidence)
{
	const char *named[MAX_WARNINGS_OF_A_KIND];
	size_t distinct = 0, count = 0, unnamed = 0;

	vector_each(exec, &evidence->processes->execs) {
		size_t i = 0;

		if (!exec_is_missing(exec) || !exec->program ||
		    (exec->may_be_starting && !obstacle_in(exec->program)))
			continue;
		count++;
		while (i < distinct && strcmp(named[i], exec->program) != 0)
			i++;
		if (i == COUNT_OF(named))
			unnamed++;
		else if (i == distinct)
			explain_untraced(notes, named[distinct++] = exec->program);
	}
	if (unnamed)
		note(notes, "not traced: %zu more program%s", unnamed, plural(unnamed));
	return count;
}

static void explain_bare_program(struct notes *notes, const struct evidence *evidence)
{
	AUTO_FREE char *path = program_find(evidence->program) ?: text_copy(evidence->program);
	const char *remedies = advise_on_hooks_at(path);

	if (evidence->kind == PROGRAM_SCRIPT)
		note(notes,
		     "no calls: %s is a script, and neither its interpreter nor any program that it ran has instrumentation; %s",
		     evidence->program, remedies);
	else if (evidence->processes->all.count > evidence->processes->first_of_run + 1)
		note(notes,
		     "no calls: neither %s nor any program that it ran has instrumentation; %s",
		     evidence->program, remedies);
	else
		note(notes,
		     "no calls: %s has no instrumentation, or none of it ran; %s (see 'ftr check')",
		     evidence->program, remedies);
	if (evidence->kind != PROGRAM_DYNAMIC)
		return;

	char **libraries = libraries_of(path);
	AUTO_FREE char *advice = advise_on_libraries(path, libraries, evidence->plans->choice);

	if (advice)
		log_message("%s", advice);
	words_destroy(libraries);
}

static void explain_empty(struct notes *notes, const struct evidence *evidence, size_t untraced)
{
	if (evidence->plans->choice->rules.count)
		note(notes,
		     "no calls: no function of %s that has a hook or was patched has run (see 'ftr check')",
		     evidence->program);
	else if (untraced)
		note(notes,
		     "no calls: what %s ran either could not be traced, or has no instrumentation",
		     evidence->program);
	else
		explain_bare_program(notes, evidence);
}

/* Rust's standard library comes built, and outnumbers the functions of most programs. */
static bool is_rust(const char *name)
{
	return is_rust_symbol(name) || text_starts_with(name, "rust_");
}

/* A function without hooks in a file that has some has opted out, and is no mistake. */
static bool explain_thin(struct notes *notes, struct object_file *module)
{
	const struct symtab *symtab = &module->symtab;
	CLEANUP(coverage_deinit) struct coverage coverage;
	CLEANUP(sources_deinit) source_list sources = { 0 };
	size_t files = 0, bare_files = 0, missing = 0, unplaced = 0;

	coverage_init(&coverage, module->binary, symtab, COVERAGE_SAMPLE);
	vector_filter(function, &coverage.functions,
		      function->hooks || !is_rust(symbol_name(symtab, function->symbol)));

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
	if (unplaced >= MIN_MISSING || symtab->source_files > 1)
		missing += unplaced;

	bool by_functions = missing > all / 2, by_files = bare_files > files / 2;

	if (by_functions || by_files)
		note(notes,
		     "most of %s is not instrumented (about %zu%% of its %s), and that time shows in their callers or not at all; 'ftr check' lists the source files",
		     module->path,
		     by_functions ? 100 * missing / (all ?: 1) : 100 * bare_files / (files ?: 1),
		     by_functions ? "functions" : "source files");
	return by_functions || by_files;
}

static void explain_libraries_only(struct notes *notes, const struct evidence *evidence)
{
	vector_each(process, &evidence->processes->all) {
		const struct object_file *module =
			symbolizer_module(evidence->symbolizer, (*process)->module);

		if (!module->path || module->has_hooks || module->symbols_wanted ||
		    module->import_names.count)
			return;
	}
	note(notes,
	     "%s is not instrumented, so only calls in libraries were traced; see 'ftr check'",
	     evidence->program);
}

/* Why a file's functions go by their addresses. */
static const char *why_nameless(const struct object_file *module)
{
	if (!module->symtab.strings.count)
		return ": the file could not be read, or changed during the run";
	if (module->symtab.stripped)
		return " unless exported: it is stripped, and has no debug file";
	return " if its symbol table leaves them out";
}

static void explain_modules(struct notes *notes, const struct evidence *evidence)
{
	struct symbolizer *symbolizer = evidence->symbolizer;
	AUTO_FREE bool *has_nameless = NEW_ARRAY(bool, symbolizer->modules.count);
	size_t unnamed = 0, thin = 0;

	vector_each(function, &symbolizer->functions)
		if (function->name && !*function->name &&
		    ftr_address_module(function->start) < symbolizer->modules.count)
			has_nameless[ftr_address_module(function->start)] = true;
	for (size_t i = 1; i < symbolizer->modules.count; i++) {
		struct object_file *module = &symbolizer->modules.items[i];
		bool is_patched = i < evidence->plans->modules.count &&
				  evidence->plans->modules.items[i].outcome.patched;
		GElf_Phdr loader;

		if (!module->has_hooks)
			continue;
		if (has_nameless[i]) {
			if (unnamed++ < MAX_WARNINGS_OF_A_KIND)
				note(notes, "functions of %s are shown by address%s", module->path,
				     why_nameless(module));
		} else if (module->is_executable && !is_patched && module->symtab.symbols.count &&
			   !module->symtab.stripped && thin < MAX_WARNINGS_OF_A_KIND &&
			   !binary_changed(module->binary) &&
			   /* A static program is mostly libc. */
			   binary_find_segment(module->binary, PT_INTERP, &loader)) {
			thin += explain_thin(notes, module);
		}
	}
	if (unnamed > MAX_WARNINGS_OF_A_KIND)
		note(notes,
		     "functions of %zu more file%s are shown by address, for want of symbols",
		     unnamed - MAX_WARNINGS_OF_A_KIND, plural(unnamed - MAX_WARNINGS_OF_A_KIND));
}

static void explain_open_ends(struct notes *notes, const struct symbolizer *symbolizer)
{
	const struct ftr_module *shared = symbolizer->shared->modules;

	for (size_t i = 1; symbolizer->has_open_ends && i < symbolizer->modules.count; i++) {
		const char *path = symbolizer->modules.items[i].path;

		if (!path || !(shared[i].traits.is_sanitized || shared[i].traits.managed_size))
			continue;
		note(notes,
		     "calls marked [end inferred] last until the next traced event: the %s in %s reads their return addresses, so ftr left those alone%s",
		     shared[i].traits.is_sanitized ? "sanitizer" : "language runtime", path,
		     shared[i].traits.is_sanitized ? "; -finstrument-functions gives exact times" :
						     "");
		return;
	}
}

static void explain_calls(struct notes *notes, const struct evidence *evidence)
{
	const struct patch_choice *choice = evidence->plans->choice;
	const struct synthetic_sites *synthetic = &evidence->symbolizer->synthetic;
	/* Samples and system calls are all that can be expected of a program as it is. */
	bool wants_calls = (!evidence->counters->count && !evidence->wants_syscalls) ||
			   choice->force || choice->rules.count;
	/* The runtime has said why there are no calls, as when it cannot trace this Python. */
	const bool is_explained = notes->runtime_warnings;
	size_t untraced = wants_calls || evidence->threads || evidence->kind == PROGRAM_PRIVILEGED ?
				  explain_missing_programs(notes, evidence) :
				  0;

	explain_plans(notes, evidence->plans, evidence->kind);
	/* Nothing follows from the calls that are missing. */
	if (wants_calls && evidence->was_toggled && !notes->writer->calls_written &&
	    !evidence->threads) {
		warning("no calls: tracing was off, or the program made none while it was on");
		return;
	}
	if (evidence->processes->isolated_library)
		note(notes,
		     "not traced: %s, if it was built with hooks; a library loaded with dlmopen cannot see them",
		     evidence->processes->isolated_library);
	if (evidence->plans->actions->filters && !notes->writer->calls_written &&
	    !notes->writer->calls_dropped && evidence->symbolizer->shared->last_site)
		note(notes, "no calls: the filters dropped them all");
	else if (wants_calls && !evidence->threads && !is_explained &&
		 (evidence->processes->all.count || !untraced))
		explain_empty(notes, evidence, untraced);
	if (evidence->threads && !evidence->was_toggled && !synthetic->module &&
	    !synthetic->region_module && !choice->force && !choice->rules.count)
		explain_libraries_only(notes, evidence);
	explain_modules(notes, evidence);
	explain_open_ends(notes, evidence->symbolizer);
	/* Where no hook ran, no pattern is to blame. */
	if (evidence->threads || evidence->symbolizer->shared->last_site)
		explain_rules(notes, evidence->plans, evidence->counters->count);
}

static void explain_unnamed(struct notes *notes, const struct symbolizer *symbolizer)
{
	size_t count = 0;

	vector_each(entry, &symbolizer->sampled) {
		const struct object_file *module = *entry;

		if (module->has_addresses && !module->has_hooks && *module->path == '/' &&
		    !text_starts_with(module->path, "/memfd:") && !module->symtab.strings.count &&
		    count++ < MAX_WARNINGS_OF_A_KIND)
			note(notes,
			     "samples in %s have no names: the file could not be read, or is no longer the one that was loaded",
			     module->path);
	}
}

static void explain_samples(struct notes *notes, const struct evidence *evidence)
{
	const uint64_t lost = evidence->lost_samples;
	bool chooses = false;

	if (!evidence->counters->count)
		return;
	vector_each(rule, &evidence->plans->actions->rules->all)
		chooses |= strchr("FNHCL", rule->letter) != NULL;
	if (chooses)
		log_message(
			"the filters have chosen only among calls; give them when reading to filter the samples");
	if (lost)
		note(notes,
		     "lost at least %s sample%s: the kernel's buffer was full; try a lower --hz, or a higher 'ulimit -l'",
		     count_text(lost).text, plural(lost));
	if (evidence->sampled.throttles)
		note(notes,
		     "the kernel throttled sampling %s time%s, so some samples were never taken; try a lower --hz, or a higher kernel.perf_event_max_sample_rate",
		     count_text(evidence->sampled.throttles).text,
		     plural(evidence->sampled.throttles));
	if (!evidence->sampled.samples && !evidence->sampled.blocked && !lost &&
	    !notes->writer->calls_written)
		note(notes, "no samples: the program %s",
		     evidence->counters->items->kind->is_time ?
			     "hardly ran where it could be sampled; try a longer run, or a higher --hz" :
			     "caused too few of those events");
	if (evidence->processes->has_foreigners && evidence->threads)
		note(notes,
		     "threads in another PID namespace are listed twice, with their samples apart from their calls");
	explain_unnamed(notes, evidence->symbolizer);
}

void diagnose(struct notes *notes, const struct evidence *evidence)
{
	/* The Python library's own warning names the cause better. */
	if (evidence->wants_python && !evidence->symbolizer->synthetic.module &&
	    !notes->runtime_warnings)
		note(notes, "no Python calls: no process ran CPython");
	explain_calls(notes, evidence);
	if (evidence->wants_syscalls && evidence->kind == PROGRAM_PRIVILEGED)
		note(notes, "no system calls: under ptrace, %s would run without its privileges",
		     evidence->program);
	if (evidence->lost_switches)
		note(notes,
		     "lost at least %s context-switch record%s, so some waits count as time on the CPU",
		     count_text(evidence->lost_switches).text, plural(evidence->lost_switches));
	explain_samples(notes, evidence);
}
