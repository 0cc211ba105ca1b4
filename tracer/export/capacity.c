#include "export/capacity.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"

void census_init(struct census *census)
{
	*census = (struct census){ .steps = { 0, 1, 2, 5 } };
	for (unsigned step = 4; step < CENSUS_STEPS; step++)
		census->steps[step] = 10 * census->steps[step - 3];
	for (unsigned power = 0, step = 0; power < COUNT_OF(census->step_of_power); power++) {
		while (step + 1 < CENSUS_STEPS && census->steps[step + 1] <= 1ULL << power)
			step++;
		census->step_of_power[power] = (uint8_t)step;
	}
}

/* A time in the form that -t takes. The caller frees it. */
static char *step_text(uint64_t ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	size_t unit = 0;

	for (; ns >= 1000 && unit + 1 < COUNT_OF(units); unit++)
		ns /= 1000;
	return text_format("%" PRIu64 "%s", ns, units[unit]);
}

void census_warn(const struct census *census, uint64_t limit)
{
	uint64_t all = census->waits;

	for (unsigned step = 0; step < CENSUS_STEPS; step++)
		all += census->calls[step];
	if (all <= limit)
		return;

	/* No -t drops a wait. */
	bool drops_waits = census->waits > limit / 2;
	uint64_t left = all - (drops_waits ? census->waits : 0);
	unsigned step = 0;

	while (left > limit && step + 1 < CENSUS_STEPS)
		left -= census->calls[step++];

	AUTO_FREE char *time = step_text(census->steps[step]);

	warning("%s slices are more than a browser is likely to open (about %s); %s%s%s%s would leave %s",
		count_text(all).text, count_text(limit).text, drops_waits ? "--no-sched" : "",
		drops_waits && step ? " " : "", step ? "-t " : "", step ? time : "",
		count_text(left).text);
}
