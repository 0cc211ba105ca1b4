#include <ctype.h>
#include <sys/param.h>

#include "base/error.h"
#include "base/text.h"
#include "symbols/demangle/demangle.h"
#include "trace/annotation.h"
#include "values/string_writer.h"
#include "values/template.h"
#include "values/values.h"

/* The longest string with every byte escaped, and a little around it. */
#define MAX_VALUE_LENGTH (4 * MAX_STRING_LIMIT + 1024)

/* This much room is reserved for each value, so that long values cannot crowd out the rest. */
#define MIN_ROOM 64
#define VALUE_OVERHEAD 32

/* With no type to go by, words from here to UINT32_MAX are most likely small negative ints. */
#define LOWEST_NEGATIVE_INT 0xffff0000

struct call {
	const uint8_t *payload;
	const struct address_namer *namer;
	unsigned string_limit;
	struct named_number {
		const char *text; /* where its name begins, if a scalar has been given one */
		uint64_t value;
		bool is_signed;
	} * named;
};

static struct ftr_memory memory_of(const struct call *call, const struct operand *operand)
{
	struct ftr_memory memory;

	memcpy(&memory, call->payload + operand->capture, sizeof(memory));
	return memory;
}

static inline bool fetch(const struct call *call, const struct operand *operand, uint64_t *value)
{
	const uint8_t *bytes = call->payload + operand->capture + operand->offset;

	*value = operand->constant;
	if (operand->kind == OPERAND_MEMORY) {
		struct ftr_memory memory = memory_of(call, operand);

		if (memory.steps != operand->steps ||
		    memory.length < operand->offset + operand->size)
			return false;
		bytes += sizeof(memory);
	} else if (operand->kind != OPERAND_PLAIN) {
		return operand->kind == OPERAND_CONSTANT;
	}
	if (operand->size == sizeof(uint64_t)) {
		memcpy(value, bytes, sizeof(uint64_t));
	} else if (operand->size == sizeof(uint32_t)) {
		uint32_t half;

		memcpy(&half, bytes, sizeof(half));
		*value = half;
	} else {
		memcpy(value, bytes, operand->size);
	}
	return true;
}

/* A type_info holds its type's mangled name, after a star if the type is local to a file. */
static void write_type_name(struct string_writer *out, const char *mangled)
{
	static const char lead[] = "typeinfo name for ";
	AUTO_FREE char *symbol = text_format("_ZTS%s", mangled + (*mangled == '*'));
	AUTO_FREE char *plain = demangle(symbol, DEMANGLE_FULL);

	if (text_starts_with(plain, lead))
		string_put_text(out, plain + strlen(lead));
	else
		string_put_quoted(out, (const uint8_t *)mangled, strlen(mangled), false);
}

static void write_text(struct string_writer *out, const struct call *call, const struct part *part)
{
	struct ftr_memory memory = memory_of(call, &part->first);
	const uint8_t *bytes = call->payload + part->first.capture + sizeof(memory);
	size_t read = MIN(memory.length, part->first.size);
	uint64_t length = UINT64_MAX, factor;

	if (memory.steps != part->first.steps ||
	    (part->second.kind && !fetch(call, &part->second, &length))) {
		string_put_text(out, "?");
		return;
	}
	length >>= part->first_bit;
	if (fetch(call, &part->factor, &factor) && __builtin_mul_overflow(length, factor, &length))
		length = UINT64_MAX;
	if (!read && (length || (!memory.pointer && !part->null_is_empty))) {
		string_put_pointer(out, memory.pointer);
		return;
	}

	const uint8_t *zero = part->kind != PART_BYTES ? memchr(bytes, 0, read) : NULL;

	if (zero && part->kind == PART_TYPE_NAME)
		return write_type_name(out, (const char *)bytes);
	if (zero)
		length = MIN(length, (size_t)(zero - bytes));

	size_t shown = MIN(length, MIN(read, call->string_limit));

	string_put_quoted(out, bytes, shown, shown < length);
}

static void write_word(struct string_writer *out, uint64_t value)
{
	if (value >= LOWEST_NEGATIVE_INT && value <= UINT32_MAX)
		string_put_integer(out, (uint64_t)(int32_t)value, true);
	else if ((int64_t)value >= INT32_MIN && (int64_t)value <= UINT32_MAX)
		string_put_integer(out, value, true);
	else
		string_put_hex(out, value);
}

/* Programs know glibc's three standard streams by the names of the pointers to them. */
static bool write_stream(struct string_writer *out, const char *name)
{
	static const char lead[] = "_IO_2_1_";

	if (*name != '_' || !text_starts_with(name, lead) ||
	    !text_ends_with(name + strlen(lead), "_"))
		return false;
	string_put_bytes(out, name + strlen(lead), strlen(name) - strlen(lead) - 1);
	return true;
}

