#include "wrap/footprint.h"

#include "session/module.h"
#include "session/session.h"

extern char __ehdr_start[] __attribute__((visibility("hidden")));
extern char tables_end[] __attribute__((visibility("hidden")));

static uint64_t segment_size(void)
{
	return shared ? ftr_segment_size(ftr_halvings) : 0;
}

uint64_t footprint_size(void)
{
	return (uintptr_t)tables_end - (uintptr_t)__ehdr_start + segment_size();
}

bool footprint_holds(uintptr_t address)
{
	return module_is_ours(address) || address - (uintptr_t)shared < segment_size();
}
