/* A library that calls libcallee.so, as it is loaded and unloaded too. */
#include "callee.h"

int plugin_run(void);

__attribute__((constructor)) static void on_load(void)
{
	tail(0);
	NO_TAIL_CALL();
}

__attribute__((destructor)) static void on_unload(void)
{
	other_tail(0);
	NO_TAIL_CALL();
}

int plugin_run(void)
{
	return looped(once(0)) + 1;
}
