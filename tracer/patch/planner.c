#include "patch/planner.h"

#include "base/text.h"
#include "patch/draft.h"
#include "patch/late_hooks.h"
#include "patch/libcalls.h"
#include "symbols/coverage.h"
#include "symbols/demangle/demangle.h"
#include "symbols/pattern_index.h"
#include "symbols/stubs.h"

#define START_HOOK "__gmon_start__"
#define CYG_ENTER "__cyg_profile_func_enter"
#define CYG_LEAVE "__cyg_profile_func_exit"

struct planner {
	const struct planned_file *file;
	const struct patcher *patcher;
	const struct patch_choice *choice;
	VECTOR(struct patch_rule *) rules; /* those that cover the file */
	struct pattern_index index; /* of those */
	import_list imports;
	struct plan_cache cache;
	struct draft draft;
	const struct symtab *symtab;
	struct plan_builder builder;
	struct hook_finder hooks;
	struct inspector inspector;
	VECTOR(struct moved_code) prologues;
	bool is_static;
	bool has_hooks;
	bool may_have_late_hooks;
	bool reads_functions;
	bool has_own_hooks;
	/* The file's own hooks were inlined, so every function is patched instead. */
	bool has_inlined_hooks;
	bool patches, unpatches; /* some -P covers the file; some -U does */
	bool *late_hooks; /* by symbol; or NULL */
};

void patch_outcome_deinit(struct patch_outcome *outcome)
{
	vector_each(function, &outcome->skipped)
		free(function->name);
	vector_deinit(&outcome->skipped);
}

bool choice_concerns_libraries(const struct patch_choice *choice)
{
	/* Any library may hold an unwinder that has to be told of trampolines. */
	return choice_may_patch(choice) || (choice->nest_libcall && !choice->no_libcall);
}

static void find_rules(struct planner *planner, struct patch_choice *choice)
{
	patch_choice_meet_module(choice, planner->file->path);
	vector_each(rule, &choice->rules) {
		if (!patch_rule_covers(rule, planner->file->path, planner->file->is_executable))
			continue;
		pattern_index_add(&planner->index, &rule->pattern, (uint32_t)planner->rules.count);
		vector_push(&planner->rules, rule);
		planner->patches |= rule->patches;
		planner->unpatches |= !rule->patches;
	}
}

static enum nameless_kind classify(struct planner *planner, const struct symbol *symbol)
{
	return flow_classify(inspector_flow(&planner->inspector), planner->file->binary,
			     planner->symtab, symbol);
}

/* False for the toolchain's start-up code, a PLT entry, or a part of another function. */
static bool is_function(struct planner *planner, const struct symbol *symbol)
{
	static const char *const start_up[] = { "_init", "_fini", START_HOOK, "call_weak_fn",
						"init_have_lse_atomics" };
	const char *name = symbol_name(planner->symtab, symbol);

	/* Without -P only hooks are removed, and a hook by itself shows that this is a function. */
	if (!*name)
		return !planner->patches || classify(planner, symbol) != NAMELESS_OTHER;
	for (size_t i = 0; i < COUNT_OF(start_up); i++)
		if (!strcmp(name, start_up[i]))
			return false;
	return !split_part_stem(name) && !is_stub_name(name) &&
	       strcmp(symbol_unit(planner->symtab, symbol), "crtstuff.c") != 0;
}

/* The rule that decides, or NULL. */
static const struct patch_rule *rule_for(struct planner *planner, const struct symbol *symbol)
{
	static const struct patch_rule everything = { .patches = true };
	CLEANUP(spellings_deinit)
	struct spellings spellings =
		spellings_of(planner->symtab, symbol, planner->file->path, planner->file->binary);
	AUTO_FREE pattern_numbers matches = pattern_index_find(&planner->index, &spellings);

	vector_filter(number, &matches,
		      pattern_matches(&planner->rules.items[*number]->pattern, &spellings));
	/* This comes last, since for a function with no name it needs the whole file's flow. */
	if ((!matches.count && !planner->has_inlined_hooks) || !is_function(planner, symbol))
		return NULL;
	vector_each(number, &matches)
		planner->draft.matched.items[*number] = true;
	return matches.count ? planner->rules.items[vector_last(&matches)] : &everything;
}

