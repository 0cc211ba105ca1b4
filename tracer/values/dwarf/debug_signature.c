#include "values/dwarf/debug_signature.h"

#include <limits.h>

#include "base/text.h"
#include "symbols/demangle/demangle.h"
#include "symbols/dies.h"
#include "values/abi/abi.h"
#include "values/abi/registers.h"
#include "values/dwarf/evidence.h"
#include "values/dwarf/fortran.h"
#include "values/dwarf/rust_evidence.h"

#define MAX_ORIGINS 8
#define LATEST UINT_MAX

typedef VECTOR(Dwarf_Die) die_list;

static void evidence_deinit(struct evidence *evidence)
{
	vector_deinit(&evidence->locations);
	vector_deinit(&evidence->declarations);
}

static bool is_clone_name(const char *name)
{
	static const char *const marks[] = { ".isra.",	 ".constprop.", ".part.",	".cold",
					     ".argprom", ".argelim",	".specialized." };

	for (size_t i = 0; i < COUNT_OF(marks); i++)
		if (strstr(name, marks[i]))
			return true;
	return false;
}

static Dwarf_Die first_origin(Dwarf_Die die)
{
	Dwarf_Attribute attribute;

	for (unsigned i = 0; i < MAX_ORIGINS; i++)
		if (!dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &attribute), &die))
			break;
	return die;
}

/* Returns whether the function is variadic. */
static bool list_parameters(Dwarf_Die *function, die_list *list)
{
	bool is_variadic = false;

	die_each_child(child, function) {
		int tag = dwarf_tag(child);

		is_variadic |= tag == DW_TAG_unspecified_parameters;
		if (tag == DW_TAG_formal_parameter)
			vector_push(list, *child);
		if (tag == DW_TAG_GNU_formal_parameter_pack)
			die_each_child(member, child)
				vector_push(list, *member);
	}
	return is_variadic;
}

static Dwarf_Die *instance_of(const Dwarf_Die *declared, const die_list *instances)
{
	vector_each(instance, instances)
		if (first_origin(*instance).addr == declared->addr)
			return instance;
	return NULL;
}

/* The type as it is passed. A small _BitInt is extended then, so its width does not matter. */
static const struct type *passed_type(struct type_reader *types, Dwarf_Die *die)
{
	const struct type *type = read_type_of(types, die);

	if (!type->is_bit_precise || type->width || type->size > sizeof(int) ||
	    !ABI.extends_small_integers)
		return type;
	return copy_type(types, (struct type)SCALAR_TYPE(TYPE_INTEGER, type->size,
							 .is_signed = type->is_signed));
}

static void add_parameter(struct evidence *evidence, struct type_reader *types, Dwarf_Die *declared,
			  Dwarf_Die *instance)
{
	static const struct type promoted = SCALAR_TYPE(TYPE_FLOAT, sizeof(double));
	static const struct type plain_pointer = SCALAR_TYPE(TYPE_POINTER, WORD_SIZE);
	const struct type *type = passed_type(types, declared);

	if (types->language == LANGUAGE_C && type->kind == TYPE_FLOAT &&
	    type->size == sizeof(float) && !die_flag(&evidence->function.die, DW_AT_prototyped))
		type = &promoted;
	/* A string's own methods may see the string before it is constructed. */
	if (type->kind == TYPE_STRING_POINTER && die_flag(declared, DW_AT_artificial))
		type = &plain_pointer;
	vector_push(&evidence->signature->parameters, (struct parameter){ .value.type = type });
	vector_push(&evidence->declarations, *declared);
	vector_push(&evidence->locations, instance ?
						  locate_parameter(&evidence->function, instance,
								   type, evidence->is_llvm) :
						  (struct location){ .status = LOCATION_MISSING });
}

/*
 * The abstract origin has all the parameters in order. The concrete function may have any subset.
 */
static void add_parameters(struct evidence *evidence, struct type_reader *types, Dwarf_Die *origin)
{
	AUTO_FREE die_list declared = { 0 }, instances = { 0 };
	size_t matched = 0;

	evidence->signature->is_variadic = list_parameters(origin, &declared);
	list_parameters(&evidence->function.die, &instances);
	vector_each(die, &declared)
		matched += instance_of(die, &instances) != NULL;
	/* gcc sometimes leaves an origin's parameter packs empty. */
	if (matched < instances.count && !evidence->is_clone) {
		vector_each(die, &instances)
			add_parameter(evidence, types, die, die);
		return;
	}
	vector_each(die, &declared) {
		Dwarf_Die *instance = instance_of(die, &instances);

		/* Only some variants of a constructor or destructor have these. */
		if (instance || (strcmp(die_name(die), "__in_chrg") != 0 &&
				 strcmp(die_name(die), "__vtt_parm") != 0))
			add_parameter(evidence, types, die, instance);
	}
}

