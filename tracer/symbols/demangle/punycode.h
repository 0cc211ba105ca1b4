/* Punycode (RFC 3492), in which Rust's v0 symbols hold identifiers that are not all ASCII. */
#pragma once

#include "symbols/demangle/demangler.h"

/* Adds the decoded text to the name. The delimiter is an underscore, not a hyphen. */
void put_punycode(struct demangler *d, const char *text, size_t length);
