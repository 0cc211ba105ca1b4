#include "record/symbolize/plans.h"

#include <linux/limits.h>

#include "patch/late_hooks.h"
#include "symbols/imports.h"

void plans_deinit(struct plans *plans)
{
	vector_each(module, &plans->modules)
		patch_outcome_deinit(&module->outcome);
	vector_deinit(&plans->modules);
}

enum ftr_planning planning_for(const struct patch_choice *choice)
{
	return choice_concerns_libraries(choice) ? FTR_PLAN_EVERYTHING : FTR_PLAN_EXECUTABLE;
}

struct planned_module {
	struct actions *actions;
	uint32_t index;
	const struct plans *plans;
};

static const struct symtab *read_symbols(void *argument)
{
	const struct planned_module *planned = argument;
	struct object_file *module =
		symbolizer_module(planned->actions->symbolizer, planned->index);

	symbolizer_load_symbols(module);
	return &module->symtab;
}

static struct planned_action plan_action(void *argument, const struct symbol *function,
					 const struct import *import)
{
	const struct planned_module *planned = argument;

	return actions_plan(planned->actions, planned->index, function, import);
}

static void note_hook(void *argument, const char *name, bool is_import, uint64_t address)
{
	const struct planned_module *planned = argument;
	const struct plans *plans = planned->plans;
	const enum ftr_step_kind step = map_get(plans->presets, step_name_key(name, is_import));

	if (step)
		plans->take_preset(plans->preset_context, ftr_address_make(planned->index, address),
				   step);
}

static uint32_t share(struct plans *plans, struct ftr_shared *shared, const struct ftr_plan *plan)
{
	size_t start = plans->words_used ?: 1, words = ftr_plan_size(plan) / sizeof(uint64_t);

	if (words > FTR_LENGTH(plans) - start)
		return FTR_NO_PLAN;
	memcpy(&FTR_ENTRY(shared, plans, start), plan, ftr_plan_size(plan));
	plans->words_used = start + words;
	return (uint32_t)start;
}

static uint32_t make_plan(struct plans *plans, uint32_t index)
{
	struct symbolizer *symbolizer = plans->symbolizer;
	struct object_file *module = symbolizer_retry_module(symbolizer, index);
	struct module_plan *result = &plans->modules.items[index];
	struct planned_file file = { module->binary,
				     module->path ?: "",
				     module->is_executable,
				     read_symbols,
				     symbolizer->shared->has_actions ? plan_action : NULL,
				     &(struct planned_module){ plans->actions, index, plans },
				     plans->presets ? note_hook : NULL,
				     .uses_cache = true };

	if (is_tracer_library(file.path))
		return FTR_NO_PLAN;
	if (!module->binary || binary_changed(module->binary)) {
		result->unreadable = module->path && module->is_executable;
		vector_each(rule, &plans->choice->rules)
			result->unreadable |=
				module->path && rule->patches &&
				patch_rule_covers(rule, file.path, file.is_executable);
		return FTR_NO_PLAN;
	}

	AUTO_FREE struct ftr_plan *plan = plan_file(&file, plans->choice, &result->outcome);
	uint32_t start = share(plans, symbolizer->shared, plan);

	symbolizer_learn_plan(module, plan);
	result->too_large = start == FTR_NO_PLAN;
	return start;
}

static void answer_plans(struct plans *plans)
{
	struct shared_segment *segment = plans->segment;
	AUTO_FREE index_list wanted = { 0 };

	segment_collect(segment->shared->posted_plans, FTR_MAX_MODULES, &wanted);
	vector_each(index, &wanted) {
		vector_grow(&plans->modules, *index + 1);

		struct module_plan *module = &plans->modules.items[*index];

		/* A second request may be just late, or the program may have erased the answer. */
		if (!module->answered)
			segment_set_plan(segment, *index, make_plan(plans, *index));
		else if (!segment->shared->modules[*index].plan)
			segment_set_plan(segment, *index, FTR_NO_PLAN);
		module->answered = true;
	}
}

static struct ftr_traits traits_of(const struct object_file *module)
{
	if (!module->binary || binary_changed(module->binary))
		return (struct ftr_traits){ 0 };

	const struct stack_readers readers = find_stack_readers(module->binary);

	return (struct ftr_traits){
		.managed_start = readers.managed_start,
		.managed_size = readers.managed_size,
		.is_sanitized = readers.has_sanitizer,
		.needs_libunwind = readers.needs_libunwind,
		.has_actions = may_have_late_hooks(module->binary) ||
			       (module->is_executable && defines_hooks(module->binary)),
	};
}

/*
 * The program runs on as soon as a file is open. It waits for the symbols only to unload the file.
 */
static void answer_modules(struct plans *plans)
{
	struct ftr_module *shared = plans->segment->shared->modules;
	AUTO_FREE index_list modules = { 0 };

	segment_collect(plans->segment->shared->posted_modules, FTR_MAX_MODULES, &modules);
	vector_each(index, &modules) {
		if (shared[*index].state)
			continue;
		shared[*index].traits =
			traits_of(symbolizer_retry_module(plans->symbolizer, *index));
		segment_set_module_state(plans->segment, *index, FTR_MODULE_OPENED);
	}
	vector_each(index, &modules) {
		if (!__atomic_load_n(&shared[*index].has_traced_code, __ATOMIC_SEQ_CST))
			continue;
		symbolizer_load_symbols(symbolizer_module(plans->symbolizer, *index));
		segment_set_module_state(plans->segment, *index, FTR_MODULE_SYMBOLIZED);
	}
}

void plans_answer(struct plans *plans)
{
	answer_plans(plans);
	answer_modules(plans);
}

static void post(uint64_t *bits, uint32_t index)
{
	bits[index / 64] |= 1ULL << index % 64;
}

uint32_t plans_foresee(struct plans *plans, const struct binary *binary, bool is_executable,
		       struct ftr_mapping mapping)
{
	struct ftr_shared *shared = plans->segment->shared;
	const char *path = binary_path(binary);
	const unsigned char *build_id = NULL;
	GElf_Addr unused;
	const int size = dwfl_module_build_id(binary->module, &build_id, &unused);

	if (shared->last_module + 1 >= FTR_MAX_MODULES ||
	    shared->path_bytes > FTR_LENGTH(paths) - PATH_MAX)
		return 0;

	const uint32_t index = ++shared->last_module;
	struct ftr_module *module = &shared->modules[index];

	*module = (struct ftr_module){ FTR_FORESEEN, shared->path_bytes,
				       (uint16_t)strnlen(path, PATH_MAX),
				       .is_executable = is_executable, .mapping = mapping };
	if (size > 0 && size <= FTR_MAX_BUILD_ID)
		memcpy(module->build_id, build_id, module->build_id_length = (uint8_t)size);
	memcpy(FTR_TABLE(shared, paths) + module->path, path, module->path_length);
	shared->path_bytes += module->path_length;
	post(shared->posted_modules, index);
	if (is_executable || shared->planning == FTR_PLAN_EVERYTHING)
		post(shared->posted_plans, index);
	plans_answer(plans);
	return index;
}

void plans_note_failure(struct plans *plans, uint32_t module, uint32_t failure)
{
	if (module >= FTR_MAX_MODULES || failure >= FTR_PLAN_FAILURES)
		return;
	vector_grow(&plans->modules, (size_t)module + 1);
	plans->modules.items[module].failures |= 1U << failure;
}
