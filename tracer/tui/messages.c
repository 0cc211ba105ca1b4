#include "tui/messages.h"

#include <stdio.h>
#include <string.h>

#include "output/phrase.h"
#include "tui/terminal.h"

#define PREFIX "ftr: "

static FILE *real_stderr;
static char *logged;
static size_t logged_size, taken_size;
static message_list taken;

void messages_end(void)
{
	if (!real_stderr)
		return;
	terminal_close();
	fclose(stderr);
	stderr = real_stderr;
	real_stderr = NULL;
	fputs(logged + taken_size, stderr);
	free(logged);
	vector_each(message, &taken)
		free(*message);
	vector_deinit(&taken);
}

/* glibc documents stderr as a variable that may be assigned. */
void messages_begin(void)
{
	FILE *memory = must(open_memstream(&logged, &logged_size));

	real_stderr = stderr;
	stderr = memory;
	atexit(messages_end);
}

static void remember(const char *message)
{
	vector_each(earlier, &taken)
		if (!strcmp(*earlier, message))
			return;
	vector_push(&taken, text_copy(message));
}

char *messages_take(void)
{
	fflush(stderr);

	AUTO_FREE char *fresh = text_copy(logged + taken_size);
	char *joined = NULL, *rest;

	taken_size = logged_size;
	for (char *line = strtok_r(fresh, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		line += text_starts_with(line, PREFIX) ? strlen(PREFIX) : 0;
		remember(line);
		text_append(&joined, "%s%s", joined ? "; " : "", line);
	}
	return joined;
}

const message_list *messages_taken(void)
{
	return &taken;
}
