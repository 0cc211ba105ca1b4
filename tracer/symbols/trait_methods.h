/* The plain paths that Rust's qualified ones stand for, so that a crate's pattern finds them. */
#pragma once

/*
 * Of "<app::Sq as app::Shape>::area", the new strings "app::Sq::area" and "app::Shape::area". Each
 * is NULL if the name has no such part. A crate's own type does not count for the standard library.
 */
void spell_trait_method(const char *name, char **by_type, char **by_trait);
