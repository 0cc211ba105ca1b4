#include "symbols/pattern.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "base/text.h"
#include "symbols/demangle/demangle.h"
#include "symbols/demangle/instances.h"
#include "symbols/demangle/python_names.h"
#include "symbols/lines.h"

#define REGEX_CHARACTERS ".?*+^$|()[]{}\\"
#define GLOB_CHARACTERS "?*[\\"
#define ADDRESS_MARK "+0x"
#define PLT_MARK "@" PLT_MODULE "@"

/* How much of the text comes before a C++ operator's symbol, or a clone's suffix. */
static size_t length_of_stem(const char *text)
{
	static const char *const symbols[] = { "()", "[]", " new[]", " delete[]", "+",
					       "++", "+=", "*",	     "*=",	  "->*",
					       "^",  "^=", "|",	     "||",	  "|=" };
	static const char *const clones[] = { ".part.", ".isra.",     ".constprop.",
					      ".cold",	".lto_priv.", ".llvm." };
	const char *word = strstr(text, "operator");

	for (size_t i = 0; word && i < COUNT_OF(symbols); i++)
		if (!strcmp(word + strlen("operator"), symbols[i]))
			return (size_t)(word - text);

	const char *dot = strchrnul(text, '.');

	for (size_t i = 0; dot > text && i < COUNT_OF(clones); i++)
		if (text_starts_with(dot, clones[i]) && !strpbrk(dot, &REGEX_CHARACTERS[1]))
			return (size_t)(dot - text);
	return strlen(text);
}

char *pattern_split(char *text)
{
	char *at = strchr(text, '@');

	if (at && text_starts_with(at, PLT_MARK))
		at = strchr(at + 1, '@');
	if (at)
		*at++ = '\0';
	return at;
}

/* The length of the module's name, if the text is like libz.so.1+0x3f0; else 0. */
static size_t module_before_address(const char *text)
{
	const char *mark = strrchr(text, '+');

	if (!mark || !text_starts_with(mark, ADDRESS_MARK))
		return 0;

	const char *digits = mark + strlen(ADDRESS_MARK);

	return *digits && !digits[strspn(digits, "0123456789abcdef")] ? (size_t)(mark - text) : 0;
}

/* These names are valid regular expressions too, and as such would match much else. */
static bool is_surely_name(const char *text)
{
	static const char *const made_up[] = { "[unknown]",	   "[plt]",   "[kernel]",
					       "[anonymous code]", "[stubs]", "[trampolines]" };

	for (size_t i = 0; i < COUNT_OF(made_up); i++)
		if (!strcmp(text, made_up[i]))
			return true;
	return strstr(text, "operator|(") || strstr(text, "operator||(") ||
	       strstr(text, "operator|=(");
}

/*
 * Whether text that is not a valid regular expression may be a demangled name, such as a lambda's.
 */
static bool may_be_name(const char *text)
{
	int open = 0;

	for (const char *at = text; *at && open >= 0; at++)
		open += strchr("([{", *at) ? 1 : strchr(")]}", *at) ? -1 : 0;
	return !open && !strchr("*^", *text) && !strchr(text, '\\') &&
	       (strstr(text, "::") || strstr(text, "operator") || strstr(text, "{lambda") ||
		strstr(text, "{{") || strstr(text, "(*") || strstr(text, "[]") ||
		strstr(text, "+0x"));
}

/* Cuts off a label's last " (...)", and returns a copy of what was in the parentheses; or NULL. */
static char *take_qualifier(char *text)
{
	size_t length = strlen(text), at = length;

	if (!length || text[length - 1] != ')')
		return NULL;
	for (int open = 0; at && (open += (text[at - 1] == ')') - (text[at - 1] == '('));)
		at--;
	if (at < 3 || text[at - 2] != ' ')
		return NULL;
	/* "import (json|re)" is a regular expression, and not a label. */
	if (!text_starts_with(text + at, FOLDED_WORD) &&
	    !text_starts_with(text + at, INSTANCE_WORD) &&
	    (*text == '^' || strpbrk(text + at, "|*?$[\\")))
		return NULL;
	text[at - 2] = '\0';
	return must(strndup(text + at, length - at - 1));
}

