/* Rust's v0 symbols (RFC 2603), which are printed as they are read. */
#include <inttypes.h>

#include "symbols/demangle/demangler.h"
#include "symbols/demangle/punycode.h"

/* NOLINTBEGIN(misc-no-recursion): the grammar is recursive, and descend() bounds the depth. */

struct reader {
	struct demangler *d;
	/*
	 * A hidden part is read without following its back references, so that it takes linear
	 * time.
	 */
	unsigned hidden;
	uint64_t lifetimes; /* how many are bound here */
	bool in_value; /* generic arguments follow "::" here */
	bool has_open_arguments; /* a trait in a dyn type has arguments, which bindings may join */
	bool shows_home; /* show the module that the function's impl is in */
};

typedef void read_function(struct reader *r);
static read_function read_path, read_type, read_constant;

static const char *const basic_types[128] = {
	['a'] = "i8",  ['b'] = "bool", ['c'] = "char",	['d'] = "f64",	 ['e'] = "str",
	['f'] = "f32", ['h'] = "u8",   ['i'] = "isize", ['j'] = "usize", ['l'] = "i32",
	['m'] = "u32", ['n'] = "i128", ['o'] = "u128",	['p'] = "_",	 ['s'] = "i16",
	['t'] = "u16", ['u'] = "()",   ['v'] = "...",	['x'] = "i64",	 ['y'] = "u64",
	['z'] = "!"
};

static void show(struct reader *r, const char *text)
{
	if (!r->hidden)
		put(r->d, text);
}

static void show_number(struct reader *r, const char *format, uint64_t number)
{
	if (!r->hidden)
		put_number(r->d, format, number);
}

static void hide(struct reader *r, read_function *read)
{
	r->hidden++;
	read(r);
	r->hidden--;
}

/* "_" is 0, "0_" is 1, and so on in base 62. */
static uint64_t take_index(struct demangler *d)
{
	uint64_t number = 0;

	if (take(d, "_"))
		return 0;
	for (char c; (c = take_byte(d)) != '_';) {
		require(d, is_digit(c) || is_lower(c) || is_upper(c));
		number = number * 62 + (is_digit(c) ? c - '0' :
					is_lower(c) ? c - 'a' + 10 :
						      c - 'A' + 36);
	}
	return number + 1;
}

static uint64_t take_optional(struct demangler *d, const char *tag)
{
	return take(d, tag) ? take_index(d) + 1 : 0;
}

/* The prefix is shown unless the identifier is empty. */
static void read_identifier(struct reader *r, const char *prefix)
{
	bool is_encoded = take(r->d, "u");
	uint32_t length = take(r->d, "0") ? 0 : take_decimal(r->d);

	take(r->d, "_");

	const char *text = take_bytes(r->d, length);

	if (r->hidden || !length)
		return;
	put(r->d, prefix);
	(is_encoded ? put_punycode : put_bytes)(r->d, text, length);
}

/* If a reference to an earlier place comes next, reads what is there. */
static bool follow(struct reader *r, read_function *read)
{
	struct demangler *d = r->d;
	const char *origin = d->symbol + strlen("_R"), *reference = d->at;

	if (!take(d, "B"))
		return false;

	uint64_t offset = take_index(d);
	const char *next = d->at;

	require(d, offset < (uint64_t)(reference - origin));
	if (!r->hidden) {
		d->at = origin + offset;
		read(r);
		/* What was read again may have been long, and shown nothing. */
		spend(d, d->at - (origin + offset));
		d->at = next;
	}
	return true;
}

/* Reads items up to an E. Returns how many there were. */
static size_t read_list(struct reader *r, read_function *read, const char *separator)
{
	struct demangler *d = r->d;
	bool is_too_deep = !d->levels;
	size_t count = 0;

	show(r, is_too_deep && *d->at != 'E' ? "..." : "");
	r->hidden += is_too_deep;
	d->levels -= !is_too_deep;
	for (; !take(d, "E"); count++) {
		show(r, count ? separator : "");
		read(r);
	}
	d->levels += !is_too_deep;
	r->hidden -= is_too_deep;
	return count;
}

