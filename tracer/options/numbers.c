#include "options/numbers.h"

#include <string.h>
#include <strings.h>

#include "base/error.h"

#define MAX_RUNS 10000
#define LEAST_SIZE 64000
#define MAX_FRACTION_PERCENT 1e6
#define MAX_SHARE_PERCENT 1000

bool parse_positive32(const char *option, const char *text, uint64_t limit, uint32_t *value)
{
	uint64_t wide;
	bool good = parse_positive(option, text, strlen(text), limit, &wide);

	*value = (uint32_t)wide;
	return good;
}

bool set_runs(void *field, const char *text, const struct option_spec *spec)
{
	return parse_positive32(spec->name, text, MAX_RUNS, field);
}

/* Reads digits and a point, but no sign, exponent or word. Returns the rest, or NULL. */
static const char *take_decimal(const char *text, double *number)
{
	char *rest;

	*number = strtod(text, &rest);
	return rest > text && rest == text + strspn(text, "0123456789.") ? rest : NULL;
}

bool set_warmups(void *field, const char *text, const struct option_spec *spec)
{
	*(uint32_t *)field = 0;
	return !strcmp(text, "0") || set_runs(field, text, spec);
}

/* Returns bytes, or 0. A unit without an i is a power of 1000, as ftr prints them. */
static double size_unit(const char *name)
{
	static const char prefixes[] = "kKmMgGtT";
	const char *prefix = *name ? strchr(prefixes, *name) : NULL;
	double unit = 1;

	if (prefix) {
		bool is_binary = name[1] == 'i' || name[1] == 'I';

		for (ptrdiff_t power = (prefix - prefixes) / 2; power >= 0; power--)
			unit *= is_binary ? 1024 : 1000;
		name += 1 + is_binary;
	}
	return !*name || !strcasecmp(name, "B") ? unit : 0;
}

bool set_size(void *field, const char *text, const struct option_spec *spec)
{
	double number;
	const char *rest = take_decimal(text, &number);
	const double unit = rest ? size_unit(rest + strspn(rest, " ")) : 0;
	const double size = number * unit + 0.5;

	if (!unit || size >= 0x1p63)
		return fail("--%s needs a size such as 100M, 1.5GB or 64KiB, not '%s'", spec->name,
			    text);
	*(uint64_t *)field = (uint64_t)size;
	return size >= LEAST_SIZE ||
	       fail("--%s must be at least %dkB, not '%s'", spec->name, LEAST_SIZE / 1000, text);
}

static bool parse_percent(const char *text, double limit, double *percent)
{
	const char *rest = take_decimal(text, percent);

	return rest && (!*rest || !strcmp(rest, "%")) && *percent <= limit;
}

bool set_percent(void *field, const char *text, const struct option_spec *spec)
{
	return parse_percent(text, 100, field) ||
	       fail("bad value '%s' for --%s; give a number from 0 to 100", text, spec->name);
}

bool set_fraction(void *field, const char *text, const struct option_spec *spec)
{
	double percent;

	if (!parse_percent(text, MAX_FRACTION_PERCENT, &percent))
		return fail("bad value '%s' for --%s; give a percentage, as in 5%%", text,
			    spec->name);
	*(double *)field = percent / 100;
	return true;
}

bool set_share(void *field, const char *text, const struct option_spec *spec)
{
	double percent;

	if (!parse_percent(text, MAX_SHARE_PERCENT, &percent) || percent <= 0)
		return fail(
			"bad value '%s' for --%s; give a percentage above 0 and up to %d, as in 10%%",
			text, spec->name, MAX_SHARE_PERCENT);
	*(double *)field = percent / 100;
	return true;
}