/*
 * A label is what ftr prints for functions that share a name or are folded: a plain name and a
 * qualifier.
 */
static bool init_label(struct pattern *pattern, const char *text)
{
	AUTO_FREE char *name = text_copy(text);
	char *qualifier = take_qualifier(name);

	if (!qualifier)
		return false;
	if (text_starts_with(qualifier, FOLDED_WORD)) {
		free(qualifier);
		qualifier = take_qualifier(name);
	}

	char *instance = qualifier && text_starts_with(qualifier, INSTANCE_WORD) ? qualifier : NULL;

	qualifier = instance ? take_qualifier(name) : qualifier;
	*pattern = pattern_exact(name);
	pattern->qualifier = qualifier;
	pattern->instance = instance;
	return true;
}

static bool init_expression(struct pattern *pattern, const char *option, const char *text,
			    bool glob)
{
	*pattern = pattern_exact(text);
	if (strcspn(text, glob ? GLOB_CHARACTERS : REGEX_CHARACTERS) >= length_of_stem(text) ||
	    is_surely_name(text) || pattern->may_be_address)
		return true;
	pattern->kind = glob ? PATTERN_GLOB : PATTERN_REGEX;
	pattern->is_dotted = is_dotted_name(text);
	if (glob ? !strcmp(text, "*") : !strcmp(text, ".") || !strcmp(text, ".*"))
		pattern->kind = PATTERN_ANY;

	int error = pattern->kind == PATTERN_REGEX ?
			    regcomp(&pattern->regex, text, REG_EXTENDED | REG_NOSUB) :
			    0;

	if (error && may_be_name(text)) {
		pattern->kind = PATTERN_PLAIN;
	} else if (error) {
		char reason[128];

		regerror(error, &pattern->regex, reason, sizeof(reason));
		*reason = (char)tolower(*reason);
		free(pattern->text);
		return fail("bad pattern '%s' for --%s: %s%s", text, option, reason,
			    *text == '*' ? "; for a glob, add --match glob" : "");
	}
	return true;
}

bool pattern_init(struct pattern *pattern, const char *option, const char *text, const char *module,
		  enum pattern_syntax syntax)
{
	if (!*text)
		return fail("--%s was given an empty pattern", option);
	if (module && !*module)
		return fail("--%s was given an empty module after '%s@'", option, text);
	if (!init_label(pattern, text) &&
	    !init_expression(pattern, option, text, syntax == SYNTAX_GLOB))
		return false;
	pattern->module = module ? text_copy(module) : NULL;
	return true;
}

struct pattern pattern_exact(const char *name)
{
	return (struct pattern){ .text = text_copy(name),
				 .kind = PATTERN_PLAIN,
				 .may_be_signature = strpbrk(name, "(<[") || strstr(name, "::h"),
				 .may_be_address = module_before_address(name) };
}

bool pattern_init_path(struct pattern *pattern, const char *option, const char *text,
		       enum pattern_syntax syntax)
{
	/* Dots and pluses are common in file names, as in c++/12. */
	if (!*text || strpbrk(text, syntax == SYNTAX_GLOB ? GLOB_CHARACTERS : "?*^$|()[]{}\\"))
		return *text ? init_expression(pattern, option, text, syntax == SYNTAX_GLOB) :
			       pattern_init(pattern, option, text, NULL, syntax);

	char *path = path_join((const char *[]){ text, NULL }), *start = path;

	while (text_starts_with(start, "../"))
		start += strlen("../");
	*pattern = (struct pattern){ .text = text_copy(start), .kind = PATTERN_PLAIN };
	if (!*start || !strcmp(start, ".")) {
		free(pattern->text);
		pattern->text = getcwd(NULL, 0) ?: text_copy(".");
	}
	free(path);
	return true;
}

