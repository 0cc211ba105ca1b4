#include "analysis/statistics/medians.h"

void medians_deinit(struct medians *medians)
{
	vector_deinit(&medians->given);
	vector_deinit(&medians->latest);
	vector_deinit(&medians->values);
}

void medians_add(struct medians *medians, size_t figure, uint64_t value)
{
	if (!value)
		return;
	vector_grow(&medians->latest, figure + 1);
	vector_push(&medians->given, (struct given_figure){ value, medians->latest.items[figure] });
	medians->latest.items[figure] = medians->given.count;
}

struct typical medians_get(struct medians *medians, size_t figure)
{
	medians->values.count = 0;
	for (size_t at = figure < medians->latest.count ? medians->latest.items[figure] : 0; at;
	     at = medians->given.items[at - 1].earlier)
		vector_push(&medians->values, medians->given.items[at - 1].value);
	/* Rare figures are many, and must not each take time in proportion to the runs. */
	if (2 * medians->values.count < medians->runs)
		return (struct typical){ 0 };
	vector_grow(&medians->values, medians->runs);
	return typical_of(medians->values.items, medians->runs);
}
