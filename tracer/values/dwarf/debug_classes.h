/*
 * Finds whether a C++ class is passed by its address, which clang states and gcc leaves to be
 * inferred.
 */
#pragma once

#include "values/types/type.h"

/* of_fields is the greatest enum passing among the class's bases and members. */
enum passing class_passing(Dwarf_Die *class, enum passing of_fields);
