#include "analysis/diff/diff_names.h"

#include <limits.h>
#include <sys/param.h>
#include <xxhash.h>

#include "base/text.h"
#include "symbols/demangle/python_names.h"

void identities_deinit(struct identities *identities)
{
	vector_each(identity, &identities->all) {
		free(identity->name);
		free(identity->file);
		free(identity->module);
		free(identity->python_module);
		free(identity->build_id);
	}
	vector_deinit(&identities->all);
	map_deinit(&identities->by_hash);
}

static uint32_t intern(struct identities *identities, const char *name, const char *file,
		       const char *module, const char *python_module, const char *build_id)
{
	const char *parts[] = { name, file, module, python_module, build_id };
	uint64_t hash = 0;

	for (size_t i = 0; i < COUNT_OF(parts); i++)
		hash = XXH64(parts[i], strlen(parts[i]), hash);

	uint32_t number = map_get(&identities->by_hash, hash);

	if (number)
		return number;
	number = (uint32_t)identities->all.count;
	vector_push(&identities->all,
		    (struct identity){ text_copy(name), text_copy(file), text_copy(module),
				       text_copy(python_module), .build_id = text_copy(build_id) });
	if (number)
		map_put(&identities->by_hash, hash, number);
	return number;
}

/* The length of the name without what gcc and clang append to their copies of a function. */
static size_t plain_length(const char *name)
{
	static const char *const suffixes[] = { "isra",	     "part",	    "cold",
						"constprop", "lto_priv",    "localalias",
						"__uniq",    "specialized", "llvm" };

	for (const char *dot = name; *dot && (dot = strchr(dot + 1, '.'));) {
		size_t length = strcspn(dot + 1, ".");

		for (size_t i = 0; i < COUNT_OF(suffixes); i++)
			if (strlen(suffixes[i]) == length && !strncmp(dot + 1, suffixes[i], length))
				return (size_t)(dot - name);
	}
	return strlen(name);
}

static int by_name_then_module(const void *left, const void *right)
{
	const struct logical_function *a = left, *b = right;

	return strcmp(a->name, b->name) ?: strcmp(a->module, b->module);
}

/*
 * Without debug information a clone is known by its file, since it is local, but its original is
 * not.
 */
static const char *file_of_clone(const struct names *names, const struct logical_function *clone,
				 char *name)
{
	const struct logical_function wanted = { .name = name, .module = clone->module };
	const struct logical_function *first = names->functions.items + 1;
	const struct logical_function *found = bsearch(&wanted, first, names->functions.count - 1,
						       sizeof(wanted), by_name_then_module);

	if (!found || (found > first && !by_name_then_module(found - 1, found)) ||
	    (found < &vector_last(&names->functions) && !by_name_then_module(found + 1, found)))
		return clone->file;
	return !*found->file || !*clone->file ||
			       !strcmp(text_basename(found->file), text_basename(clone->file)) ?
		       found->file :
		       clone->file;
}

struct function_identity *identify_functions(struct identities *identities,
					     const struct trace *trace, const struct names *names)
{
	struct function_identity *found =
		NEW_ARRAY(struct function_identity, names->functions.count);

	if (!identities->all.count)
		intern(identities, "", "", "", "", "");
	found[0].number = intern(identities, COUNTED_CALLS_NAME, "", "", "", "");
	for (size_t i = 1; i < names->functions.count; i++) {
		const struct logical_function *function = &names->functions.items[i];
		bool has_symbol = *function->first_copy->name;
		const char *whole = data_name(function);
		size_t length = has_symbol && !function->python_module ? plain_length(whole) :
									 strlen(whole);
		AUTO_FREE char *name = must(strndup(whole, length));
		const char *suffix = whole + length;

		found[i].is_piece = strstr(suffix, ".part") || strstr(suffix, ".cold");
		found[i].number = intern(
			identities, name,
			*suffix ? file_of_clone(names, function, name) : function->file,
			function->module, function->python_module ?: "",
			has_symbol ? "" :
				     trace->modules.items[function->first_copy->module].build_id);

		enum function_step *step = &identities->all.items[found[i].number].step;

		*step = MAX(*step, function->step);
	}
	return found;
}

