/* The plain paths that Rust's qualified ones stand for, so that a crate's pattern finds them. */
#pragma once

/* New strings, or NULL where the name has no such part. Of "<app::Sq as app::Shape>::area": */
struct method_paths {
	char *by_type; /* "app::Sq::area" */
	char *by_trait; /* "app::Shape::area" */
	char *by_home; /* the name after the module that the impl is in, which v0 symbols tell */
};

/* Of a symbol and its simple name. A crate's own impl does not count for the standard library. */
struct method_paths spell_trait_method(const char *symbol, const char *name);
