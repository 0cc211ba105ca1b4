#include "values/dwarf/rust_types.h"

#include "base/text.h"
#include "symbols/dies.h"
#include "values/dwarf/library_types.h"

#define MAX_DEPTH 16

const struct printer tuple_printer = { .kind = PRINT_TUPLE };
const struct printer never_printer = { .kind = PRINT_CHOICE };

bool is_rust_reference(Dwarf_Die *die)
{
	return *die_name(die) == '&' || text_starts_with(die_name(die), "alloc::boxed::Box<");
}

/* Only types with no size matter here, since rustc gives any other variant a tag of its own. */
static bool has_no_values(const struct type *type, unsigned depth)
{
	if (type_has_printer(type, PRINT_CHOICE) || (type->kind == TYPE_UNKNOWN && !type->size)) {
		for (size_t i = 0; type->printer && i < type->printer->variant_count; i++)
			if (!type->printer->variants[i].is_impossible)
				return false;
		return true;
	}
	for (size_t i = 0; type->kind == TYPE_STRUCT && i < type->field_count && depth < MAX_DEPTH;
	     i++)
		if (!type->fields[i].type->size && has_no_values(type->fields[i].type, depth + 1))
			return true;
	return false;
}

/*
 * A tag of 128 bits is given as a block of bytes. Returns false if its value needs more than 64
 * bits.
 */
static bool read_tag(Dwarf_Die *die, uint64_t *tag)
{
	Dwarf_Attribute attribute;
	Dwarf_Block block;

	if (dwarf_formblock(dwarf_attr(die, DW_AT_discr_value, &attribute), &block)) {
		*tag = die_number(die, DW_AT_discr_value, 0);
		return true;
	}
	for (size_t i = 0; i < block.length; i++) {
		if (i < sizeof(*tag))
			*tag |= (uint64_t)block.data[i] << 8 * i;
		else if (block.data[i])
			return false;
	}
	return true;
}

static bool read_variant(struct type_reader *reader, Dwarf_Die *die, struct variant *variant)
{
	Dwarf_Die member, payload;

	if (dwarf_child(die, &member) || !read_field(reader, &member, &variant->payload) ||
	    !die_follow(&member, DW_AT_type, &payload))
		return false;
	/* A coroutine's members are numbered, but their types have names. */
	variant->name = copy_name(reader, &payload);
	variant->is_default = !dwarf_hasattr(die, DW_AT_discr_value);
	variant->is_impossible = has_no_values(variant->payload.type, 0);
	return read_tag(die, &variant->tag);
}

static void read_enum(struct type_reader *reader, Dwarf_Die *part, struct type *type)
{
	static const struct type low_half = SCALAR_TYPE(TYPE_INTEGER, WORD_SIZE);
	VECTOR(struct variant) variants = { 0 };
	VECTOR(struct field) fields = { 0 };
	struct printer printer = { .kind = PRINT_CHOICE };
	size_t defaults = 0;
	bool is_valid = true;
	Dwarf_Die tag;

	if (die_follow(part, DW_AT_discr, &tag)) {
		is_valid = read_field(reader, &tag, &printer.first) &&
			   type_is_integral(printer.first.type);
		vector_push(&fields, printer.first);
	}
	die_each_child(child, part) {
		struct variant variant = { 0 };

		if (dwarf_tag(child) != DW_TAG_variant ||
		    !(is_valid = is_valid && read_variant(reader, child, &variant)))
			continue;
		variant.is_default |= !printer.first.type;
		vector_push(&fields, variant.payload);
		/*
		 * Once a coroutine has begun, its arguments are still listed but may have been
		 * moved.
		 */
		if (type->is_coroutine && variant.tag)
			variant.payload.type = NULL;
		defaults += variant.is_default && !variant.is_impossible;
		vector_push(&variants, variant);
	}
	/* Half of a wide tag tells the variants apart, unless the tag is a niche in a number. */
	if (printer.first.type && printer.first.type->size > WORD_SIZE) {
		is_valid = is_valid && !defaults;
		printer.first.type = &low_half;
	}
	printer.variants = pool_adopt(reader->pool, variants.items);
	printer.variant_count = variants.count;
	type->fields = pool_adopt(reader->pool, fields.items);
	type->field_count = fields.count;
	type->kind = is_valid && defaults <= 1 ? TYPE_UNION : TYPE_UNKNOWN;
	if (type->kind == TYPE_UNION)
		type->printer = pool_copy(reader->pool, &printer, sizeof(printer));
}

