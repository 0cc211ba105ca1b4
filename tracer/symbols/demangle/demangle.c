#include "symbols/demangle/demangle.h"

#include <inttypes.h>
#include <limits.h>

#include "base/text.h"
#include "symbols/demangle/cython.h"
#include "symbols/demangle/demangler.h"

typedef enum demangled scheme(struct demangler *d);

/*
 * Returns a new string, or NULL. A name that is too big loses its innermost lists, until it fits.
 */
static char *demangle_as(scheme *attempt, const char *symbol, bool is_simple, bool marks_arguments)
{
	static const unsigned levels[] = { UINT_MAX, 4, 2, 1, 0 };
	struct demangler d = { .symbol = symbol, .end = symbol + strlen(symbol) };
	enum demangled result = TOO_BIG;

	for (size_t i = 0; result == TOO_BIG && i <= COUNT_OF(levels); i++) {
		d.is_simple = is_simple || i == COUNT_OF(levels);
		d.marks_arguments = marks_arguments && i < COUNT_OF(levels);
		d.levels = i < COUNT_OF(levels) ? levels[i] : 0;
		result = attempt(&d);
	}

	char *name = result == DEMANGLED && d.name.count ?
			     must(strndup(d.name.items, d.name.count)) :
			     NULL;

	vector_deinit(&d.name);
	return name;
}

static char *demangle_by(scheme *attempt, const char *symbol, bool is_simple)
{
	return demangle_as(attempt, symbol, is_simple, false);
}

char *demangle_with_marks(const char *name)
{
	if (text_starts_with(name, "_R"))
		return demangle_as(demangle_rust_v0, name, true, true);
	return text_starts_with(name, "_Z") && strchr(name, 'I') ?
		       demangle_as(demangle_itanium, name, true, true) :
		       NULL;
}

static char *demangle_rust(const char *symbol, bool is_simple)
{
	if (text_starts_with(symbol, "_R"))
		return demangle_by(demangle_rust_v0, symbol, is_simple);
	if (text_starts_with(symbol, "_ZN"))
		return demangle_by(demangle_rust_legacy, symbol, is_simple);
	return NULL;
}

bool is_rust_symbol(const char *name)
{
	AUTO_FREE char *rust = demangle_rust(name, true);

	return rust != NULL;
}

char *demangle(const char *name, enum demangling style)
{
	if (style == DEMANGLE_NO)
		return text_copy(name);

	/* Rust's older names are valid C++ names too, so Rust is tried first. */
	char *plain = demangle_rust(name, style != DEMANGLE_FULL);

	if (!plain && text_starts_with(name, "_Z"))
		plain = demangle_by(demangle_itanium, name, style != DEMANGLE_FULL);
	return plain ?: demangle_cython(name, style != DEMANGLE_FULL) ?: text_copy(name);
}

char *demangle_with_home(const char *name)
{
	return text_starts_with(name, "_R") ? demangle_by(demangle_rust_v0_with_home, name, true) :
					      NULL;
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
