/*
 * system and popen. They hand environ to the shell directly, and changing environ would race with
 * other threads. So that shell is told to replace itself with one that has the runtime's variables.
 */
#include <gnu/libc-version.h>
#include <paths.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <wordexp.h>

#include "session/process.h"
#include "session/session.h"
#include "system/bytes.h"
#include "system/kernel.h"
#include "wrap/environment.h"
#include "wrap/next.h"

/* The kernel's limit on one argument. */
#define MAX_COMMAND_LENGTH 131072
#define QUOTED_QUOTE "'\\''"
#define FIXED_TEXT 64

struct command {
	char *text;
	size_t size;
};

/* Appends text for use between single quotes. */
static char *append_quoted(char *to, const char *text)
{
	for (; *text; text++)
		to = *text == '\'' ? text_append(to, QUOTED_QUOTE) : bytes_copy(to, text, 1);
	return to;
}

static void release(struct command *command)
{
	if (command->text)
		kernel_free(command->text, command->size);
}

/* Since 2.38, glibc puts "--" before the command, which can then begin like an option. */
static bool libc_ends_options(void)
{
	const char *minor = text_after(gnu_get_libc_version(), "2.3");

	return !minor || *minor >= '8';
}

/* The result has no text if the original command should run as it is. */
static struct command extend(const char *original)
{
	if (!original || ((*original == '-' || *original == '+') && !libc_ends_options()) ||
	    !environment_can_follow(environ, (struct target){ 0 }))
		return (struct command){ 0 };

	const char *preload = environment_preload(environ);
	size_t unquoted = 2 * text_length(session_entry()) + text_length(preload ?: "") +
			  text_length(original);
	struct command command = { .size = FIXED_TEXT + unquoted * sizeof(QUOTED_QUOTE) };
	char *end = command.text = kernel_allocate(command.size);

	if (!end)
		return command;
	end = append_quoted(text_append(end, "export '"), session_entry());
	end = append_quoted(text_append(end, "' 'LD_PRELOAD="), session_preload());
	if (preload)
		end = append_quoted(text_append(end, ":"), preload);
	end = text_append(end, "'; exec " _PATH_BSHELL " -c ");
	end = append_quoted(text_append(end, libc_ends_options() ? "-- '" : "'"), original);
	if (text_append(end, "' sh") - command.text >= MAX_COMMAND_LENGTH) {
		release(&command);
		command.text = NULL;
	}
	return command;
}

/* Tells the recorder if the shell will run untraced. */
static struct command prepare(const char *original)
{
	struct command command = extend(original);

	if (original && !command.text)
		process_notify_text(FTR_NOTICE_SPAWNED, 0, _PATH_BSHELL);
	return command;
}

EXPORT int system(const char *original)
{
	__attribute__((cleanup(release))) struct command command = prepare(original);

	return NEXT(system)(command.text ?: original);
}

EXPORT FILE *popen(const char *original, const char *mode)
{
	__attribute__((cleanup(release))) struct command command = prepare(original);

	return NEXT(popen)(command.text ?: original, mode);
}

/* libc starts the shell of a command substitution by itself, so that can only be reported. */
EXPORT int wordexp(const char *text, wordexp_t *words, int flags)
{
	for (const char *at = text; *at && !(flags & WRDE_NOCMD); at++) {
		if (*at == '`' || (text_after(at, "$(") && at[2] != '(')) {
			process_notify_text(FTR_NOTICE_SPAWNED, 0, _PATH_BSHELL);
			break;
		}
	}
	return NEXT(wordexp)(text, words, flags);
}