static void write_data(struct string_writer *out, const struct call *call, uint64_t value,
		       ftr_address address)
{
	const struct address_namer *namer = call->namer;
	uint64_t offset = 0;
	const char *name = namer && ftr_address_module(address) ?
				   namer->variable(namer->context, address, &offset) :
				   NULL;

	if (!name)
		return string_put_pointer(out, value);
	if (!offset && write_stream(out, name))
		return;
	string_put_text(out, "&");
	string_put_text(out, name);
	if (offset) {
		string_put_text(out, "+");
		string_put_integer(out, offset, false);
	}
}

static void write_code(struct string_writer *out, const struct call *call, uint64_t value,
		       ftr_address address)
{
	const struct address_namer *namer = call->namer;
	const char *name = value && namer ? namer->function(namer->context, address) : NULL;

	if (!name || !*name)
		return write_data(out, call, value, address);

	AUTO_FREE char *plain = *name == '_' ? demangle(name, DEMANGLE_SIMPLE) : NULL;

	string_put_text(out, "&");
	string_put_text(out, plain ?: name);
}

static void write_float(struct string_writer *out, const struct part *part, uint64_t low,
			uint64_t high)
{
	union {
		uint64_t words[2];
		float single;
		double as_double;
		long double extended;
	} number = { { low, high } };

	if (part->kind == PART_LONG_DOUBLE)
		string_put_float(out, number.extended, LONG_DOUBLE_SIZE, part->is_signed);
	else if (part->first.size == sizeof(float))
		string_put_float(out, number.single, sizeof(float), part->is_signed);
	else
		string_put_float(out, number.as_double, sizeof(double), part->is_signed);
}

static void write_short_text(struct string_writer *out, const struct part *part, uint64_t low,
			     uint64_t high)
{
	const uint64_t words[] = { low, high };

	string_put_quoted(out, (const uint8_t *)words,
			  strnlen((const char *)words, part->first.size + part->second.size),
			  false);
}

static void write_distance(struct string_writer *out, const struct part *part, uint64_t start,
			   uint64_t end)
{
	if (end < start || (end - start) % part->factor.constant)
		string_put_text(out, "?");
	else
		string_put_integer(out, (end - start) / part->factor.constant, false);
}

static void write_bit_distance(struct string_writer *out, const struct call *call,
			       const struct part *part, uint64_t start, uint64_t end)
{
	uint64_t more;

	if (end < start || !fetch(call, &part->factor, &more))
		string_put_text(out, "?");
	else
		string_put_integer(out, 8 * (end - start) + more, false);
}

static unsigned __int128 extended(unsigned __int128 value, unsigned bits, bool is_signed)
{
	const unsigned spare = 128 - bits;

	value <<= spare;
	return is_signed ? (unsigned __int128)((__int128)value >> spare) : value >> spare;
}

/* If the width is in doubt, a number is shown only if it is the same for each possible width. */
static void write_wide_integer(struct string_writer *out, const struct part *part,
			       unsigned __int128 raw)
{
	const unsigned __int128 value = extended(raw, part->bits, part->is_signed);

	if (part->min_bits && extended(raw, part->min_bits, part->is_signed) != value)
		string_put_text(out, "?");
	else
		string_put_wide_integer(out, value, part->is_signed);
}

static inline void write_scalar(struct string_writer *out, const struct call *call,
				const struct part *part)
{
	uint64_t raw, second = 0;

	if (!fetch(call, &part->first, &raw) ||
	    (part->second.kind && !fetch(call, &part->second, &second))) {
		string_put_text(out, "?");
		return;
	}

	unsigned spare = 64U - MIN(part->bits, 64U);
	uint64_t raised = raw >> part->first_bit << spare, bits = raised >> spare;
	uint64_t value = part->is_signed ? (uint64_t)((int64_t)raised >> spare) : bits;

	if (part->constants || part->kind == PART_POINTER || part->kind == PART_CODE ||
	    part->kind == PART_CHAR)
		*call->named = (struct named_number){ out->at, value, part->is_signed };
	if (part->constants && string_put_constant(out, value, part->constants))
		return;
	switch (part->kind) {
	case PART_WORD:
		return write_word(out, value);
	case PART_HEX:
		return string_put_hex(out, bits);
	case PART_OCTAL:
		return string_put_octal(out, bits);
	case PART_CHAR:
		return string_put_char(out, (uint32_t)bits);
	case PART_POINTER:
		return write_data(out, call, bits,
				  ftr_file_page_address((ftr_file_page)second, bits));
	case PART_DISTANCE:
		return write_distance(out, part, raw, second);
	case PART_CODE:
		return write_code(out, call, bits, second);
	case PART_BIT_DISTANCE:
		return write_bit_distance(out, call, part, raw, second);
	case PART_WIDE_INTEGER:
		return write_wide_integer(out, part, (unsigned __int128)second << 64 | raw);
	case PART_SHORT_TEXT:
		return write_short_text(out, part, raw, second);
	case PART_FLOAT:
	case PART_LONG_DOUBLE:
		return write_float(out, part, raw, second);
	case PART_BOOL:
		if (bits <= 1)
			return string_put_text(out, bits ? "true" : "false");
		break;
	case PART_ENUM:
		if (part->constants && part->constants->are_flags)
			return string_put_hex(out, bits);
		break;
	}
	string_put_integer(out, value, part->is_signed);
}

