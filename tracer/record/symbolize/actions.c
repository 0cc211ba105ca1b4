#include "record/symbolize/actions.h"

#include <assert.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/workers.h"
#include "record/symbolize/synthetic.h"
#include "symbols/imports.h"

/* Only a thread that has been idle this long could still need the oldest toggle. */
#define MAX_TOGGLES (1 << 20)

void actions_init(struct actions *actions, struct rules *rules, struct symbolizer *symbolizer,
		  bool has_budget)
{
	const bool may_skip = !(rules_actions(rules) & (ACTION_ON | ACTION_FINISH));
	const bool starts_disabled = may_skip && rules->starts_off;
	struct rules filtering = *rules;

	filtering.starts_off &= !starts_disabled;
	*actions = (struct actions){ .rules = rules,
				     .symbolizer = symbolizer,
				     .hooks_may_skip = may_skip,
				     .starts_disabled = starts_disabled,
				     .filters = rules_need_filter(&filtering) || rules->depth,
				     .captures = rules_want_values(rules) };
	filter_setup_init(&actions->setup, &filtering);
	/* A time filter judges each call by its duration. */
	actions->untimes =
		!rules->times_inlined && !rules->time && !(actions->setup.actions & ACTION_TIME);
	actions->stepping = has_budget	     ? FTR_STEPS_COUNT :
			    actions->untimes ? FTR_STEPS_UNTIME :
					       FTR_STEPS_NONE;
	symbolizer->shared->stepping = actions->stepping;
	symbolizer->shared->triggered_off = filtering.starts_off;
	symbolizer->shared->hooks_may_skip = may_skip;
	symbolizer->shared->has_actions =
		actions->captures || rules->size || rules->frames == FRAMES_PYTHON ||
		rules->frames == FRAMES_IMPORT || rules_need_sources(rules) ||
		actions->setup.actions & (ACTION_HIDE | ACTIONS_TOGGLE);
	symbolizer->shared->synthetic = (struct ftr_synthetic_options){
		.string_limit = (uint16_t)(rules->string_limit ?: DEFAULT_STRING_LIMIT),
		.has_actions = actions->captures || actions->setup.actions & ACTIONS_TOGGLE,
		.omits_builtins = rules->no_builtins || rules->no_libcall ||
				  rules->frames == FRAMES_NATIVE || rules->frames == FRAMES_IMPORT,
	};
}

void actions_deinit(struct actions *actions)
{
	vector_each(source, &actions->sources)
		free(*source);
	vector_deinit(&actions->sources);
	map_deinit(&actions->source_numbers);
	filter_setup_deinit(&actions->setup);
	keyed_deinit(&actions->values);
	vector_deinit(&actions->sites);
	vector_deinit(&actions->described);
	map_deinit(&actions->first_sites);
	map_deinit(&actions->caveats_given);
	map_deinit(&actions->named_functions);
	vector_each(known, &actions->synthetic)
		words_destroy(known->value_names);
	vector_deinit(&actions->caveats);
	keyed_deinit(&actions->synthetic);
	vector_deinit(&actions->shown_arguments);
}

/* A query's tag is its module's shared index. */
static void note_source(void *argument, const struct line_query *query, const char *path)
{
	struct actions *actions = argument;

	if (!actions->sources.count || strcmp(vector_last(&actions->sources), path) != 0)
		vector_push(&actions->sources, text_copy(path));
	map_put(&actions->source_numbers, ftr_address_make(query->tag, query->address),
		(uint32_t)actions->sources.count);
}

static void list_sources(struct actions *actions, struct object_file *file, uint32_t index)
{
	AUTO_FREE VECTOR(struct line_query) queries = { 0 };

	file->has_listed_sources = true;
	vector_each(symbol, &file->symtab.symbols)
		vector_push(&queries, (struct line_query){ .address = symbol->address,
							   .tag = index,
							   .is_function = true });
	if (queries.count && !binary_changed(file->binary))
		lines_find(file->binary, queries.items, queries.count, note_source, actions);
}

/* The facts must be those that a reader of the trace will find. */
static struct function_facts facts_of(const struct actions *actions, struct code_symbol code)
{
	const struct object_file *file = symbolizer_module_at(actions->symbolizer, code.start);
	const uint32_t source = map_get(&actions->source_numbers, code.start);

