/* scribbler PATTERN PART: overwrites part of the tracer's shared memory, between traced calls. */
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ftr/protocol.h>

#define UNTRACED __attribute__((no_instrument_function))
#define OFFSET(field) offsetof(struct ftr_shared, field)
#define TABLE(field) (sizeof(struct ftr_shared) + offsetof(struct ftr_tables, field))
#define SOME (1 << 18)

static const struct {
	const char *name;
	size_t start, size;
} parts[] = {
	{ "header", 0, OFFSET(free_chunks) },
	{ "bitmaps", OFFSET(free_chunks), OFFSET(chunks) - OFFSET(free_chunks) },
	{ "chunks", OFFSET(chunks), sizeof(struct ftr_chunk) * 256 },
	{ "chunks", OFFSET(chunks[FTR_SMALL_CHUNKS]), sizeof(struct ftr_chunk) * FTR_LARGE_CHUNKS },
	{ "names", OFFSET(modules), SOME },
	{ "names", TABLE(paths), SOME },
	{ "names", OFFSET(site_buckets), SOME },
	{ "names", TABLE(sites), SOME },
	{ "events", TABLE(small), SOME },
	{ "events", TABLE(large), SOME },
};

UNTRACED static char *find_segment(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512];

	while (maps && fgets(line, sizeof(line), maps))
		if (strstr(line, "/SYSV"))
			return (char *)strtoul(line, NULL, 16);
	exit(2);
}

/* Small numbers pass for kinds, tags and indexes, so they get furthest. */
UNTRACED static uint32_t next_word(const char *pattern)
{
	static uint64_t state = 1;

	state = state * 6364136223846793005 + 1442695040888963407;
	if (!strcmp(pattern, "random"))
		return (uint32_t)(state >> 32);
	if (!strcmp(pattern, "small"))
		return (uint32_t)(state >> 60);
	return (uint32_t)strtoul(pattern, NULL, 0);
}

UNTRACED static void scribble(char *segment, const char *pattern, const char *part)
{
	for (size_t i = 0; i < sizeof(parts) / sizeof(*parts); i++) {
		uint32_t *words = (uint32_t *)(segment + parts[i].start);

		if (!strcmp(part, parts[i].name) || !strcmp(part, "all"))
			for (size_t j = 0; j < parts[i].size / sizeof(*words); j++)
				words[j] = next_word(pattern);
	}
}

static void leaf(void)
{
}

static void work(void)
{
	for (int i = 0; i < 20000; i++)
		leaf();
}

int main(int argc, char **argv)
{
	char *segment = find_segment();

	work();
	scribble(segment, argv[1], argv[2]);
	work();
	scribble(segment, argv[1], argv[2]);
	work();
	puts("survived");
	return 0;
}
