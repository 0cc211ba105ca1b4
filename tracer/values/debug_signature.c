#include "values/debug_signature.h"

#include "base/text.h"
#include "symbols/demangle.h"
#include "values/debug_location.h"
#include "values/die.h"
#include "values/registers.h"

#define MOST_ORIGINS 8
#define FIRST_SOUND_LLVM 18

static const char dropped_caveat[] =
	"the optimiser has dropped or moved a parameter; build with -O0, or with -fno-ipa-sra "
	"-fno-ipa-cp -fno-partial-inlining (gcc), or name a register, as in arg1%rdi";
static const char unused_caveat[] =
	"the optimiser need not pass a parameter that is unused or constant; build with -O0, or name "
	"a register, as in arg1%rdi";
static const char foreign_caveat[] =
	"the function has a calling convention of its own, and its debug information does not "
	"locate every value; name a register, as in arg1%rdi";

typedef VECTOR(Dwarf_Die) die_list;

struct reading {
	const struct function_code *code;
	struct debug_function function;
	struct signature *signature;
	VECTOR(struct location) locations; /* one for each parameter */
	bool is_clone, is_llvm, is_rust;
	enum abi_dialect dialect;
};

static void reading_deinit(struct reading *reading)
{
	vector_deinit(&reading->locations);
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

	for (unsigned i = 0; i < MOST_ORIGINS; i++)
		if (!dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &attribute), &die))
			break;
	return die;
}

/* Returns whether more may follow them. */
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

static void add_parameter(struct reading *reading, struct type_reader *types, Dwarf_Die *declared,
			  Dwarf_Die *instance)
{
	static const struct type promoted = SCALAR_TYPE(TYPE_FLOAT, sizeof(double));
	static const struct type plain_pointer = SCALAR_TYPE(TYPE_POINTER, WORD_SIZE);
	const struct type *type = read_type_of(types, declared);
	int language = dwarf_srclang(&reading->function.unit);
	bool is_c = language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
		    language == DW_LANG_C11;

	if (is_c && type->kind == TYPE_FLOAT && type->size == sizeof(float) &&
	    !die_flag(&reading->function.die, DW_AT_prototyped))
		type = &promoted;
	/* A string's own methods may see it before it is made. */
	if (type->kind == TYPE_STRING_POINTER && die_flag(declared, DW_AT_artificial))
		type = &plain_pointer;
	vector_push(&reading->signature->parameters, (struct parameter){ .value.type = type });
	vector_push(&reading->locations,
		    instance ?
			    locate_parameter(&reading->function, instance, type, reading->is_llvm) :
			    (struct location){ .whereabouts = LOCATION_MISSING });
}

/* The origin has all the parameters in order; the function itself may have any of them. */
static void add_parameters(struct reading *reading, struct type_reader *types, Dwarf_Die *origin)
{
	AUTO_FREE die_list declared = { 0 }, instances = { 0 };
	size_t matched = 0;

	reading->signature->is_variadic = list_parameters(origin, &declared);
	list_parameters(&reading->function.die, &instances);
	vector_each(die, &declared)
		matched += instance_of(die, &instances) != NULL;
	/* gcc leaves an origin's parameter packs empty at times. */
	if (matched < instances.count && !reading->is_clone) {
		vector_each(die, &instances)
			add_parameter(reading, types, die, die);
		return;
	}
	vector_each(die, &declared) {
		Dwarf_Die *instance = instance_of(die, &instances);

		/* Only some variants of a constructor or destructor have these. */
		if (instance || (strcmp(die_name(die), "__in_chrg") != 0 &&
				 strcmp(die_name(die), "__vtt_parm") != 0))
			add_parameter(reading, types, die, instance);
	}
}

/* -g1 and assemblers describe functions as if none had parameters or a result. */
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