	return (struct function_facts){
		.symbol = code.name,
		.aliases = code.aliases,
		.address = ftr_address_offset(code.start),
		.binary = file->binary,
		.module = file->path ?: "",
		.file = source ? actions->sources.items[source - 1] : code.unit,
		.size = code.size,
	};
}

struct value_planner *actions_planner(struct actions *actions, struct object_file *file)
{
	const size_t string_limit = actions->rules->string_limit ?: DEFAULT_STRING_LIMIT;

	assert(file->binary);
	if (!file->planner)
		file->planner = value_planner_create(file->binary, &file->symtab, string_limit);
	return file->planner;
}

static uint32_t runtime_flags(const struct actions *actions, uint32_t wanted)
{
	/* A backtrace shows hidden callers too, and an unsure match may hide what should stay. */
	if ((wanted & ~ACTIONS_VALUES) == ACTION_HIDE &&
	    !(actions->setup.actions & ACTION_BACKTRACE))
		return FTR_ACTION_IGNORE;
	return (wanted & ACTION_ON ? FTR_ACTION_ON : 0) |
	       (wanted & ACTION_OFF ? FTR_ACTION_OFF : 0) |
	       (wanted & ACTION_FINISH ? FTR_ACTION_FINISH : 0);
}

/* With -a and -F, nearly all the values that could be read are those of calls that are dropped. */
static struct planned_action action_in_scope(const struct actions *actions, uint32_t wanted)
{
	const bool has_scope = actions->rules->auto_args && actions->setup.actions & ACTION_FILTER;
	const bool opens = has_scope && wanted & (ACTION_FILTER | ACTION_TESTED);

	return (struct planned_action){ runtime_flags(actions, wanted) |
						(opens ? FTR_ACTION_OPENS_SCOPE : 0),
					.needs_scope = has_scope && !opens };
}

struct planned_action actions_plan(struct actions *actions, uint32_t index,
				   const struct symbol *function, const struct import *import)
{
	struct object_file *file = symbolizer_module(actions->symbolizer, index);
	const ftr_address address =
		ftr_address_make(index, function ? function->address : import->slot);
	struct function_facts facts = { .file = "", .is_library_call = true };
	AUTO_FREE spec_list specs = { 0 };

	if (function && !file->has_listed_sources && rules_need_sources(actions->rules))
		list_sources(actions, file, index);
	if (function)
		facts = facts_of(actions, object_file_code(file, function, address));
	else
		facts.symbol = import->name;
	const uint32_t wanted = rules_apply(actions->rules, &facts, false, &specs).actions;
	const bool is_unseen =
		wanted & ACTIONS_CONCEAL && !(wanted & (ACTION_UNSURE | ACTION_TESTED));
	struct planned_action action = action_in_scope(actions, wanted);
	const struct value_request request = {
		.specs = specs.items,
		.spec_count = specs.count,
		.all_arguments = actions->rules->auto_args || wanted & ACTION_ARGUMENTS,
		.result = actions->rules->auto_args || wanted & ACTION_RESULT,
		.named = wanted & ACTIONS_VALUES ||
			 (specs.count && !value_spec_is_operand(*specs.items)),
	};

	if (is_unseen || (!request.spec_count && !request.all_arguments && !request.result))
		return action;
	struct value_planner *planner = actions_planner(actions, file);
	const struct value_plan *plan = function ?
						plan_function_values(planner, function, &request) :
						plan_import_values(planner, import->name, &request);

	if (plan) {
		*keyed_get(&actions->values, address) = plan;
		action.captures[0] = plan->entry.items;
		action.counts[0] = plan->entry.count;
		action.captures[1] = plan->exit.items;
		action.counts[1] = plan->exit.count;
	}
	return action;
}

static struct effect effect_of(struct actions *actions, const struct call_site *site,
			       spec_list *specs)
{
	struct function_facts facts =
		facts_of(actions, actions->symbolizer->functions.items[site->function]);

	facts.is_library_call = site->is_library_call;
	facts.is_inlined = site->is_inlined;
	return rules_apply(actions->rules, &facts, true, specs);
}

bool actions_name(struct actions *actions, const struct call_site *site)
{
	AUTO_FREE spec_list specs = { 0 };

	return actions->rules->all.count &&
	       (effect_of(actions, site, &specs).actions & ~ACTION_HIDE || specs.count);
}