static void read_tuple(struct reader *r, read_function *read)
{
	show(r, "(");
	show(r, read_list(r, read, ", ") == 1 ? ",)" : ")");
}

static void show_lifetime(struct reader *r, uint64_t index)
{
	uint64_t rank = r->lifetimes - index;

	if (!index)
		show(r, "'_");
	else if (rank < 26)
		show(r, (char[]){ '\'', (char)('a' + rank), 0 });
	else
		show_number(r, "'_%" PRIu64, rank);
}

static void read_binder(struct reader *r)
{
	uint64_t count = take_optional(r->d, "G");

	spend(r->d, count);
	show(r, count ? "for" : "");
	r->hidden += r->d->is_simple;
	for (uint64_t i = 0; i < count; i++) {
		show(r, i ? ", " : "<");
		r->lifetimes++;
		show_lifetime(r, 1);
	}
	show(r, count ? ">" : "");
	r->hidden -= r->d->is_simple;
	show(r, count ? " " : "");
}

static void read_argument(struct reader *r)
{
	if (take(r->d, "L"))
		show_lifetime(r, take_index(r->d));
	else if (take(r->d, "K"))
		read_constant(r);
	else
		read_type(r);
}

/* Leaves the closing bracket to the caller. */
static void read_generic_path(struct reader *r)
{
	read_path(r);
	if (r->d->marks_arguments) {
		show(r, ARGUMENTS_BEGIN);
		read_list(r, read_argument, ", ");
		return show(r, ARGUMENTS_END);
	}
	r->hidden += r->d->is_simple;
	show(r, r->in_value ? "::<" : "<");
	read_list(r, read_argument, ", ");
	r->hidden -= r->d->is_simple;
}

static void read_nested_path(struct reader *r)
{
	char space = take_byte(r->d);

	require(r->d, is_lower(space) || is_upper(space));
	read_path(r);

	uint64_t disambiguator = take_optional(r->d, "s");

	if (is_lower(space)) {
		read_identifier(r, "::");
		return;
	}
	show(r, "::{");
	show(r, space == 'C' ? "closure" : space == 'S' ? "shim" : (char[]){ space, 0 });
	read_identifier(r, ":");
	show_number(r, "#%" PRIu64 "}", disambiguator);
}

static void read_type_path(struct reader *r)
{
	bool in_value = r->in_value;

	r->in_value = false;
	read_path(r);
	r->in_value = in_value;
}

/* The module that an impl is in is no part of the usual name. */
static void read_home(struct reader *r)
{
	take_optional(r->d, "s");
	if (!r->shows_home || r->d->name.count) {
		hide(r, read_path);
		return;
	}
	read_path(r);
	show(r, "::");
}

static void read_path(struct reader *r)
{
	struct demangler *d = r->d;

	descend(d);
	if (take(d, "N")) {
		read_nested_path(r);
	} else if (take(d, "C")) {
		uint64_t disambiguator = take_optional(d, "s");

		read_identifier(r, "");
		if (!d->is_simple)
			show_number(r, "[%" PRIx64 "]", disambiguator);
	} else if (take(d, "I")) {
		read_generic_path(r);
		show(r, d->is_simple ? "" : ">");
	} else if (!follow(r, read_path)) {
		char tag = take_byte(d);

		require(d, is_among(tag, "MXY"));
		if (tag != 'Y')
			read_home(r);
		show(r, "<");
		read_type(r);
		if (tag != 'M') {
			show(r, " as ");
			read_type_path(r);
		}
		show(r, ">");
	}
	ascend(d);
}

static void read_trait_path(struct reader *r)
{
	descend(r->d);
	r->has_open_arguments = false;
	if (!follow(r, read_trait_path)) {
		bool is_generic = take(r->d, "I");

		(is_generic ? read_generic_path : read_path)(r);
		r->has_open_arguments = is_generic;
	}
	ascend(r->d);
}