/* Tries each run of components that the text may stand for. */
bool pattern_matches_path(const struct pattern *pattern, const char *path)
{
	size_t length = strlen(pattern->text);

	if (pattern->kind == PATTERN_ANY)
		return true;
	if (pattern->kind == PATTERN_REGEX)
		return !regexec(&pattern->regex, path, 0, NULL, 0);
	for (const char *at = path; at; at = strchr(at, '/') ? strchr(at, '/') + 1 : NULL) {
		if (pattern->kind == PATTERN_GLOB ?
			    !fnmatch(pattern->text, at, FNM_LEADING_DIR) :
			    !strncmp(at, pattern->text, length) &&
				    (strchr("/", at[length]) || at[length - 1] == '/'))
			return true;
	}
	return false;
}

void pattern_deinit(struct pattern *pattern)
{
	if (pattern->kind == PATTERN_REGEX)
		regfree(&pattern->regex);
	free(pattern->text);
	free(pattern->qualifier);
	free(pattern->instance);
	free(pattern->module);
}

char *pattern_text(const struct pattern *pattern)
{
	char *text = text_copy(pattern->text);

	if (pattern->qualifier)
		text_append(&text, " (%s)", pattern->qualifier);
	if (pattern->instance)
		text_append(&text, " (%s)", pattern->instance);
	if (pattern->module)
		text_append(&text, "@%s", pattern->module);
	return text;
}

bool pattern_is_anchored_name(const struct pattern *pattern)
{
	return pattern->kind == PATTERN_REGEX && *pattern->text == '^' &&
	       !strcmp(pattern->text + 1 + strcspn(pattern->text + 1, REGEX_CHARACTERS), "$");
}

static uint64_t address_in(const char *text)
{
	return strtoull(text + module_before_address(text) + strlen(ADDRESS_MARK), NULL, 16);
}

uint64_t pattern_address(const struct pattern *pattern)
{
	return address_in(pattern->text);
}

struct spellings spellings_of(const struct symtab *symtab, const struct symbol *symbol,
			      const char *path, struct binary *binary)
{
	return (struct spellings){
		.symbol = symbol_name(symtab, symbol),
		.aliases = symbol_aliases(symtab, symbol),
		.where = { path, symbol->address, symbol_unit(symtab, symbol), .binary = binary },
	};
}

static void free_names(struct spellings *spellings)
{
	free(spellings->method.by_type);
	free(spellings->method.by_trait);
	free(spellings->method.by_home);
	free(spellings->simple);
	free(spellings->whole);
	free(spellings->full);
}

void spellings_deinit(struct spellings *spellings)
{
	free_names(spellings);
	vector_each(other, &spellings->others)
		free_names(other);
	vector_deinit(&spellings->others);
}

static void spell(struct spellings *spellings)
{
	if (spellings->python_module) {
		spellings->simple = python_label(spellings->python_module, spellings->symbol);
		spellings->whole = python_full_name(spellings->python_module, spellings->symbol);
		return;
	}

	/* Rust's older mangling has dots of its own, in pairs, before its final E. */
	const char *symbol = spellings->symbol,
		   *last = is_rust_symbol(symbol) ? strrchr(symbol, 'E') : NULL;
	const char *suffix = strchrnul(last && symbol[1] == 'Z' ? last : symbol + !!*symbol, '.');
	AUTO_FREE char *stem = must(strndup(symbol, (size_t)(suffix - symbol)));

	spellings->simple =
		*symbol || !spellings->where.module ?
			demangle(symbol, DEMANGLE_SIMPLE) :
			name_by_address(spellings->where.module, spellings->where.address);
	spellings->whole = *suffix ? demangle(stem, DEMANGLE_SIMPLE) : NULL;
	spellings->method = spell_trait_method(stem, spellings->whole ?: spellings->simple);
}

const char *spellings_stem(struct spellings *spellings)
{
	if (!spellings->simple)
		spell(spellings);
	return spellings->whole ?: spellings->simple;
}