bool actions_add_step(struct actions *actions, struct ftr_step step)
{
	struct ftr_shared *shared = actions->symbolizer->shared;

	if (actions->steps == FTR_LENGTH(steps))
		return false;
	FTR_ENTRY(shared, steps, actions->steps) = step;
	__atomic_store_n(&shared->last_step, ++actions->steps, __ATOMIC_RELEASE);
	return true;
}

static void add_caveat(struct actions *actions, const char *text, uint32_t function)
{
	if (map_get(&actions->caveats_given, function))
		return;
	map_put(&actions->caveats_given, function, 1);
	vector_each(caveat, &actions->caveats) {
		if (!strcmp(caveat->text, text)) {
			caveat->others++;
			return;
		}
	}
	vector_push(&actions->caveats, (struct caveat){ text, function, 0 });
}

/* A plan for a library call was made before its module was known, so the rules may not apply. */
static bool wants_values(struct actions *actions, const struct call_site *site)
{
	AUTO_FREE spec_list specs = { 0 };

	return !site->is_library_call || actions->rules->auto_args ||
	       effect_of(actions, site, &specs).actions & ACTIONS_VALUES || specs.count;
}

static uint32_t slots_for(const struct capture_list *list)
{
	size_t size = 0;

	for (size_t i = 0; i < list->count; i++)
		size += ftr_capture_size(&list->items[i]);
	return (uint32_t)ftr_payload_slots(size);
}

/* Writes the names once for each function. They must outlive the actions. */
static void name_values(struct actions *actions, uint32_t function, uint32_t site, char **names)
{
	if (site < actions->setup.effects.count)
		actions->setup.effects.items[site].value_names = names;
	if (!names || !*names || map_get(&actions->named_functions, function))
		return;
	map_put(&actions->named_functions, function, 1);
	trace_writer_add(actions->symbolizer->writer, BLOCK_VALUE_NAMES,
			 &(struct trace_value_names){ function, names });
}

static void find_values(struct actions *actions, uint32_t index, const struct call_site *site)
{
	ftr_address address = site->is_library_call ?
				      FTR_ENTRY(actions->symbolizer->shared, sites, index).hook :
				      actions->symbolizer->functions.items[site->function].start;
	const struct value_plan **plan = keyed_find(&actions->values, address);

	if (!plan || !wants_values(actions, site))
		return;
	struct site_values values = { .plan = *plan };

	values.slots[0] = slots_for(&values.plan->entry);
	values.slots[1] = slots_for(&values.plan->exit);
	if (values.plan->doubts_result && site->role == ROLE_STUBBED) {
		const struct binary *caller =
			symbolizer_module_at(actions->symbolizer, site->caller)->binary;

		values.result_is_unknown =
			!caller || binary_changed(caller) ||
			!caller_uses_result(caller, ftr_address_offset(site->caller), values.plan);
	}
	if (values.plan->caveat || values.result_is_unknown)
		add_caveat(actions, values.plan->caveat ?: doubtful_result_caveat, site->function);
	vector_set(&actions->sites, index, values);
	name_values(actions, site->function, site->output, values.plan->names);
}

void actions_describe(void *argument, uint32_t index, struct call_site *site)
{
	struct actions *actions = argument;

	symbolizer_describe(actions->symbolizer, index, site);
	if (!site->role || (!actions->filters && !actions->captures))
		return;

	uint32_t first = map_get(&actions->first_sites, 2ULL * site->function + site->is_inlined);

	vector_set(&actions->described, index, true);
	/* An exit hook borrows some entry's site, which must keep its own effect. */
	if (site->output < actions->setup.effects.count)
		return;
	filter_setup_site(&actions->setup, site->output,
			  first ? actions->setup.effects.items[first] :
				  effect_of(actions, site, NULL));
	map_put(&actions->first_sites, 2ULL * site->function + site->is_inlined, site->output);
	if (actions->captures && site->role != ROLE_LEAVE)
		find_values(actions, index, site);
}