static void read_dyn_trait(struct reader *r)
{
	read_trait_path(r);

	bool is_open = r->has_open_arguments;

	r->hidden += r->d->is_simple;
	for (; take(r->d, "p"); is_open = true) {
		read_identifier(r, is_open ? ", " : "<");
		show(r, " = ");
		read_argument(r);
	}
	show(r, is_open ? ">" : "");
	r->hidden -= r->d->is_simple;
}

static void read_function_type(struct reader *r)
{
	struct demangler *d = r->d;

	show(r, take(d, "U") ? "unsafe " : "");
	if (take(d, "K")) {
		size_t start = d->name.count;

		if (take(d, "C"))
			show(r, "extern \"C");
		else
			read_identifier(r, "extern \"");
		for (size_t i = start; i < d->name.count; i++)
			if (d->name.items[i] == '_')
				d->name.items[i] = '-';
		show(r, "\" ");
	}
	show(r, "fn(");
	read_list(r, read_type, ", ");
	show(r, ")");
	if (!take(d, "u")) {
		show(r, " -> ");
		read_type(r);
	}
}

static void read_pattern(struct reader *r)
{
	descend(r->d);
	if (take(r->d, "R")) {
		read_constant(r);
		show(r, "..=");
		read_constant(r);
	} else if (take(r->d, "O")) {
		read_list(r, read_pattern, " | ");
	} else {
		require(r->d, is_among(take_byte(r->d), "Nu"));
		show(r, "!null");
	}
	ascend(r->d);
}

static void read_compound_type(struct reader *r, char tag)
{
	struct demangler *d = r->d;
	uint64_t outer_lifetimes = r->lifetimes, lifetime;

	switch (tag) {
	case 'R':
	case 'Q':
		show(r, "&");
		if (take(d, "L") && (lifetime = take_index(d))) {
			show_lifetime(r, lifetime);
			show(r, " ");
		}
		show(r, tag == 'Q' ? "mut " : "");
		read_type(r);
		break;
	case 'P':
	case 'O':
		show(r, tag == 'P' ? "*const " : "*mut ");
		read_type(r);
		break;
	case 'A':
	case 'S':
		show(r, "[");
		read_type(r);
		if (tag == 'A') {
			show(r, "; ");
			read_constant(r);
		}
		show(r, "]");
		break;
	case 'T':
		read_tuple(r, read_type);
		break;
	case 'F':
		read_binder(r);
		read_function_type(r);
		r->lifetimes = outer_lifetimes;
		break;
	case 'D':
		show(r, "dyn ");
		read_binder(r);
		read_list(r, read_dyn_trait, " + ");
		r->lifetimes = outer_lifetimes;
		require(d, take(d, "L"));
		if ((lifetime = take_index(d))) {
			show(r, " + ");
			show_lifetime(r, lifetime);
		}
		break;
	case 'W':
		read_type(r);
		show(r, " is ");
		read_pattern(r);
		break;
	}
}

static void read_type(struct reader *r)
{
	struct demangler *d = r->d;
	bool in_value = r->in_value;

	descend(d);
	r->in_value = false;
	if (is_lower(*d->at) && basic_types[(uint8_t)*d->at])
		show(r, basic_types[(uint8_t)take_byte(d)]);
	else if (is_among(*d->at, "RQPOASTFDW"))
		read_compound_type(r, take_byte(d));
	else if (!follow(r, read_type))
		read_path(r);
	r->in_value = in_value;
	ascend(d);
}

static uint64_t hex_value(const char *digits, size_t count)
{
	uint64_t value = 0;

	for (size_t i = 0; i < count; i++)
		value = value << 4 | (is_digit(digits[i]) ? digits[i] - '0' : digits[i] - 'a' + 10);
	return value;
}

