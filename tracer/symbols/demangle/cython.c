/*
 * A symbol is "__pyx_", a kind, each scope as its length and name and "_", and the function's name.
 * Each specialisation of a fused function has "__pyx_fuse_" and its numbers before all that.
 */
#include "symbols/demangle/cython.h"

#include <ctype.h>
#include <string.h>

#include "base/bytes.h"
#include "base/text.h"

#define PREFIX "__pyx_"
#define FUSED PREFIX "fuse_"
#define DIGITS "0123456789"

static const struct kind {
	const char *prefix, *role;
	bool is_numbered; /* a serial number precedes the function's name */
	bool is_slot; /* it is a class's, and the prefix goes on with the slot's name */
} kinds[] = {
	{ "f_", .role = NULL },
	{ "pf_", NULL, .is_numbered = true },
	{ "pw_", "wrapper", .is_numbered = true },
	{ "gb_", "body", .is_numbered = true },
	{ "getprop_", .role = "getter" },
	{ "setprop_", .role = "setter" },
	{ "tp_", .is_slot = true },
	{ "sq_", .is_slot = true },
	{ "mp_", .is_slot = true },
	{ "nb_", .is_slot = true },
};

/*
 * A serial number may look like a scope's length, as in "3map_infer". But a wrapper's name always
 * has a number, and a scope is never last.
 */
static size_t scope_length(const char *at, const char *end, const struct kind *kind)
{
	char *name;
	const unsigned long length = isdigit((unsigned char)*at) ? strtoul(at, &name, 10) : 0;

	if (!length || length >= (size_t)(end - name) || name[length] != '_' ||
	    name + length + 1 == end)
		return 0;
	if (kind->is_numbered && kind->role && !isdigit((unsigned char)name[length + 1]))
		return 0;
	return length;
}

char *demangle_cython(const char *symbol, bool is_simple)
{
	const char *fused = text_starts_with(symbol, FUSED) ? symbol + strlen(FUSED) : NULL;
	const char *at = fused ? strstr(fused, PREFIX) : symbol;
	const struct kind *kind = kinds;
	AUTO_FREE byte_buffer scopes = { 0 };

	if (!at || !text_starts_with(at, PREFIX))
		return NULL;

	const int fused_length = fused ? (int)(at - fused) : 0;
	const char *slot = at + strlen(PREFIX), *suffix = strchrnul(slot, '.');

	while (kind < kinds + COUNT_OF(kinds) && !text_starts_with(slot, kind->prefix))
		kind++;
	if (kind == kinds + COUNT_OF(kinds))
		return NULL;
	at = slot + (kind->is_slot ? strcspn(slot, DIGITS ".") : strlen(kind->prefix));

	const int slot_length = kind->is_slot ? (int)(at - slot) - 1 : 0;

	for (size_t length; (length = scope_length(at, suffix, kind)); at += length + 1) {
		at += strspn(at, DIGITS);
		put_bytes(&scopes, at, length);
		vector_push(&scopes, '.');
	}
	at += kind->is_numbered ? strspn(at, DIGITS) : 0;
	if (!scopes.count || at >= suffix)
		return NULL;

	AUTO_FREE char *role = !is_simple && kind->role ? text_format(" [%s]", kind->role) : NULL;
	AUTO_FREE char *instance =
		!is_simple && fused ? text_format(" [fused %.*s]", fused_length, fused) : NULL;

	return text_format("%.*s%.*s%s%.*s%s%s%s", (int)scopes.count, (char *)scopes.items,
			   (int)(suffix - at), at, kind->is_slot ? "." : "", slot_length, slot,
			   suffix, role ?: "", instance ?: "");
}
