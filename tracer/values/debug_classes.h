/* Whether a C++ class is passed by its address, which clang states and gcc leaves to be inferred.
 */
#pragma once

#include "values/type.h"

/* The argument is the least easily passed of its bases and members. */
enum passing class_passing(Dwarf_Die *class, enum passing of_fields);
