/* What applying a plan needs to know of Arm64. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/auxv.h>
#include <sys/mman.h>

/* Moved instructions take addresses of data from literals. */
#define ARCH_TRAMPOLINES_REACH_DATA 0

/* Moves the target of a b or bl on by this distance. */
static inline uint32_t arch_move_target(uint32_t branch, uintptr_t distance)
{
	const uint32_t offset = 0x03ffffff;

	return (branch & ~offset) | ((branch + (uint32_t)(distance / sizeof(branch))) & offset);
}

/* The flags that the loader has added to PROT_EXEC for a file with this PT_GNU_PROPERTY. */
static inline int arch_code_guards(const ElfW(Nhdr) *properties)
{
	/*
	 * After the name "GNU", each property has a type, a size, and data that is padded to 8
	 * bytes.
	 */
	const uint32_t *words = (const uint32_t *)(properties + 1) + 1;
	size_t count = properties->n_descsz / sizeof(*words);

	for (size_t at = 0; at + 2 < count; at += 2 + (words[at + 1] + 7UL) / 8 * 2)
		if (words[at] == GNU_PROPERTY_AARCH64_FEATURE_1_AND &&
		    words[at + 2] & GNU_PROPERTY_AARCH64_FEATURE_1_BTI)
			return getauxval(AT_HWCAP2) & HWCAP2_BTI ? PROT_BTI : 0;
	return 0;
}

#define ARCH_HAS_PROXY_RETURN 0

static inline bool arch_fills_slot(uint32_t relocation)
{
	return relocation == R_AARCH64_JUMP_SLOT || relocation == R_AARCH64_GLOB_DAT;
}
