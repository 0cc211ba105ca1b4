/* Generated code calls a function that looks its return address up, as a virtual machine would. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

static char *code;

__attribute__((noinline)) static void called_back(void)
{
	printf("%s\n", (char *)__builtin_return_address(0) == code + 3 ? "found" : "lost");
}

int main(void)
{
	/* push %rax; call *%rdi; pop %rax; ret */
	static const char bytes[] = "\x50\xff\xd7\x58\xc3";

	code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(code, bytes, sizeof(bytes));
	mprotect(code, 4096, PROT_READ | PROT_EXEC);
	for (int i = 0; i < 2; i++)
		((void (*)(void (*)(void)))code)(called_back);
	return 0;
}