static bool patch(struct planner *planner, const struct symbol *symbol)
{
	const char *name = symbol_name(planner->symtab, symbol);
	struct moved_code prologue;
	enum skip_reason reason = !*name && classify(planner, symbol) == NAMELESS_UNSURE ?
					  SKIP_NOT_CALLED :
					  inspect_function(&planner->inspector, symbol, &prologue);

	planner->draft.outcome.matched++;
	if (reason) {
		vector_push(&planner->draft.outcome.skipped,
			    (struct skipped_function){
				    *name ? text_copy(name) :
					    name_by_address(planner->file->path, symbol->address),
				    symbol->address, symbol->size, reason });
		return false;
	}
	planner->draft.outcome.patched++;
	vector_push(&planner->prologues, prologue);
	return true;
}

static bool unhook(struct planner *planner, const struct hook_use *use)
{
	if (use->kinds & HOOKS_CYG || !use->call.size ||
	    !planner->patcher->remove_call(&planner->builder, &use->call)) {
		planner->draft.outcome.still_hooked++;
		return false;
	}
	planner->draft.outcome.unhooked++;
	return true;
}

static bool has_late_hook(const struct planner *planner, const struct symbol *symbol)
{
	return symbol && planner->late_hooks &&
	       planner->late_hooks[symbol - planner->symtab->symbols.items];
}

/* Returns whether the function is traced. */
static bool replace_late_hook(struct planner *planner, const struct symbol *symbol,
			      const struct patch_rule *rule)
{
	const char *name = symbol_name(planner->symtab, symbol);
	struct moved_code prologue;

	if ((rule && !rule->patches) || split_part_stem(name))
		return false;
	if (planner->is_static || !choice_may_patch(planner->choice) ||
	    inspect_function(&planner->inspector, symbol, &prologue)) {
		planner->draft.outcome.late_untraced++;
		return false;
	}
	vector_push(&planner->prologues, prologue);
	return true;
}

static uint32_t own_hook_action(const struct symtab *symtab, const struct symbol *symbol)
{
	const char *name = symbol_name(symtab, symbol);
	char **aliases = symbol_aliases(symtab, symbol);
	uint32_t flags = 0;

	for (; name; name = aliases ? *aliases++ : NULL)
		flags |= !strcmp(name, CYG_ENTER) ? FTR_ACTION_OWN_ENTER :
			 !strcmp(name, CYG_LEAVE) ? FTR_ACTION_OWN_LEAVE :
						    0;
	return flags;
}

/* The executable's own hooks hide the runtime's, so they are patched to record the calls. */
static bool patch_own_hook(struct planner *planner, const struct symbol *symbol)
{
	const uint32_t flags = own_hook_action(planner->symtab, symbol);
	struct moved_code prologue;

	if (!flags)
		return false;

	const enum skip_reason reason = inspect_function(&planner->inspector, symbol, &prologue);

	/* Two empty hooks may have been folded into one. Neither ever gets a return stub. */
	if (flags == (FTR_ACTION_OWN_ENTER | FTR_ACTION_OWN_LEAVE) ||
	    (reason && reason != SKIP_READS_RETURN_ADDRESS)) {
		planner->draft.outcome.keeps_own_hooks = !planner->has_inlined_hooks;
		return true;
	}
	vector_push(&planner->prologues, prologue);
	vector_push(
		&planner->draft.functions,
		(struct draft_function){ symbol->address, .size = symbol->size, .flags = flags });
	return true;
}

/* What a traced function's sites have in common. */
static uint64_t hook_address(const struct planner *planner, const struct symbol *symbol,
			     const struct hook_use *use)
{
	const uint64_t patch = planner->prologues.count ?
				       vector_last(&planner->prologues).instructions->address :
				       0;

	if (use->kinds & HOOKS_CYG)
		return symbol->address;
	return patch - symbol->address < symbol->size ? patch + 1 : instruction_end(&use->call);
}

