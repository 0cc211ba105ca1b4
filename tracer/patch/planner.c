#include "patch/planner.h"

#include "base/text.h"
#include "patch/late_hooks.h"
#include "patch/libcalls.h"
#include "symbols/coverage.h"
#include "symbols/demangle/demangle.h"
#include "symbols/stubs.h"

#define START_HOOK "__gmon_start__"
#define CYG_ENTER "__cyg_profile_func_enter"
#define CYG_LEAVE "__cyg_profile_func_exit"

struct planner {
	const struct planned_file *file;
	const struct patcher *patcher;
	struct patch_choice *choice;
	struct patch_outcome *outcome;
	const struct symtab *symtab;
	struct plan_builder builder;
	struct hook_finder hooks;
	struct inspector inspector;
	VECTOR(struct moved_code) prologues;
	bool is_static;
	bool has_own_hooks;
	/* The file's own hooks were inlined, so every function is patched instead. */
	bool has_inlined_hooks;
	bool patches; /* some -P covers the file */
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

static bool has_rules(const struct planned_file *file, const struct patch_choice *choice,
		      bool patches)
{
	vector_each(rule, &choice->rules)
		if (rule->patches == patches &&
		    patch_rule_covers(rule, file->path, file->is_executable))
			return true;
	return false;
}

/* The rule that decides, or NULL. */
static const struct patch_rule *rule_for(const struct planner *planner, const struct symbol *symbol)
{
	static const struct patch_rule everything = { .patches = true };
	CLEANUP(spellings_deinit)
	struct spellings spellings =
		spellings_of(planner->symtab, symbol, planner->file->path, planner->file->binary);
	const struct patch_rule *last = planner->has_inlined_hooks ? &everything : NULL;

	vector_each(rule, &planner->choice->rules) {
		if (patch_rule_covers(rule, planner->file->path, planner->file->is_executable) &&
		    pattern_matches(&rule->pattern, &spellings)) {
			rule->matched = true;
			last = rule;
		}
	}
	return last;
}

static enum nameless_kind classify(struct planner *planner, const struct symbol *symbol)
{
	struct flow *flow = &planner->inspector.flow;

	if (!flow->targets)
		flow_init(flow, planner->file->binary, planner->symtab, &planner->hooks.decoder);
	return flow_classify(flow, planner->file->binary, planner->symtab, symbol);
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

static bool patch(struct planner *planner, const struct symbol *symbol)
{
	const char *name = symbol_name(planner->symtab, symbol);
	struct moved_code prologue;
	enum skip_reason reason = !*name && classify(planner, symbol) == NAMELESS_UNSURE ?
					  SKIP_NOT_CALLED :
					  inspect_function(&planner->inspector, symbol, &prologue);

	planner->outcome->matched++;
	if (reason) {
		vector_push(&planner->outcome->skipped,
			    (struct skipped_function){
				    *name ? text_copy(name) :
					    name_by_address(planner->file->path, symbol->address),
				    symbol->address, symbol->size, reason });
		return false;
	}
	planner->outcome->patched++;
	vector_push(&planner->prologues, prologue);
	return true;
}

static bool unhook(struct planner *planner, const struct hook_use *use)
{
	if (use->kinds & HOOKS_CYG || !use->call.size ||
	    !planner->patcher->remove_call(&planner->builder, &use->call)) {
		planner->outcome->still_hooked++;
		return false;
	}
	planner->outcome->unhooked++;
	return true;
}

static bool has_late_hook(const struct planner *planner, const struct symbol *symbol)
{
	return symbol && planner->late_hooks &&
	       planner->late_hooks[symbol - planner->symtab->symbols.items];
}

static void plan_action(struct planner *planner, const struct symbol *symbol,
			const struct import *import)
{
	struct plan_builder *builder = &planner->builder;
	struct planned_action wanted = { 0 };

	if (planner->file->plan_action)
		wanted = planner->file->plan_action(planner->file->context, symbol, import);
	if (has_late_hook(planner, symbol))
		wanted.flags |= FTR_ACTION_IGNORE_MCOUNT;

	struct ftr_action action = {
		.address = symbol ? symbol->address : import->slot,
		.size = symbol ? symbol->size : 1,
		.flags = wanted.flags,
		.captures = (uint32_t)builder->captures.count,
		.entry_captures = (uint16_t)wanted.counts[0],
		.exit_captures = (uint16_t)wanted.counts[1],
	};

	for (size_t side = 0; side < COUNT_OF(wanted.counts); side++)
		for (size_t i = 0; i < wanted.counts[side]; i++)
			vector_push(&builder->captures, wanted.captures[side][i]);
	if (action.flags || action.entry_captures || action.exit_captures)
		vector_push(&builder->actions, action);
}

static void plan_import_actions(struct planner *planner, const import_list *imports)
{
	struct map traced = { 0 };

	vector_each(import, &planner->builder.imports)
		map_put(&traced, import->slot, 1);
	vector_each(import, imports) {
		if (!map_get(&traced, import->slot))
			continue;
		plan_action(planner, NULL, import);
		if (planner->file->note_hook)
			planner->file->note_hook(planner->file->context, import->name, true,
						 import->slot);
	}
	map_deinit(&traced);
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
		planner->outcome->late_untraced++;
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
		planner->outcome->keeps_own_hooks = !planner->has_inlined_hooks;
		return true;
	}
	vector_push(&planner->prologues, prologue);
	vector_push(&planner->builder.actions,
		    (struct ftr_action){ symbol->address, symbol->size, .flags = flags });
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
	const struct patch_rule *rule = !planner->is_static && is_function(planner, symbol) ?
						rule_for(planner, symbol) :
						NULL;

