#include "values/fields.h"

#define MAX_DEPTH 16
#define MAX_LISTED_BYTES 400

static const char no_fields_caveat[] =
	"fields need types from debug information; build with -g, or give an offset, as in arg1+16";

static bool find_field(struct value *value, const char *name, unsigned depth)
{
	for (size_t i = 0; i < value->type->field_count && depth < MAX_DEPTH; i++) {
		const struct field *field = &value->type->fields[i];

		/* A class's own fields hide those of its bases, which come first. */
		if (field->name && !strcmp(field->name, name)) {
			*value = value_field(value, field);
			return true;
		}
	}
	for (size_t i = 0; i < value->type->field_count && depth < MAX_DEPTH; i++) {
		const struct field *field = &value->type->fields[i];
		struct value inner = value_field(value, field);

		if (!field->name && find_field(&inner, name, depth + 1))
			return *value = inner, true;
	}
	return false;
}

static void list_fields(byte_buffer *list, const struct type *type, unsigned depth)
{
	for (size_t i = 0; i < type->field_count && depth < MAX_DEPTH; i++) {
		const char *name = type->fields[i].name;

		if (list->count > MAX_LISTED_BYTES)
			return;
		if (!name) {
			list_fields(list, type->fields[i].type, depth + 1);
			continue;
		}
		put_bytes(list, ", ", list->count ? 2 : 0);
		put_bytes(list, name, strlen(name));
		put_bytes(list, ", ...", list->count > MAX_LISTED_BYTES ? 5 : 0);
	}
}

static const char *missing_field_caveat(struct pool *pool, const struct type *type,
					const char *name)
{
	AUTO_FREE byte_buffer list = { 0 };

	if (type->kind == TYPE_UNKNOWN || type->kind == TYPE_WORD)
		return no_fields_caveat;
	list_fields(&list, type, 0);
	if (!list.count)
		return pool_format(pool, "there is no field '%s', since that value has no fields",
				   name);
	return pool_format(pool, "there is no field '%s'; the fields are %.*s", name,
			   (int)list.count, (const char *)list.items);
}

struct value follow_fields(const struct value_spec *spec, struct value value,
			   struct type_reader *types)
{
	vector_each(name, &spec->path) {
		if (!place_is_known(&value.place) && value.place.caveat)
			break;
		if (type_is_pointer(value.type))
			value = (struct value){ .type = read_pointee(types, value.type),
						.place = place_behind(value.place) };
		if (!find_field(&value, *name, 0))
			return unknown_value(missing_field_caveat(types->pool, value.type, *name));
	}
	return value;
}
