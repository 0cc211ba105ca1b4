/*
 * Arguments and results as text. No repr(), len() or other code of the program's is run: numbers
 * and strings are shown, and the rest by type, with a length where C code gives it. This needs the
 * GIL.
 */
#pragma once

#include <ftr/synthetic.h>

#include "api.h"

#pragma GCC visibility push(hidden)

/* Terminated texts, end to end. The caller frees the bytes. */
struct value_texts {
	char *bytes;
	size_t size;
};

/* For the code that the current frame has just begun. */
struct value_texts values_of_arguments(struct object *code);

/* A ? for each of its parameters. */
struct value_texts values_unknown(struct object *code);

/* The value may be NULL. */
struct value_texts values_of_result(struct object *value, bool is_exception);

/* Records the event with the values, and frees them. */
void values_record(struct ftr_synthetic_event event, struct value_texts values);

#pragma GCC visibility pop
