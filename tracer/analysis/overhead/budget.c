#include "analysis/overhead/budget.h"

#include "analysis/overhead/estimate.h"
#include "base/bytes.h"
#include "base/text.h"
#include "symbols/program/program.h"

/*
 * To keep one library call, all the others must be hidden. That may take this share of the budget
 * at most.
 */
#define MAX_FOR_HIDING_LIBCALLS 0.5

#define PATTERN_CHARACTERS ".?*+^$|()[]{}\\"
/* These characters end a pattern before it is parsed, so they cannot be escaped. */
#define SEPARATORS ";@"

struct price {
	double kept, dropped;
	double unseen; /* the part of the dropped cost that is not a pause */
};

/* A bid covers all the sites of one name. */
struct bid {
	struct candidate candidate;
	VECTOR(uint32_t) sites;
	struct price own, library;
	bool has_own, is_shown, is_needed;
};

struct auction {
	const struct selection *selection;
	struct estimate estimate;
	VECTOR(struct bid) bids;
	bool *executables; /* by module */
	bool is_static;
	double allowance, spent;
	bool with_libcalls;
	double libcall_cost; /* what library calls would add, while they are left out */
};

struct named_site {
	const char *name;
	uint32_t site;
};

static int by_name(const void *left, const void *right)
{
	const struct named_site *a = left, *b = right;

	return strcmp(a->name, b->name) ?: COMPARE(a->site, b->site);
}

static double mean_time(const struct candidate *candidate)
{
	return (double)candidate->time / (double)candidate->calls;
}

static int longest_first(const void *left, const void *right)
{
	const struct bid *a = left, *b = right;

	return COMPARE(mean_time(&b->candidate), mean_time(&a->candidate)) ?:
		       strcmp(a->candidate.name, b->candidate.name);
}

/* Whether a dropped function's hook stays. */
static bool is_only_hidden(const struct auction *auction, const struct trace_site *site)
{
	return site->style == HOOK_CYG || site->style == HOOK_LIBRARY ||
	       (auction->is_static && site->style != HOOK_PATCH);
}

/* Without its own hook, a library's function is traced as a library call. */
static bool becomes_libcall(const struct auction *auction, const struct trace_site *site)
{
	uint64_t module = auction->selection->trace->functions.items[site->function].module;

	return !is_only_hidden(auction, site) && !auction->executables[module] &&
	       auction->executables[site->caller_module];
}

static void add_site(struct auction *auction, struct bid *bid, uint32_t number)
{
	const struct trace *trace = auction->selection->trace;
	const struct filter_setup *setup = auction->selection->setup;
	const struct trace_site *site = &trace->sites.items[number];
	const struct site_estimate *estimate = &auction->estimate.sites[number];
	struct price *price = site->style == HOOK_LIBRARY ? &bid->library : &bid->own;
	struct price *hiding = is_only_hidden(auction, site)  ? price :
			       becomes_libcall(auction, site) ? &bid->library :
								NULL;
	double calls = (double)estimate->calls;
	double visits = (double)estimate->first_visits * auction->estimate.first_visit_cost;
	double call_cost = auction->estimate.call_cost[site->style] + COLD_CALL_COST;

	vector_push(&bid->sites, number);
	bid->candidate.calls += estimate->calls;
	bid->candidate.time += estimate->time;
	bid->has_own |= site->style != HOOK_LIBRARY;
	price->kept += BUDGET_MARGIN * (calls * call_cost + visits);
	if (hiding) {
		hiding->dropped += BUDGET_MARGIN * (calls * HIDDEN_CALL_COST + visits);
		hiding->unseen += calls * HIDDEN_CALL_COST;
	}
	/* These calls cost as much when they are hidden, so leaving them out gains nothing. */
	bid->is_needed |= site->style == HOOK_PYTHON || site->style == HOOK_SYSCALL ||
			  site->style == HOOK_REGION;
	/* No rule reaches the hook of a function whose extent is unknown. */
	bid->is_needed |= (!*trace_site_function(trace, number)->name &&
			   !trace_site_function(trace, number)->size) ||
			  (setup && setup->effects.items[number].actions & ACTIONS_NEEDING_HOOK);
}

/* By site: whether the selection shows any call of it. The caller frees them. */
static bool *find_shown(const struct selection *selection)
{
	bool *shown = NEW_ARRAY(bool, selection->trace->sites.count);
	struct event events[EVENT_BATCH];
	struct selection_reader reader;

	vector_each(thread, &selection->threads) {
		selection_reader_init(&reader, selection, *thread, 0);
		for (size_t count; (count = selection_read_sites(&reader, events));)
			for (size_t i = 0; i < count; i++)
				if (!(events[i].flags & EVENT_PAUSE))
					shown[events[i].site] = true;
		selection_reader_deinit(&reader);
	}
	return shown;
}

