#include "symbols/trait_methods.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"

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

void spell_trait_method(const char *name, char **by_type, char **by_trait)
{
	const char *end = name + 1, *trait = NULL;

	*by_type = *by_trait = NULL;
	if (*name != '<')
		return;
	for (int depth = 1; *end; end++) {
		depth += (*end == '<') - (*end == '>' && end[-1] != '-');
		if (!depth)
			break;
		if (depth == 1 && text_starts_with(end, AS))
			trait = end + strlen(AS);
	}
	if (!text_starts_with(end, ">::"))
		return;

	const char *type = skip_wrappers(name + 1);
	size_t length = strcspn(type, " <>]);,");
	bool is_crates = memchr(type, ':', length) && !is_standard(type);

	*by_type = text_format("%.*s%s", (int)length, type, end + 1);
	if (trait && !(is_crates && is_standard(trait)))
		*by_trait = text_format("%.*s%s", (int)(end - trait), trait, end + 1);
}
