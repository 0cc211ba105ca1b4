#include "symbols/program/libraries.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

/* This runs ftr's own loader, since the one that the program names could be anything. */
static FILE *start_loader(const char *program, pid_t *pid)
{
	posix_spawn_file_actions_t actions;
	Dl_info loader;
	int ends[2];

	if (!dladdr((void *)getauxval(AT_BASE), &loader) || pipe2(ends, O_CLOEXEC))
		return NULL;

	char *command[] = { (char *)loader.dli_fname, "--list", (char *)program, NULL };

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	if (posix_spawn(pid, command[0], &actions, NULL, command, environ))
		*pid = 0;
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	return must(fdopen(ends[0], "r"));
}

char **libraries_of(const char *program)
{
	VECTOR(char *) paths = { 0 };
	AUTO_FREE char *line = NULL, *real = realpath(program, NULL);
	size_t size = 0;
	pid_t pid = 0;
	FILE *list = real ? start_loader(real, &pid) : NULL;

	/* Lines are "\tNAME => PATH (ADDRESS)", or "\tPATH (ADDRESS)". */
	while (list && getline(&line, &size, list) > 0) {
		char *arrow = strstr(line, " => "), *address = strrchr(line, '(');
		char *path = arrow ? arrow + strlen(" => ") : line + 1;

		if (address && address > path && memchr(path, '/', (size_t)(address - path)))
			vector_push(&paths, must(strndup(path, (size_t)(address - 1 - path))));
	}
	if (list)
		fclose(list);
	if (pid)
		waitpid(pid, NULL, 0);
	vector_push(&paths, NULL);
	return paths.items;
}
