/* A library that also runs code as it is loaded and unloaded. */
int plugin_run(void);

static int value;

static void set_value(int new_value)
{
	value = new_value;
}

static __attribute__((constructor)) void on_load(void)
{
	set_value(7);
}

static __attribute__((destructor)) void on_unload(void)
{
	set_value(0);
}

int plugin_run(void)
{
	return value;
}