/* Returns false, and shows nothing, for a character that needs no escape. */
static bool put_escaped(struct demangler *d, uint64_t c, char quote)
{
	if (c == '\t' || c == '\n' || c == '\r')
		put(d, c == '\t' ? "\\t" : c == '\n' ? "\\n" : "\\r");
	else if (c == '\\' || c == (uint8_t)quote)
		put(d, (char[]){ '\\', (char)c, 0 });
	else if (c < ' ' || c == 0x7f)
		put_number(d, "\\u{%" PRIx64 "}", c);
	else
		return false;
	return true;
}

/* A number, bool, char or str, as hexadecimal digits. */
static void read_scalar(struct reader *r, char type)
{
	struct demangler *d = r->d;

	show(r, take(d, "n") ? "-" : "");

	size_t count = strspn(d->at, "0123456789abcdef");
	const char *digits = take_bytes(d, count);
	uint64_t value = hex_value(digits, count);

	require(d, take(d, "_"));
	if (r->hidden)
		return;
	if (type == 'e') {
		put(d, "\"");
		for (size_t i = 0; i + 1 < count; i += 2)
			if (!put_escaped(d, value = hex_value(digits + i, 2), '"'))
				put(d, (char[]){ (char)value, 0 });
		put(d, "\"");
		return;
	}
	if (type == 'b') {
		put(d, value ? "true" : "false");
	} else if (type == 'c') {
		put(d, "'");
		if (!put_escaped(d, value, '\''))
			put_code_point(d, value);
		put(d, "'");
	} else if (count > 16) {
		put(d, "0x");
		put_bytes(d, digits, count);
	} else {
		put_number(d, "%" PRIu64, value);
	}
	if (!d->is_simple) {
		put(d, ": ");
		put(d, basic_types[(uint8_t)type]);
	}
}

static void read_field(struct reader *r)
{
	take_optional(r->d, "s");
	read_identifier(r, "");
	show(r, ": ");
	read_constant(r);
}

static void read_variant(struct reader *r)
{
	read_path(r);
	if (take(r->d, "T")) {
		show(r, "(");
		read_list(r, read_constant, ", ");
		show(r, ")");
	} else if (take(r->d, "S")) {
		show(r, " { ");
		read_list(r, read_field, ", ");
		show(r, " }");
	} else {
		require(r->d, take(r->d, "U"));
	}
}

static void read_constant(struct reader *r)
{
	struct demangler *d = r->d;

	descend(d);
	if (take(d, "p")) {
		show(r, "_");
	} else if (take(d, "Re")) {
		read_scalar(r, 'e');
	} else if (is_among(*d->at, "RQ")) {
		show(r, take_byte(d) == 'R' ? "&" : "&mut ");
		read_constant(r);
	} else if (take(d, "A")) {
		show(r, "[");
		read_list(r, read_constant, ", ");
		show(r, "]");
	} else if (take(d, "T")) {
		read_tuple(r, read_constant);
	} else if (take(d, "V")) {
		read_variant(r);
	} else if (!follow(r, read_constant)) {
		require(d, is_among(*d->at, "abcehijlmnostxy"));
		read_scalar(r, take_byte(d));
	}
	ascend(d);
}

static void read_symbol(void *reader)
{
	struct reader r = *(struct reader *)reader;

	require(r.d, take(r.d, "_R"));
	read_path(&r);
	/* The crate that instantiated the function follows, and then perhaps a suffix of LLVM's. */
	if (is_upper(*r.d->at))
		hide(&r, read_path);
	require(r.d, !*r.d->at || is_among(*r.d->at, ".$"));
}

enum demangled demangle_rust_v0(struct demangler *d)
{
	return demangler_run(d, read_symbol, &(struct reader){ .d = d, .in_value = true });
}

enum demangled demangle_rust_v0_with_home(struct demangler *d)
{
	return demangler_run(d, read_symbol,
			     &(struct reader){ .d = d, .in_value = true, .shows_home = true });
}

/* NOLINTEND(misc-no-recursion) */