static bool matches_name(const struct pattern *pattern, const char *name)
{
	if (!name)
		return false;
	if (pattern->kind == PATTERN_REGEX && !regexec(&pattern->regex, name, 0, NULL, 0))
		return true;
	return (pattern->kind == PATTERN_GLOB && !fnmatch(pattern->text, name, 0)) ||
	       !strcmp(pattern->text, name);
}

static const char *signature_of(struct spellings *spellings)
{
	spellings->full = spellings->full ?: demangle(spellings->symbol, DEMANGLE_FULL);
	return spellings->full;
}

static bool matches_symbol(const struct pattern *pattern, struct spellings *spellings)
{
	if (pattern->kind == PATTERN_ANY || !strcmp(pattern->text, spellings->symbol))
		return true;
	if (!spellings->simple)
		spell(spellings);
	/* Otherwise json.load would match json.loads, and ^_ every function of the script. */
	if (spellings->python_module)
		return !strcmp(pattern->text, spellings->whole) ||
		       (!pattern->is_dotted && (matches_name(pattern, spellings->symbol) ||
						matches_name(pattern, spellings->simple)));
	if (matches_name(pattern, spellings->simple) || matches_name(pattern, spellings->whole) ||
	    matches_name(pattern, spellings->method.by_type) ||
	    matches_name(pattern, spellings->method.by_trait) ||
	    matches_name(pattern, spellings->method.by_home))
		return true;
	/* A signature, as --demangle full shows it, chooses one overload or instance. */
	return pattern->may_be_signature && !strcmp(pattern->text, signature_of(spellings));
}

/* Valid until the next call. The aliases must be asked for in order; NULL follows the last. */
static struct spellings *alias_at(struct spellings *spellings, size_t index)
{
	if (!spellings->aliases || !spellings->aliases[index])
		return NULL;
	if (index == spellings->others.count)
		vector_push(&spellings->others,
			    (struct spellings){ .symbol = spellings->aliases[index] });
	return &spellings->others.items[index];
}

static bool matches_alias(const struct pattern *pattern, struct spellings *spellings)
{
	struct spellings *alias;

	for (size_t i = 0; (alias = alias_at(spellings, i)); i++)
		if (matches_symbol(pattern, alias))
			return true;
	return false;
}

void spellings_each(struct spellings *spellings, bool with_signatures,
		    void (*take)(void *context, const char *name), void *context)
{
	size_t aliases = 0;

	for (struct spellings *one = spellings; one; one = alias_at(spellings, aliases++)) {
		if (!one->simple)
			spell(one);

		const char *const names[] = { one->symbol,
					      one->simple,
					      one->whole,
					      one->method.by_type,
					      one->method.by_trait,
					      one->method.by_home,
					      with_signatures ? signature_of(one) : NULL };

		for (size_t i = 0; i < COUNT_OF(names); i++)
			if (names[i])
				take(context, names[i]);
	}
}

/*
 * The loader knows a file by the link that led to it, and the kernel by its real path. This is
 * asked for every function of a file, so the last answer is cached. It is valid until the next
 * call.
 */
static const char *real_path_of(const char *path)
{
	static __thread char asked[PATH_MAX], real[PATH_MAX];

	if (*path != '/' || strlen(path) >= PATH_MAX)
		return path;
	if (strcmp(asked, path) != 0) {
		snprintf(asked, sizeof(asked), "%s", path);
		if (!realpath(path, real))
			snprintf(real, sizeof(real), "%s", path);
	}
	return real;
}

static bool is_file_name(const char *text, size_t length, const char *path)
{
	const char *name = memchr(text, '/', length) ? path : text_basename(path);

	return length && !strncmp(text, name, length) && !name[length];
}

static bool is_module_name(const char *text, size_t length, const char *path)
{
	return length &&
	       (is_file_name(text, length, path) || is_file_name(text, length, real_path_of(path)));
}

