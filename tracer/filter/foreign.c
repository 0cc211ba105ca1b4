#include "filter/foreign.h"

#include "base/text.h"
#include "symbols/demangle/demangle.h"

static bool begins_with_any(const char *text, const char *const *prefixes)
{
	while (*prefixes && !text_starts_with(text, *prefixes))
		prefixes++;
	return *prefixes;
}

static bool contains_any(const char *text, const char *const *parts)
{
	while (*parts && !strstr(text, *parts))
		parts++;
	return *parts;
}

static bool is_foreign_path(const char *path)
{
	static const char *const prefixes[] = { "/usr/include/",   "/usr/local/include/",
						"/usr/lib/",	   "/usr/lib64/",
						"/lib/",	   "/lib64/",
						"/rustc/",	   "/rust/deps/",
						"/usr/src/rustc-", "[kernel]",
						"[vdso]",	   NULL };
	static const char *const parts[] = { "/include/c++/",
					     "/lib/gcc/",
					     "/lib/clang/",
					     "/sysroot/usr/",
					     "/rustlib/src/",
					     "/.cargo/registry/",
					     "/.cargo/git/",
					     "/site-packages/",
					     "/dist-packages/",
					     "/.conan2/",
					     "/vcpkg_installed/",
					     "/_deps/",
					     NULL };

	return begins_with_any(path, prefixes) || contains_any(path, parts);
}

/* These tell where there is no source path, or it is one from the library's own build. */
static bool is_foreign_name(const char *symbol)
{
	static const char *const prefixes[] = { "std::",	   "__gnu_cxx::", "__cxxabiv1::",
						"core::",	   "alloc::",	  "hashbrown::",
						"__rustc::",	   "__rust_",	  "operator new",
						"operator delete", NULL };
	/* Rust's standard library is built with these crates, whose names C++ is free to use. */
	static const char *const crates[] = { "addr2line::",	  "adler::",
					      "adler2::",	  "compiler_builtins::",
					      "gimli::",	  "memchr::",
					      "miniz_oxide::",	  "object::",
					      "panic_abort::",	  "panic_unwind::",
					      "rustc_demangle::", "std_detect::",
					      "unwind::",	  NULL };
	const bool is_rust = is_rust_symbol(symbol);
	AUTO_FREE char *name = demangle(symbol, DEMANGLE_SIMPLE);
	const char *trait = *name == '<' ? strstr(name, " as ") : NULL;
	const char *type = name + strspn(name, "<&");

	/* Rust's <app::Shape as core::fmt::Debug>::fmt is the program's, as is <i32 as
	 * app::Area>::area. */
	if (is_rust && (begins_with_any(type, crates) ||
			(trait && begins_with_any(trait + strlen(" as "), crates))))
		return true;
	if (trait && !begins_with_any(trait + strlen(" as "), prefixes))
		return false;
	return begins_with_any(type, prefixes) ||
	       (*name == '<' && type[strcspn(type, ": >")] != ':');
}

bool is_foreign(const struct function_facts *function)
{
	if (function->is_system_call || function->python_module)
		return function->is_library_call;
	return function->is_library_call || function->is_plt_entry ||
	       !strcmp(function->symbol, "[plt]") ||
	       (function->module && is_foreign_path(function->module)) ||
	       (*function->file == '/' ? is_foreign_path(function->file) :
					 is_foreign_name(function->symbol));
}
