/*
 * Since ftr is told of the call of sys.setprofile(), the function that this sets is told of its
 * return. The profile module fails on that, so a stand-in holds the event back.
 */
#pragma once

#include "api.h"

#pragma GCC visibility push(hidden)

/* The stand-in's builtin_identity. Its calls must be put on the stack whenever they are reported.
 */
extern struct method set_profile_method;

/* Call this once in each interpreter, with the GIL. */
void set_profile_replace(void);

#pragma GCC visibility pop