static char *name_of(const struct trace *trace, const struct trace_function *function)
{
	CLEANUP(spellings_deinit)
	struct spellings spellings = {
		.symbol = function->name,
		.has_no_clones = !strcmp(trace->modules.items[function->module].path, PYTHON_MODULE)
	};

	return *function->name ? text_copy(spellings_stem(&spellings)) :
				 name_by_address(trace->modules.items[function->module].path,
						 function->address);
}

static void collect_bids(struct auction *auction)
{
	const struct trace *trace = auction->selection->trace;
	char **names = NEW_ARRAY(char *, trace->functions.count + 1);
	AUTO_FREE bool *shown = find_shown(auction->selection);
	AUTO_FREE VECTOR(struct named_site) sites = { 0 };

	for (size_t i = 0; i < trace->functions.count; i++)
		names[i] = name_of(trace, &trace->functions.items[i]);
	for (uint32_t i = 1; i < trace->sites.count; i++)
		if (auction->estimate.sites[i].calls)
			vector_push(&sites, (struct named_site){
						    names[trace->sites.items[i].function], i });
	vector_sort(&sites, by_name);
	vector_each(site, &sites) {
		if (site == sites.items || strcmp(site[-1].name, site->name) != 0)
			vector_push(&auction->bids,
				    (struct bid){ .candidate.name = text_copy(site->name) });
		add_site(auction, &vector_last(&auction->bids), site->site);
		vector_last(&auction->bids).is_shown |= shown[site->site];
	}
	vector_sort(&auction->bids, longest_first);
	words_destroy(names);
}

static bool try_to_keep(struct auction *auction, struct bid *bid, bool at_any_price)
{
	double library = bid->library.kept - bid->library.dropped;
	double more = bid->own.kept - bid->own.dropped;
	bool adds_libcalls = !bid->has_own && !auction->with_libcalls;

	if (auction->with_libcalls || adds_libcalls)
		more += library + (adds_libcalls ? auction->libcall_cost : 0);
	if (!at_any_price &&
	    (auction->spent + more > auction->allowance ||
	     (adds_libcalls &&
	      auction->libcall_cost > MAX_FOR_HIDING_LIBCALLS * auction->allowance)))
		return false;
	auction->spent += more;
	auction->libcall_cost += library;
	auction->with_libcalls |= adds_libcalls;
	return bid->candidate.is_kept = true;
}

static void choose_bids(struct auction *auction, struct budget *budget)
{
	vector_each(bid, &auction->bids) {
		auction->spent += bid->own.dropped;
		auction->libcall_cost += bid->library.dropped;
	}
	vector_each(bid, &auction->bids)
		if (bid->is_needed)
			budget->kept += try_to_keep(auction, bid, true);
	budget->least_cost = auction->spent;
	if (auction->spent > auction->allowance)
		auction->allowance = auction->spent * (1 + BUDGET_GRACE);
	vector_each(bid, &auction->bids)
		if (bid->is_shown && !bid->is_needed)
			budget->kept += try_to_keep(auction, bid, false);
	/* An empty trace is of no use to anyone. */
	vector_each(bid, &auction->bids)
		if (bid->is_shown && !budget->kept)
			budget->kept += try_to_keep(auction, bid, true);
	budget->cost = auction->spent;
	budget->no_libcall = !auction->with_libcalls;
}

static bool is_plain(const char *text)
{
	AUTO_FREE char *printable = text_printable(text);

	return *text && !strpbrk(text, PATTERN_CHARACTERS SEPARATORS) && !strcmp(text, printable) &&
	       *text != ' ' && text[strlen(text) - 1] != ' ';
}

/* A character that a pattern cannot hold becomes the wildcard. */
static char *escape(const char *text, char wildcard)
{
	byte_buffer escaped = { 0 };

	for (; *text; text++) {
		if (strchr(PATTERN_CHARACTERS, *text) && !strchr("]}", *text))
			vector_push(&escaped, '\\');
		vector_push(&escaped,
			    (uint8_t)(*text < ' ' || *text > '~' || strchr(SEPARATORS, *text) ?
					      wildcard :
					      *text));
	}
	vector_push(&escaped, 0);
	return (char *)escaped.items;
}

/*
 * A plain pattern is much quicker to match than an expression, and a mangled symbol is a plain
 * pattern.
 */
static char *pattern_for(const char *name, const char *symbol)
{
	if (is_plain(name) || (!*symbol && !strpbrk(name, SEPARATORS)))
		return text_copy(name);
	if (*symbol && is_plain(symbol))
		return text_copy(symbol);

	AUTO_FREE char *escaped = escape(*symbol ? symbol : name, '.');

	return text_format("^%s$", escaped);
}

