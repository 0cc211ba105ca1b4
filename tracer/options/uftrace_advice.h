/* What to do instead, for the commands and options of uftrace that ftr lacks or has elsewhere. */
#pragma once

#include <stddef.h>

/* Each gives a clause for an error message, or NULL. */
const char *advice_for_command(const char *name);
const char *advice_for_option(const char *name, size_t length);
const char *advice_for_letter(char letter);
