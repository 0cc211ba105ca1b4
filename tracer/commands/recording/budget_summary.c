#include "commands/recording/budget_summary.h"

#include "analysis/overhead/overhead.h"
#include "analysis/read/counts.h"
#include "base/text.h"
#include "commands/commands.h"

#define IDLE_PART 20

void summarise_budget(const struct record_request *request)
{
	AUTO_SELECTION selection = { 0 };

	if (request->max_overhead <= 0 ||
	    !open_selection(&selection, request->path, &(struct selection_options){ 0 }))
		return;

	const struct step_totals steps = step_totals_of(&selection);
	const struct overhead overhead = overhead_of(&selection);
	const uint64_t own = overhead.on_cpu - overhead.tracer_on_cpu;
	const uint64_t length = selection.trace->end->time - selection.trace->run->start;
	/* A service may be all but idle, and a share of next to nothing means nothing. */
	const bool is_idle = request->pid && overhead.on_cpu < length / IDLE_PART;
	const double share = (double)overhead.tracer_on_cpu / (double)(own ?: 1);
	/* A ring has overwritten most of the samples, which alone find the cost of counting. */
	const bool is_known = !selection.trace->run->snapshot.overwritten;
	AUTO_FREE char *added = is_idle || !own ?
					text_copy(duration_text(overhead.tracer_on_cpu).text) :
					text_format("%.0f%%", 100 * share);

	log_message("%s timed, %s counted and %s off, with %s%s%s",
		    counted(steps.timed, "function").text, count_text(steps.counted).text,
		    count_text(steps.off).text, counted(steps.calls, "counted call").text,
		    is_known ? "; the tracer added about " : "", is_known ? added : "");
	/* A share that is printed as the budget itself is not called more. */
	if (share >= request->max_overhead + 0.005 && !is_idle && is_known)
		warning("the overhead is over the budget of %g%%", 100 * request->max_overhead);
}
