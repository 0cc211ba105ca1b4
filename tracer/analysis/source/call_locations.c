#include "analysis/source/call_locations.h"

static struct call_location location_of_address(struct images *images, uint64_t module,
						uint64_t address)
{
	struct scopes *scopes = &image_of(images, module)->scopes;

	return (struct call_location){ source_location_at(scopes, address),
				       scope_at(scopes, address), module, address };
}

/*
 * The hook is the first thing in the inlined copy, so that copy is the innermost scope at the hook.
 */
static struct call_location location_of_copy(struct images *images, const struct trace_site *site)
{
	struct scopes *scopes = &image_of(images, site->hook_module)->scopes;
	struct call_location found = { .module = site->hook_module,
				       .address = site->hook_address - 1 };
	const struct scope *copy = scope_at(scopes, found.address);

	if (copy && copy->outer) {
		found.location = scope_call(scopes, copy);
		found.scope = copy->outer;
	}
	return found;
}

struct jump_search {
	struct images *images;
	uint64_t module;
	const struct trace_function *callee;
	struct call_location found;
	bool is_ambiguous;
};

static bool leads_to_callee(const struct jump_search *search, const struct disassembled *jump)
{
	const struct trace_function *callee = search->callee;

	if (jump->symbol && jump->is_import)
		return !strcmp(jump->symbol, callee->name);
	return callee->module == search->module && jump->target && jump->target == callee->address;
}

/* Returns the cold part that this code jumps to, if any. */
static const struct symbol *search_jumps(struct jump_search *search, uint64_t start, uint64_t size)
{
	struct image *image = image_of(search->images, search->module);
	struct code code = code_at(image->binary, start, size);
	const struct symbol *cold = NULL;

	for (struct disassembled jump; disassemble_next(image->disassembler, &code, &jump);) {
		if (!jump.is_jump)
			continue;
		if (jump.symbol && strstr(jump.symbol, ".cold") && jump.target - start >= size)
			cold = symtab_find(&image->symtab, jump.target);
		if (!leads_to_callee(search, &jump))
			continue;

		struct call_location here =
			location_of_address(search->images, search->module, jump.address);

		if (!search->found.address) {
			search->found = here;
			continue;
		}
		search->is_ambiguous |= !here.location.line ||
					here.location.file != search->found.location.file ||
					here.location.line != search->found.location.line;
	}
	return cold;
}

static struct call_location location_of_jump(struct images *images,
					     const struct trace_function *caller,
					     const struct trace_function *callee)
{
	if (!caller || !image_of(images, caller->module)->binary)
		return (struct call_location){ 0 };

	struct jump_search search = { .images = images,
				      .module = caller->module,
				      .callee = callee };
	const struct symbol *cold = search_jumps(&search, caller->address, caller->size);

	if (cold)
		search_jumps(&search, cold->address, cold->size);
	return search.is_ambiguous ? (struct call_location){ 0 } : search.found;
}

struct call_location call_location_of(struct images *images, uint32_t number,
				      const struct trace_function *caller)
{
	const struct trace_site *site = &images->trace->sites.items[number];

	if (site->flags & SITE_INLINED)
		return location_of_copy(images, site);
	if (site->flags & SITE_TAIL)
		return location_of_jump(images, caller, trace_site_function(images->trace, number));
	if (site->flags & SITE_SIGNAL || !site->caller_module)
		return (struct call_location){ 0 };
	return location_of_address(images, site->caller_module, site->caller_address - 1);
}
