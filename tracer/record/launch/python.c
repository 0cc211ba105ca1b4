#include "record/launch/python.h"

#include <fcntl.h>
#include <linux/binfmts.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "symbols/program/program.h"

/* Installers begin a script with #!/bin/sh and this if the interpreter's path is long or moves. */
#define RELAUNCH "\n'''exec' "

static bool has_python_ending(const char *path)
{
	return text_ends_with(path, ".py");
}

/* As python, python3 or python3.13t, and unlike python-config. */
static bool has_interpreters_name(const char *word)
{
	const char *name = text_basename(word);

	return text_starts_with(name, "python") && !strchr(name, '-');
}

bool python_is_interpreter(const char *path)
{
	return has_interpreters_name(path) && program_is_bare(path);
}

bool python_is_script(const char *path)
{
	char text[BINPRM_BUF_SIZE + 1] = "";
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	bool has_line =
		fd >= 0 && pread(fd, text, BINPRM_BUF_SIZE, 0) > 0 && text_starts_with(text, "#!");
	const size_t length = strcspn(text, "\r\n");

	if (fd >= 0)
		close(fd);
	if (has_python_ending(path) || (has_line && text_starts_with(text + length, RELAUNCH)))
		return true;
	text[length] = '\0';
	/* Any word, to see past env and its options. */
	for (char *rest = text + 2, *word; has_line && (word = strsep(&rest, " \t"));)
		if (has_interpreters_name(word))
			return true;
	return false;
}

char **python_command(char *const *command)
{
	struct stat status;

	if (!has_python_ending(command[0]))
		return NULL;

	AUTO_FREE char *found = program_find(command[0]);
	AUTO_FREE char *here = text_format("%s%s", strchr(command[0], '/') ? "" : "./", command[0]);
	AUTO_FREE char *runnable = found ? text_copy(found) : program_find(here);
	const char *script = found ?: command[0];
	AUTO_FREE VECTOR(char *) words = { 0 };

	if (stat(script, &status) || !S_ISREG(status.st_mode))
		return NULL;
	if (runnable && program_inspect(runnable).kind != PROGRAM_UNKNOWN) {
		vector_push(&words, found ? command[0] : here);
	} else {
		vector_push(&words, "python3");
		vector_push(&words, (char *)script);
	}
	while (*command++)
		vector_push(&words, *command);
	return words_copy(words.items);
}