static bool is_text_slice(const char *name)
{
	static const char *const names[] = { "str", "std::path::Path", "std::ffi::os_str::OsStr" };
	static const char *const leads[] = { "&", "&mut ", "alloc::boxed::Box<" };

	for (size_t i = 0; i < COUNT_OF(leads); i++) {
		if (!text_starts_with(name, leads[i]))
			continue;

		const char *target = name + strlen(leads[i]);
		const size_t length = strcspn(target, ",>");

		for (size_t j = 0; j < COUNT_OF(names); j++)
			if (strlen(names[j]) == length && text_starts_with(target, names[j]))
				return true;
	}
	return false;
}

static bool has_fields_named(const struct type *type, const char *first, const char *second)
{
	return type->field_count == 2 && !strcmp(type->fields[0].name ?: "", first) &&
	       !strcmp(type->fields[1].name ?: "", second);
}

/* Finds a Vec's only pointer, which each version of Rust wraps in different types. */
static bool find_buffer(const struct type *type, struct field *pointer, unsigned depth)
{
	for (size_t i = 0; i < type->field_count && depth < MAX_DEPTH; i++) {
		const struct field *field = &type->fields[i];

		if (type_is_pointer(field->type))
			return *pointer = *field, true;
		if (field->type->size && find_buffer(field->type, pointer, depth + 1))
			return pointer->offset += field->offset, true;
	}
	return false;
}

static bool is_vec(const char *name, const struct type *type)
{
	struct field capacity;

	return text_starts_with(name, "Vec<") && has_fields_named(type, "buf", "len") &&
	       find_member(type->fields[0].type, "cap", &capacity);
}

/* These are a Vec of bytes and nothing else. */
static bool is_owned_text(const char *name, const struct type *type)
{
	if (strcmp(name, "String") != 0 && strcmp(name, "PathBuf") != 0 &&
	    strcmp(name, "OsString") != 0)
		return false;
	for (unsigned depth = 0; type->field_count == 1 && depth < MAX_DEPTH; depth++)
		type = type->fields[0].type;
	return type_has_printer(type, PRINT_SIZE) && has_fields_named(type, "buf", "len");
}

static bool find_printer(const char *name, const struct type *type, struct printer *printer)
{
	const bool is_slice = has_fields_named(type, "data_ptr", "length");

	if (is_slice && is_text_slice(name))
		*printer = (struct printer){ .kind = PRINT_TEXT,
					     .is_string = true,
					     .first = type->fields[0],
					     .second = type->fields[1] };
	else if ((is_slice && strchr(name, '[')) || is_vec(name, type))
		*printer = (struct printer){ .kind = PRINT_SIZE,
					     .first = type->fields[1],
					     .label = "len" };
	else if ((has_fields_named(type, "pointer", "vtable") && strstr(name, "dyn ")) ||
		 (text_starts_with(name, "Pin<") && type->field_count == 1))
		*printer = (struct printer){ .kind = PRINT_MEMBER, .first = type->fields[0] };
	else if (is_owned_text(name, type))
		return printer->is_string = find_buffer(type, &printer->first, 0) &&
					    find_member(type, "len", &printer->second);
	else if (type->field_count && !strcmp(type->fields[0].name ?: "", "__0"))
		*printer = tuple_printer;
	else
		return false;
	return true;
}

void read_rust_type(struct type_reader *reader, Dwarf_Die *die, struct type *type)
{
	struct printer printer = { .kind = PRINT_TEXT };

	die_each_child(child, die) {
		if (dwarf_tag(child) == DW_TAG_variant_part) {
			type->is_coroutine = *die_name(die) == '{';
			return read_enum(reader, child, type);
		}
	}
	type->is_tuple = *die_name(die) == '(';
	if (find_printer(die_name(die), type, &printer))
		type->printer = pool_copy(reader->pool, &printer, sizeof(printer));
}
