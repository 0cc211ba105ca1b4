#include "base/text.h"
#include "symbols/debug_info.h"
#include "symbols/demangle/demangle.h"
#include "trace/recorded_value.h"
#include "values/abi/abi.h"
#include "values/abi/registers.h"
#include "values/dwarf/debug_signature.h"
#include "values/dwarf/variables.h"
#include "values/libc_signatures.h"
#include "values/spec_lookup.h"

struct value_planner {
	struct binary *binary;
	const struct symtab *symtab;
	unsigned string_limit;
	struct pool pool;
	/* These are set up for the first function, since imports need none of them. */
	struct hook_finder hooks;
	struct type_reader types;
	bool is_libc;
	const char *obstacle; /* why the debug information cannot be read, or NULL */
	struct variables *variables; /* read when a pointer first leads into the file */
};

/* What to say about a function's missing types. Either may be NULL. */
struct missing_types {
	const char *advice; /* given only if the function is asked for by name */
	const char
		*obstacle; /* The true cause, which replaces any guess, and is given with -a too. */
};

static const char cyg_caveat[] =
	"-finstrument-functions calls its hooks where the values are gone; build with -pg, or "
	"without hooks and record with -P";
static const char no_types_caveat[] =
	"there are no types in the debug information; build with -g, or give specs, as in "
	"@arg1,arg2/s and @retval";
static const char no_rust_types_caveat[] =
	"there are no types in the debug information; build with -g, or with debug = true in cargo's "
	"profile, or name a register, as in @arg1%" FIRST_ARGUMENT_NAME;
static const char import_caveat[] =
	"the types of this library call are not known; give specs, as in @arg1,arg2/s and @retval, "
	"or trace the library itself with -P";

struct value_planner *value_planner_create(struct binary *binary, const struct symtab *symtab,
					   unsigned string_limit)
{
	struct value_planner *planner = NEW(struct value_planner);

	planner->binary = binary;
	planner->symtab = symtab;
	planner->string_limit = string_limit;
	planner->types.pool = &planner->pool;
	return planner;
}

void value_planner_destroy(struct value_planner *planner)
{
	if (!planner)
		return;
	hook_finder_deinit(&planner->hooks);
	debug_index_destroy(planner->types.index);
	type_reader_deinit(&planner->types);
	variables_destroy(planner->variables);
	pool_deinit(&planner->pool);
	free(planner);
}

typedef VECTOR(char *) name_vector;

/* The values of one side, which are being planned. */
struct side {
	struct capture_builder *builder;
	name_vector *names; /* of both sides */
	size_t first; /* of those names */
};

/* Names the value that has just been added, if one has. */
static void name_value(const struct side *side, const char *name)
{
	if (side->names->count - side->first < side->builder->list.value_count)
		vector_push(side->names,
			    (char *)pool_format(side->builder->types->pool, "%s", name));
}

static void add_arguments(const struct side *side, const struct signature *signature)
{
	struct capture_builder *builder = side->builder;

	vector_each(parameter, &signature->parameters) {
		const struct argument_counts *before = &parameter->before;
		const bool is_counted =
			(size_t)(parameter - signature->parameters.items) < signature->counted;
		const bool is_float = parameter->after.integers == before->integers &&
				      parameter->after.floats > before->floats;
		AUTO_FREE char *name =
			is_counted && (is_float || parameter->after.integers > before->integers) ?
				text_format("%sarg%u", is_float ? "fp" : "",
					    (is_float ? before->floats : before->integers) + 1) :
				text_format("parameter%td",
					    parameter - signature->parameters.items + 1);

		if (!parameter->is_hidden)
			capture_add(builder, &parameter->value);
		name_value(side, name);
	}
	if (signature->is_variadic)
		capture_add_label(builder, "...");
	name_value(side, "...");
	if (signature->last_needs)
		capture_make_optional(
			builder,
			&signature->parameters.items[signature->parameters.count - 2].value,
			signature->last_needs);
}

static bool has_name(const struct side *side, const char *name)
{
	for (size_t i = side->first; i < side->names->count; i++)
		if (!strcmp(side->names->items[i], name))
			return true;
	return false;
}

