/*
 * DWARF does not say whether a Rust function is extern "C", nor whether a struct is repr(C), and
 * any rustc may change its convention. So each layout is checked against the registers that are
 * read.
 */
#pragma once

#include "values/dwarf/evidence.h"

/* Lays the signature out by the convention that the code confirms, or sets is_refuted. */
void lay_out_rust(struct evidence *evidence);