static bool takes_next_part(struct string_writer *out, const struct call *call,
			    const struct part *part)
{
	uint64_t raw;

	if (part->kind == PART_SKIP)
		return false;
	if (fetch(call, &part->first, &raw))
		return part->kind == PART_IF_READ ||
		       !((raw >> part->first_bit ^ part->second.constant) << (64U - part->bits));
	if (part->shows_address && memory_of(call, &part->first).steps == part->first.steps)
		string_put_pointer(out, memory_of(call, &part->first).pointer);
	else if (part->kind == PART_IF_READ)
		string_put_text(out, "?");
	return false;
}

/* Returns the next value's first part. A value's last part is never skipped. */
static const struct part *write_value(struct string_writer *out, const struct call *call,
				      const struct part *part)
{
	do {
		if (part->before)
			string_put_text(out, part->before);
		if (part->kind >= PART_TEXT)
			write_text(out, call, part);
		else if (part->kind >= PART_UNKNOWN)
			write_scalar(out, call, part);
		else if (part->kind != PART_NOTHING && !takes_next_part(out, call, part))
			part += part->skipped;
	} while (!part++->ends_value);
	return part;
}

static bool shows_last_value(const struct call *call, const struct value_template *list)
{
	uint64_t value;

	if (likely(!list->condition.kind))
		return true;
	return call->payload && fetch(call, &list->condition, &value) &&
	       (!(list->condition_bits[0] & ~value) || !(list->condition_bits[1] & ~value));
}

/* Only if the name is the whole value. NULL, numbers and ASCII characters speak for themselves. */
static void put_number(byte_buffer *items, const struct named_number *named, const char *text)
{
	char digits[sizeof("-9223372036854775808")];
	struct string_writer out = { digits, digits + sizeof(digits), false };

	if (named->text != text || isdigit((unsigned char)*text) || *text == '-' ||
	    (*text == '\'' && named->value <= INT8_MAX) ||
	    (!named->value && text_starts_with(text, "NULL")))
		return;
	string_put_integer(&out, named->value, named->is_signed);
	annotation_put(items, ANNOTATION_NUMBER, digits, (size_t)(out.at - digits));
}

void values_format(const struct value_plan *plan, bool at_exit, const uint8_t *payload,
		   const struct address_namer *namer, byte_buffer *items)
{
	const struct value_template *list =
		at_exit ? &plan->templates->exit : &plan->templates->entry;
	struct named_number named = { 0 };
	struct call call = { payload, namer, plan->templates->string_limit, &named };
	enum annotation_kind kind = at_exit ? ANNOTATION_RESULT : ANNOTATION_ARGUMENT;
	const size_t shown = list->shown_count - !shows_last_value(&call, list);
	const size_t count = list->value_count > list->shown_count ? list->value_count : shown;
	size_t spare = MAX_ANNOTATION_BYTES / 2 - MAX_VALUES * (MIN_ROOM + VALUE_OVERHEAD);
	const struct part *part = list->parts;
	char text[MAX_VALUE_LENGTH + sizeof("...")];

	for (size_t i = 0; i < count; i++) {
		struct string_writer out = { text, text + MIN(MIN_ROOM + spare, MAX_VALUE_LENGTH),
					     false };

		named.text = NULL;
		if (likely(payload))
			part = write_value(&out, &call, part);
		else
			string_put_text(&out, "?");
		if (unlikely(out.overflowed))
			out.at = stpcpy(out.at, "...");

		size_t length = (size_t)(out.at - text);

		spare -= MIN(spare, length);
		annotation_put(items, i < shown ? kind : ANNOTATION_OPERAND, text, length);
		text[length] = '\0';
		put_number(items, &named, text);
	}
}
