// A plugin's constructor looks at the stack, and then throws to the caller of dlopen.
#include <cstdio>
#include <cstring>
#include <dlfcn.h>
#include <execinfo.h>
#include <unistd.h>

#ifdef PLUGIN
__attribute__((constructor)) static void start()
{
	void *frames[64];
	Dl_info where;

	for (int i = 0, count = backtrace(frames, 64); i < count; i++)
		if (dladdr(frames[i], &where) && where.dli_fname && std::strstr(where.dli_fname, "libmcount"))
			std::puts("found the tracer");
		else if (where.dli_sname && !std::strcmp(where.dli_sname, "main"))
			std::puts("found main");
	throw 7;
}
#else
extern "C" void *may_throw(const char *, int) __asm__("dlopen");

int main()
{
	try {
		may_throw("./plugin.so", RTLD_NOW);
	} catch (int number) {
		std::printf("caught %d\n", number);
	}
	std::fflush(stdout);
	_exit(0);
}
#endif
