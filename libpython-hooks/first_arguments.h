/*
 * The arguments with which the living frames began. A coroutine, a generator or a greenlet's call
 * is given them again when it goes on, by which time its variables may have changed. A generator
 * may go on in any thread, so all threads share one table.
 */
#pragma once

#include "stack.h"
#include "values.h"

#pragma GCC visibility push(hidden)

/* Each is for a call with FTR_SYNTHETIC_ARGUMENTS. The caller frees the texts that it is given. */
struct value_texts first_arguments_take(const struct open_call *call);
struct value_texts first_arguments_again(const struct open_call *call);
void first_arguments_forget(const struct open_call *call);

#pragma GCC visibility pop
