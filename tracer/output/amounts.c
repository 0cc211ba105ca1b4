#include "output/amounts.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

#define TIME_ENDING "_ns"

static enum unit current;

void amounts_set_unit(enum unit unit)
{
	current = unit;
}

enum unit amounts_unit(void)
{
	return current;
}

struct short_text amount_text(uint64_t amount)
{
	struct short_text text = (current == UNIT_TIME	? duration_text :
				  current == UNIT_BYTES ? size_text :
							  count_text)(amount);

	if (strlen(text.text) > DURATION_WIDTH)
		snprintf(text.text, sizeof(text.text), "%.4g", (double)amount);
	return text;
}

void amount_write(char *to, uint64_t amount)
{
	if (current == UNIT_TIME)
		return duration_write(to, amount);

	const struct short_text text = amount_text(amount);
	const size_t length = strnlen(text.text, DURATION_WIDTH);

	memset(to, ' ', DURATION_WIDTH - length);
	memcpy(to + DURATION_WIDTH - length, text.text, length);
}

struct short_text amount_title(const char *title)
{
	static const char *const words[][3] = { { "time", "Time", "TIME" },
						[UNIT_BYTES] = { "size", "Size", "SIZE" },
						[UNIT_NUMBER] = { "sum", "Sum", "SUM" } };
	struct short_text text;

	snprintf(text.text, sizeof(text.text), "%s", title);
	for (size_t i = 0; i < COUNT_OF(*words); i++) {
		const char *word = strstr(title, words[UNIT_TIME][i]);

		if (word)
			snprintf(text.text, sizeof(text.text), "%.*s%s%s", (int)(word - title),
				 title, words[current][i], word + strlen(words[UNIT_TIME][i]));
	}
	return text;
}

struct short_text amount_key(const char *key)
{
	const bool changes = current != UNIT_TIME && text_ends_with(key, TIME_ENDING);
	struct short_text text;

	snprintf(text.text, sizeof(text.text), "%.*s%s",
		 (int)(strlen(key) - changes * strlen(TIME_ENDING)), key, changes ? "_weight" : "");
	return text;
}

void json_amount(struct json *json, const char *key, uint64_t amount)
{
	json_number(json, current == UNIT_TIME ? key : amount_key(key).text, amount);
}
