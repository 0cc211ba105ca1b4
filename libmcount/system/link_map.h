/* Finds the loaded file that holds an address, from the loader's own records, without a lock. */
#pragma once

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* glibc has this since 2.35, and some distributions have added it to 2.34. Elsewhere it is NULL. */
struct dl_find_object;
/* NOLINTNEXTLINE(readability-redundant-declaration): the header's is not weak */
int _dl_find_object(void *address, struct dl_find_object *result) __attribute__((weak));

#ifndef DLFO_EH_SEGMENT_TYPE
struct dl_find_object {
	unsigned long long dlfo_flags;
	void *dlfo_map_start, *dlfo_map_end;
	struct link_map *dlfo_link_map;
	void *dlfo_eh_frame;
	unsigned long long reserved[7];
};
#endif

struct loaded_file {
	uintptr_t start, end;
	uintptr_t bias;
	const ElfW(Dyn) *dynamic; /* or NULL */
	const char *name; /* empty for the executable; valid while the file is loaded */
};

/*
 * Returns false if the address is in no file. This calls libc, so a hook must save the vector
 * registers.
 */
bool link_map_find(uintptr_t address, struct loaded_file *file);