	if (!rule && !is_late && !symbol_is_global(symbol) && !planner->file->plan_action)
		return;

	struct hook_use use = hook_finder_look(&planner->hooks, symbol);
	bool hooked = use.kinds;

	if (is_late && !(use.kinds & HOOKS_CYG))
		hooked = replace_late_hook(planner, symbol, rule);
	else if (rule && rule->patches && !hooked)
		hooked = patch(planner, symbol);
	else if (rule && !rule->patches && hooked)
		hooked = !unhook(planner, &use);
	if (hooked && planner->file->note_hook)
		planner->file->note_hook(planner->file->context,
					 symbol_name(planner->symtab, symbol), false,
					 hook_address(planner, symbol, &use));
	if (hooked && symbol_is_global(symbol))
		vector_push(&planner->builder.hooked, symbol->address);
	/* A hook can lie too far into a function to be found. */
	if (is_late || (planner->file->plan_action && (hooked || planner->hooks.kinds)))
		plan_action(planner, symbol, NULL);
}

static bool calls_hooks(struct planner *planner)
{
	vector_each(symbol, &planner->symtab->symbols)
		if (hook_finder_look(&planner->hooks, symbol).kinds)
			return true;
	return false;
}

static void plan_functions(struct planner *planner, bool with_late_hooks)
{
	const struct binary *binary = planner->file->binary;

	planner->symtab = planner->file->read_symbols(planner->file->context);
	planner->outcome->stripped = planner->symtab->stripped;
	hook_finder_init(&planner->hooks, binary, planner->symtab);
	inspector_init(&planner->inspector, binary, planner->symtab, &planner->hooks.decoder);
	planner->inspector.keeps_returns =
		planner->choice->keeps_returns ||
		(planner->file->is_executable && planner->inspector.stack_readers.has_sanitizer);
	planner->has_inlined_hooks =
		planner->has_own_hooks && !planner->patches && !calls_hooks(planner);
	planner->patches |= planner->has_inlined_hooks;
	if (with_late_hooks)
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

struct ftr_plan *plan_file(const struct planned_file *file, struct patch_choice *choice,
			   struct patch_outcome *outcome)
{
	struct planner planner = { .file = file,
				   .patcher = patcher_of(file->binary),
				   .choice = choice,
				   .outcome = outcome,
				   .builder.counts = choice->counts,
				   .patches = has_rules(file, choice, true) };
	struct plan_builder *builder = &planner.builder;
	AUTO_FREE import_list imports = imports_of(file->binary);
	GElf_Phdr loader;

	planner.is_static = file->is_executable &&
			    !binary_find_segment(file->binary, PT_INTERP, &loader) &&
			    !imports.count;
	planner.has_own_hooks = file->is_executable && defines_hooks(file->binary);

	bool has_hooks =
		planner.is_static || planner.has_own_hooks || binary_imports_hooks(file->binary);
	/* Calls into this file may be traced as library calls, and must not show twice. */
	bool is_callee = !choice->no_libcall && (choice->nest_libcall || !file->is_executable);

	*outcome = (struct patch_outcome){ 0 };
	if (!has_patcher(file->binary))
		return plan_builder_finish(builder);

	const bool with_late_hooks = may_have_late_hooks(file->binary);

	if (planner.patches || with_late_hooks || planner.has_own_hooks ||
	    (has_hooks && (is_callee || file->plan_action || has_rules(file, choice, false))))
		plan_functions(&planner, with_late_hooks);
	if (has_hooks || outcome->patched || choice->force)
		builder->flags |= FTR_PLAN_TRACED;
	libcalls_plan(builder, file->binary, &imports,
		      !choice->no_libcall &&
			      (file->is_executable ? builder->flags & FTR_PLAN_TRACED :
						     choice->nest_libcall),
		      choice_may_patch(choice));
	if (file->plan_action)
		plan_import_actions(&planner, &imports);
	if (planner.prologues.count)
		planner.patcher->add_trampolines(builder, planner.prologues.items,
						 planner.prologues.count);
	if (file->is_executable && imports_name(&imports, "__monstartup"))
		hide_start_hook(builder, file->binary);
	if (!file->is_executable && !imports_name(&imports, START_HOOK) &&
	    (binary_names(file->binary, DT_INIT, NULL) ||
	     binary_names(file->binary, DT_INIT_ARRAY, NULL)))
		builder->flags |= FTR_PLAN_RUNS_UNANNOUNCED;

	struct ftr_plan *plan = plan_builder_finish(builder);

	plan_builder_deinit(builder);
	vector_deinit(&planner.prologues);
	return plan;
}
