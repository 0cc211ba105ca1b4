/* Hooks that only read the clock: the floor for any tracer that times both ends of a call. */
#include <ftr/counter.h>

void __cyg_profile_func_enter(void *function, void *caller);
void __cyg_profile_func_exit(void *function, void *caller);

void __cyg_profile_func_enter(void *function, void *caller)
{
	__asm__ volatile("" : : "r"(ftr_counter_read()));
}

void __cyg_profile_func_exit(void *function, void *caller)
{
	__asm__ volatile("" : : "r"(ftr_counter_read()));
}