static void plan_function(struct planner *planner, const struct symbol *symbol)
{
	if (planner->has_own_hooks && patch_own_hook(planner, symbol))
		return;

	const bool is_late = has_late_hook(planner, symbol);
	const struct patch_rule *rule = planner->is_static ? NULL : rule_for(planner, symbol);
	struct hook_use use = hook_finder_look(&planner->hooks, symbol);
	bool hooked = use.kinds;

	if (is_late && !(use.kinds & HOOKS_CYG))
		hooked = replace_late_hook(planner, symbol, rule);
	else if (rule && rule->patches && !hooked)
		hooked = patch(planner, symbol);
	else if (rule && !rule->patches && hooked)
		hooked = !unhook(planner, &use);
	if (hooked && symbol_is_global(symbol))
		vector_push(&planner->builder.hooked, symbol->address);
	/* A hook can lie too far into a function to be found. */
	if (is_late || hooked || planner->hooks.kinds)
		vector_push(&planner->draft.functions,
			    (struct draft_function){
				    .address = symbol->address,
				    .hook = hooked ? hook_address(planner, symbol, &use) : 0,
				    .size = symbol->size,
				    .flags = is_late ? FTR_ACTION_IGNORE_MCOUNT : 0,
				    .takes_filters = true,
			    });
}

static bool calls_hooks(struct planner *planner)
{
	vector_each(symbol, &planner->symtab->symbols)
		if (hook_finder_look(&planner->hooks, symbol).kinds)
			return true;
	return false;
}

static void plan_functions(struct planner *planner)
{
	const struct binary *binary = planner->file->binary;

	planner->draft.outcome.stripped = planner->symtab->stripped;
	hook_finder_init(&planner->hooks, binary, planner->symtab);
	inspector_init(&planner->inspector, binary, planner->symtab, &planner->hooks.decoder,
		       &planner->cache);
	planner->inspector.keeps_returns =
		planner->choice->keeps_returns ||
		(planner->file->is_executable && planner->inspector.stack_readers.has_sanitizer);
	planner->has_inlined_hooks =
		planner->has_own_hooks && !planner->patches && !calls_hooks(planner);
	planner->patches |= planner->has_inlined_hooks;
	if (planner->may_have_late_hooks)
		planner->late_hooks = find_late_hooks(&planner->hooks, planner->symtab);
	vector_each(symbol, &planner->symtab->symbols)
		plan_function(planner, symbol);
	free(planner->late_hooks);
	inspector_deinit(&planner->inspector);
	hook_finder_deinit(&planner->hooks);
}

/* A program linked with -pg has a __gmon_start__ of its own; plugins must find the runtime's. */
static void hide_start_hook(struct plan_builder *builder, const struct binary *binary)
{
	static const uint8_t zero[sizeof(Elf64_Addr)];
	uint64_t entry = export_entry(binary, START_HOOK),
		 address = entry + offsetof(Elf64_Sym, st_value);
	const uint8_t *value = binary_bytes(binary, address, sizeof(zero));

	/* The loader passes over a symbol with no value. */
	if (entry && value)
		plan_add_edit(builder, address, value, zero, sizeof(zero), false);
}

/* A linker exports the hooks without being asked, since libc has them too. */
bool defines_hooks(const struct binary *binary)
{
	return export_entry(binary, CYG_ENTER) || export_entry(binary, CYG_LEAVE);
}

static void planner_init(struct planner *planner, const struct planned_file *file,
			 struct patch_choice *choice)
{
	struct binary *binary = file->binary;
	/* Calls into this file may be traced as library calls, and must not show twice. */
	const bool is_callee =
		!choice->no_libcall && (choice->nest_libcall || !file->is_executable);
	GElf_Phdr loader;

	*planner = (struct planner){ .file = file,
				     .patcher = patcher_of(binary),
				     .choice = choice,
				     .imports = imports_of(binary),
				     .builder.counts = choice->counts,
				     .may_have_late_hooks = may_have_late_hooks(binary) };
	find_rules(planner, choice);
	planner->is_static = file->is_executable &&
			     !binary_find_segment(binary, PT_INTERP, &loader) &&
			     !planner->imports.count;
	planner->has_own_hooks = file->is_executable && defines_hooks(binary);
	planner->has_hooks =
		planner->is_static || planner->has_own_hooks || binary_imports_hooks(binary);
	planner->reads_functions =
		planner->patches || planner->may_have_late_hooks || planner->has_own_hooks ||
		(planner->has_hooks && (is_callee || file->plan_action || planner->unpatches));
}

static void planner_deinit(struct planner *planner)
{
	vector_deinit(&planner->rules);
	pattern_index_deinit(&planner->index);
	vector_deinit(&planner->imports);
	plan_cache_deinit(&planner->cache);
	draft_deinit(&planner->draft);
	plan_builder_deinit(&planner->builder);
	vector_deinit(&planner->prologues);
}

