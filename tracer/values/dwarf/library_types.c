#include "values/dwarf/library_types.h"

#include "base/text.h"
#include "symbols/dies.h"

#define MAX_DEPTH 12
/* A damaged type could make a search take exponential time. */
#define MAX_FIELDS_SEARCHED 4096

#define SHORT_TEXT_SIZE 23

#define STRING_TYPE(bytes, ...)                                                       \
	{                                                                             \
		.kind = TYPE_STRUCT, .passing = PASSED_BY_REFERENCE, .size = (bytes), \
		.alignment = WORD_SIZE, .printer = &(const struct printer)            \
		{                                                                     \
			.is_string = true, __VA_ARGS__                                \
		}                                                                     \
	}

static const struct type byte_type = SCALAR_TYPE(TYPE_INTEGER, 1);
static const struct type word_type = SCALAR_TYPE(TYPE_INTEGER, WORD_SIZE);
static const struct type short_text = { .kind = TYPE_TEXT, .size = SHORT_TEXT_SIZE };

const struct type libstdcxx_string =
	STRING_TYPE(4 * WORD_SIZE, .kind = PRINT_TEXT, .first = { .type = &word_type },
		    .second = { .type = &word_type, .offset = WORD_SIZE });

/* The lowest bit tells the two forms of libc++'s string apart. */
static const struct type short_string = STRING_TYPE(
	3 * WORD_SIZE, .kind = PRINT_INLINE_TEXT, .first = { .type = &short_text, .offset = 1 },
	.second = { .type = &byte_type, .first_bit = 1, .bits = 7 });
static const struct type long_string = STRING_TYPE(
	3 * WORD_SIZE, .kind = PRINT_TEXT, .first = { .type = &word_type, .offset = 2 * WORD_SIZE },
	.second = { .type = &word_type, .offset = WORD_SIZE });
static const struct variant string_forms[] = {
	{ .payload.type = &short_string, .tag = 0 },
	{ .payload.type = &long_string, .tag = 1 },
};
static const struct type libcxx_string =
	STRING_TYPE(3 * WORD_SIZE, .kind = PRINT_CHOICE, .first = { .type = &byte_type, .bits = 1 },
		    .variants = string_forms, .variant_count = COUNT_OF(string_forms));

/* Each library keeps a layout for as long as it keeps the layout's namespace. */
const struct type *std_string_type(Dwarf_Die *die)
{
	const char *name = die_name(die);
	Dwarf_Die parent;

	if (!tag_is_class(dwarf_tag(die)))
		return NULL;
	if (strcmp(name, "basic_string<char, std::char_traits<char>, std::allocator<char> >") !=
		    0 &&
	    strcmp(name,
		   "basic_string<char, std::__1::char_traits<char>, std::__1::allocator<char> >") !=
		    0)
		return NULL;
	if (die_number(die, DW_AT_byte_size, 0) == libstdcxx_string.size)
		return &libstdcxx_string;
	if (!find_parent(die, &parent))
		return NULL;
	return !strcmp(die_name(&parent), "__cxx11") ? &libstdcxx_string :
	       !strcmp(die_name(&parent), "__1")     ? &libcxx_string :
						       NULL;
}

static bool find_at_depth(const struct type *type, const char *name, unsigned depth,
			  unsigned *budget, struct field *member)
{
	for (size_t i = 0; i < type->field_count && *budget; i++) {
		const struct field *field = &type->fields[i];

		--*budget;
		if (depth && find_at_depth(field->type, name, depth - 1, budget, member)) {
			member->offset += field->offset;
			return true;
		}
		if (!depth && field->name && text_starts_with(field->name, name) &&
		    (!field->name[strlen(name)] || !strcmp(field->name + strlen(name), "_"))) {
			*member = *field;
			return true;
		}
	}
	return false;
}

bool find_member(const struct type *type, const char *name, struct field *member)
{
	unsigned budget = MAX_FIELDS_SEARCHED;

	for (unsigned depth = 0; depth < MAX_DEPTH; depth++)
		if (find_at_depth(type, name, depth, &budget, member))
			return true;
	return false;
}

