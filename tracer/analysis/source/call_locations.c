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

static uint64_t key_of_import(const struct trace_function *caller, const char *name)
{
	return map_key_of(name, strlen(name), caller->address);
}

static uint64_t key_of_target(const struct trace_function *caller, uint64_t target)
{
	return map_key_of(&target, sizeof(target), ~caller->address);
}

/* Lists the jumps in one part of the caller. Returns the cold part that it jumps to, if any. */
static const struct symbol *list_jumps(struct image *image, const struct trace_function *caller,
				       uint64_t start, uint64_t size)
{
	struct code code = code_at(image->binary, start, size);
	const struct symbol *cold = NULL;

	for (struct disassembled jump; disassemble_next(image->disassembler, &code, &jump);) {
		const bool is_import = jump.symbol && jump.is_import;

		if (!jump.is_jump || (!is_import && !jump.target))
			continue;
		if (jump.symbol && strstr(jump.symbol, ".cold") && jump.target - start >= size)
			cold = symtab_find(&image->symtab, jump.target);

		const uint64_t key = is_import ? key_of_import(caller, jump.symbol) :
						 key_of_target(caller, jump.target);
		address_list *addresses = keyed_get(&image->jumps, key);

		vector_push(addresses, jump.address);
	}
	return cold;
}

/* A dispatcher may jump to thousands of functions, so its code is read only once. */
static address_list jumps_between(struct image *image, const struct trace_function *caller,
				  const struct trace_function *callee)
{
	if (!map_get(&image->jumps_listed, caller->address)) {
		const struct symbol *cold =
			list_jumps(image, caller, caller->address, caller->size);

		if (cold)
			list_jumps(image, caller, cold->address, cold->size);
		map_put(&image->jumps_listed, caller->address, 1);
	}

	const uint64_t keys[] = { key_of_import(caller, callee->name),
				  key_of_target(caller, callee->address) };
	address_list all = { 0 };

	for (size_t i = 0; i <= (callee->module == caller->module); i++) {
		const address_list *addresses = keyed_find(&image->jumps, keys[i]);

		if (addresses)
			vector_append(&all, addresses->items, addresses->count);
	}
	return all;
}

/* It is unknown if jumps on different lines lead to the callee. */
static struct call_location location_of_jump(struct images *images,
					     const struct trace_function *caller,
					     const struct trace_function *callee)
{
	struct call_location found = { 0 };

	if (!caller || !caller->size || !image_of(images, caller->module)->binary)
		return found;

	AUTO_FREE address_list jumps =
		jumps_between(image_of(images, caller->module), caller, callee);

	vector_each(address, &jumps) {
		const struct call_location here =
			location_of_address(images, caller->module, *address);

		if (!found.address)
			found = here;
		else if (!here.location.line || here.location.file != found.location.file ||
			 here.location.line != found.location.line)
			return (struct call_location){ 0 };
	}
	return found;
}

struct call_location call_location_of(struct images *images, uint32_t number,
				      const struct trace_function *caller)
{
	number = (uint32_t)images->trace->sites.items[number].located_at ?: number;

	const struct trace_site *site = &images->trace->sites.items[number];

	if (site->flags & SITE_INLINED)
		return location_of_copy(images, site);
	if (site->flags & SITE_TAIL)
		return location_of_jump(images, caller, trace_site_function(images->trace, number));
	if (site->flags & SITE_SIGNAL || !site->caller_module)
		return (struct call_location){ 0 };
	return location_of_address(images, site->caller_module, site->caller_address - 1);
}
