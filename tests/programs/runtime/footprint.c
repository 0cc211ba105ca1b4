/* footprint WHAT [NUMBER]: looks at its own memory, between traced calls. */
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MEGABYTE (1 << 20)

static void work(void)
{
}

static long status_in_kb(const char *field)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];
	long value = -1;

	while (status && fgets(line, sizeof(line), status))
		if (!strncmp(line, field, strlen(field)))
			value = strtol(line + strlen(field) + 1, NULL, 10);
	if (status)
		fclose(status);
	return value;
}

/* These are the roots of a conservative collector. */
static int add_writable(struct dl_phdr_info *file, size_t size, void *sum)
{
	for (int i = 0; i < file->dlpi_phnum; i++)
		if (file->dlpi_phdr[i].p_type == PT_LOAD && file->dlpi_phdr[i].p_flags & PF_W)
			*(long *)sum += (long)file->dlpi_phdr[i].p_memsz / 1024;
	return 0;
}

static long megabytes_to_be_had(void)
{
	long count = 0;

	while (count < 100000 &&
	       mmap(NULL, MEGABYTE, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != MAP_FAILED)
		count++;
	return count;
}

static long measure(const char *what, long number)
{
	struct rlimit limit = { (rlim_t)number, (rlim_t)number };
	long sum = 0;

	if (!strcmp(what, "roots"))
		return dl_iterate_phdr(add_writable, &sum), sum;
	if (!strcmp(what, "lock"))
		return mlockall((int)number) ? -1 : status_in_kb("VmLck");
	if (!strcmp(what, "lock-raw"))
		return syscall(SYS_mlockall, number) ? -1 : status_in_kb("VmLck");
	if (!strcmp(what, "limit"))
		return getrlimit(RLIMIT_AS, &limit), (long)limit.rlim_cur;
	if (number)
		setrlimit(RLIMIT_AS, &limit);
	return megabytes_to_be_had();
}

int main(int argc, char **argv)
{
	static char buffer[BUFSIZ];

	setbuf(stdout, buffer);
	work();
	printf("%ld\n", measure(argv[1], argc > 2 ? strtol(argv[2], NULL, 10) : 0));
	for (int i = 0; i < 100000; i++)
		work();
	return 0;
}
