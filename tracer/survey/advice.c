#include "survey/advice.h"

#include "base/text.h"
#include "symbols/coverage.h"
#include "symbols/imports.h"
#include "trace/records.h"

/* A library with this many times the program's code is where the work is likely to be. */
#define MIN_LIBRARY_RATIO 3

/* The messages of the standard library's panics name its sources. */
static bool has_rust_paths(const struct binary *binary)
{
	static const char mark[] = "library/std/src/";
	GElf_Shdr data = binary_find_section(binary, ".rodata").header;
	const uint8_t *bytes = binary_bytes(binary, data.sh_addr, data.sh_size);

	return bytes && memmem(bytes, data.sh_size, mark, strlen(mark));
}

enum language language_of(const struct binary *binary, const struct symtab *symtab)
{
	if (binary_find_section(binary, ".go.buildinfo").header.sh_size)
		return LANGUAGE_GO;
	if (symtab_lookup(symtab, "caml_start_program"))
		return LANGUAGE_OCAML;
	/* A program in C may have some Rust linked in, but Rust's runtime does not start it. */
	vector_each(symbol, &symtab->symbols)
		if (strstr(symbol_name(symtab, symbol), "3std2rt") &&
		    strstr(symbol_name(symtab, symbol), "lang_start"))
			return LANGUAGE_RUST;
	return symtab->stripped && has_rust_paths(binary) ? LANGUAGE_RUST : LANGUAGE_C_FAMILY;
}

const char *advise_on_hooks(enum language language)
{
	switch (language) {
	case LANGUAGE_C_FAMILY:
		return "add -P . to patch it as it is, or --force for its library calls alone; or rebuild with -finstrument-functions or -pg";
	case LANGUAGE_RUST:
		return "add -P . to patch it as it is, or -P '^CRATE::' for one crate; stable Rust has no flag for hooks";
	default:
		return "use --sample, since the functions of Go and OCaml can be neither hooked nor patched";
	}
}

const char *advise_on_hooks_at(const char *path)
{
	AUTO_BINARY *binary = binary_open(path);
	CLEANUP(symtab_deinit) struct symtab symtab = { 0 };

	if (!binary)
		return advise_on_hooks(LANGUAGE_C_FAMILY);
	symtab_init(&symtab, binary);
	return advise_on_hooks(language_of(binary, &symtab));
}

/*
 * True for libraries that come with the compiler or the C library, and are no part of any one
 * program.
 */
static bool is_toolchain_library(const char *path)
{
	static const char *const names[] = {
		"ld-linux",	"libc.",	"libm.",	"libmvec.",  "libpthread.",
		"libdl.",	"librt.",	"libresolv.",	"libgcc_s.", "libstdc++.",
		"libc++",	"libunwind",	"libatomic.",	"libgomp.",  "libomp.",
		"libgfortran.", "libquadmath.", "libstd-",	"libasan.",  "libtsan.",
		"liblsan.",	"libubsan.",	"libclang_rt.",
	};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (text_starts_with(text_basename(path), names[i]))
			return true;
	return is_tracer_library(path);
}

static bool is_chosen(const struct patch_choice *choice, const char *path)
{
	vector_each(rule, &choice->rules)
		if (rule->patches && patch_rule_covers(rule, path, false))
			return true;
	return false;
}

/* Appends "-P 'NAME@libfoo.so.1'", after a blank if it is not the first option. */
static void add_option(char **options, const char *name, const char *path)
{
	AUTO_FREE char *before = *options;

	*options = text_format("%s%s-P '%s@%s'", before ?: "", before ? " " : "", name,
			       text_basename(path));
}

/* Nobody means a private function of libc, and those have everyday names, so they are ignored. */
static bool has_match(struct binary *binary, const char *path, const struct pattern *pattern)
{
	CLEANUP(symtab_deinit) struct symtab symtab;
	const bool sees_all = !is_toolchain_library(path) || export_entry(binary, pattern->text);

	symtab_init(&symtab, binary);
	vector_each(symbol, &symtab.symbols) {
		CLEANUP(spellings_deinit)
		struct spellings spellings = spellings_of(&symtab, symbol, path, binary);

		if ((sees_all || symbol_is_global(symbol)) && pattern_matches(pattern, &spellings))
			return true;
	}
	return false;
}

/*
 * A plain name was found where it was meant, but a regular expression is meant for the library too.
 */
static void extend_rules(char **options, const struct patch_choice *choice, struct binary *library,
			 const char *path)
{
	if (!choice->rules.count)
		add_option(options, ".", path);
	vector_each(rule, &choice->rules) {
		const struct pattern *pattern = &rule->pattern;

		if (rule->patches && rule->matched && !pattern->module &&
		    pattern->kind != PATTERN_PLAIN &&
		    (pattern->kind == PATTERN_ANY || has_match(library, path, pattern)))
			add_option(options, pattern->text, path);
	}
}

char *advise_on_libraries(const char *program, char *const *libraries,
			  const struct patch_choice *choice)
{
	AUTO_BINARY *executable = NULL;
	AUTO_FREE char *options = NULL;

	for (; *libraries; libraries++) {
		if (is_toolchain_library(*libraries) || is_chosen(choice, *libraries))
			continue;
		executable = executable ?: binary_open(program);
		if (!executable || !binary_names(executable, DT_NEEDED, text_basename(*libraries)))
			continue;

		AUTO_BINARY *library = binary_open(*libraries);

		if (library && !binary_imports_hooks(library) &&
		    binary_find_section(library, ".text").header.sh_size / MIN_LIBRARY_RATIO >
			    binary_find_section(executable, ".text").header.sh_size)
			extend_rules(&options, choice, library, *libraries);
	}
	if (!options)
		return NULL;
	return text_format("most of the code of %s is in its libraries; to trace them, add %s",
			   program, options);
}

char *advise_on_module(const struct patch_rule *rule, char *const *libraries)
{
	AUTO_FREE char *name = pattern_text(&rule->pattern), *options = NULL;

	for (; rule->patches && !rule->pattern.module && *libraries; libraries++) {
		AUTO_BINARY *library =
			is_tracer_library(*libraries) ? NULL : binary_open(*libraries);

		if (library && has_match(library, *libraries, &rule->pattern))
			add_option(&options, name, *libraries);
	}
	return options ? text_format("without @MODULE, -P looks only in the executable, so give %s",
				     options) :
			 NULL;
}
