#include "base/units.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/text.h"

/*
 * Writes three columns and a point. printf would be too slow, since a replay has millions of these.
 */
static void write_whole_part(char *to, unsigned whole)
{
	to[0] = (char)(whole >= 100 ? '0' + whole / 100 : ' ');
	to[1] = (char)(whole >= 10 ? '0' + whole / 10 % 10 : ' ');
	to[2] = (char)('0' + whole % 10);
	to[3] = '.';
}

static struct short_text without_padding(const char *padded, size_t size)
{
	struct short_text result = { "" };

	for (size_t i = 0, length = 0; i < size; i++)
		if (padded[i] != ' ' || (i && padded[i - 1] != ' '))
			result.text[length++] = padded[i];
	return result;
}

void duration_write(char *to, uint64_t ns)
{
	const char *unit = "us";
	uint64_t thousandths = ns;

	if (ns >= 60000 * NS_PER_SECOND) {
		thousandths = ns / (3600 * NS_PER_MS);
		unit = " h";
	} else if (ns >= 1000 * NS_PER_SECOND) {
		thousandths = ns / (60 * NS_PER_MS);
		unit = " m";
	} else if (ns >= NS_PER_SECOND) {
		thousandths = ns / NS_PER_MS;
		unit = " s";
	} else if (ns >= NS_PER_MS) {
		thousandths = ns / NS_PER_US;
		unit = "ms";
	}
	if (thousandths >= 1000000) {
		char days[16];

		snprintf(days, sizeof(days), "%7u  d", (unsigned)(ns / (86400 * NS_PER_SECOND)));
		memcpy(to, days, DURATION_WIDTH);
		return;
	}

	unsigned whole = (unsigned)thousandths / 1000, part = (unsigned)thousandths % 1000;

	write_whole_part(to, whole);
	to[4] = (char)('0' + part / 100);
	to[5] = (char)('0' + part / 10 % 10);
	to[6] = (char)('0' + part % 10);
	to[7] = ' ';
	to[8] = unit[0];
	to[9] = unit[1];
}

struct short_text duration_text(uint64_t ns)
{
	char padded[DURATION_WIDTH];

	duration_write(padded, ns);
	return without_padding(padded, sizeof(padded));
}

static uint64_t unit_named(const char *name)
{
	static const struct {
		const char *names;
		uint64_t ns;
	} units[] = {
		{ "ns\0nsec\0", 1 },
		{ "us\0usec\0\u00b5s\0\u03bcs\0", NS_PER_US },
		{ "ms\0msec\0", NS_PER_MS },
		{ "s\0sec\0", NS_PER_SECOND },
		{ "m\0min\0", 60 * NS_PER_SECOND },
		{ "h\0", 3600 * NS_PER_SECOND },
	};

	for (size_t i = 0; i < sizeof(units) / sizeof(*units); i++)
		for (const char *known = units[i].names; *known; known += strlen(known) + 1)
			if (!strcmp(name, known))
				return units[i].ns;
	return 0;
}

/* This computes in integers, since a double cannot hold a timestamp to the nanosecond. */
bool duration_parse(const char *text, uint64_t bare_unit, uint64_t *ns)
{
	unsigned __int128 digits = 0, scale = 1;
	bool fraction = false, any = false;

	for (text += strspn(text, " ");
	     (*text >= '0' && *text <= '9') || (*text == '.' && !fraction); text++) {
		if (*text == '.') {
			fraction = true;
		} else if (digits <= UINT64_MAX && scale <= UINT64_MAX) {
			digits = digits * 10 + (unsigned)(*text - '0');
			scale *= fraction ? 10 : 1;
			any = true;
		}
	}
	text += strspn(text, " ");

	uint64_t unit = *text ? unit_named(text) : bare_unit;

	*ns = (uint64_t)(digits * unit / scale);
	return any && unit && digits * unit / scale <= INT64_MAX;
}

struct short_text count_text(uint64_t count)
{
	struct short_text result = { "" };
	char digits[24];
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count), used = 0;

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			result.text[used++] = ',';
		result.text[used++] = digits[i];
	}
	return result;
}

struct short_text decimal_text(double number)
{
	struct short_text result;
	size_t length;

	snprintf(result.text, sizeof(result.text), "%.2f",
		 number > -0.005 && number <= 0 ? 0 : number);
	length = strlen(result.text);
	if (length > 3 && result.text[length - 1] == '0')
		result.text[length - (result.text[length - 2] == '0' ? 3 : 1)] = '\0';
	return result;
}

struct short_text size_text(uint64_t bytes)
{
	static const char *const units[] = { "B", "kB", "MB", "GB", "TB", "PB", "EB" };
	struct short_text result;
	double size = (double)bytes;
	int unit = 0;

	for (; size >= 999.95; unit++)
		size /= 1000;
	snprintf(result.text, sizeof(result.text), "%.*f %s", unit > 0, size, units[unit]);
	return result;
}

void percent_write(char *to, uint64_t part, uint64_t whole)
{
	double share = whole && part < whole ? (double)part / (double)whole : whole != 0;
	unsigned hundredths = (unsigned)(share * 10000 + 0.5);

	write_whole_part(to, hundredths / 100);
	to[4] = (char)('0' + hundredths / 10 % 10);
	to[5] = (char)('0' + hundredths % 10);
	to[6] = '%';
}

struct short_text percent_text(uint64_t part, uint64_t whole)
{
	char padded[PERCENT_WIDTH];

	percent_write(padded, part, whole);
	return without_padding(padded, sizeof(padded));
}

uint64_t percent_hundredths(uint64_t part, uint64_t whole)
{
	return whole ? (uint64_t)(((unsigned __int128)part * 10000 + whole / 2) / whole) : 0;
}

struct short_text share_text(uint64_t part, uint64_t whole)
{
	struct short_text result;

	if (part <= whole)
		return percent_text(part, whole);

	uint64_t hundredths = percent_hundredths(part, whole);

	snprintf(result.text, sizeof(result.text), "%" PRIu64 ".%02u%%", hundredths / 100,
		 (unsigned)(hundredths % 100));
	return result;
}

char *signal_text(int number)
{
	const char *name = sigabbrev_np(number);

	return name ? text_format("SIG%s (%s)", name, sigdescr_np(number)) :
		      text_format("signal %d", number);
}

uint64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}
