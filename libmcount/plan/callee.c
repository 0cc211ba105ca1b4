#include "plan/callee.h"

struct search {
	const char *name;
	uint32_t hash;
	const struct image *image;
	uint64_t address;
};

/* The runtime's wrappers are not what the program means to call. */
static void look_in(struct search *search, const struct image *first, const struct image *end)
{
	for (const struct image *image = first; image < end && !search->address; image++) {
		search->image = image;
		if (!module_is_ours(image->start))
			search->address =
				symbol_table_find(&image->symbols, search->name, search->hash);
	}
}

struct callee callee_find(const struct image_list *images, const struct image *importer,
			  const struct ftr_import *import, uintptr_t target)
{
	const struct image *first = images->items, *end = first + images->count;
	struct search search = { .name = image_bytes(importer, import->name, 1) };

	if (!search.name)
		return (struct callee){ 0 };
	search.hash = symbol_table_hash(search.name);
	if (!import->relocation || !image_holds(importer, target))
		for (const struct image *image = first; image < end; image++)
			if (image_holds(image, target))
				look_in(&search, image, image + 1);
	if (!images->binds_deeply || importer < first + images->permanent)
		look_in(&search, first, first + images->permanent);
	look_in(&search, importer, importer + 1);
	for (const struct image *image = first; image < end && !search.address; image++)
		if (image_needs(importer, image))
			look_in(&search, image, image + 1);
	/* The libraries that a plugin needs indirectly follow it in the list. */
	look_in(&search, importer, end);
	look_in(&search, first, importer);
	if (!search.address)
		return (struct callee){ 0 };

	const struct ftr_plan *plan = plan_await(image_index(search.image));

	return (struct callee){
		.address = ftr_address_make(module_find(search.image->start).index, search.address),
		.is_hooked = plan && plan_has_hooked(plan, search.address),
		.passes_through_program =
			!import->relocation && image_holds(first, target) && search.image != first,
	};
}
