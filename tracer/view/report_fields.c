#include "view/report_fields.h"

#define TOTAL_FIELD(id, value, name, title, key, ...) \
	{ "total" name, "Total " title, "total_" key, __VA_ARGS__ },
#define SELF_TWIN(id, value, name, title, key, ...) \
	{ "self" name, "Self " title, "self_" key, __VA_ARGS__ },
#define OTHER_FIELD(id, value, ...) { __VA_ARGS__ },

const struct report_field report_fields[REPORT_NAME] = { TIME_FIELDS(TOTAL_FIELD) TIME_FIELDS(
	SELF_TWIN) OTHER_FIELDS(OTHER_FIELD) };

struct column report_column(int field)
{
	const struct report_field *entry = &report_fields[field];

	return (struct column){ entry->type, entry->title, entry->key, .width = entry->width };
}

static uint64_t fields_matching(unsigned rows, unsigned traits, unsigned needs)
{
	uint64_t fields = 0;

	for (int field = 0; field < REPORT_NAME; field++) {
		const struct report_field *entry = &report_fields[field];

		if (entry->rows & rows || entry->traits & traits || entry->needs & needs)
			fields |= 1ULL << field;
	}
	return fields;
}

uint64_t report_fields_for(enum group_by by)
{
	const uint64_t fields = fields_matching(1U << by, 0, 0) | FIELD(NAME);

	/* A line has no total, and that of a thread or a coroutine is no part of the whole. */
	if (by == GROUP_BY_LINE)
		return fields & ~(FIELD(SELF) - 1);
	return is_by_task(by) || by == GROUP_BY_COROUTINE ? fields & ~FIELD(TOTAL_PERCENT) : fields;
}

uint64_t report_fields_with(unsigned traits)
{
	return fields_matching(0, traits, 0);
}

uint64_t report_fields_needing(unsigned needs)
{
	return fields_matching(0, 0, needs);
}

unsigned report_field_lacks(const struct selection *selection, int field)
{
	unsigned needs = report_fields[field].needs;

	/* The waits in a total are summed along the paths under it. */
	if (needs & CAP_WAITS && field < REPORT_SELF)
		needs |= CAP_WHOLE_PATHS;
	return lacking_capabilities(selection, needs);
}

uint64_t report_fields_lacking(const struct selection *selection)
{
	/* CAP_RUNS may take a reading, so it is looked for once. */
	const uint64_t spreads = report_fields_needing(CAP_RUNS);
	uint64_t fields = selection_can(selection, CAP_RUNS) ? 0 : spreads;

	for (int field = 0; field < REPORT_NAME; field++)
		if (report_fields[field].needs != CAP_RUNS && report_field_lacks(selection, field))
			fields |= 1ULL << field;
	return fields;
}
