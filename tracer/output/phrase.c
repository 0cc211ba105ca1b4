#include "output/phrase.h"

#include <stdio.h>

struct phrase counted(uint64_t count, const char *noun)
{
	struct phrase phrase;

	snprintf(phrase.text, sizeof(phrase.text), "%s %.30s%s", count_text(count).text, noun,
		 plural(count));
	return phrase;
}