static bool is_address_of(const char *text, const struct function_origin *where)
{
	size_t length = module_before_address(text);

	return length && where->module && address_in(text) == where->address &&
	       is_module_name(text, length, where->module);
}

static bool ends_path(const char *text, const char *path)
{
	const size_t before = strlen(path) - strlen(text);

	return text_ends_with(path, text) && (!before || path[before - 1] == '/');
}

/* The text is like "a.c", "src/a.c" or "a.c:12". */
static bool is_source_of(const char *text, const char *file, uint64_t line)
{
	AUTO_FREE char *with_line = text_format("%s:%" PRIu64, file, line);

	return *file && (ends_path(text, file) || ends_path(text, with_line));
}

struct source_test {
	const char *text;
	bool passed;
};

static void test_source(void *argument, const struct line_query *query, const char *path)
{
	struct source_test *test = argument;

	test->passed |= is_source_of(test->text, path, query->line);
}

static bool is_place_of(const char *qualifier, const struct function_origin *where)
{
	struct source_test test = { qualifier, false };
	AUTO_FREE char *ordinal = text_format(ORDINAL_FORMAT, where->address + 1);

	if (where->module && where->file && text_ends_with(qualifier, ordinal)) {
		AUTO_FREE char *source =
			must(strndup(qualifier, strlen(qualifier) - strlen(ordinal)));

		return is_source_of(source, where->file, where->line);
	}
	if (!where->module || is_module_name(qualifier, strlen(qualifier), where->module) ||
	    is_address_of(qualifier, where) ||
	    is_source_of(qualifier, where->file ?: "", where->line))
		return true;
	if (where->binary && !binary_changed(where->binary))
		lines_find(where->binary, &(struct line_query){ .address = where->address }, 1,
			   test_source, &test);
	return test.passed;
}

/* A comparison tells functions of one name apart by file and module, as in "src/a.c in app". */
static bool is_qualified_by(const char *qualifier, const struct function_origin *where)
{
	const char *in = strstr(qualifier, " in ");
	AUTO_FREE char *file = in ? must(strndup(qualifier, (size_t)(in - qualifier))) : NULL;

	return is_place_of(qualifier, where) ||
	       (file && is_place_of(in + strlen(" in "), where) && is_place_of(file, where));
}

bool pattern_matches(const struct pattern *pattern, struct spellings *spellings)
{
	return (matches_symbol(pattern, spellings) || matches_alias(pattern, spellings) ||
		(pattern->may_be_address && is_address_of(pattern->text, &spellings->where))) &&
	       (!pattern->qualifier || is_qualified_by(pattern->qualifier, &spellings->where)) &&
	       (!pattern->instance ||
		is_instance_with(spellings->symbol, pattern->instance + strlen(INSTANCE_WORD)));
}

static bool matches_module(const char *module, const char *path)
{
	const char *name = text_basename(path);

	return !fnmatch(module, strchr(module, '/') ? path : name, 0) ||
	       (text_starts_with(name, module) && strchr(".-", name[strlen(module)])) ||
	       python_extension_is_in(path, module);
}

static bool names_module(const struct pattern *pattern, const char *path)
{
	return matches_module(pattern->module, path) ||
	       matches_module(pattern->module, real_path_of(path));
}

bool pattern_covers_module(const struct pattern *pattern, const char *path)
{
	return !pattern->module || names_module(pattern, path) ||
	       (!pattern->has_met_module && text_starts_with(text_basename(path), pattern->module));
}

void pattern_meet_module(struct pattern *pattern, const char *path)
{
	if (pattern->module && !pattern->has_met_module)
		pattern->has_met_module = names_module(pattern, path);
}

bool pattern_implies_module(const struct pattern *pattern, const char *path)
{
	const char *text = pattern->qualifier ?: pattern->text;

	return (pattern->qualifier || pattern->may_be_address) &&
	       is_module_name(text, module_before_address(text) ?: strlen(text), path);
}
