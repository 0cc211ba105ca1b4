/* Types, as far as passing and showing a value needs them: from DWARF, a spec or the libc table. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

#define WORD_SIZE 8
#define LONG_DOUBLE_SIZE 16

enum type_kind {
	TYPE_UNKNOWN,
	TYPE_VOID,

	TYPE_WORD, /* nothing is known, so the value decides how it is shown */
	TYPE_INTEGER,
	TYPE_HEX,
	TYPE_OCTAL,
	TYPE_CHAR,
	TYPE_BOOL,
	TYPE_ENUM,
	TYPE_POINTER,
	TYPE_CODE_POINTER,
	TYPE_TEXT_POINTER,
	TYPE_NULL, /* nullptr_t, for which callers need not set the register */
	TYPE_TYPE_POINTER, /* to a std::type_info */
	TYPE_REFERENCE, /* shown as what it refers to */
	TYPE_STRING_POINTER, /* to a std::string, which is shown as its text */

	TYPE_FLOAT,
	/* Of a format that C has no plain type for; passed like a float, and not shown. */
	TYPE_ODD_FLOAT,
	TYPE_COMPLEX,
	TYPE_STRUCT,
	TYPE_UNION,
	TYPE_ARRAY,
	TYPE_VECTOR,
	TYPE_TEXT, /* text in place, up to a zero byte or to the size, if that is not 0 */
};

enum passing {
	PASSED_BY_VALUE,
	PASSING_UNKNOWN,
	PASSED_BY_REFERENCE,
};

/* With a mask, a constant names one value of those bits. */
struct constant {
	const char *name;
	uint64_t value, mask;
};

struct constants {
	const struct constant *items;
	size_t count;
	bool are_flags;
};

struct field {
	const char *name; /* NULL for a base class or an anonymous member */
	const struct type *type;
	uint32_t offset;
	uint8_t first_bit, bits; /* of a bit-field */
};

/* One of the alternatives of a tagged union. */
struct variant {
	const char *name; /* or NULL */
	struct field payload; /* its type may be NULL */
	uint64_t tag;
	bool is_default; /* it is chosen for every tag that no other variant has */
	bool is_impossible; /* it holds a type that has no values */
};

enum view_kind {
	PRINT_TEXT, /* the first field points to the text, and the second is its length */
	PRINT_INLINE_TEXT, /* the first field is the text itself, and the second is its length */
	PRINT_SIZE, /* the first field; or how many units lie between the first and the second */
	PRINT_BIT_COUNT, /* the bits between the first two fields, plus the third field */
	PRINT_MEMBER, /* the first field alone */
	PRINT_TUPLE, /* all its fields, without their names */
	PRINT_CHOICE, /* one of the variants; the first field is the tag, if it has a type */
};

/*
 * A pretty-printer: how to show a struct or a union whose fields would say little, such as a
 * string.
 */
struct printer {
	enum view_kind kind;
	bool is_string;
	struct field first, second, third;
	const char *label; /* of a size */
	uint32_t unit;
	const struct variant *variants;
	size_t variant_count;
};

struct type {
	enum type_kind kind;
	enum passing passing;
	uint32_t size, alignment;
	/* The alignment that its fields alone would need; 0 if it can have none. */
	uint32_t field_alignment;
	bool is_signed;
	bool is_atomic;
	bool is_bit_precise; /* a _BitInt, whose bits beyond its width may hold anything */
	uint8_t width; /* of a _BitInt; 0 if DWARF does not say */
	bool is_coroutine, is_tuple; /* in Rust */
	const struct printer *printer; /* or NULL */
	const struct constants *constants;
	const struct type *element; /* of an array, a vector or a complex number */
	const struct field *fields;
	size_t field_count;
	Dwarf_Die pointee; /* read only when the value is shown; all zero if there is none */
	/* Replaces pointee, for a reference that DWARF does not have. */
	const struct type *referent;
};

static inline bool type_is_pointer(const struct type *type)
{
	return type->kind >= TYPE_POINTER && type->kind <= TYPE_STRING_POINTER;
}

static inline bool type_is_integral(const struct type *type)
{
	return type->kind >= TYPE_WORD && type->kind <= TYPE_STRING_POINTER;
}

static inline bool type_has_fields(const struct type *type)
{
	return type->kind == TYPE_STRUCT || type->kind == TYPE_UNION;
}

static inline bool type_is_scalar(const struct type *type)
{
	return type_is_integral(type) || type->kind == TYPE_FLOAT;
}

static inline bool type_has_printer(const struct type *type, enum view_kind kind)
{
	return type->printer && type->printer->kind == kind;
}

static inline bool type_is_string(const struct type *type)
{
	return type->printer && type->printer->is_string;
}

#define SCALAR_TYPE(its_kind, bytes, ...)                                              \
	{                                                                              \
		.kind = (its_kind), .size = (bytes), .alignment = (bytes), __VA_ARGS__ \
	}