/* Returns the enum ftr_synthetic_action bits for the values that are to be recorded. */
static uint32_t choose_python_values(struct actions *actions, const struct synthetic_site *site,
				     uint32_t asked, const spec_list *specs, char ***names)
{
	const uint32_t function = site->function.number;
	const bool is_named = asked & ACTIONS_VALUES || specs->count;
	bool has_result = asked & ACTION_RESULT || actions->rules->auto_args;
	uint64_t arguments = 0, operands = 0;

	if (site->record.style != HOOK_PYTHON || !site->function.line) {
		if (is_named)
			add_caveat(actions,
				   "those of built-ins, imports and regions cannot be recorded",
				   function);
		return 0;
	}
	vector_each(spec, specs) {
		if (!value_spec_suits_python(*spec))
			add_caveat(
				actions,
				"Python's are shown by their types, so fields, offsets, formats and places are ignored",
				function);
		has_result |= value_spec_is_result(*spec);
		if (!value_spec_is_result(*spec) && value_spec_index(*spec) < 64)
			*(value_spec_is_operand(*spec) ? &operands : &arguments) |=
				1ULL << value_spec_index(*spec);
	}
	if (!arguments && (asked & ACTION_ARGUMENTS || actions->rules->auto_args))
		arguments = UINT64_MAX;
	arguments |= operands;
	vector_set(&actions->shown_arguments, function, arguments);
	*names = words_copy(arguments == UINT64_MAX ? (char *[]){ ALL_ARGUMENTS, NULL } : NULL);
	for (uint64_t left = arguments == UINT64_MAX ? 0 : arguments; left; left &= left - 1) {
		AUTO_FREE char *name = text_format("arg%d", __builtin_ctzll(left) + 1);

		words_add(names, name);
	}
	if (has_result)
		words_add(names, RESULT_VALUE);
	return (arguments ? FTR_SYNTHETIC_ARGUMENTS : 0) | (has_result ? FTR_SYNTHETIC_RESULT : 0);
}

/* A function has many sites, and matching is slow. */
static struct synthetic_effect effect_of_synthetic(struct actions *actions,
						   const struct synthetic_site *site)
{
	const struct synthetic_function *function = &site->function;
	const struct function_facts facts = {
		.symbol = function->name,
		.module = function->python_module ? PYTHON_MODULE : REGION_MODULE,
		.file = function->file,
		.address = function->ordinal,
		.line = function->line,
		.python_module = function->python_module,
		.is_library_call = site->record.flags & SITE_OF_LIBRARY,
		.is_builtin = site->record.style == HOOK_BUILTIN,
	};
	struct synthetic_effect *known = keyed_get(
		&actions->synthetic, map_key(function->number, (uint32_t)site->record.flags));
	AUTO_FREE spec_list specs = { 0 };

	if (known->is_known)
		return *known;
	known->is_known = true;
	known->effect = rules_apply(actions->rules, &facts, true, &specs);
	known->wanted = runtime_flags(actions, known->effect.actions) & FTR_SYNTHETIC_TRIGGERS;
	if (!(known->effect.actions & ACTIONS_CONCEAL) || known->effect.tests)
		known->wanted |= choose_python_values(actions, site, known->effect.actions, &specs,
						      &known->value_names);
	known->effect.actions &= ~ACTIONS_VALUES;
	return *known;
}

static uint32_t admit_synthetic(struct actions *actions, const struct synthetic_site *site)
{
	if (!site->number || (!actions->filters && !actions->captures))
		return site->number;

	const struct synthetic_effect known = effect_of_synthetic(actions, site);

	filter_setup_site(&actions->setup, site->number, known.effect);
	name_values(actions, site->function.number, site->number, known.value_names);
	return site->number;
}

uint32_t actions_synthetic_site(struct actions *actions, uint32_t index)
{
	const struct synthetic_sites *synthetic = &actions->symbolizer->synthetic;

	if (likely(index < synthetic->sites.count && synthetic->sites.items[index]))
		return synthetic->sites.items[index];
	workers_exclude();

	const struct synthetic_site site =
		symbolizer_describe_synthetic(actions->symbolizer, index);

	return admit_synthetic(actions, &site);
}

uint32_t actions_forked_child_site(struct actions *actions)
{
	workers_exclude();

	const struct synthetic_site site = symbolizer_describe_forked_child(actions->symbolizer);

	return admit_synthetic(actions, &site);
}

