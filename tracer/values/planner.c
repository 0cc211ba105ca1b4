#include "symbols/coverage.h"
#include "values/selection.h"

struct value_planner {
	unsigned string_limit;
	struct pool pool;
};

const char doubtful_result_caveat[] =
	"the optimiser may have dropped the result where the caller ignores it; build with -O0";

struct value_planner *value_planner_create(struct binary *binary, const struct symtab *symtab,
					   unsigned string_limit)
{
	struct value_planner *planner = NEW(struct value_planner);

	planner->string_limit = string_limit;
	return planner;
}

void value_planner_destroy(struct value_planner *planner)
{
	if (!planner)
		return;
	pool_deinit(&planner->pool);
	free(planner);
}

const struct value_plan *plan_import_values(struct value_planner *planner, const char *name,
					    const struct value_request *request)
{
	struct side entry = { .pool = &planner->pool, .string_limit = planner->string_limit };
	struct side exit = entry;
	struct signature signature = { 0 };

	if (!request->spec_count)
		return NULL;
	for (size_t i = 0; i < request->spec_count; i++)
		add_specified(value_spec_is_result(request->specs[i]) ? &exit : &entry,
			      request->specs[i], &signature, NULL);

	struct value_plan *plan = POOL_NEW(&planner->pool, struct value_plan);
	struct shown_values *shown = POOL_NEW(&planner->pool, struct shown_values);

	side_finish(&entry, &plan->entry, &shown->entry);
	side_finish(&exit, &plan->exit, &shown->exit);
	shown->string_limit = planner->string_limit;
	plan->caveat = entry.caveat ?: exit.caveat;
	plan->shown = shown;
	return plan;
}

const struct value_plan *plan_function_values(struct value_planner *planner,
					      const struct symbol *symbol,
					      const struct value_request *request)
{
	return plan_import_values(planner, "", request);
}

bool caller_uses_result(const struct binary *caller, uint64_t address,
			const struct value_plan *plan)
{
	return false;
}
