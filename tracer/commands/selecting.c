/* Opens traces, and selects from them what the options ask for. */
#include "analysis/read/trace_rules.h"
#include "commands/commands.h"
#include "output/amounts.h"

static void make_words(struct selection_request *request, const struct chosen *chosen,
		       struct rules *rules)
{
	request->words = make_rules(rules, chosen, false);
	if (request->range.text) {
		words_add(&request->words, "-r");
		words_add(&request->words, request->range.text);
	}
}

static void selection_options_deinit(struct selection_options *options)
{
	chosen_deinit(&options->chosen);
	rules_deinit(&options->request.rules);
	vector_deinit(&options->request.tids);
	words_destroy(options->request.words);
}

static bool select_from(struct selection *selection, struct trace *trace,
			struct selection_request *request)
{
	if (!selection_init(selection, trace, request) ||
	    !require(selection, running_command()->needs, running_command()->name))
		return false;
	vector_each(spec, given_options()) {
		AUTO_FREE char *name = text_format("--%s", (*spec)->name);

		if (!require(selection, (*spec)->needs, name))
			return false;
	}
	return true;
}

/* These must be the rules that it was made by, or made of the same options. */
static void keep_rules(struct selection *selection, struct rules *rules)
{
	selection->rules = NEW(struct rules);
	*selection->rules = *rules;
	*rules = (struct rules){ 0 };
	if (selection->setup)
		selection->setup->tests = selection->rules->tests.items;
}

bool open_selection(struct selection *selection, const char *path,
		    struct selection_options *options)
{
	struct selection_request *request = &options->request;

	make_words(request, &options->chosen, &request->rules);

	struct trace *trace = trace_open(path);
	bool opened = trace && select_from(selection, trace, request);

	keep_rules(selection, &request->rules);
	amounts_set_unit(selection->unit);
	selection_options_deinit(options);
	return opened;
}

/* Takes over the trace. Those of the tids that only the other trace has are not its own. */
static bool select_side(struct selection *selection, struct trace *trace, const struct trace *other,
			struct selection_options *options)
{
	struct selection_request request = options->request;
	const tid_list *tids = &options->request.tids;
	AUTO_FREE tid_list own = { 0 };
	struct rules copy = { 0 };

	vector_each(tid, tids)
		if (trace_has_tid(trace, *tid) || !trace_has_tid(other, *tid))
			vector_push(&own, *tid);
	request.tids = own.count ? own : *tids;
	make_words(&request, &options->chosen, &copy);

	const bool is_selected = select_from(selection, trace, &request);

	keep_rules(selection, &copy);
	return is_selected;
}

bool open_selections(struct selection *old, const char *old_path, struct selection *new,
		     const char *new_path, struct selection_options *options)
{
	struct rules *rules = &options->request.rules;

	make_words(&options->request, &options->chosen, rules);

	struct trace *old_trace = trace_open(old_path);
	struct trace *new_trace = old_trace ? trace_open(new_path) : NULL;
	bool opened = false;

	if (new_trace) {
		mark_matching_rules(rules, new_trace, options->request.demangling);
		opened = select_side(old, old_trace, new_trace, options);
		/* Whatever matches in neither has had its warning. */
		vector_each(rule, &rules->all)
			rule->matched = true;
	}
	if (opened)
		opened = select_side(new, new_trace, old_trace, options);
	else
		trace_close(new_trace ?: old_trace);
	selection_options_deinit(options);
	return opened;
}
