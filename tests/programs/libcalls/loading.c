/* Calls that once had no result: the loader's, or with an argument the second return of setjmp. */
#include <dlfcn.h>
#include <setjmp.h>

int main(int argc, char **argv)
{
	static jmp_buf landing;

	if (argc > 1 && !setjmp(landing))
		longjmp(landing, 42);
	if (argc > 1 || dlopen("./absent.so", RTLD_NOW))
		return 0;
	return dlsym(dlopen("./plugin.so", RTLD_NOW), "absent") != 0;
}
