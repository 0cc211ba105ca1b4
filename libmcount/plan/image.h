/*
 * An image is a file as the loader has mapped it. This gives its symbols, and writes to its
 * read-only pages.
 */
#pragma once

#include <link.h>

#include "session/module.h"
#include "system/symbol_table.h"

#define MAX_IMAGES 4096

struct image {
	uintptr_t bias;
	const ElfW(Phdr) *segments;
	size_t segment_count;
	uintptr_t start, end, code_end;
	const ElfW(Nhdr) *properties; /* or NULL */
	uint64_t unprotected; /* a bit for each segment */

	const char *path;
	struct symbol_table symbols;
};

/* The loaded files in the loader's order, without the vDSO. The executable is the first. */
struct image_list {
	struct image items[MAX_IMAGES];
	size_t count;
	size_t permanent; /* how many were loaded at the start */
	bool binds_deeply; /* the newest were loaded with RTLD_DEEPBIND */
};

void image_init(struct image *image, const struct dl_phdr_info *info);

static inline bool image_holds(const struct image *image, uintptr_t address)
{
	return address >= image->start && address < image->end;
}

/*
 * The image's index in ftr_shared.modules; or 0 for the runtime and the loader, which get no plans.
 */
uint32_t image_index(const struct image *image);

/* The bytes at one of the file's own addresses, or NULL unless all are in one segment. */
void *image_bytes(const struct image *image, uint64_t address, size_t size);

/* Makes those bytes writable until image_protect. */
bool image_unprotect(struct image *image, const void *bytes);
void image_protect(struct image *image);

/* Whether the image names the other among its libraries. */
bool image_needs(const struct image *image, const struct image *other);
