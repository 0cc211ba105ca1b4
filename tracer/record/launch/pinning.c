#include "record/launch/pinning.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/error.h"

static bool take_cpu(const char **text, unsigned long *cpu)
{
	char *end;

	if (!isdigit((unsigned char)**text))
		return false;
	*cpu = strtoul(*text, &end, 10);
	*text = end;
	return *cpu < CPU_SETSIZE;
}

static bool parse_list(const char *text, cpu_set_t *cpus)
{
	CPU_ZERO(cpus);
	for (;; text++) {
		unsigned long first, last;

		if (!take_cpu(&text, &first))
			return false;
		last = first;
		if (*text == '-') {
			text++;
			if (!take_cpu(&text, &last) || last < first)
				return false;
		}
		for (; first <= last; first++)
			CPU_SET(first, cpus);
		if (*text != ',')
			return !*text;
	}
}

/* The kernel silently leaves out CPUs that are offline or outside the cpuset, so try them. */
static cpu_set_t usable_among(const cpu_set_t *cpus)
{
	cpu_set_t own, usable;

	CPU_ZERO(&usable);
	if (!sched_getaffinity(0, sizeof(own), &own) &&
	    !sched_setaffinity(0, sizeof(*cpus), cpus)) {
		sched_getaffinity(0, sizeof(usable), &usable);
		sched_setaffinity(0, sizeof(own), &own);
	}
	return usable;
}

bool pinning_parse(struct pinning *pinning, const char *text)
{
	if (!parse_list(text, &pinning->cpus))
		return fail("bad value '%s' for --cpu; give CPUs from 0 to %d, as in 2 or 0,2-3",
			    text, CPU_SETSIZE - 1);

	cpu_set_t usable = usable_among(&pinning->cpus);

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &pinning->cpus) && !CPU_ISSET(cpu, &usable))
			return fail(
				"bad value '%s' for --cpu; CPU %d is absent, offline or not allowed",
				text, cpu);
	pinning->text = text;
	return true;
}

void pinning_keep_off(const struct pinning *pinning)
{
	cpu_set_t own, common;

	if (!pinning->text || sched_getaffinity(0, sizeof(own), &own))
		return;
	CPU_AND(&common, &own, &pinning->cpus);
	CPU_XOR(&own, &own, &common);
	if (CPU_COUNT(&own))
		sched_setaffinity(0, sizeof(own), &own);
}

bool pinning_apply(const struct pinning *pinning)
{
	return !pinning->text || !sched_setaffinity(0, sizeof(pinning->cpus), &pinning->cpus);
}