static void identify_compiler(struct reading *reading)
{
	Dwarf_Attribute attribute;
	Dwarf_Die *unit = &reading->function.unit;
	const char *producer =
		dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_producer, &attribute)) ?: "";
	const char *version = strstr(producer, "clang version ");

	reading->is_rust = dwarf_srclang(unit) == DW_LANG_Rust;
	reading->is_llvm = !text_starts_with(producer, "GNU ");
	if (reading->is_rust)
		reading->dialect = ABI_RUST;
	else if (version && strtol(version + strlen("clang version "), NULL, 10) < FIRST_SOUND_LLVM)
		reading->dialect = ABI_OLD_LLVM;
}

static bool is_on_stack(const struct place *place)
{
	return place->path.steps && place->path.source == FTR_SOURCE_RETURN_SLOT;
}

static bool agrees(const struct place *found, const struct place *expected)
{
	if (found->path.steps || expected->path.steps)
		return !memcmp(&found->path, &expected->path, sizeof(found->path));
	for (size_t i = 0; i < found->piece_count; i++) {
		struct place part = place_plus(*expected, found->pieces[i].start);
		const struct piece *piece = place_piece(&part, 1);

		if (!piece || piece->source != found->pieces[i].source)
			return false;
	}
	return true;
}

static bool contradicts_abi(const struct reading *reading, size_t index)
{
	const struct location *location = &reading->locations.items[index];
	const struct place *expected = &reading->signature->parameters.items[index].value.place;

	/* An empty class is passed nowhere, whatever DWARF says. */
	return index < reading->signature->counted && location->whereabouts == LOCATION_FOUND &&
	       place_is_known(expected) && !agrees(&location->place, expected);
}

static bool keeps_to_abi(const struct reading *reading)
{
	for (size_t i = 0; i < reading->locations.count; i++)
		if (contradicts_abi(reading, i))
			return false;
	return true;
}

/* Of the ABI's argument registers, those that DWARF confirms or the code is seen to read. */
static uint32_t confirmed_registers(const struct reading *reading, uint32_t *expected)
{
	const struct function_code *code = reading->code;
	uint32_t located = 0;

	*expected = 0;
	for (size_t i = 0; i < reading->signature->counted; i++) {
		*expected |= place_registers(&reading->signature->parameters.items[i].value.place);
		if (!contradicts_abi(reading, i))
			located |= place_registers(&reading->locations.items[i].place);
	}
	return located | read_from(code->decoder, code->binary, code->symbol->address,
				   code->hook_call, *expected & ~located);
}

/* DWARF's word alone. It may be true of a parameter that has been assigned another at once. */
static struct place located_place(const struct reading *reading, size_t index, const char *caveat)
{
	const struct parameter *parameter = &reading->signature->parameters.items[index];
	struct place place = reading->locations.items[index].place;

	for (size_t i = 0; i < reading->locations.count; i++)
		if (i != index &&
		    place_registers(&place) & place_registers(&reading->locations.items[i].place))
			return place_unknown(caveat);
	/* Microsoft's convention has the function itself put its registers above the return
	 * address. */
	if (is_on_stack(&place) && parameter->value.place.piece_count)
		return place_unknown(caveat);
	if (!parameter->value.type->size && type_has_fields(parameter->value.type))
		return (struct place){ 0 };
	place.caveat = caveat;
	return place;
}

/* Fewer parameters take fewer registers, so if all are in use and none is missing, none moved. */
static bool is_shown_to_keep_abi(const struct reading *reading)
{
	uint32_t expected;

	for (size_t i = 0; i < reading->signature->counted; i++) {
		const struct place *place = &reading->signature->parameters.items[i].value.place;
		enum whereabouts whereabouts = reading->locations.items[i].whereabouts;

		if (place_is_known(place) && whereabouts != LOCATION_FOUND &&
		    (whereabouts != LOCATION_LATER || is_on_stack(place)))
			return false;
	}
	return keeps_to_abi(reading) && !(~confirmed_registers(reading, &expected) & expected);
}

