#include "filter/unmatched.h"

#include <fnmatch.h>

#include "base/order.h"
#include "base/text.h"
#include "filter/name_list.h"
#include "filter/nearest.h"
#include "symbols/demangle/demangle.h"
#include "symbols/inlined.h"
#include "symbols/symtab.h"

#define MAX_LISTED 4
#define MAX_MODULES 32

/* What the files with traced code say about a pattern. */
struct findings {
	const struct pattern *pattern;
	VECTOR(const char *) called; /* sorted */
	name_list defined, files; /* functions that match, and their files */
	name_list imported;
	name_list *others; /* the functions that do not match */
	name_list aliases; /* other names of a match, which library calls or an old trace use */
	name_list inlined, called_hosts, other_hosts;
};

static void add_name(name_list *list, const char *name)
{
	vector_push(list, text_copy(name));
}

static void add_symbol(name_list *list, const char *symbol)
{
	vector_push(list, demangle(symbol, DEMANGLE_SIMPLE));
}

static char *join_distinct(name_list *list)
{
	name_list_sort(list);
	return text_list(list->items, list->count, MAX_LISTED);
}

static bool matches_symbol(const struct pattern *pattern, const char *symbol)
{
	CLEANUP(spellings_deinit) struct spellings spellings = { .symbol = symbol };

	return *symbol && pattern_matches(pattern, &spellings);
}

static bool was_called(const struct findings *findings, const char *symbol)
{
	return findings->called.count &&
	       bsearch(&symbol, findings->called.items, findings->called.count, sizeof(symbol),
		       compare_texts);
}

static void note_inlined(void *context, const char *function, const char *host)
{
	struct findings *findings = context;

	add_symbol(&findings->inlined, function);
	add_symbol(was_called(findings, host) ? &findings->called_hosts : &findings->other_hosts,
		   host);
}

static void note_defined(struct findings *findings, const struct symtab *symtab, const char *name,
			 uint64_t address)
{
	const struct symbol *kept = symtab_find(symtab, address);
	const char *shown = kept ? symbol_name(symtab, kept) : name;

	if (strcmp(shown, name) != 0 && was_called(findings, shown))
		add_symbol(&findings->aliases, shown);
	add_symbol(&findings->defined, name);
}

