#include "symbols/demangle.h"

#include <ctype.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
#include <inttypes.h>
/* Debian and Fedora put it in different places. */
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#include "base/memory.h"
#include "base/text.h"

static bool is_word_character(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

/* The length of an operator's name at text, if it has brackets that do not pair up; or 0. */
static size_t operator_length(const char *text)
{
	static const char *const symbols[] = { "<=>", "<<=", ">>=", "->*", "<<", ">>",
					       "<=",  ">=",  "->",  "()",  "<",	 ">" };
	const size_t word = strlen("operator");

	for (size_t i = 0; text_starts_with(text, "operator") && i < COUNT_OF(symbols); i++)
		if (text_starts_with(text + word, symbols[i]))
			return word + strlen(symbols[i]);
	return 0;
}

/* Skips from an opening bracket to just after its partner. */
static const char *skip_group(const char *text)
{
	int angles = 0, others = 0;

	do {
		size_t length = operator_length(text);

		if (length) {
			text += length;
			continue;
		}
		others += strchr("([", *text) ? 1 : strchr(")]", *text) ? -1 : 0;
		/* Within parentheses, these may be comparisons. */
		if (!others)
			angles += *text == '<' ? 1 : *text == '>' ? -1 : 0;
		text++;
	} while (*text && (angles > 0 || others > 0));
	return text;
}

/* Skips the " const &" of an enclosing member function. */
static const char *skip_qualifiers(const char *text)
{
	static const char *const qualifiers[] = { " const", " volatile", " restrict", " &&", " &" };
	const char *end = text;

	for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
		if (text_starts_with(end, qualifiers[i]))
			end += strlen(qualifiers[i]);
	return text_starts_with(end, "::") ? end : text;
}

/* Drops template arguments, ABI tags, and the parameters of enclosing functions and lambdas. */
static void simplify_cxx(char *name)
{
	static const char anonymous[] = "(anonymous namespace)";
	char *to = name;

	for (const char *from = name; *from;) {
		size_t kept = text_starts_with(from, anonymous)	     ? strlen(anonymous) :
			      to > name && is_word_character(to[-1]) ? 0 :
								       operator_length(from);

		if (!kept && (*from == '<' || *from == '(' || text_starts_with(from, "[abi:"))) {
			from = skip_qualifiers(skip_group(from));
			continue;
		}
		/* "operator< <int>" */
		if (!kept && text_starts_with(from, " <")) {
			from++;
			continue;
		}
		kept = kept ?: 1;
		memmove(to, from, kept);
		to += kept;
		from += kept;
	}
	*to = '\0';
}

/* Drops generic arguments, but not the brackets of "<Type as Trait>::method". */
static void simplify_rust(char *name)
{
	char *to = name;

	for (const char *from = name; *from;) {
		bool turbofish =
			text_starts_with(from, "::<") && !text_starts_with(from, "::<impl ");

		if (!turbofish && !(*from == '<' && to > name && is_word_character(to[-1]))) {
			*to++ = *from++;
			continue;
		}
		from += turbofish ? 3 : 1;
		for (int depth = 1; *from && depth; from++)
			depth += *from == '<' ? 1 : *from == '>' && from[-1] != '-' ? -1 : 0;
	}
	*to = '\0';
}

bool is_rust_symbol(const char *name)
{
	AUTO_FREE char *rust = rust_demangle(name, 0);

	return rust != NULL;
}

char *demangle(const char *name, enum demangling style)
{
	if (style == DEMANGLE_NO || !(text_starts_with(name, "_Z") || text_starts_with(name, "_R")))
		return text_copy(name);

	/* Rust's older names are valid C++ names too, so it goes first. */
	char *rust = rust_demangle(name, style == DEMANGLE_FULL ? DMGL_VERBOSE : 0);

	if (rust) {
		if (style == DEMANGLE_SIMPLE)
			simplify_rust(rust);
		return rust;
	}

	size_t length = strcspn(name, ".");
	AUTO_FREE char *mangled = must(strndup(name, length));
	AUTO_FREE char *cxx =
		cplus_demangle_v3(mangled, style == DEMANGLE_FULL ? DMGL_PARAMS | DMGL_ANSI : 0);

	if (!cxx)
		return text_copy(name);
	if (style == DEMANGLE_SIMPLE)
		simplify_cxx(cxx);
	return text_format("%s%s", cxx, name + length);
}

char *name_by_address(const char *path, uint64_t address)
{
	if (*path)
		return text_format("%s+0x%" PRIx64, text_basename(path), address);
	return address ? text_format("0x%" PRIx64, address) : text_copy("<unknown>");
}

bool name_ends_with(const char *name, const char *last_parts)
{
	size_t length = strlen(name), wanted = strlen(last_parts);

	return length >= wanted && !strcmp(name + length - wanted, last_parts) &&
	       (length == wanted || name[length - wanted - 1] == ':');
}