static void use_locations(struct reading *reading, size_t first, const char *caveat)
{
	for (size_t i = first; i < reading->signature->parameters.count; i++)
		reading->signature->parameters.items[i].value.place =
			located_place(reading, i, caveat);
}

/* LLVM's callers pass rubbish for what they know to be unused, even to a global function. */
static void drop_unused(struct reading *reading)
{
	uint32_t expected, confirmed = confirmed_registers(reading, &expected);

	for (size_t i = 0; i < reading->signature->counted; i++) {
		struct parameter *parameter = &reading->signature->parameters.items[i];
		struct place *place = &parameter->value.place, whole = *place;
		enum whereabouts whereabouts = reading->locations.items[i].whereabouts;

		if (!place_is_known(place) ||
		    (is_on_stack(place) && whereabouts != LOCATION_MISSING &&
		     whereabouts != LOCATION_CONSTANT))
			continue;
		*place = place_unknown(unused_caveat);
		if (whole.path.steps && place_registers(&whole) & confirmed)
			*place = whole;
		for (size_t j = 0; j < whole.piece_count; j++)
			if (source_register(whole.pieces[j].source) & confirmed)
				place->pieces[place->piece_count++] = whole.pieces[j];
	}
}

static void weigh_evidence(struct reading *reading)
{
	struct signature *signature = reading->signature;
	Dwarf_Die *die = &reading->function.die;
	bool is_optimised_llvm = reading->is_llvm && (dwarf_hasattr(die, DW_AT_call_all_calls) ||
						      dwarf_hasattr(die, DW_AT_GNU_all_call_sites));
	bool is_private =
		!die_flag(die, DW_AT_external) || !symbol_is_global(reading->code->symbol);
	uint64_t convention = die_number(die, DW_AT_calling_convention, DW_CC_normal);
	bool is_foreign = convention > DW_CC_nocall ||
			  (!reading->is_llvm && !reading->is_clone && !keeps_to_abi(reading));
	bool may_differ =
		reading->is_clone || reading->is_rust || (is_optimised_llvm && is_private);
	const char *caveat = is_foreign || reading->is_rust ? foreign_caveat :
			     reading->is_clone		    ? dropped_caveat :
							      unused_caveat;

	signature->doubts_result = may_differ || is_foreign;
	if (is_foreign && !type_is_integral(signature->result.type))
		signature->result.place = place_unknown(caveat);
	if (is_foreign || (may_differ && !is_shown_to_keep_abi(reading))) {
		use_locations(reading, 0, caveat);
		signature->uncounted = caveat;
		return;
	}
	if (is_optimised_llvm && !may_differ)
		drop_unused(reading);
	use_locations(reading, signature->counted,
		      reading->is_rust ? caveat : signature->uncounted);
}

void read_signature(struct type_reader *types, const struct function_code *code,
		    struct signature *signature)
{
	CLEANUP(reading_deinit)
	struct reading reading = { .code = code,
				   .signature = signature,
				   .is_clone = is_clone_name(code->name) };
	bool is_found =
		debug_index_function(types->index, code->symbol->address, &reading.function);
	Dwarf_Die origin = is_found ? first_origin(reading.function.die) : (Dwarf_Die){ 0 };

	if (!is_found || !has_types(&origin)) {
		signature->uncounted = reading.is_clone		  ? dropped_caveat :
				       is_rust_symbol(code->name) ? foreign_caveat :
								    NULL;
		signature->doubts_result = signature->uncounted;
		return;
	}
	identify_compiler(&reading);
	add_parameters(&reading, types, &origin);
	signature->result.type = read_type_of(types, &reading.function.die);
	signature_lay_out(signature, reading.dialect);
	weigh_evidence(&reading);
	/* gcc's callers keep their own values in a register that they know to be left alone. */
	if (reading.is_clone && place_registers(&signature->result.place) == 1U << REGISTER_RAX &&
	    !may_write(code->decoder, code->binary, code->symbol, 1U << REGISTER_RAX))
		signature->result.place = place_unknown(doubtful_result_caveat);
}
