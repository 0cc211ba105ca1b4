/*
 * Trampoline areas: memory within reach of a loaded file, for its trampolines and for the words
 * through which its redirected calls go. One thread at a time may make or drop them.
 */
#pragma once

#include "image.h"
#include "link_map.h"
#include "request.h"

struct trampoline_area {
	uint8_t *start; /* NULL if it is free; stored (release) after the rest */
	size_t size;
	bool has_code;
	void *unwind_table;
	uintptr_t file; /* an address in it */
};

/* Maps and fills the plan's trampoline area, and leaves it writable. NULL if there is no room. */
struct trampoline_area *trampoline_area_create(const struct image *image,
					       const struct ftr_plan *plan);
bool trampoline_area_seal(const struct trampoline_area *trampoline_area);
void trampoline_area_destroy(struct trampoline_area *trampoline_area);

/*
 * These stand in for _dl_find_object and dl_iterate_phdr in an unwinder, so that it finds the
 * trampolines. They are as safe as the originals.
 */
int trampoline_area_find_object(void *address, struct dl_find_object *result);
int trampoline_area_iterate(int (*visit)(struct dl_phdr_info *info, size_t size, void *data),
			    void *data);