/* How many of the last parts of each path must agree, from the surest match to the loosest. */
static const struct likeness {
	int file, module;
} likenesses[] = {
	{ INT_MAX, INT_MAX },
	{ 4, 2 },
	{ 4, 1 },
	{ 3, 1 },
	{ 2, 1 },
	{ 1, 2 },
	{ 1, 1 },
	{ 3, 0 },
	{ 2, 0 },
	{ 1, 0 },
	{ 0, 1 },
	{ 0, 0 },
};

struct candidate {
	struct identity *identity;
	const char *file, *module, *python_module;
	uint32_t number;
	bool is_new;
};

typedef VECTOR(struct candidate) candidate_list;

static const char *last_parts(const char *path, int count)
{
	const char *at = path + strlen(path);

	while (count && at > path)
		count -= *--at == '/';
	return at + (*at == '/');
}

static int by_likeness(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return strcmp(a->identity->name, b->identity->name)		    ?:
		       strcmp(a->identity->build_id, b->identity->build_id) ?:
		       strcmp(a->file, b->file)				    ?:
		       strcmp(a->module, b->module)			    ?:
		       strcmp(a->python_module, b->python_module);
}

static int compare_names(const struct identity *a, const struct identity *b)
{
	return strcmp(a->name, b->name) ?: strcmp(a->python_module, b->python_module);
}

static int by_name_then_side(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return compare_names(a->identity, b->identity) ?: COMPARE(a->is_new, b->is_new);
}

static void mark_namesakes(candidate_list *candidates)
{
	vector_sort(candidates, by_name_then_side);
	for (size_t first = 0, end; first < candidates->count; first = end) {
		const struct candidate *items = candidates->items;
		bool shared = false;

		for (end = first + 1; end < candidates->count &&
				      !compare_names(items[first].identity, items[end].identity);
		     end++)
			shared |= items[end].is_new == items[end - 1].is_new;
		for (size_t i = first; i < end; i++)
			items[i].identity->has_namesake = shared;
	}
}

/*
 * Pairs the candidates that are like each other and like no third, and leaves the rest in the list.
 */
static void match_alike(candidate_list *candidates, struct likeness likeness,
			bool with_python_module, uint32_t *partners)
{
	struct candidate *items = candidates->items;
	size_t kept = 0;

	vector_each(candidate, candidates) {
		candidate->file = last_parts(candidate->identity->file, likeness.file);
		candidate->module = last_parts(candidate->identity->module, likeness.module);
		candidate->python_module =
			with_python_module ? candidate->identity->python_module : "";
	}
	vector_sort(candidates, by_likeness);
	for (size_t first = 0, end; first < candidates->count; first = end) {
		for (end = first + 1;
		     end < candidates->count && !by_likeness(&items[first], &items[end]);)
			end++;
		if (end - first == 2 && items[first].is_new != items[first + 1].is_new) {
			bool new_first = items[first].is_new;

			partners[items[first + !new_first].number] =
				items[first + new_first].number;
		} else {
			memmove(items + kept, items + first, (end - first) * sizeof(*items));
			kept += end - first;
		}
	}
	candidates->count = kept;
}

static bool has_python_modules(const struct identities *identities)
{
	vector_each(identity, &identities->all)
		if (*identity->python_module)
			return true;
	return false;
}

uint32_t *match_identities(struct identities *old, struct identities *new)
{
	uint32_t *partners = NEW_ARRAY(uint32_t, new->all.count);
	AUTO_FREE candidate_list candidates = { 0 };

	for (uint32_t i = 1; i < old->all.count; i++)
		vector_push(&candidates, (struct candidate){ &old->all.items[i], .number = i });
	for (uint32_t i = 1; i < new->all.count; i++)
		vector_push(&candidates,
			    (struct candidate){ &new->all.items[i], .number = i, .is_new = true });
	mark_namesakes(&candidates);
	/* A trace of 0.1.0 has no Python modules. */
	for (size_t i = 0; i < COUNT_OF(likenesses); i++)
		match_alike(&candidates, likenesses[i], true, partners);
	for (size_t i = 0;
	     has_python_modules(old) != has_python_modules(new) && i < COUNT_OF(likenesses); i++)
		match_alike(&candidates, likenesses[i], false, partners);
	return partners;
}

char *identity_label(const struct identity *identity)
{
	AUTO_FREE char *name = python_label(identity->python_module, identity->name);

	if (!identity->has_namesake)
		return text_printable(name);

	AUTO_FREE char *label =
		text_format("%s (%s%s%s)", name, last_parts(identity->file, 2),
			    *identity->file ? " in " : "", text_basename(identity->module));

	return text_printable(label);
}
