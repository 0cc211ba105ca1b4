#include "wrap/environment.h"

#include <fcntl.h>
#include <unistd.h>

#include "session/fork.h"
#include "session/session.h"
#include "system/bytes.h"
#include "system/kernel.h"
#include "wrap/seccomp.h"

#define PRELOAD "LD_PRELOAD="
#define ASAN FTR_ASAN_VARIABLE "="

/* The last entry with the prefix, since that is the one that the loader obeys. */
static char *const *find(char *const *entries, const char *prefix)
{
	char *const *found = NULL;

	for (; entries && *entries; entries++)
		if (text_after(*entries, prefix))
			found = entries;
	return found;
}

const char *environment_preload(char *const *entries)
{
	char *const *entry = find(entries, PRELOAD);

	return entry ? text_after(*entry, PRELOAD) : NULL;
}

/* By hand, because shells replace unsetenv. */
static void remove_entry(char **entry)
{
	for (; entry && *entry; entry++)
		entry[0] = entry[1];
}

static void hide_preload(char **entry)
{
	char *list = *entry + sizeof(PRELOAD) - 1;

	if (text_equal(list, session_preload())) {
		remove_entry(entry);
		return;
	}
	for (; *list; list++) {
		const char *rest = text_after(list, session_preload());

		if (rest && *rest == ':') {
			text_append(list, rest + 1);
			return;
		}
	}
}

static void hide_asan_option(char **entry)
{
	char *list = *entry + sizeof(ASAN) - 1;
	const size_t length = text_length(list), ours = sizeof(FTR_ASAN_OPTION) - 1;

	if (length < ours || !text_equal(list + length - ours, FTR_ASAN_OPTION))
		return;
	if (length == ours)
		remove_entry(entry);
	else
		list[length - ours - 1] = '\0';
}

__attribute__((constructor)) static void hide_variables(void)
{
	/* This call reads the variables, whether or not the recorder is still there. */
	session_active();
	if (!*session_entry())
		return;
	remove_entry((char **)find(environ, FTR_SESSION_VARIABLE "="));

	char **preload = (char **)find(environ, PRELOAD);

	if (preload)
		hide_preload(preload);

	char **asan = (char **)find(environ, ASAN);

	if (asan)
		hide_asan_option(asan);
}

static bool can_open_runtime(void)
{
	const char *preload = session_preload();
	size_t length = text_span_until(preload, ' ');
	char path[length + 1];

	*(char *)bytes_copy(path, preload, length) = '\0';
	return !SYSCALL(SYS_faccessat, AT_FDCWD, path, R_OK);
}

bool environment_can_follow(char *const *entries, struct target target)
{
	/* A program that sets the variable is a recorder itself. */
	if (!session_active() || !seccomp_allows_exec() || find(entries, FTR_SESSION_VARIABLE "="))
		return false;

	long user = SYSCALL(SYS_geteuid);

	return (user == 0 || user == shared->uid) && can_open_runtime() &&
	       !target_is_foreign(target);
}

struct environment environment_extend(char *const *entries, struct target target)
{
	if (!environment_can_follow(entries, target))
		return (struct environment){ .entries = entries };

	char *const *old_preload = find(entries, PRELOAD), *const *old_asan = find(entries, ASAN);
	size_t count = 0;

	while (entries && entries[count])
		count++;

	/*
	 * The copy has up to three more entries and a terminator, followed by the texts of two of
	 * those entries.
	 */
	size_t size = (count + 4) * sizeof(char *) + sizeof(PRELOAD) +
		      text_length(session_preload()) +
		      (old_preload ? text_length(*old_preload) : 0) + sizeof(ASAN FTR_ASAN_OPTION) +
		      (old_asan ? text_length(*old_asan) : 0);
	char **copy = kernel_allocate(size);

	if (!copy)
		return (struct environment){ .entries = entries };

	char *preload = (char *)(copy + count + 4);
	char *end = text_append(text_append(preload, PRELOAD), session_preload());

	if (old_preload)
		end = text_append(text_append(end, ":"), environment_preload(entries));

	char *asan = end + 1;

	text_append(old_asan ? text_append(text_append(asan, *old_asan), ":") :
			       text_append(asan, ASAN),
		    FTR_ASAN_OPTION);
	bytes_copy(copy, entries, count * sizeof(char *));
	copy[old_preload ? (size_t)(old_preload - entries) : count++] = preload;
	copy[old_asan ? (size_t)(old_asan - entries) : count++] = asan;
	copy[count] = (char *)session_entry();
	vfork_free_after_exec(copy, size);
	return (struct environment){ .entries = copy, .size = size };
}

void environment_release(struct environment environment)
{
	if (environment.size) {
		vfork_free_after_exec(NULL, 0);
		kernel_free((void *)environment.entries, environment.size);
	}
}