/* Returns whether there are such specs. */
static bool add_specs(const struct side *side, bool at_exit, bool of_conditions,
		      const struct signature *signature, const struct value_request *request)
{
	bool has_any = false;

	for (size_t i = 0; i < request->spec_count; i++) {
		const struct value_spec *spec =
			spec_to_show(request->specs, request->spec_count, i);

		if (!spec || value_spec_is_result(spec) != at_exit ||
		    value_spec_is_operand(request->specs[i]) != of_conditions ||
		    (of_conditions && !spec_has_format(spec) &&
		     has_name(side, value_spec_name(spec))))
			continue;
		add_specified(side->builder, spec, signature);
		name_value(side, value_spec_name(spec));
		has_any = true;
	}
	return has_any;
}

static void add_automatic(const struct side *side, bool at_exit, const struct signature *signature,
			  const struct value_request *request, struct missing_types missing)
{
	if (!signature->is_known)
		operands_note(&side->builder->operands, missing.obstacle       ?:
								request->named ? missing.advice :
										 NULL);
	else if (!at_exit)
		add_arguments(side, signature);
	else if (signature->result.type->kind != TYPE_VOID)
		capture_add(side->builder, &signature->result);
	name_value(side, RESULT_VALUE);
}

static void plan_captures(const struct side *side, bool at_exit, const struct signature *signature,
			  const struct value_request *request, struct missing_types missing)
{
	struct value_template *list = &side->builder->list;

	if (!add_specs(side, at_exit, false, signature, request) &&
	    (at_exit ? request->result : request->all_arguments))
		add_automatic(side, at_exit, signature, request, missing);
	list->shown_count = list->value_count;
	add_specs(side, at_exit, true, signature, request);
	list->shown_count = list->shown_count ?: list->value_count;
}

static bool uses_stash(const struct capture_builder *exit)
{
	vector_each(capture, &exit->operands.captures)
		if (capture->source == FTR_SOURCE_STASH)
			return true;
	return false;
}

static const struct value_plan *make_plan(struct value_planner *planner,
					  struct signature *signature,
					  const struct value_request *request,
					  const struct prologue *prologue,
					  struct missing_types missing)
{
	struct capture_builder exit = { .types = &planner->types,
					.string_limit = planner->string_limit };
	struct capture_builder entry = exit;
	struct value_templates templates = { .string_limit = planner->string_limit };
	struct value_plan plan = { 0 };
	AUTO_FREE name_vector names = { 0 };
	const struct place address = place_in_register(ABI.result_address);
	struct place *result = &signature->result.place;

	entry.operands.prologue = prologue;
	exit.operands.prologue = &ABI.no_prologue;
	if (result->path.source == FTR_SOURCE_STASH &&
	    !prologue_keeps(prologue, address, WORD_SIZE))
		*result = place_unknown(prologue->caveat);
	plan_captures(&(struct side){ &entry, &names, 0 }, false, signature, request, missing);
	plan_captures(&(struct side){ &exit, &names, names.count }, true, signature, request,
		      missing);
	if (uses_stash(&exit))
		operand_at(&entry.operands, address, WORD_SIZE, FTR_CAPTURE_STASH);
	plan.caveat = entry.operands.caveat ?: exit.operands.caveat;
	if (plan.caveat && plan.caveat != prologue->caveat && missing.obstacle)
		plan.caveat = missing.obstacle;
	plan.doubts_result = signature->doubts_result && exit.operands.is_inferred;
	/* LLVM drops a struct's unused half, and returns the other in its place. */
	templates.result_registers = exit.operands.registers | place_registers(result);
	capture_finish(&entry, &plan.entry, &templates.entry);
	capture_finish(&exit, &plan.exit, &templates.exit);
	if (!plan.entry.count && !plan.exit.count && !plan.caveat)
		return NULL;
	vector_push(&names, NULL);
	plan.names = (char **)pool_copy(&planner->pool, names.items, names.count * sizeof(char *));
	plan.templates = pool_copy(&planner->pool, &templates, sizeof(templates));
	return pool_copy(&planner->pool, &plan, sizeof(plan));
}

