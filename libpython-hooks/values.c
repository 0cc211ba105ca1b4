#include "values.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "frames.h"
#include "objects.h"

#define MAX_ARGUMENTS 64
#define ADD_DOT_ZERO 2 /* Py_DTSF_ADD_DOT_0 */
#define ADD_SIGN 1 /* Py_DTSF_SIGN */

static void put_float(FILE *text, double number, int flags)
{
	char *digits = py.PyOS_double_to_string(number, 'r', 0, flags, NULL);

	fputs(digits ?: "?", text);
	py.PyMem_Free(digits);
}

/* Returns how many bytes of UTF-8 the character has. */
static size_t put_character(FILE *text, uint32_t code, bool is_byte)
{
	static const char plain[] = "\"\\\n\r\t", escapes[] = "\"\\nrt";
	const char *special = code && code < 0x80 ? strchr(plain, (int)code) : NULL;
	const int more = is_byte ? 0 : (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	if (special) {
		fprintf(text, "\\%c", escapes[special - plain]);
	} else if (code < ' ' || (code >= 0x7f && (is_byte || code < 0xa0))) {
		fprintf(text, "\\x%02x", code);
	} else if (code >= 0xd800 && code < 0xe000) {
		fprintf(text, "\\u%04x", code);
	} else {
		fputc((int)((more ? 0xff80U >> more : 0) | code >> 6 * more), text);
		for (int i = more; i--;)
			fputc((int)(0x80 | (code >> 6 * i & 0x3f)), text);
	}
	return (size_t)more + 1;
}

static void put_string(FILE *text, struct object *string, bool is_bytes)
{
	const uint8_t *bytes = is_bytes ? (const uint8_t *)py.PyBytes_AsString(string) : NULL;
	const ssize_t length = is_bytes ? py.PyBytes_Size(string) : py.PyUnicode_GetLength(string);
	const size_t limit = ftr_synthetic_options().string_limit;
	ssize_t i = 0;

	fputs(is_bytes ? "b\"" : "\"", text);
	for (size_t used = 0; i < length && used < limit; i++)
		used += put_character(text, bytes ? bytes[i] : py.PyUnicode_ReadChar(string, i),
				      is_bytes);
	fputs(i < length ? "\"..." : "\"", text);
}

/* Another type in C may ask an object of the program's, as a proxy does. */
static bool has_own_length(const struct type_fields *type)
{
	static const char *const names[] = {
		"list",
		"tuple",
		"dict",
		"set",
		"frozenset",
		"bytearray",
		"range",
		"memoryview",
		"dict_keys",
		"dict_values",
		"dict_items",
		"array.array",
		"collections.deque",
		"numpy.ndarray",
	};

	/* A class statement may make any name that has no dot. */
	if (type->flags & TYPE_ON_HEAP && !strchr(type->name, '.'))
		return false;
	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
		if (!strcmp(type->name, names[i]))
			return true;
	return false;
}

static void put_object(FILE *text, struct object *value)
{
	const struct type_fields *base = type_fields(type_of(value));

	fprintf(text, "<%.200s", base->name);
	while (!has_own_length(base) && base->base)
		base = type_fields(base->base);

	const struct container_methods *methods = base->as_sequence && base->as_sequence->length ?
							  base->as_sequence :
							  base->as_mapping;
	const ssize_t length = methods && methods->length ? methods->length(value) : -1;

	if (length >= 0)
		fprintf(text, " len=%zd", length);
	fputc('>', text);
}

/* The number is like "-0x1f", and within the range of a float. */
static void put_decimal(FILE *text, const char *hexadecimal)
{
	uint8_t digits[DBL_MAX_10_EXP + 1]; /* the least first */
	size_t count = 0;

	fputs(*hexadecimal == '-' ? "-" : "", text);
	for (const char *at = strchr(hexadecimal, 'x') + 1; *at; at++) {
		unsigned carry = (unsigned)(*at <= '9' ? *at - '0' : *at - 'a' + 10);

		for (size_t i = 0; i < count || (carry && i < sizeof(digits)); i++, carry /= 10) {
			carry += i < count ? 16U * digits[i] : 0;
			count += i == count;
			digits[i] = carry % 10;
		}
	}
	while (count)
		fputc('0' + digits[--count], text);
}

static bool put_integer(FILE *text, struct object *value)
{
	int overflow;
	const long long number = py.PyLong_AsLongLongAndOverflow(value, &overflow);

	if (type_of(value) == py.PyBool_Type)
		return fputs(number ? "True" : "False", text) >= 0;
	if (!overflow)
		return fprintf(text, "%lld", number) > 0;

	/* The interpreter's own decimal conversion would run the program's signal handlers. */
	OWNED hexadecimal = py.PyLong_AsDouble(value) != -1 ? py.PyNumber_ToBase(value, 16) : NULL;
	OWNED bytes = NULL;
	const char *digits = string_text(hexadecimal, &bytes);

	if (digits)
		put_decimal(text, digits);
	return digits;
}

static void put_value(FILE *text, struct object *value)
{
	if (!value) {
		fputc('?', text);
	} else if (value == py._Py_NoneStruct) {
		fputs("None", text);
	} else if (is_of_type(value, TYPE_OF_STR | TYPE_OF_BYTES)) {
		put_string(text, value, is_of_type(value, TYPE_OF_BYTES));
	} else if (py.PyType_IsSubtype(type_of(value), py.PyFloat_Type)) {
		put_float(text, py.PyFloat_AsDouble(value), ADD_DOT_ZERO);
	} else if (py.PyType_IsSubtype(type_of(value), py.PyComplex_Type)) {
		put_float(text, py.PyComplex_RealAsDouble(value), 0);
		put_float(text, py.PyComplex_ImagAsDouble(value), ADD_SIGN);
		fputc('j', text);
	} else if (is_of_type(value, TYPE_OF_TYPE)) {
		fprintf(text, "<class %.200s>", type_fields(value)->name);
	} else if (!is_of_type(value, TYPE_OF_INT) || !put_integer(text, value)) {
		put_object(text, value);
	}
	py.PyErr_Clear();
}

struct value_texts values_of_arguments(struct object *code)
{
	static const char rest[] = "...";
	TRACER_WORK;
	const size_t all = code_parameters(code), count = all < MAX_ARGUMENTS ? all : MAX_ARGUMENTS;
	struct object *arguments[MAX_ARGUMENTS];
	struct value_texts values = { 0 };
	FILE *text = open_memstream(&values.bytes, &values.size);
	bool is_cut = false;

	if (!text)
		return values;
	frame_arguments(code, arguments, count);
	for (size_t i = 0; i < count; i++) {
		OWNED argument = arguments[i];
		const long start = ftell(text);

		if (is_cut)
			continue;
		put_value(text, argument);
		fputc('\0', text);
		is_cut = ftell(text) > FTR_MAX_SYNTHETIC_VALUES - (long)sizeof(rest);
		if (is_cut)
			fseek(text, start, SEEK_SET);
	}
	if (is_cut || count < all)
		fwrite(rest, sizeof(rest), 1, text);
	fclose(text);
	return values;
}

struct value_texts values_unknown(struct object *code)
{
	static const char unknown[] = "?";
	TRACER_WORK;
	const size_t all = code_parameters(code), count = all < MAX_ARGUMENTS ? all : MAX_ARGUMENTS;
	struct value_texts values = { count ? malloc(count * sizeof(unknown)) : NULL, .size = 0 };

	for (; values.bytes && values.size < count * sizeof(unknown);
	     values.size += sizeof(unknown))
		memcpy(values.bytes + values.size, unknown, sizeof(unknown));
	return values;
}

struct value_texts values_of_result(struct object *value, bool is_exception)
{
	TRACER_WORK;
	struct value_texts values = { 0 };
	FILE *text = open_memstream(&values.bytes, &values.size);

	if (!text)
		return values;
	if (is_exception)
		fprintf(text, "<raised%s%.200s>", value ? " " : "",
			value ? type_fields(type_of(value))->name : "");
	else
		put_value(text, value);
	fputc('\0', text);
	fclose(text);
	return values;
}

void values_record(struct ftr_synthetic_event event, struct value_texts values)
{
	event.values = values.bytes;
	event.values_size = (uint32_t)values.size;
	ftr_synthetic_record(&event);
	free(values.bytes);
}
