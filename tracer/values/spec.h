/* One item of -A, -R or -T that names a value, such as arg1/s, fparg2, retval/x or arg1->name. */
#pragma once

#include <stdbool.h>

struct value_spec;

/* Whether the word is meant as a spec, well formed or not. A module's name, for example, is not. */
bool value_spec_is_meant(const char *word);

/* On a bad spec, prints a message that names the option, and returns NULL. */
struct value_spec *value_spec_create(const char *option, const char *word);
void value_spec_destroy(struct value_spec *spec);

/* What it selects, without a cast or a format: "arg1->name". */
const char *value_spec_name(const struct value_spec *spec);

/* A condition's operand is captured beside the values that are asked for, and replaces none. */
void value_spec_make_operand(struct value_spec *spec, bool is_text);
bool value_spec_is_operand(const struct value_spec *spec);

bool value_spec_has_cast(const struct value_spec *spec);
bool value_spec_is_result(const struct value_spec *spec);

/* Which argument it names, from 0. */
unsigned value_spec_index(const struct value_spec *spec);

/* Whether it asks no more than that a value be shown as a number or a string. */
bool value_spec_suits_python(const struct value_spec *spec);
