#include "patch/draft.h"

#include "base/text.h"
#include "symbols/imports.h"

void draft_deinit(struct draft *draft)
{
	free(draft->plan);
	patch_outcome_deinit(&draft->outcome);
	vector_deinit(&draft->functions);
	vector_deinit(&draft->matched);
	*draft = (struct draft){ 0 };
}

/* Only the build that wrote a draft reads it, so structs are kept as they lie in memory. */
void draft_put_rest(const struct draft *draft, byte_buffer *bytes)
{
	struct patch_outcome counts = draft->outcome;

	memset(&counts.skipped, 0, sizeof(counts.skipped));
	put_bytes(bytes, &counts, sizeof(counts));
	put_counted(bytes, draft->functions.items,
		    draft->functions.count * sizeof(*draft->functions.items));
	put_counted(bytes, draft->matched.items, draft->matched.count);
	vector_each(function, &draft->outcome.skipped) {
		put_bytes(bytes, function->name, strlen(function->name) + 1);
		put_varint(bytes, function->address);
		put_varint(bytes, function->size);
		put_varint(bytes, function->reason);
	}
}

static void take_rest(struct draft *draft, struct cursor *rest)
{
	const struct cursor counts = take_part(rest, sizeof(draft->outcome));
	const struct cursor functions = take_counted(rest);
	struct cursor matched = take_counted(rest);

	memcpy(&draft->outcome, counts.at, cursor_left(&counts));
	memset(&draft->outcome.skipped, 0, sizeof(draft->outcome.skipped));
	vector_append(&draft->functions, functions.at,
		      cursor_left(&functions) / sizeof(*draft->functions.items));
	while (cursor_left(&matched))
		vector_push(&draft->matched, take_byte(&matched));
	while (cursor_left(rest) && !rest->overrun) {
		struct skipped_function function = { .name = text_copy(take_string(rest)) };

		function.address = take_varint(rest);
		function.size = (uint32_t)take_varint(rest);
		function.reason = take_varint(rest) % SKIP_REASONS;
		vector_push(&draft->outcome.skipped, function);
	}
}

bool draft_parse(struct draft *draft, byte_buffer bytes)
{
	struct cursor rest = cursor_over(bytes.items, bytes.count);

	*draft = (struct draft){ .plan = (struct ftr_plan *)bytes.items };
	take_part(&rest, bytes.count < sizeof(*draft->plan) ? sizeof(*draft->plan) :
							      ftr_plan_size(draft->plan));
	take_rest(draft, &rest);
	if (rest.overrun)
		draft_deinit(draft);
	return !rest.overrun;
}

static void add_action(struct plan_actions *all, struct ftr_action action,
		       struct planned_action wanted)
{
	action.flags |= (uint16_t)wanted.flags;
	action.needs_scope = wanted.needs_scope;
	action.captures = (uint32_t)all->captures.count;
	action.entry_captures = (uint16_t)wanted.counts[0];
	action.exit_captures = (uint16_t)wanted.counts[1];
	for (size_t side = 0; side < COUNT_OF(wanted.counts); side++)
		vector_append(&all->captures, wanted.captures[side], wanted.counts[side]);
	if (action.flags || action.needs_scope || action.entry_captures || action.exit_captures)
		vector_push(&all->actions, action);
}

static void add_function_actions(struct plan_actions *all, const struct draft *draft,
				 const struct planned_file *file)
{
	const struct symtab *symtab = file->plan_action && draft->functions.count ?
					      file->read_symbols(file->context) :
					      NULL;

	vector_each(function, &draft->functions) {
		const struct symbol *symbol = symtab && function->takes_filters ?
						      symtab_find(symtab, function->address) :
						      NULL;
		struct planned_action wanted = { 0 };

		if (symbol && function->hook && file->note_hook)
			file->note_hook(file->context, symbol_name(symtab, symbol), false,
					function->hook);
		if (symbol)
			wanted = file->plan_action(file->context, symbol, NULL);
		add_action(all,
			   (struct ftr_action){ function->address, function->size,
						.flags = (uint16_t)function->flags },
			   wanted);
	}
}

static void add_import_actions(struct plan_actions *all, const struct ftr_plan *plan,
			       const struct planned_file *file)
{
	AUTO_FREE import_list imports = imports_of(file->binary);
	CLEANUP(map_deinit) struct map traced = { 0 };

	for (uint32_t i = 0; i < plan->imports; i++)
		map_put(&traced, ftr_plan_imports(plan)[i].slot, 1);
	vector_each(import, &imports) {
		if (!map_get(&traced, import->slot))
			continue;
		add_action(all, (struct ftr_action){ import->slot, .size = 1 },
			   file->plan_action(file->context, NULL, import));
		if (file->note_hook)
			file->note_hook(file->context, import->name, true, import->slot);
	}
}

struct ftr_plan *draft_finish(struct draft *draft, const struct planned_file *file)
{
	struct plan_actions all = { 0 };
	struct ftr_plan *plan = draft->plan;

	draft->plan = NULL;
	add_function_actions(&all, draft, file);
	if (file->plan_action && plan->imports)
		add_import_actions(&all, plan, file);
	plan = plan_add_actions(plan, &all);
	vector_deinit(&all.actions);
	vector_deinit(&all.captures);
	return plan;
}
