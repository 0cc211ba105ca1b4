/* Is linked with named_plugin.c. */
int plugin_run(void);

int main(void)
{
	return plugin_run() != 7;
}