static char *module_pattern(const char *path)
{
	char *pattern = text_copy(text_basename(path));

	for (char *at = pattern; *at; at++)
		if (*at <= ' ' || *at > '~' || strchr("*[\\" SEPARATORS, *at))
			*at = '?';
	return pattern;
}

static void add_rule(struct budget *budget, struct budget_rule rule, const char *symbol,
		     const char *path)
{
	rule.candidate = &vector_last(&budget->candidates);
	rule.pattern = pattern_for(rule.candidate->name, symbol);
	rule.module = path && *path ? module_pattern(path) : NULL;
	for (size_t i = budget->rules.count;
	     i-- && budget->rules.items[i].candidate == rule.candidate;) {
		struct budget_rule *other = &budget->rules.items[i];

		if (other->letter == rule.letter && !strcmp(other->pattern, rule.pattern) &&
		    !strcmp(other->module ?: "", rule.module ?: "")) {
			other->drops_patch &= rule.drops_patch;
			free(rule.pattern);
			free(rule.module);
			return;
		}
	}
	vector_push(&budget->rules, rule);
}

static void add_rules(const struct auction *auction, struct budget *budget, uint32_t number)
{
	const struct trace *trace = auction->selection->trace;
	const struct trace_site *site = &trace->sites.items[number];
	const struct trace_function *function = trace_site_function(trace, number);
	bool is_kept = vector_last(&budget->candidates).is_kept;
	bool is_patch = site->style == HOOK_PATCH;

	if (site->style == HOOK_LIBRARY && budget->no_libcall)
		return;
	if (site->style == HOOK_LIBRARY)
		budget->nest_libcall |= is_kept && !auction->executables[site->hook_module];
	else if (is_kept || !is_patch)
		budget->force = false;
	if (is_kept && is_patch)
		add_rule(budget, (struct budget_rule){ .letter = 'P' }, function->name,
			 auction->executables[function->module] ?
				 NULL :
				 trace->modules.items[function->module].path);
	if (is_kept)
		return;
	if (!is_only_hidden(auction, site))
		add_rule(budget, (struct budget_rule){ .letter = 'U', .drops_patch = is_patch },
			 function->name, NULL);
	if (is_only_hidden(auction, site) ||
	    (!budget->no_libcall && becomes_libcall(auction, site)))
		add_rule(budget, (struct budget_rule){ .letter = 'H' }, function->name, NULL);
}

/* Takes over the bids. */
static void settle(struct auction *auction, struct budget *budget)
{
	/* Rules point at the candidates, which therefore must not move. */
	vector_reserve(&budget->candidates, auction->bids.count);
	budget->force = !budget->no_libcall;
	vector_each(bid, &auction->bids) {
		vector_push(&budget->candidates, bid->candidate);
		budget->calls += bid->candidate.calls;
		if (bid->candidate.is_kept)
			budget->kept_calls += bid->candidate.calls;
		else
			budget->unseen_cost +=
				bid->own.unseen + (budget->no_libcall ? 0 : bid->library.unseen);
		vector_each(site, &bid->sites)
			add_rules(auction, budget, *site);
		vector_deinit(&bid->sites);
	}
	budget->unseen_cost += (double)budget->kept_calls * COLD_CALL_COST;
	vector_deinit(&auction->bids);
}

bool budget_init(struct budget *budget, const struct selection *selection, double share)
{
	struct trace *trace = selection->trace;
	AUTO_FREE bool *executables = NEW_ARRAY(bool, trace->modules.count);
	struct auction auction = { .selection = selection, .executables = executables };
	bool is_known = estimate_init(&auction.estimate, trace);

	*budget =
		(struct budget){ .own_time = auction.estimate.own_time - auction.estimate.own_error,
				 .first_visit_cost = auction.estimate.first_visit_cost };
	vector_each(process, &trace->processes) {
		if (!process->module || executables[process->module])
			continue;
		executables[process->module] = true;
		auction.is_static |=
			program_inspect(trace->modules.items[process->module].path).kind ==
			PROGRAM_STATIC;
	}
	if (is_known) {
		auction.allowance = share * (double)budget->own_time;
		collect_bids(&auction);
		choose_bids(&auction, budget);
		settle(&auction, budget);
	}
	estimate_deinit(&auction.estimate);
	return is_known && (budget->kept || fail("the filters leave no calls to choose from"));
}

void budget_deinit(struct budget *budget)
{
	vector_each(candidate, &budget->candidates)
		free(candidate->name);
	vector_each(rule, &budget->rules) {
		free(rule->pattern);
		free(rule->module);
	}
	vector_deinit(&budget->candidates);
	vector_deinit(&budget->rules);
}

double budget_percent(const struct budget *budget, double cost)
{
	return 100 * cost / (double)(budget->own_time ?: 1);
}
