/* Types, as far as passing and showing a value needs them: from DWARF, a spec or the libc table. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

#define WORD_SIZE 8
#define LONG_DOUBLE_SIZE 16

enum type_kind {
	TYPE_UNKNOWN,
	TYPE_VOID,

	TYPE_WORD, /* nothing is known, so the value decides how it looks */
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
	TYPE_STRING_POINTER, /* likewise */

	TYPE_FLOAT,
	TYPE_ODD_FLOAT, /* of a format that C has no plain type for: passed like the others, and not
			   shown */
	TYPE_COMPLEX,
	TYPE_STRUCT,
	TYPE_UNION,
	TYPE_ARRAY,
	TYPE_VECTOR,
	TYPE_TEXT, /* in place, up to a zero byte or the size, if that is not 0 */
};

enum passing {
	PASSED_BY_VALUE,
	PASSED_SOMEHOW,
	PASSED_BY_REFERENCE,
};

/* With a mask, it names a value of those bits. */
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

/* One of the things that a value may be, as its tag says. */
struct variant {
	const char *name; /* or NULL */
	struct field payload; /* its type may be NULL */
	uint64_t tag;
	bool is_default; /* it has every tag that no other has */
	bool is_impossible; /* it holds a type that has no values */
};

enum view_kind {
	VIEW_TEXT, /* the first field points to it, and the second is its length */
	VIEW_INLINE_TEXT, /* likewise, but the first field is the text itself */
	VIEW_SIZE, /* the first field; or how many units lie between it and the second */
	VIEW_BIT_COUNT, /* the bits that lie between those two, and as many as the third field says
			 */
	VIEW_MEMBER, /* the first field alone */
	VIEW_TUPLE, /* all its fields, without their names */
	VIEW_CHOICE, /* one of the variants; the first field is the tag, if it has a type */
};

/* How people think of a struct or a union, where that is not as its fields. */
struct view {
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
	uint32_t field_alignment; /* what its fields alone would need; 0 if it can have none */
	bool is_signed;
	bool is_atomic;
	bool is_bit_precise; /* a _BitInt, whose bits beyond its width may hold anything */
	uint8_t width; /* of that, or 0 if DWARF does not say */
	bool is_coroutine, is_tuple; /* in Rust */
	const struct view *view; /* or NULL */
	const struct constants *constants;
	const struct type *element; /* of an array, a vector or a complex number */
	const struct field *fields;
	size_t field_count;
	Dwarf_Die pointee; /* read only when it is shown; all zero if there is none */
	const struct type *referent; /* instead of that, for a reference that DWARF does not have */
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

static inline bool type_has_view(const struct type *type, enum view_kind kind)
{
	return type->view && type->view->kind == kind;
}

static inline bool type_is_string(const struct type *type)
{
	return type->view && type->view->is_string;
}

#define SCALAR_TYPE(its_kind, bytes, ...)                                              \
	{                                                                              \
		.kind = (its_kind), .size = (bytes), .alignment = (bytes), __VA_ARGS__ \
	}
