#include "commands/recording/budget_summary.h"

#include "analysis/overhead/overhead.h"
#include "analysis/read/counts.h"
#include "commands/commands.h"

void summarise_budget(const struct record_request *request)
{
	AUTO_SELECTION selection = { 0 };

	if (request->max_overhead <= 0 ||
	    !open_selection(&selection, request->path, &(struct selection_options){ 0 }))
		return;

	const struct step_totals steps = step_totals_of(&selection);
	const struct overhead overhead = overhead_of(&selection);
	const double share = (double)overhead.tracer_on_cpu /
			     (double)(overhead.on_cpu - overhead.tracer_on_cpu ?: 1);

	log_message("%s timed, %s counted and %s off, with %s; the tracer added about %.0f%%",
		    counted(steps.timed, "function").text, count_text(steps.counted).text,
		    count_text(steps.off).text, counted(steps.calls, "counted call").text,
		    100 * share);
	if (share > request->max_overhead)
		warning("the overhead is over the budget of %g%%", 100 * request->max_overhead);
}
