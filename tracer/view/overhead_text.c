#include "view/overhead_text.h"

#include "base/text.h"
#include "base/units.h"
#include "output/phrase.h"

/* These are shares of the time on the CPU. Above the second, the program's own code is slowed. */
#define SLIGHT_OVERHEAD 0.1
#define HEAVY_OVERHEAD 0.5
/* This is a share of the time on the CPU that is shown. */
#define MUCH_PREEMPTED 0.1
/* So little is mostly first visits and cold caches, which no budget can spare. */
#define BRIEF_NS (5 * NS_PER_MS)
/* In a shorter run, a budget has no time to adapt. */
#define SHORT_NS (50 * NS_PER_MS)
/* A command is given whole or not at all, since it is meant to be pasted. */
#define MAX_ADVICE 200

static bool has_style(const struct trace *trace, enum hook_style style)
{
	vector_each(site, &trace->sites)
		if (site->style == style)
			return true;
	return false;
}

/* A warm-up runs the program once more, which is not for one that waits or is steered. */
static bool needs_warm_up(const struct trace *trace, const struct overhead *overhead)
{
	return overhead->span - overhead->preempted - overhead->tracer_on_cpu < SHORT_NS &&
	       trace->gaps.count <= 1 && trace->end->ending != ENDING_DETACHED;
}

/* A budget can do nothing about Python's calls or system calls, and would misplace allocations. */
static char *advice_for(const struct trace *trace, const struct overhead *overhead)
{
	AUTO_FREE char *filters = text_command(trace->run->filters);
	AUTO_FREE char *command = text_command(trace->run->command);
	AUTO_FREE char *rest = text_format("%s%s%s", filters, *filters ? " " : "", command);
	AUTO_FREE char *printable = text_printable(rest);

	if (words_contain(trace->run->filters, "--max-overhead") ||
	    words_contain(trace->run->filters, "--allocations") || has_style(trace, HOOK_PYTHON) ||
	    has_style(trace, HOOK_SYSCALL))
		return NULL;
	return text_format("For truer self times%s: ftr record --max-overhead 40%% %s%s",
			   has_style(trace, HOOK_CYG) ? ", on an ordinary build" : "",
			   needs_warm_up(trace, overhead) ? "--warmup 1 " : "",
			   strlen(rest) <= MAX_ADVICE && !strcmp(rest, printable) ? rest : "...");
}

char **overhead_sentences(const struct selection *selection, const struct overhead *overhead)
{
	const double share = (double)overhead->tracer_on_cpu / (double)(overhead->on_cpu ?: 1);
	const uint64_t own = overhead->on_cpu - overhead->tracer_on_cpu;
	const bool is_brief = overhead->on_cpu < BRIEF_NS;
	const uint64_t shown = selection->clock.compensates ? own : overhead->on_cpu;
	VECTOR(char *) sentences = { 0 };

	vector_push(&sentences,
		    text_format("Overhead: %s of the CPU time was the tracer's, and is %s.",
				percent_text(overhead->tracer_on_cpu, overhead->on_cpu).text,
				!selection->clock.compensates ? "in these times" :
				share < SLIGHT_OVERHEAD	      ? "taken out" :
				is_brief	      ? "taken out; so short a run is rough" :
				!selection->corrector ? "taken out by timestamps alone, roughly" :
				share < HEAVY_OVERHEAD ?
							"taken out; short times are estimates" :
							"taken out; trust shares more than times"));
	if (!selection->clock.cpu_only &&
	    (double)overhead->preempted > MUCH_PREEMPTED * (double)shown)
		vector_push(
			&sentences,
			text_format(
				"About %.0f%% of the time shown was preempted, which --time cpu leaves out.",
				100 * (double)overhead->preempted /
					(double)(overhead->preempted + shown)));
	if (has_style(selection->trace, HOOK_PYTHON))
		vector_push(&sentences,
			    text_copy("Python ran in its slower tracing mode, which stays in."));
	if (share >= HEAVY_OVERHEAD && !is_brief)
		vector_push(&sentences, advice_for(selection->trace, overhead));
	vector_push(&sentences, NULL);
	return sentences.items;
}