static bool is_traced(const struct planner *planner)
{
	return planner->has_hooks || planner->draft.outcome.patched || planner->choice->force;
}

static bool traces_libcalls(const struct planner *planner)
{
	return !planner->choice->no_libcall &&
	       (planner->file->is_executable ? is_traced(planner) : planner->choice->nest_libcall);
}

/* Whatever this reads, besides the file and its symbols, must be in put_options. */
static void make_draft(struct planner *planner)
{
	const struct planned_file *file = planner->file;
	struct plan_builder *builder = &planner->builder;

	vector_grow(&planner->draft.matched, planner->rules.count);
	if (planner->reads_functions)
		plan_functions(planner);
	if (is_traced(planner))
		builder->flags |= FTR_PLAN_TRACED;
	libcalls_plan(builder, file->binary, &planner->imports, traces_libcalls(planner),
		      choice_may_patch(planner->choice));
	if (planner->prologues.count)
		planner->patcher->add_trampolines(builder, planner->prologues.items,
						  planner->prologues.count);
	if (file->is_executable && imports_name(&planner->imports, "__monstartup"))
		hide_start_hook(builder, file->binary);
	if (!file->is_executable && !imports_name(&planner->imports, START_HOOK) &&
	    (binary_names(file->binary, DT_INIT, NULL) ||
	     binary_names(file->binary, DT_INIT_ARRAY, NULL)))
		builder->flags |= FTR_PLAN_RUNS_UNANNOUNCED;
	planner->draft.plan = plan_builder_finish(builder);
}

/* The path counts because a function with no name goes by that of its file. */
static void put_options(const struct planner *planner, byte_buffer *bytes)
{
	const struct patch_choice *choice = planner->choice;
	const char *path = planner->file->path;
	AUTO_FREE char *real_path = realpath(path, NULL);

	PUT(bytes, planner->file->is_executable, planner->reads_functions, choice->no_libcall,
	    choice->nest_libcall, choice->force, choice->keeps_returns, choice->counts,
	    choice_may_patch(choice));
	put_counted(bytes, path, strlen(path));
	put_counted(bytes, real_path, real_path ? strlen(real_path) : 0);
	vector_each(rule, &planner->rules) {
		const struct pattern *pattern = &(*rule)->pattern;

		PUT(bytes, (*rule)->patches, pattern->kind);
		put_counted(bytes, pattern->text, strlen(pattern->text));
	}
}

/* A label such as "f (a.c)" is looked up in DWARF, which is no part of a key. */
static bool has_labels(const struct planner *planner)
{
	vector_each(rule, &planner->rules)
		if ((*rule)->pattern.qualifier)
			return true;
	return false;
}

static void find_draft(struct planner *planner)
{
	AUTO_FREE byte_buffer options = { 0 };

	/* Any other plan takes less time than hashing the file would. */
	if (planner->file->uses_cache && (planner->reads_functions || traces_libcalls(planner)))
		plan_cache_init(&planner->cache, planner->file->binary);
	if (!planner->cache.is_open || has_labels(planner)) {
		make_draft(planner);
		return;
	}
	put_options(planner, &options);
	if (plan_cache_load_draft(&planner->cache, &options, &planner->draft))
		return;
	make_draft(planner);
	plan_cache_store_draft(&planner->cache, &options, &planner->draft);
}

struct ftr_plan *plan_file(const struct planned_file *file, struct patch_choice *choice,
			   struct patch_outcome *outcome)
{
	*outcome = (struct patch_outcome){ 0 };
	if (!has_patcher(file->binary))
		return plan_builder_finish(&(struct plan_builder){ 0 });

	CLEANUP(planner_deinit) struct planner planner;
	struct draft *draft = &planner.draft;

	planner_init(&planner, file, choice);
	/* Sites are named by the symbols that have been read, so a cached draft needs them too. */
	if (planner.reads_functions)
		planner.symtab = file->read_symbols(file->context);
	find_draft(&planner);
	for (size_t i = 0; i < planner.rules.count && i < draft->matched.count; i++)
		planner.rules.items[i]->matched |= draft->matched.items[i];
	*outcome = draft->outcome;
	draft->outcome = (struct patch_outcome){ 0 };
	return draft_finish(draft, file);
}