/* The file's own table is read, since a symtab has no imports. */
static void search_binary(struct findings *findings, struct binary *binary, const char *path)
{
	CLEANUP(symtab_deinit) struct symtab symtab;
	int count = dwfl_module_getsymtab(binary->module);
	bool inlining_keeps_hooks = false;

	symtab_init(&symtab, binary);
	for (int i = 1; i < count; i++) {
		GElf_Sym symbol;
		GElf_Addr address;
		const char *versioned = dwfl_module_getsym_info(binary->module, i, &symbol,
								&address, NULL, NULL, NULL);

		if (!versioned || GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
			continue;

		AUTO_FREE char *name = must(strndup(versioned, strcspn(versioned, "@")));

		inlining_keeps_hooks |= !strcmp(name, "__cyg_profile_func_enter");
		if (!matches_symbol(findings->pattern, name)) {
			add_symbol(findings->others, name);
		} else if (symbol.st_shndx == SHN_UNDEF) {
			add_symbol(&findings->imported, name);
		} else {
			note_defined(findings, &symtab, name, address);
			add_name(&findings->files, text_basename(path));
		}
	}
	if (!inlining_keeps_hooks || !findings->defined.count)
		inlined_find(binary, findings->pattern, note_inlined, findings);
}

static void search_file(struct findings *findings, const struct known_file *file)
{
	AUTO_BINARY *binary = binary_open(file->path);
	AUTO_FREE char *build_id = binary ? binary_build_id(binary) : NULL;

	if (build_id && !strcmp(build_id, file->build_id ?: ""))
		search_binary(findings, binary, file->path);
}

static char *describe_inlining(struct findings *findings)
{
	AUTO_FREE char *functions = join_distinct(&findings->inlined);
	name_list *hosts = &findings->called_hosts;

	/* Hosts that are in the trace come first, as they are what can be asked for instead. */
	name_list_sort(hosts);
	name_list_sort(&findings->other_hosts);
	vector_each(host, &findings->other_hosts)
		add_name(hosts, *host);

	AUTO_FREE char *places = text_list(hosts->items, hosts->count, MAX_LISTED);

	return text_format("%s %s inlined into %s", functions,
			   findings->inlined.count == 1 ? "was" : "were", places);
}

static char *describe(struct findings *findings, const struct known_names *known)
{
	if (findings->aliases.count) {
		AUTO_FREE char *aliases = join_distinct(&findings->aliases);

		return text_format("the trace has it under another name, %s", aliases);
	}
	if (findings->inlined.count)
		return describe_inlining(findings);
	if (findings->defined.count) {
		AUTO_FREE char *functions = join_distinct(&findings->defined);
		AUTO_FREE char *files = join_distinct(&findings->files);

		return text_format(findings->defined.count == 1 ?
					   "%s is in %s, but was never called or has no hook" :
					   "%s are in %s, but were never called or have no hooks",
				   functions, files);
	}
	if (!findings->imported.count)
		return NULL;

	AUTO_FREE char *functions = join_distinct(&findings->imported);

	return text_format("the program imports %s, but %s", functions,
			   known->lacks_library_calls ?
				   "--no-libcall and --my-code record no library calls" :
				   "no such library call was recorded");
}

static void findings_deinit(struct findings *findings)
{
	name_list *lists[] = { &findings->defined,    &findings->files,	  &findings->imported,
			       &findings->aliases,    &findings->inlined, &findings->called_hosts,
			       &findings->other_hosts };

	for (size_t i = 0; i < COUNT_OF(lists); i++)
		name_list_deinit(lists[i]);
	vector_deinit(&findings->called);
}

static char *explain_by_files(const struct pattern *pattern, const struct known_names *known,
			      name_list *others)
{
	CLEANUP(findings_deinit)
	struct findings findings = { .pattern = pattern, .others = others };

	vector_each(symbol, &known->symbols)
		vector_push(&findings.called, *symbol);
	vector_sort(&findings.called, compare_texts);
	vector_each(file, &known->files)
		if (file->has_traced_code && pattern_covers_module(pattern, file->path))
			search_file(&findings, file);
	return describe(&findings, known);
}

/* "did you mean a, b or c?", or NULL. */
static char *suggest(const struct nearest *nearest)
{
	byte_buffer names = { 0 };

	for (size_t i = 0; i < nearest->count; i++) {
		const char *separator = !i ? "" : i + 1 < nearest->count ? ", " : " or ";

		put_bytes(&names, separator, strlen(separator));
		put_bytes(&names, nearest->best[i].name, strlen(nearest->best[i].name));
	}

	AUTO_FREE char *text = (char *)names.items;

	return text ? text_format("did you mean %.*s?", (int)names.count, text) : NULL;
}

static char *explain_missing_module(const struct pattern *pattern, const struct known_names *known)
{
	CLEANUP(name_list_deinit) name_list modules = { 0 };

	if (!pattern->module)
		return NULL;
	vector_each(file, &known->files) {
		if (pattern_covers_module(pattern, file->path))
			return NULL;
		if (file->has_traced_code || file->has_samples)
			add_name(&modules, text_basename(file->path));
	}

	name_list_sort(&modules);

	AUTO_FREE char *list = text_list(modules.items, modules.count, MAX_MODULES);

	return text_format("no module '%s' is in the trace%s%s", pattern->module,
			   *list ? ", which has code from " : "", list);
}

static char *explain_other_module(const struct pattern *pattern, const struct known_names *known)
{
	if (!pattern->module && !pattern->qualifier)
		return NULL;
	vector_each(symbol, &known->symbols) {
		if (!matches_symbol(pattern, *symbol))
			continue;

		AUTO_FREE char *name = demangle(*symbol, DEMANGLE_SIMPLE);

		return text_format("%s was called, but is not in '%s'", name,
				   pattern->qualifier ?: pattern->module);
	}
	return NULL;
}

static bool looks_like_regex(const char *text)
{
	return (strpbrk(text, "^$|") || strstr(text, ".*")) && !strstr(text, "operator");
}

/* Says so if the pattern would have matched in the other syntax. */
static char *explain_syntax(const struct pattern *pattern, bool of_sources, const name_list *names)
{
	bool is_regex = pattern->kind == PATTERN_REGEX;
	const char *found = NULL;
	regex_t regex;

	if (!is_regex && (!looks_like_regex(pattern->text) ||
			  regcomp(&regex, pattern->text, REG_EXTENDED | REG_NOSUB)))
		return NULL;
	for (size_t i = 0; !found && i < names->count; i++) {
		const char *name = names->items[i];

		if (is_regex ? !fnmatch(pattern->text, name, 0) ||
				       (of_sources &&
					!fnmatch(pattern->text, text_basename(name), 0)) :
			       !regexec(&regex, name, 0, NULL, 0))
			found = name;
	}
	if (!is_regex)
		regfree(&regex);
	if (!found)
		return NULL;
	return text_format(is_regex ? "as a glob it would match %s, so add --match glob" :
				      "as a regex it would match %s, so leave out --match glob",
			   found);
}

/* Offers each run of whole components that is as long as what was typed. */
static void offer_path(struct nearest *nearest, const char *path)
{
	size_t slashes = 0;

	for (const char *at = nearest->typed; *at; at++)
		slashes += *at == '/' && at > nearest->typed;
	for (const char *start = path; *start; start = strchrnul(start + 1, '/')) {
		const char *first = start + (*start == '/' && *nearest->typed != '/');
		const char *end = first;

		for (size_t i = 0; i <= slashes && *end; i++)
			end = strchrnul(end + 1, '/');

		AUTO_FREE char *part = must(strndup(first, (size_t)(end - first)));

		nearest_offer(nearest, part);
	}
}

static char *explain_by_spelling(const struct pattern *pattern, bool of_sources,
				 const name_list *names)
{
	/* Of a regex or a glob, only the part between anchors and wildcards can be misspelt. */
	const char *start = pattern->text + strspn(pattern->text, of_sources ? "^*" : "^.*");
	size_t length = strlen(start);

	while (length && strchr("$.*/", start[length - 1]))
		length--;

	AUTO_FREE char *typed = must(strndup(start, length));
	CLEANUP(nearest_deinit) struct nearest nearest = { .typed = typed };

	vector_each(name, names)
		(of_sources ? offer_path : nearest_offer)(&nearest, *name);
	return suggest(&nearest);
}

static char *find_reason(const struct pattern *pattern, bool of_sources,
			 const struct known_names *known)
{
	CLEANUP(name_list_deinit) name_list names = { 0 };
	CLEANUP(name_list_deinit) name_list in_files = { 0 };

	if (of_sources) {
		vector_each(source, &known->sources)
			if (**source)
				add_name(&names, *source);
	} else {
		vector_each(symbol, &known->symbols)
			add_symbol(&names, *symbol);
	}
	if (of_sources && !names.count)
		return text_copy("it names none, so compile with -g");
	name_list_sort(&names);

	char *reason = explain_syntax(pattern, of_sources, &names);

	if (!reason && pattern->qualifier)
		reason = explain_other_module(pattern, known);
	if (!reason && !of_sources)
		reason = explain_by_files(pattern, known, &in_files) ?:
				 explain_other_module(pattern, known);
	/* A misspelt -P has left its function without a hook, and so out of the trace. */
	return reason							?:
		       explain_by_spelling(pattern, of_sources, &names) ?:
		       explain_by_spelling(pattern, of_sources, &in_files);
}

char *explain_unmatched(const char *option, const struct pattern *pattern, bool of_sources,
			struct known_names *known)
{
	AUTO_FREE char *reason = NULL;

	if (known->explained++ < MAX_EXPLAINED_PATTERNS)
		reason = explain_missing_module(pattern, known) ?:
				 find_reason(pattern, of_sources, known);

	return text_format("%s matches no %s in the trace%s%s", option,
			   of_sources ? "source file" : "function", reason ? "; " : "",
			   reason ?: "");
}
