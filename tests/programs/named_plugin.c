/* A library whose inner function is called NAME. */
#ifndef NAME
#define NAME inner
#endif

int plugin_run(void);

static int NAME(void)
{
	return 7;
}

int plugin_run(void)
{
	return NAME();
}