/* The members that begin with _M_ are libstdc++'s, and the others libc++'s. */
static const struct printer_rule {
	const char *class;
	enum view_kind kind;
	const char *first, *second;
} printer_rules[] = {
	{ "basic_string_view<", PRINT_TEXT, "_M_str", "_M_len" },
	{ "basic_string_view<", PRINT_TEXT, "__data", "__size" },
	{ "basic_string<", PRINT_TEXT, "_M_p", "_M_string_length" },
	{ "optional<", PRINT_CHOICE, "_M_engaged", "_M_value" },
	{ "optional<", PRINT_CHOICE, "__engaged", "__val" },
	{ "vector<bool,", PRINT_SIZE, "__size", NULL },
	{ "vector<bool,", PRINT_BIT_COUNT, "_M_start", "_M_finish" },
	{ "vector<", PRINT_SIZE, "_M_start", "_M_finish" },
	{ "vector<", PRINT_SIZE, "__begin", "__end" },
	{ "span<", PRINT_SIZE, "_M_extent_value", NULL },
	{ "span<", PRINT_SIZE, "__size", NULL },
	{ "array<", PRINT_MEMBER, "_M_elems", NULL },
	{ "array<", PRINT_MEMBER, "__elems", NULL },
};

static bool is_word(const struct field *field)
{
	return field->type && type_is_integral(field->type) && field->type->size == WORD_SIZE;
}

/* The size of what the field points to; or 0 if that is unknown, or the field is no pointer. */
static uint32_t unit_of(struct type_reader *reader, const struct field *pointer)
{
	Dwarf_Die target = pointer->type->pointee;
	Dwarf_Word size;

	if (!type_is_pointer(pointer->type) || !target.addr)
		return 0;
	/* The element may be the very class that holds the vector, which is still being read. */
	return dwarf_aggregate_size(&target, &size) ? read_pointee(reader, pointer->type)->size :
						      (uint32_t)size;
}

static bool find_inside(const struct field *outer, const char *name, struct field *member)
{
	const uint32_t offset = outer->offset;

	if (!find_member(outer->type, name, member))
		return false;
	member->offset += offset;
	return type_is_integral(member->type) && member->type->size <= WORD_SIZE;
}

/* Returns false if the members are not what their names suggest. */
static bool complete_printer(struct type_reader *reader, struct printer *printer)
{
	if (printer->kind == PRINT_CHOICE) {
		const struct variant variants[] = {
			{ .name = "nullopt", .tag = false },
			{ .payload = printer->second, .tag = true },
		};

		printer->variants = pool_copy(reader->pool, variants, sizeof(variants));
		printer->variant_count = COUNT_OF(variants);
		return printer->first.type->kind == TYPE_BOOL;
	}
	if (printer->kind == PRINT_MEMBER)
		return true;
	if (printer->kind == PRINT_BIT_COUNT &&
	    !(find_inside(&printer->second, "_M_offset", &printer->third) &&
	      find_inside(&printer->first, "_M_p", &printer->first) &&
	      find_inside(&printer->second, "_M_p", &printer->second)))
		return false;
	if (!printer->second.type)
		return is_word(&printer->first);
	printer->unit = unit_of(reader, &printer->first);
	if (!printer->unit || !is_word(&printer->second))
		return false;
	/* Of a string of wide characters, only the size is shown. */
	if (printer->kind == PRINT_TEXT && printer->unit > 1)
		*printer = (struct printer){ .kind = PRINT_SIZE,
					     .first = printer->second,
					     .label = printer->label };
	printer->is_string = printer->kind == PRINT_TEXT;
	return true;
}

const struct printer *cpp_printer(struct type_reader *reader, const char *name,
				  const struct type *type)
{
	for (const struct printer_rule *rule = printer_rules;
	     rule < printer_rules + COUNT_OF(printer_rules); rule++) {
		struct printer printer = { .kind = rule->kind, .label = "size" };

		if (text_starts_with(name, rule->class) &&
		    find_member(type, rule->first, &printer.first) &&
		    (!rule->second || find_member(type, rule->second, &printer.second)) &&
		    complete_printer(reader, &printer))
			return pool_copy(reader->pool, &printer, sizeof(printer));
	}
	return NULL;
}

bool is_library_member(const char *name)
{
	return text_starts_with(name, "_M_") || text_starts_with(name, "__");
}

static bool has_own_field(const struct type *type, unsigned depth)
{
	for (size_t i = 0; i < type->field_count && depth < MAX_DEPTH; i++) {
		const char *name = type->fields[i].name;

		if (name ? !is_library_member(name) :
			   type->fields[i].type->printer ||
				    has_own_field(type->fields[i].type, depth + 1))
			return true;
	}
	return false;
}

bool is_opaque(const struct type *type)
{
	if (type->kind <= TYPE_VOID || type->kind == TYPE_ODD_FLOAT || !type->size)
		return true;
	return type_has_fields(type) && !type->printer && !has_own_field(type, 0);
}
