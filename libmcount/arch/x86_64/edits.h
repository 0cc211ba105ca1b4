/* What applying a plan needs to know of x86-64. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* Moved instructions name the file's data by displacements too. */
#define ARCH_TRAMPOLINES_REACH_DATA 1

/* Calls of the loader can return through a stub; see wrap/loader.h. */
#define ARCH_HAS_PROXY_RETURN 1

/* Moves the target of a displacement on by this distance. */
static inline uint32_t arch_move_target(uint32_t displacement, uintptr_t distance)
{
	return displacement + (uint32_t)distance;
}

static inline bool arch_fills_slot(uint32_t relocation)
{
	return relocation == R_X86_64_JUMP_SLOT || relocation == R_X86_64_GLOB_DAT;
}

/* The flags that the loader has added to PROT_EXEC for a file with this PT_GNU_PROPERTY. */
static inline int arch_code_guards(const ElfW(Nhdr) *properties)
{
	return 0;
}
