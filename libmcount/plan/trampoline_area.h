/*
 * A trampoline area is memory within a jump's reach of a loaded file. It holds the file's
 * trampolines, and the cells through which its redirected calls go. Only one thread at a time may
 * create or destroy areas.
 */
#pragma once

#include "plan/image.h"
#include "session/plan_request.h"
#include "system/link_map.h"

struct trampoline_area {
	uint8_t *start; /* NULL if this entry is free; stored (release) after the rest */
	size_t size;
	size_t count_cells_size; /* they lie before the start */
	bool has_code;
	void *unwind_table;
	uintptr_t file; /* an address in the area's file */
};

/*
 * Maps and fills the plan's area, and leaves it writable until it is sealed. Returns NULL if there
 * is no room.
 */
struct trampoline_area *trampoline_area_create(const struct image *image,
					       const struct ftr_plan *plan);
bool trampoline_area_seal(const struct trampoline_area *area);
void trampoline_area_destroy(struct trampoline_area *area);

/*
 * These replace _dl_find_object and dl_iterate_phdr in an unwinder, so that it finds the
 * trampolines. They are as safe as the originals.
 */
int trampoline_area_find_object(void *address, struct dl_find_object *result);
int trampoline_area_iterate(int (*visit)(struct dl_phdr_info *info, size_t size, void *data),
			    void *data);
