/* mlockall, for the program's memory alone. The runtime's would exceed any usual limit. */
#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>

#include "footprint.h"
#include "kernel.h"
#include "next.h"
#include "session.h"

struct range {
	uintptr_t start, end;
};

/* Each line of the file begins with "START-END ", in hexadecimal. */
struct maps_reader {
	long fd;
	char buffer[512];
	long size, used;
};

static char next_character(struct maps_reader *reader)
{
	if (reader->used == reader->size) {
		reader->size =
			SYSCALL(SYS_read, reader->fd, reader->buffer, sizeof(reader->buffer));
		reader->used = 0;
	}
	if (reader->size <= 0)
		return '\0';
	return reader->buffer[reader->used++];
}

static uintptr_t read_number(struct maps_reader *reader)
{
	uintptr_t number = 0;

	for (char c; (c = next_character(reader)) >= '0';)
		number = number * 16 + (uintptr_t)(c <= '9' ? c - '0' : c - 'a' + 10);
	return number;
}

/* The next of the program's mappings; empty at the end. The kernel's own page comes last. */
static struct range next_range(struct maps_reader *reader)
{
	struct range range;

	do {
		range.start = read_number(reader);
		range.end = read_number(reader);
		for (char c; (c = next_character(reader)) && c != '\n';)
			continue;
	} while (range.end && footprint_holds(range.start));
	return (intptr_t)range.start < 0 ? (struct range){ 0 } : range;
}

/* Returns their size; or 0 if they cannot be listed. Like mlockall, it ignores what is unreadable.
 */
static uint64_t visit_ranges(bool locks, int flags)
{
	struct maps_reader reader = { .fd = SYSCALL(SYS_openat, AT_FDCWD, "/proc/self/maps",
						    O_RDONLY | O_CLOEXEC) };
	uint64_t total = 0;

	if (reader.fd < 0)
		return 0;
	for (struct range range; (range = next_range(&reader)).end;
	     total += range.end - range.start)
		if (locks)
			SYSCALL(SYS_mlock2, range.start, range.end - range.start,
				flags & MCL_ONFAULT ? MLOCK_ONFAULT : 0);
	SYSCALL(SYS_close, reader.fd);
	return total;
}

EXPORT int mlockall(int flags)
{
	const bool is_valid = !(flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT));
	const uint64_t total = is_valid && flags & MCL_CURRENT ? visit_ranges(false, flags) : 0;
	struct rlimit limit = { 0 };

	if (!total)
		return NEXT(mlockall)(flags);
	/* Past the limit it takes a privilege, which this tests without touching a page. */
	SYSCALL(SYS_prlimit64, 0, RLIMIT_MEMLOCK, NULL, &limit);
	if (total > limit.rlim_cur && NEXT(mlockall)(MCL_CURRENT | MCL_ONFAULT))
		return -1;
	SYSCALL(SYS_munlockall);
	visit_ranges(true, flags);
	return flags & MCL_FUTURE ? NEXT(mlockall)(flags & ~MCL_CURRENT) : 0;
}
