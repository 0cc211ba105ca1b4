#include "record/launch/children.h"

#include <stdio.h>

#include "base/text.h"

#define MAX_NAMED 5

pid_list children_list(void)
{
	FILE *file = fopen("/proc/thread-self/children", "re");
	pid_list children = { 0 };
	char word[16];

	while (file && fscanf(file, "%15s", word) == 1)
		vector_push(&children, (pid_t)strtol(word, NULL, 10));
	if (file)
		fclose(file);
	return children;
}

bool pid_list_remove(pid_list *list, pid_t pid)
{
	vector_each(entry, list) {
		if (*entry == pid) {
			*entry = list->items[--list->count];
			return true;
		}
	}
	return false;
}

static void describe(FILE *text, pid_t pid)
{
	AUTO_FREE char *path = text_format("/proc/%d/comm", pid);
	FILE *file = fopen(path, "re");
	char name[32];
	bool named = file && fscanf(file, "%31[^\n]", name) == 1;

	fprintf(text, "%s%s (pid %d)", ftell(text) ? ", " : "", named ? name : "a process", pid);
	if (file)
		fclose(file);
}

char *children_describe(const pid_list *children)
{
	char *result = NULL;
	size_t size;
	FILE *text = must(open_memstream(&result, &size));

	for (size_t i = 0; i < children->count && i < MAX_NAMED; i++)
		describe(text, children->items[i]);
	if (children->count > MAX_NAMED)
		fprintf(text, " and %zu more", children->count - MAX_NAMED);
	if (!children->count)
		fputs("a process", text);
	fclose(text);
	return must(result);
}
