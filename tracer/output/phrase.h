/* Puts words and numbers together into strings. */
#pragma once

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"

struct phrase {
	char text[64];
};

/* "1 call", or "1,234 calls". The noun is a short one of ours, whose plural ends in s. */
struct phrase counted(uint64_t count, const char *noun);
