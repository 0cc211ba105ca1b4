#include "system/maps.h"

#include <fcntl.h>

#include "system/kernel.h"

struct reader {
	long fd;
	char buffer[512];
	long size, used;
};

static char next_character(struct reader *reader)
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

static void skip_past(struct reader *reader, char stop)
{
	for (char c; (c = next_character(reader)) && c != stop;)
		continue;
}

static uint64_t read_number(struct reader *reader, unsigned base, char stop)
{
	uint64_t number = 0;

	for (char c; (c = next_character(reader)) && c != stop;)
		number = number * base + (uint64_t)(c <= '9' ? c - '0' : c - 'a' + 10);
	return number;
}

/* A line is "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH". */
static bool read_entry(struct reader *reader, struct maps_entry *entry)
{
	entry->start = read_number(reader, 16, '-');
	entry->end = read_number(reader, 16, ' ');
	next_character(reader);
	entry->is_writable = next_character(reader) == 'w';
	skip_past(reader, ' ');
	skip_past(reader, ' ');
	entry->device = read_number(reader, 16, ':') << 32;
	entry->device |= read_number(reader, 16, ' ');
	entry->inode = read_number(reader, 10, ' ');
	skip_past(reader, '\n');
	return entry->end;
}

bool maps_each(bool (*visit)(const struct maps_entry *entry, void *context), void *context)
{
	struct reader reader = { .fd = SYSCALL(SYS_openat, AT_FDCWD, "/proc/self/maps",
					       O_RDONLY | O_CLOEXEC) };
	struct maps_entry entry;

	if (reader.fd < 0)
		return false;
	while (read_entry(&reader, &entry) && visit(&entry, context))
		continue;
	SYSCALL(SYS_close, reader.fd);
	return true;
}