static bool asks_for_nothing(const struct value_request *request)
{
	return !request->spec_count && !request->all_arguments && !request->result;
}

static void prepare_for_functions(struct value_planner *planner)
{
	if (planner->types.index)
		return;
	planner->types.index = debug_index_create(planner->binary);
	hook_finder_init(&planner->hooks, planner->binary, planner->symtab);
	planner->is_libc = binary_names(planner->binary, DT_SONAME, "libc.so.6") ||
			   binary_names(planner->binary, DT_SONAME, "libm.so.6");
}

static const char *obstacle_of(struct value_planner *planner)
{
	const char *obstacle = debug_info_obstacle(planner->binary);

	/* The text is copied, since a plan outlives the file. */
	if (obstacle && !planner->obstacle)
		planner->obstacle = pool_format(&planner->pool, "%s", obstacle);
	return planner->obstacle;
}

static struct missing_types explain_missing_types(struct value_planner *planner, const char *name,
						  const struct signature *signature)
{
	if (signature->is_known)
		return (struct missing_types){ .obstacle = planner->types.has_lost_types ?
								   obstacle_of(planner) :
								   NULL };
	return (struct missing_types){ is_rust_symbol(name) ? no_rust_types_caveat :
							      no_types_caveat,
				       obstacle_of(planner) };
}

const struct value_plan *plan_function_values(struct value_planner *planner,
					      const struct symbol *symbol,
					      const struct value_request *request)
{
	static const struct value_templates nothing;
	static const struct value_plan cyg_plan = { .caveat = cyg_caveat, .templates = &nothing };

	if (asks_for_nothing(request))
		return NULL;
	prepare_for_functions(planner);

	struct hook_use use = hook_finder_look(&planner->hooks, symbol);
	struct traced_function code = { .binary = planner->binary,
					.decoder = &planner->hooks.decoder,
					.symbol = symbol,
					.name = symbol_name(planner->symtab, symbol),
					.hook_call = use.call.address };
	CLEANUP(signature_deinit) struct signature signature = { 0 };
	CLEANUP(prologue_deinit) struct prologue prologue = ABI.no_prologue;

	if (use.kinds == HOOKS_CYG)
		return &cyg_plan;
	/* The table knows flags and buffers, which to DWARF are ints and pointers. */
	if ((planner->is_libc || text_starts_with(code.name, "__cxa_")) && symbol_is_global(symbol))
		find_libc_signature(code.name, &signature);
	if (!signature.is_known)
		read_signature(&planner->types, &code, &signature);
	if (use.kinds)
		ABI.read_prologue(&prologue, code.decoder,
				  code_at(code.binary, symbol->address, symbol->size), &use);
	return make_plan(planner, &signature, request, &prologue,
			 explain_missing_types(planner, code.name, &signature));
}

const struct value_plan *plan_import_values(struct value_planner *planner, const char *name,
					    const struct value_request *request)
{
	CLEANUP(signature_deinit) struct signature signature = { 0 };

	if (asks_for_nothing(request))
		return NULL;
	find_libc_signature(name, &signature);
	for (size_t i = 0; i < request->spec_count; i++)
		if (value_spec_has_cast(request->specs[i]))
			prepare_for_functions(planner);
	return make_plan(planner, &signature, request, &ABI.no_prologue,
			 (struct missing_types){ import_caveat, NULL });
}

const char *value_planner_variable(struct value_planner *planner, uint64_t address,
				   uint64_t *offset)
{
	if (!planner->variables && planner->binary && !binary_changed(planner->binary))
		planner->variables = variables_create(planner->binary);
	return planner->variables ? variables_find(planner->variables, address, offset) : NULL;
}

bool caller_uses_result(const struct binary *caller, uint64_t address,
			const struct value_plan *plan)
{
	CLEANUP(decoder_deinit) struct decoder decoder = { 0 };
	uint64_t registers = plan->templates->result_registers;

	return registers && read_from(&decoder, caller, address, 0, registers) == registers;
}
