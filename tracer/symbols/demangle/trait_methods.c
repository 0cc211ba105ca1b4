#include "symbols/demangle/trait_methods.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "symbols/demangle/demangle.h"

#define AS " as "

/* References, pointers, slices and trait objects belong with the type that they are made of. */
static const char *skip_wrappers(const char *type)
{
	static const char *const wrappers[] = {
		"&", "mut ", "*const ", "*", "dyn ", "[", "(", "<"
	};

	for (size_t i = 0; i < COUNT_OF(wrappers);) {
		if (text_starts_with(type, wrappers[i])) {
			type += strlen(wrappers[i]);
			i = 0;
		} else {
			i++;
		}
	}
	return type;
}

static bool is_standard(const char *path)
{
	return text_starts_with(path, "core::") || text_starts_with(path, "alloc::") ||
	       text_starts_with(path, "std::");
}

/* The standard library's impls are many, and are instantiated for any crate's types. */
static char *spell_by_home(const char *symbol)
{
	char *path = demangle_with_home(symbol);

	if (path && *path != '<' && !is_standard(path))
		return path;
	free(path);
	return NULL;
}

struct method_paths spell_trait_method(const char *symbol, const char *name)
{
	const char *end = name + 1, *trait = NULL;
	struct method_paths paths = { 0 };

	if (*name != '<')
		return paths;
	for (int depth = 1; *end; end++) {
		depth += (*end == '<') - (*end == '>' && end[-1] != '-');
		if (!depth)
			break;
		if (depth == 1 && text_starts_with(end, AS))
			trait = end + strlen(AS);
	}
	if (!text_starts_with(end, ">::"))
		return paths;
	paths.by_home = spell_by_home(symbol);

	const char *type = skip_wrappers(name + 1);
	size_t length = strcspn(type, " <>]);,");
	bool is_crates = paths.by_home || (memchr(type, ':', length) && !is_standard(type));

	if (!(is_crates && is_standard(type)))
		paths.by_type = text_format("%.*s%s", (int)length, type, end + 1);
	if (trait && !(is_crates && is_standard(trait)))
		paths.by_trait = text_format("%.*s%s", (int)(end - trait), trait, end + 1);
	return paths;
}