/* -g1 and assemblers describe every function as if it had no parameters and no result. */
static bool has_types(Dwarf_Die *origin)
{
	Dwarf_Die unit;

	if (die_flag(origin, DW_AT_prototyped))
		return true;
	if (!dwarf_diecu(origin, &unit, NULL, NULL))
		return false;
	die_each_child(child, origin)
		if (dwarf_tag(child) == DW_TAG_formal_parameter)
			return true;
	die_each_child(child, &unit)
		if (dwarf_tag(child) == DW_TAG_base_type || dwarf_tag(child) == DW_TAG_pointer_type)
			return true;
	return false;
}

static enum language language_of(Dwarf_Die *unit)
{
	switch (dwarf_srclang(unit)) {
	case DW_LANG_C89:
	case DW_LANG_C:
	case DW_LANG_C99:
	case DW_LANG_C11:
		return LANGUAGE_C;
	case DW_LANG_Fortran77:
	case DW_LANG_Fortran90:
	case DW_LANG_Fortran95:
	case DW_LANG_Fortran03:
	case DW_LANG_Fortran08:
		return LANGUAGE_FORTRAN;
	case DW_LANG_Rust:
		return LANGUAGE_RUST;
	default:
		return LANGUAGE_OTHER;
	}
}

static unsigned version_after(const char *producer, const char *lead)
{
	const char *at = strstr(producer, lead);

	return at ? (unsigned)strtoul(at + strlen(lead), NULL, 10) ?: LATEST : LATEST;
}

/* gcc lists its options after its version, and the last -O counts. */
static bool is_optimised_by_gcc(const char *producer)
{
	const char *level = "0";

	for (const char *at = producer; (at = strstr(at, " -O")); at++)
		level = at + strlen(" -O");
	return *level != '0';
}

static void identify_compiler(struct evidence *evidence, struct type_reader *types,
			      Dwarf_Die *origin)
{
	Dwarf_Die *unit = &evidence->function.unit, source;
	const char *producer = die_string(unit, DW_AT_producer) ?: "";

	/* After link-time optimisation, only the origin's unit has the function's own language. */
	types->language = language_of(
		dwarf_diecu(origin, &source, NULL, NULL) && dwarf_srclang(&source) > 0 ? &source :
											 unit);
	types->is_llvm = evidence->is_llvm = !text_starts_with(producer, "GNU ");
	evidence->is_rust = types->language == LANGUAGE_RUST;
	if (evidence->is_llvm)
		evidence->dialect.llvm = version_after(producer, "clang version ");
	else
		evidence->omits_stores = is_optimised_by_gcc(producer);
	if (!evidence->is_rust)
		return;
	evidence->dialect.rust = version_after(producer, "rustc version 1.");

	/* rustc does not record whether it has optimised. */
	const uint64_t key = (uintptr_t)unit->addr;

	if (!map_get(&types->unoptimised_units, key))
		map_put(&types->unoptimised_units, key, 1 + is_unoptimised_unit(unit));
	evidence->is_debug_rust = map_get(&types->unoptimised_units, key) > 1;
}

void read_signature(struct type_reader *types, const struct traced_function *code,
		    struct signature *signature)
{
	CLEANUP(evidence_deinit)
	struct evidence evidence = { .code = code,
				     .signature = signature,
				     .is_clone = is_clone_name(code->name) };
	bool is_found = debug_index_function(types->index, code->symbol->address, code->name,
					     &evidence.function);
	Dwarf_Die origin = is_found ? first_origin(evidence.function.die) : (Dwarf_Die){ 0 };

	if (!is_found || !has_types(&origin)) {
		signature->uncounted = evidence.is_clone	  ? dropped_caveat :
				       is_rust_symbol(code->name) ? foreign_caveat :
								    NULL;
		signature->doubts_result = signature->uncounted;
		return;
	}
	evidence.function.entry_padding =
		entry_padding_of(code->decoder, code->binary, code->symbol, code->hook_call);
	identify_compiler(&evidence, types, &origin);
	add_parameters(&evidence, types, &origin);
	if (types->language == LANGUAGE_FORTRAN)
		adapt_fortran_parameters(&evidence, types);
	signature->result.type = passed_type(types, &evidence.function.die);
	if (evidence.is_rust)
		lay_out_rust(&evidence);
	else
		signature_lay_out(signature, evidence.dialect);
	weigh_evidence(&evidence);
}
