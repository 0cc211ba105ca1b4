#include <sys/param.h>

#include "base/error.h"
#include "base/text.h"
#include "symbols/demangle/demangle.h"
#include "trace/annotation.h"
#include "values/pen.h"
#include "values/shown.h"
#include "values/values.h"

/* The longest string with every byte escaped, and a little around it. */
#define LONGEST_VALUE (4 * LONGEST_STRING_LIMIT + 1024)

/* This much room is reserved for each value, so that long values cannot crowd out the rest. */
#define LEAST_ROOM 64
#define VALUE_OVERHEAD 8

/* With no type to go by, words from here to UINT32_MAX are most likely small negative ints. */
#define LOWEST_NEGATIVE_INT 0xffff0000

struct call {
	const uint8_t *payload;
	const struct address_namer *namer;
	unsigned string_limit;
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
static void write_type_name(struct pen *pen, const char *mangled)
{
	static const char lead[] = "typeinfo name for ";
	AUTO_FREE char *symbol = text_format("_ZTS%s", mangled + (*mangled == '*'));
	AUTO_FREE char *plain = demangle(symbol, DEMANGLE_FULL);

	if (text_starts_with(plain, lead))
		pen_text(pen, plain + strlen(lead));
	else
		pen_quoted(pen, (const uint8_t *)mangled, strlen(mangled), false);
}

static void write_text(struct pen *pen, const struct call *call, const struct part *part)
{
	struct ftr_memory memory = memory_of(call, &part->first);
	const uint8_t *bytes = call->payload + part->first.capture + sizeof(memory);
	size_t read = MIN(memory.length, part->first.size);
	uint64_t length = UINT64_MAX, factor;

	if (memory.steps != part->first.steps ||
	    (part->second.kind && !fetch(call, &part->second, &length))) {
		pen_text(pen, "?");
		return;
	}
	length >>= part->first_bit;
	if (fetch(call, &part->factor, &factor) && __builtin_mul_overflow(length, factor, &length))
		length = UINT64_MAX;
	if (!read && (length || (!memory.pointer && !part->null_is_empty))) {
		pen_pointer(pen, memory.pointer);
		return;
	}

	const uint8_t *zero = part->look != LOOK_BYTES ? memchr(bytes, 0, read) : NULL;

	if (zero && part->look == LOOK_TYPE_NAME)
		return write_type_name(pen, (const char *)bytes);
	if (zero)
		length = MIN(length, (size_t)(zero - bytes));

	size_t shown = MIN(length, MIN(read, call->string_limit));

	pen_quoted(pen, bytes, shown, shown < length);
}

static void write_word(struct pen *pen, uint64_t value)
{
	if (value >= LOWEST_NEGATIVE_INT && value <= UINT32_MAX)
		pen_integer(pen, (uint64_t)(int32_t)value, true);
	else if ((int64_t)value >= INT32_MIN && (int64_t)value <= UINT32_MAX)
		pen_integer(pen, value, true);
	else
		pen_hex(pen, value);
}

/* Programs know glibc's three standard streams by the names of the pointers to them. */
static bool write_stream(struct pen *pen, const char *name)
{
	static const char lead[] = "_IO_2_1_";

	if (*name != '_' || !text_starts_with(name, lead) ||
	    !text_ends_with(name + strlen(lead), "_"))
		return false;
	pen_bytes(pen, name + strlen(lead), strlen(name) - strlen(lead) - 1);
	return true;
}

static void write_data(struct pen *pen, const struct call *call, uint64_t value,
		       ftr_address address)
{
	const struct address_namer *namer = call->namer;
	uint64_t offset = 0;
	const char *name = namer && ftr_address_module(address) ?
				   namer->variable(namer->context, address, &offset) :
				   NULL;

	if (!name)
		return pen_pointer(pen, value);
	if (!offset && write_stream(pen, name))
		return;
	pen_text(pen, "&");
	pen_text(pen, name);
	if (offset) {
		pen_text(pen, "+");
		pen_integer(pen, offset, false);
	}
}

static void write_code(struct pen *pen, const struct call *call, uint64_t value,
		       ftr_address address)
{
	const struct address_namer *namer = call->namer;
	const char *name = value && namer ? namer->function(namer->context, address) : NULL;

	if (!name || !*name)
		return write_data(pen, call, value, address);

	AUTO_FREE char *plain = *name == '_' ? demangle(name, DEMANGLE_SIMPLE) : NULL;

	pen_text(pen, "&");
	pen_text(pen, plain ?: name);
}

static void write_float(struct pen *pen, const struct part *part, uint64_t low, uint64_t high)
{
	union {
		uint64_t words[2];
		float single;
		double twice;
		long double extended;
	} number = { { low, high } };

	if (part->look == LOOK_LONG_DOUBLE)
		pen_float(pen, number.extended, LONG_DOUBLE_SIZE, part->is_signed);
	else if (part->first.size == sizeof(float))
		pen_float(pen, number.single, sizeof(float), part->is_signed);
	else
		pen_float(pen, number.twice, sizeof(double), part->is_signed);
}

static void write_short_text(struct pen *pen, const struct part *part, uint64_t low, uint64_t high)
{
	const uint64_t words[] = { low, high };

	pen_quoted(pen, (const uint8_t *)words,
		   strnlen((const char *)words, part->first.size + part->second.size), false);
}

static void write_distance(struct pen *pen, const struct part *part, uint64_t start, uint64_t end)
{
	if (end < start || (end - start) % part->factor.constant)
		pen_text(pen, "?");
	else
		pen_integer(pen, (end - start) / part->factor.constant, false);
}

static void write_bit_distance(struct pen *pen, const struct call *call, const struct part *part,
			       uint64_t start, uint64_t end)
{
	uint64_t more;

	if (end < start || !fetch(call, &part->factor, &more))
		pen_text(pen, "?");
	else
		pen_integer(pen, 8 * (end - start) + more, false);
}

static unsigned __int128 extended(unsigned __int128 value, unsigned bits, bool is_signed)
{
	const unsigned spare = 128 - bits;

	value <<= spare;
	return is_signed ? (unsigned __int128)((__int128)value >> spare) : value >> spare;
}

/* If the width is in doubt, a number is shown only if it is the same for each possible width. */
static void write_wide_integer(struct pen *pen, const struct part *part, unsigned __int128 raw)
{
	const unsigned __int128 value = extended(raw, part->bits, part->is_signed);

	if (part->least_bits && extended(raw, part->least_bits, part->is_signed) != value)
		pen_text(pen, "?");
	else
		pen_wide_integer(pen, value, part->is_signed);
}

static inline void write_scalar(struct pen *pen, const struct call *call, const struct part *part)
{
	uint64_t raw, second = 0;

	if (!fetch(call, &part->first, &raw) ||
	    (part->second.kind && !fetch(call, &part->second, &second))) {
		pen_text(pen, "?");
		return;
	}

	unsigned spare = 64U - MIN(part->bits, 64U);
	uint64_t raised = raw >> part->first_bit << spare, bits = raised >> spare;
	uint64_t value = part->is_signed ? (uint64_t)((int64_t)raised >> spare) : bits;

	if (part->constants && pen_constant(pen, value, part->constants))
		return;
	switch (part->look) {
	case LOOK_WORD:
		return write_word(pen, value);
	case LOOK_HEX:
		return pen_hex(pen, bits);
	case LOOK_OCTAL:
		return pen_octal(pen, bits);
	case LOOK_CHAR:
		return pen_char(pen, (uint32_t)bits);
	case LOOK_POINTER:
		return write_data(pen, call, bits,
				  ftr_file_page_address((ftr_file_page)second, bits));
	case LOOK_DISTANCE:
		return write_distance(pen, part, raw, second);
	case LOOK_CODE:
		return write_code(pen, call, bits, second);
	case LOOK_BIT_DISTANCE:
		return write_bit_distance(pen, call, part, raw, second);
	case LOOK_WIDE_INTEGER:
		return write_wide_integer(pen, part, (unsigned __int128)second << 64 | raw);
	case LOOK_SHORT_TEXT:
		return write_short_text(pen, part, raw, second);
	case LOOK_FLOAT:
	case LOOK_LONG_DOUBLE:
		return write_float(pen, part, raw, second);
	case LOOK_BOOL:
		if (bits <= 1)
			return pen_text(pen, bits ? "true" : "false");
		break;
	case LOOK_ENUM:
		if (part->constants && part->constants->are_flags)
			return pen_hex(pen, bits);
		break;
	}
	pen_integer(pen, value, part->is_signed);
}

static bool goes_on(struct pen *pen, const struct call *call, const struct part *part)
{
	uint64_t raw;

	if (part->look == LOOK_SKIP)
		return false;
	if (fetch(call, &part->first, &raw))
		return part->look == LOOK_IF_READ ||
		       !((raw >> part->first_bit ^ part->second.constant) << (64U - part->bits));
	if (part->shows_address && memory_of(call, &part->first).steps == part->first.steps)
		pen_pointer(pen, memory_of(call, &part->first).pointer);
	else if (part->look == LOOK_IF_READ)
		pen_text(pen, "?");
	return false;
}

/* Returns the next value's first part. A value's last part is never skipped. */
static const struct part *write_value(struct pen *pen, const struct call *call,
				      const struct part *part)
{
	do {
		if (part->before)
			pen_text(pen, part->before);
		if (part->look >= LOOK_TEXT)
			write_text(pen, call, part);
		else if (part->look >= LOOK_UNKNOWN)
			write_scalar(pen, call, part);
		else if (part->look != LOOK_NOTHING && !goes_on(pen, call, part))
			part += part->skipped;
	} while (!part++->ends_value);
	return part;
}

static bool shows_last_value(const struct call *call, const struct shown_value_list *list)
{
	uint64_t value;

	if (likely(!list->condition.kind))
		return true;
	return call->payload && fetch(call, &list->condition, &value) &&
	       (!(list->condition_bits[0] & ~value) || !(list->condition_bits[1] & ~value));
}

void values_format(const struct value_plan *plan, bool at_exit, const uint8_t *payload,
		   const struct address_namer *namer, byte_buffer *items)
{
	const struct shown_value_list *list = at_exit ? &plan->shown->exit : &plan->shown->entry;
	struct call call = { payload, namer, plan->shown->string_limit };
	enum annotation_kind kind = at_exit ? ANNOTATION_RESULT : ANNOTATION_ARGUMENT;
	size_t count = list->value_count - !shows_last_value(&call, list);
	size_t spare = MAX_ANNOTATION_BYTES / 2 - MAX_VALUES * (LEAST_ROOM + VALUE_OVERHEAD);
	const struct part *part = list->parts;
	char text[LONGEST_VALUE + sizeof("...")];

	for (size_t i = 0; i < count; i++) {
		struct pen pen = { text, text + MIN(LEAST_ROOM + spare, LONGEST_VALUE), false };

		if (likely(payload))
			part = write_value(&pen, &call, part);
		else
			pen_text(&pen, "?");
		if (unlikely(pen.ran_out))
			pen.at = stpcpy(pen.at, "...");

		size_t length = (size_t)(pen.at - text);

		spare -= MIN(spare, length);
		annotation_put(items, kind, text, length);
	}
}
