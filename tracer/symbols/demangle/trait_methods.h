/* The plain paths that Rust's qualified ones stand for, so that a crate's pattern finds them. */
#pragma once

/*
 * Each path is a new string, or NULL if the name has no such part. The examples are for "<app::Sq
 * as app::Shape>::area".
 */
struct method_paths {
	char *by_type; /* "app::Sq::area" */
	char *by_trait; /* "app::Shape::area" */
	char *by_home; /* the impl's module and then the name, for v0 symbols */
};

/*
 * The name is the symbol's simple name. A crate's own impl does not count as the standard
 * library's.
 */
struct method_paths spell_trait_method(const char *symbol, const char *name);
