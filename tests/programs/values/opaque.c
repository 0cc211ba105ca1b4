/* A struct that specs.c only declares. */
struct opaque {
	int before, secret;
};

struct opaque *make_opaque(void);

struct opaque *make_opaque(void)
{
	static struct opaque only = { 1, 99 };

	return &only;
}
