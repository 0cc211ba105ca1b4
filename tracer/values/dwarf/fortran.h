/*
 * gfortran passes most arguments by address, and adds hidden ones for the lengths of strings. DWARF
 * gives the declared types, and only a parameter's location shows how it is passed.
 */
#pragma once

#include "values/dwarf/evidence.h"

/* Gives the parameters the types that are really passed, before the signature is laid out. */
void adapt_fortran_parameters(struct evidence *evidence, struct type_reader *types);
