/* Rust's older symbols: a C++ nested name that ends with a hash, with escapes for punctuation. */
#include "base/text.h"
#include "symbols/demangle/demangler.h"

enum {
	HASH_DIGITS = 16
};

static const char hex_digits[] = "0123456789abcdef";

/* The length of the escape at text, whose character is added to the name; or 0. */
static size_t put_escape(struct demangler *d, const char *text)
{
	static const char *const escapes[][2] = {
		{ "$LT$", "<" }, { "$GT$", ">" }, { "$LP$", "(" }, { "$RP$", ")" }, { "$RF$", "&" },
		{ "$BP$", "*" }, { "$SP$", "@" }, { "$C$", "," },  { "..", "::" },
	};

	for (size_t i = 0; i < COUNT_OF(escapes); i++)
		if (text_starts_with(text, escapes[i][0])) {
			put(d, escapes[i][1]);
			return strlen(escapes[i][0]);
		}

	size_t digits = text_starts_with(text, "$u") ? strspn(text + 2, hex_digits) : 0;

	if (!digits || text[2 + digits] != '$')
		return 0;
	put_code_point(d, strtoull(text + 2, NULL, 16));
	return digits + 3;
}

static void put_identifier(struct demangler *d, const char *at, const char *end)
{
	/* The underscore is only there because an identifier cannot start with an escape. */
	at += at[0] == '_' && at[1] == '$';
	while (at < end) {
		size_t length = *at == '$' || *at == '.' ? put_escape(d, at) : 0;

		if (!length) {
			for (length = 1; at + length < end && !is_among(at[length], "$.");)
				length++;
			put_bytes(d, at, length);
		}
		at += length;
	}
}

static bool ends_word(char c)
{
	return is_lower(c) || is_upper(c) || is_digit(c) || c == '_' || c & 0x80;
}

/* Drops generic arguments, but not the brackets of "<Type as Trait>::method". */
static void simplify(struct demangler *d)
{
	put_bytes(d, "", 1);

	char *name = d->name.items, *to = name;

	for (const char *from = name; *from;) {
		bool turbofish = *from == ':' && text_starts_with(from, "::<") &&
				 !text_starts_with(from, "::<impl ");

		if (!turbofish && !(*from == '<' && to > name && ends_word(to[-1]))) {
			*to++ = *from++;
			continue;
		}
		from += turbofish ? 3 : 1;
		/* The arrow before a function's result is mangled as ".>". */
		for (int depth = 1; *from && depth; from++)
			depth += *from == '<' ? 1 : *from == '>' && from[-1] != '.' ? -1 : 0;
	}
	d->name.count = to - name;
}

static bool is_hash(const char *text)
{
	return text_starts_with(text, "17h") && strspn(text + 3, hex_digits) == HASH_DIGITS &&
	       text[3 + HASH_DIGITS] == 'E';
}

static void put_path(void *demangler)
{
	struct demangler *d = demangler;

	require(d, take(d, "_ZN"));
	for (bool is_last = false, is_first = true; !is_last; is_first = false) {
		is_last = !is_first && is_hash(d->at);

		const char *start = take_bytes(d, take_decimal(d));

		if (is_last && d->is_simple)
			break;
		put(d, is_first ? "" : "::");
		put_identifier(d, start, d->at);
	}
	require(d, take(d, "E") && (!*d->at || *d->at == '.'));
	if (d->is_simple)
		simplify(d);
}

enum demangled demangle_rust_legacy(struct demangler *d)
{
	/* This rejects nearly every C++ symbol at once. */
	return strstr(d->symbol, "17h") ? demangler_run(d, put_path, d) : MALFORMED;
}
