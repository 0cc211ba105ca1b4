#include "values/library_types.h"

#include "base/text.h"
#include "values/die.h"

#define MAX_DEPTH 12
/* A damaged type could make a search take exponential time. */
#define MAX_FIELDS_SEARCHED 4096

#define SHORT_TEXT_SIZE 23

#define STRING_TYPE(bytes, ...)                                                       \
	{                                                                             \
		.kind = TYPE_STRUCT, .passing = PASSED_BY_REFERENCE, .size = (bytes), \
		.alignment = WORD_SIZE, .view = &(const struct view)                  \
		{                                                                     \
			.is_string = true, __VA_ARGS__                                \
		}                                                                     \
	}

static const struct type byte_type = SCALAR_TYPE(TYPE_INTEGER, 1);
static const struct type word_type = SCALAR_TYPE(TYPE_INTEGER, WORD_SIZE);
static const struct type short_text = { .kind = TYPE_TEXT, .size = SHORT_TEXT_SIZE };

const struct type libstdcxx_string =
	STRING_TYPE(4 * WORD_SIZE, .kind = VIEW_TEXT, .first = { .type = &word_type },
		    .second = { .type = &word_type, .offset = WORD_SIZE });

/* The lowest bit tells the two forms of libc++'s string apart. */
static const struct type short_string = STRING_TYPE(
	3 * WORD_SIZE, .kind = VIEW_INLINE_TEXT, .first = { .type = &short_text, .offset = 1 },
	.second = { .type = &byte_type, .first_bit = 1, .bits = 7 });
static const struct type long_string = STRING_TYPE(
	3 * WORD_SIZE, .kind = VIEW_TEXT, .first = { .type = &word_type, .offset = 2 * WORD_SIZE },
	.second = { .type = &word_type, .offset = WORD_SIZE });
static const struct variant string_forms[] = {
	{ .payload.type = &short_string, .tag = 0 },
	{ .payload.type = &long_string, .tag = 1 },
};
static const struct type libcxx_string =
	STRING_TYPE(3 * WORD_SIZE, .kind = VIEW_CHOICE, .first = { .type = &byte_type, .bits = 1 },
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
static const struct recipe {
	const char *class;
	enum view_kind kind;
	const char *first, *second;
} recipes[] = {
	{ "basic_string_view<", VIEW_TEXT, "_M_str", "_M_len" },
	{ "basic_string_view<", VIEW_TEXT, "__data", "__size" },
	{ "basic_string<", VIEW_TEXT, "_M_p", "_M_string_length" },
	{ "optional<", VIEW_CHOICE, "_M_engaged", "_M_value" },
	{ "optional<", VIEW_CHOICE, "__engaged", "__val" },
	{ "vector<bool,", VIEW_SIZE, "__size", NULL },
	{ "vector<bool,", VIEW_BIT_COUNT, "_M_start", "_M_finish" },
	{ "vector<", VIEW_SIZE, "_M_start", "_M_finish" },
	{ "vector<", VIEW_SIZE, "__begin", "__end" },
	{ "span<", VIEW_SIZE, "_M_extent_value", NULL },
	{ "span<", VIEW_SIZE, "__size", NULL },
	{ "array<", VIEW_MEMBER, "_M_elems", NULL },
	{ "array<", VIEW_MEMBER, "__elems", NULL },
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
static bool complete_view(struct type_reader *reader, struct view *view)
{
	if (view->kind == VIEW_CHOICE) {
		const struct variant variants[] = {
			{ .name = "nullopt", .tag = false },
			{ .payload = view->second, .tag = true },
		};

		view->variants = pool_copy(reader->pool, variants, sizeof(variants));
		view->variant_count = COUNT_OF(variants);
		return view->first.type->kind == TYPE_BOOL;
	}
	if (view->kind == VIEW_MEMBER)
		return true;
	if (view->kind == VIEW_BIT_COUNT &&
	    !(find_inside(&view->second, "_M_offset", &view->third) &&
	      find_inside(&view->first, "_M_p", &view->first) &&
	      find_inside(&view->second, "_M_p", &view->second)))
		return false;
	if (!view->second.type)
		return is_word(&view->first);
	view->unit = unit_of(reader, &view->first);
	if (!view->unit || !is_word(&view->second))
		return false;
	/* Of a string of wide characters, only the size is shown. */
	if (view->kind == VIEW_TEXT && view->unit > 1)
		*view = (struct view){ .kind = VIEW_SIZE,
				       .first = view->second,
				       .label = view->label };
	view->is_string = view->kind == VIEW_TEXT;
	return true;
}

const struct view *cpp_view(struct type_reader *reader, const char *name, const struct type *type)
{
	for (const struct recipe *recipe = recipes; recipe < recipes + COUNT_OF(recipes);
	     recipe++) {
		struct view view = { .kind = recipe->kind, .label = "size" };

		if (text_starts_with(name, recipe->class) &&
		    find_member(type, recipe->first, &view.first) &&
		    (!recipe->second || find_member(type, recipe->second, &view.second)) &&
		    complete_view(reader, &view))
			return pool_copy(reader->pool, &view, sizeof(view));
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
			   type->fields[i].type->view ||
				    has_own_field(type->fields[i].type, depth + 1))
			return true;
	}
	return false;
}

bool is_opaque(const struct type *type)
{
	if (type->kind <= TYPE_VOID || type->kind == TYPE_ODD_FLOAT || !type->size)
		return true;
	return type_has_fields(type) && !type->view && !has_own_field(type, 0);
}
