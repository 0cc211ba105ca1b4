/* Makes traced calls before any library's constructor has run. */
static void leaf(void)
{
}

static int chosen(void)
{
	return 0;
}

__attribute__((used)) static int (*resolve(void))(void)
{
	leaf();
	return chosen;
}

int indirect(void) __attribute__((ifunc("resolve")));

static void before_init(void)
{
	leaf();
}

__attribute__((section(".preinit_array"), used)) static void (*const preinit)(void) = before_init;

int main(void)
{
	return indirect();
}