uint32_t actions_system_call_site(struct actions *actions, const char *name, bool *shows_arguments)
{
	static char *value_names[] = { ALL_ARGUMENTS, RESULT_VALUE, NULL };
	struct symbolizer *symbolizer = actions->symbolizer;
	struct function_facts facts = {
		.symbol = name, .module = KERNEL_MODULE, .file = "", .is_system_call = true
	};
	const struct effect effect = rules_apply(actions->rules, &facts, true, NULL);
	const uint32_t function = symbolizer_kernel_function(symbolizer, name);
	const uint32_t site = symbolizer_add_site(
		symbolizer, &(struct trace_site){ .function = function, .style = HOOK_SYSCALL });

	*shows_arguments =
		actions->rules->auto_args || effect.actions & (ACTION_ARGUMENTS | ACTION_TESTED);
	symbolizer->functions.items[function] = (struct code_symbol){ .name = name, .unit = "" };
	if (actions->filters || actions->captures)
		filter_setup_site(&actions->setup, site, effect);
	name_values(actions, function, site, value_names + !*shows_arguments);
	return site;
}

uint32_t actions_of_synthetic(struct actions *actions, uint32_t index)
{
	const struct synthetic_site site =
		symbolizer_describe_synthetic(actions->symbolizer, index);

	return admit_synthetic(actions, &site) ? effect_of_synthetic(actions, &site).wanted : 0;
}

void actions_match_ignored(struct actions *actions)
{
	const struct ftr_shared *shared = actions->symbolizer->shared;
	bool unmatched = false;

	vector_each(rule, &actions->rules->all)
		unmatched |= !rule->matched;
	for (uint32_t index = 1;
	     unmatched && shared->has_actions && index <= MIN(shared->last_site, FTR_MAX_SITES - 1);
	     index++) {
		struct call_site site = { 0 };

		if (index >= actions->described.count || !actions->described.items[index])
			actions_describe(actions, index, &site);
	}
}

static void take_toggle(struct filter_setup *setup, uint64_t time, uint32_t stream_and_flag)
{
	if (stream_and_flag & FTR_ACTION_FINISH) {
		setup->finish = MIN(setup->finish, time);
		return;
	}
	if (setup->toggles.count == MAX_TOGGLES) {
		vector_drop(&setup->toggles, MAX_TOGGLES / 2);
		setup->toggles_dropped += MAX_TOGGLES / 2;
	}
	if (setup->toggles.count)
		time = MAX(time, vector_last(&setup->toggles).time);
	filter_setup_toggle(setup, (struct filter_toggle){ time, stream_and_flag >> FTR_ACTION_BITS,
							   stream_and_flag & FTR_ACTION_ON });
}

void actions_take_toggles(struct actions *actions, struct timebase *timebase)
{
	const struct ftr_shared *shared = actions->symbolizer->shared;

	if (!(actions->setup.actions & ACTIONS_TOGGLE))
		return;

	uint32_t last = __atomic_load_n(&shared->last_trigger, __ATOMIC_ACQUIRE);
	uint32_t next = last - MIN(last - actions->last_toggle, FTR_LENGTH(triggers) - 1) + 1;

	/* A trigger that is not yet written is waited for, until a later trigger is there. */
	for (; next != last + 1; next++) {
		const struct ftr_trigger *entry = &FTR_ENTRY(shared, triggers, next);

		if (__atomic_load_n(&entry->number, __ATOMIC_ACQUIRE) != next)
			continue;
		take_toggle(&actions->setup, timebase_ns(timebase, entry->time),
			    entry->stream_and_flag);
		actions->last_toggle = next;
	}
}

void actions_write_finish(struct actions *actions, struct timebase *timebase, uint64_t run_end)
{
	actions_take_toggles(actions, timebase);
	const uint64_t finish = actions->setup.finish;

	if (finish != FILTER_FOREVER)
		trace_writer_add(actions->symbolizer->writer, BLOCK_GAPS,
				 &(struct trace_gap){ GAP_TRIGGER, .start = finish,
						      .end = MAX(finish, run_end) });
}

void actions_restart(struct actions *actions)
{
	struct ftr_shared *shared = actions->symbolizer->shared;

	shared->finished = 0;
	shared->triggered_off = actions->setup.starts_off;
	actions->last_toggle = shared->last_trigger;
	actions->setup.finish = FILTER_FOREVER;
	actions->setup.toggles.count = actions->setup.toggles_dropped = 0;
}
